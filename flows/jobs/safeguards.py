"""What keeps a competition honest: the settings that `--graded` stands for, and the words for what is in force."""

import math
from typing import Any

from ...agents.outside.sandbox import SANDBOX_IN_FORCE
from ...engine.formatting import number_text
from ...engine.game import Game
from ...engine.match import MATCH_DEALS
from ...engine.ratings.standings import RankBy
from ...engine.referee import Limits

UNGRADED_SETTINGS: dict[str, Any] = {"sandbox": False, "fresh_deals": False, "rank_by": "rating"}
_LEAST_TIME_BANK = 10
_BANKED_SECONDS_A_MOVE = 0.005


def graded_settings(game: Game) -> dict[str, Any]:
    """Return the settings that `--graded` stands for in this game. One with many moves gets a larger time bank."""
    rank_by: RankBy = "matches" if game.seats == 2 else "runoff"
    if not game.zero_sum:
        rank_by = "rating"
    moves = MATCH_DEALS * game.typical_moves / game.seats
    time_bank = float(max(_LEAST_TIME_BANK, math.ceil(moves * _BANKED_SECONDS_A_MOVE)))
    return {"sandbox": True, "fresh_deals": True, "rank_by": rank_by, "time_bank": time_bank}


def safeguards_in_force(limits: Limits, *, has_fresh_deals: bool) -> list[str]:
    """Write a sentence for each safeguard that a competition has."""
    sentences = []
    if has_fresh_deals:
        sentences.append("Every table had its own deals, which no earlier version of a bot can have seen.")
    if limits.sandbox:
        sentences.append(SANDBOX_IN_FORCE)
    if limits.time_bank:
        sentences.append(f"A bot had {number_text(limits.time_bank)} s for each match of up to {MATCH_DEALS} deals.")
    return sentences


def cheating_notice(what: str, limits: Limits, *, has_fresh_deals: bool, can_be_farmed: bool) -> str | None:
    """Say in one line how a bot could cheat in this league or tournament, if it could."""
    gaps = {
        "learn the deals": not has_fresh_deals,
        "read your files": not limits.sandbox,
        "farm a weak entrant": can_be_farmed,
        "stall": not limits.time_bank,
    }
    cheats = [cheat for cheat, is_open in gaps.items() if is_open]
    if not cheats:
        return None
    listed = f"{', '.join(cheats[:-1])} or {cheats[-1]}" if cheats[1:] else cheats[0]
    return f"This {what} is open to bots that {listed}; see --graded."
