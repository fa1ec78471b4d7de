"""Recorded Schafkopf games: one JSON object a line."""

import re
from collections import Counter
from pathlib import Path

from pydantic import BaseModel, Field

from ...capabilities import Replay, Replays
from ...compiled.rules import CompiledGame
from ...errors import InputError, located, unknown
from ...files import read_json_lines
from ...specs import validate
from .cards import CARDS, card_names, read_card
from .rules import SEATS
from .state import SchafkopfState

_CONTRACTS = ("ramsch", "wenz", "geier", *(f"ruf-{suit}" for suit in "egs"), *(f"solo-{suit}" for suit in "eghs"))


class GameRecord(BaseModel):
    hands: list[str | list[str]] = Field(min_length=SEATS, max_length=SEATS)
    tricks: list[str | list[str]] = Field(min_length=8, max_length=8)
    contract: str
    source: str | None = None
    leaders: list[int] | None = None
    top_points: int | None = None


def replay_records(game: CompiledGame, path: Path) -> Replays:
    games: list[Replay] = []
    skipped: Counter[str] = Counter()
    for line, fields in read_json_lines(path):
        with located(f"{path}, line {line}"):
            record = validate(GameRecord, fields)
            contract = record.contract.strip().lower()
            if contract not in _CONTRACTS:
                raise unknown("contract", record.contract, _CONTRACTS)
            if contract == "ramsch":
                games.append(_replay(game, record, line))
            else:
                skipped["only Ramsch can be replayed"] += 1
    if not games:
        raise InputError(f"{path} has no Ramsch game" + (", the only contract that can be replayed" if skipped else ""))
    return Replays(games, dict(skipped))


def _cards(cards: str | list[str], count: int) -> list[int]:
    names = re.findall(r"[^\s,]+", cards) if isinstance(cards, str) else cards
    if len(names) != count:
        raise InputError(f"expected {count} cards, not {len(names)}")
    return [read_card(name) for name in names]


def _hands(record: GameRecord) -> list[int]:
    hands = [0] * SEATS
    for seat, hand in enumerate(record.hands):
        with located(f"the hand of seat {seat}"):
            for card in _cards(hand, 8):
                if sum(hands) >> card & 1:
                    raise InputError(f"{CARDS[card]} is dealt twice")
                hands[seat] |= 1 << card
    return hands


def _replay(game: CompiledGame, record: GameRecord, line: int) -> Replay:
    hands = _hands(record)
    state = SchafkopfState.from_hands(game, hands)
    lines = [f"Seat {seat} holds {' '.join(card_names(hand))}" for seat, hand in enumerate(hands)]
    leaders = []
    for number, trick in enumerate(record.tricks, start=1):
        leaders.append(state.to_move)
        with located(f"trick {number}"):
            for card in _cards(trick, SEATS):
                state.apply(CARDS[card])
        cards = " ".join(move.action for move in state.history[-SEATS:])
        winner, points = state.record["winner"], state.record["trick_points"]
        lines.append(f"Trick {number}: seat {leaders[-1]} leads {cards}; seat {winner} takes {points} points")
    if record.leaders not in (None, leaders):
        raise InputError(f"the tricks are led by seats {leaders}, but the record says {record.leaders}")
    if record.top_points not in (None, max(state.points)):
        raise InputError(f"the top score is {max(state.points)}, but the record says {record.top_points}")
    lines.append(f"Points: {', '.join(map(str, state.points))}")
    details = {"line": line, "source": record.source, "points": list(state.points)}
    return Replay(record.source or f"Line {line}", lines, state.returns(), details)
