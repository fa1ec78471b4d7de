"""Local best response against agents whose answers are known, as the real command."""

from typing import Any

from sparring.engine.formatting import with_margin

from .commands import sparring
from .measure import show

BLINDS_WON = 75
"""Whoever folds to every bet loses both blinds, which is so many bb/100."""
CHECK_CALL_LOSES = 4840
CHECK_CALL_MARGIN = 60
"""These are in bb/100, at 200 big blinds, against all-ins from the turn on whenever ahead."""


def local_response(game: str, agent: str, method: str, *flags: object) -> dict[str, Any]:
    """Print what local best response wins on one core, and return its report."""
    command = ("exploit", game, agent, "--method", method, *flags, "--seed", 1, "--workers", 1, "--no-record")
    found = sparring(*command).printed
    won = f"{with_margin(found['exploitability'], found['ci95'], found['shown_scale'])} {found['shown_unit']}"
    print(f"  {found['variant']} against {agent}: {won}, on {found['deals']:,} deals in {found['seconds']:.0f} s")
    return found


def lbr_known_answers() -> None:
    """What local best response wins from check_fold and from check_call."""
    found = local_response("holdem", "check_fold", "lbr", "--deals", 1000)
    won = found["exploitability"] * found["shown_scale"]
    show("from check_fold", won, " bb/100", at_least=BLINDS_WON, at_most=BLINDS_WON)
    found = local_response("holdem(stack=400)", "check_call", "lbr(bets=fcpa, street=turn)", "--deals", 10_000)
    won = found["exploitability"] * found["shown_scale"]
    margin = found["ci95"][1] * found["shown_scale"] - won
    both_margins = (margin**2 + CHECK_CALL_MARGIN**2) ** 0.5
    show("from check_call, off the known answer by", abs(won - CHECK_CALL_LOSES), " bb/100", at_most=both_margins)


BENCHMARKS = [lbr_known_answers]
