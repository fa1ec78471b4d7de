"""Recorded Schafkopf games: one JSON object a line."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from pydantic import BaseModel, Field

from ...errors import InputError, located, unknown
from ...files import Lines, filled_lines, json_object
from ...records import Entry, Replay
from ...specs import validate
from ...stats.definition import Participation
from ...transcripts import DecisionRow
from .cards import CARDS, TRICKS, card_names, read_card
from .contracts import CONTRACTS, find_contract
from .full_rules import declaring_seats
from .picture import draw
from .rules import SEATS
from .state import SchafkopfState
from .statistics import SchafkopfTranscript

Dealer = Callable[[list[int]], SchafkopfState]


class GameRecord(BaseModel):
    """This is one line of a file of games."""

    hands: list[str | list[str]] = Field(min_length=SEATS, max_length=SEATS)
    tricks: list[str | list[str]] = Field(min_length=TRICKS, max_length=TRICKS)
    contract: str
    declarer: int | None = Field(None, ge=0, lt=SEATS)
    defender_points: int | None = None
    source: str | None = None
    leaders: list[int] | None = None
    top_points: int | None = None
    players: object = None

    @property
    def names(self) -> list[str]:
        """Name the players by seat. Other programs may mean something else by the key, so it is not checked."""
        if isinstance(self.players, list) and len(self.players) == SEATS:
            return list(map(str, self.players))
        return [f"Seat {seat}" for seat in range(SEATS)]


def game_entries(deal: Dealer, file: Lines) -> Iterator[Entry[Replay]]:
    """Find the games of a file, which has one on each line."""
    for line, text in filled_lines(file):
        yield Entry(f"line {line}", partial(GameReplay, deal, text, line))


def _cards(cards: str | list[str], count: int) -> list[int]:
    names = re.findall(r"[^\s,]+", cards) if isinstance(cards, str) else cards
    if len(names) != count:
        raise InputError(f"expected {count} cards, not {len(names)}")
    return [read_card(name) for name in names]


def _hands(record: GameRecord) -> list[int]:
    hands = [0] * SEATS
    for seat, hand in enumerate(record.hands):
        with located(f"the hand of seat {seat}"):
            for card in _cards(hand, TRICKS):
                if sum(hands) >> card & 1:
                    raise InputError(f"{CARDS[card]} is dealt twice")
                hands[seat] |= 1 << card
    return hands


def _bid(state: SchafkopfState, record: GameRecord) -> str:
    """Play the bidding, and say how it ended. A record has only the winning bid, so the others pass."""
    number = find_contract(record.contract)
    if number is None:
        raise unknown("contract", record.contract, CONTRACTS)
    contract = CONTRACTS[number]
    if contract != "ramsch" and record.declarer is None:
        raise InputError(f"a {contract} needs a declarer")
    for seat in range(SEATS):
        state.apply(contract if seat == record.declarer and contract != "ramsch" else "pass")
    return f"Seat {record.declarer} plays {contract}" if state.contract else "All pass, so it is a Ramsch"


def _play(state: SchafkopfState, record: GameRecord) -> list[str]:
    """Play a record from its deal, check what it states of the result, and tell what happened."""
    hands = state.record["hands"].tolist()
    lines = [f"Seat {seat} holds {' '.join(card_names(hand))}" for seat, hand in enumerate(hands)]
    lines.append(_bid(state, record))
    leaders = []
    for number, trick in enumerate(record.tricks, start=1):
        leaders.append(state.to_move)
        with located(f"trick {number}"):
            for card in _cards(trick, SEATS):
                state.apply(CARDS[card])
        cards = " ".join(move.action for move in state.history[-SEATS:])
        winner = state.record["winner"]
        points = state.record["trick_points"]
        lines.append(f"Trick {number}: seat {leaders[-1]} leads {cards}; seat {winner} takes {points} points")
    if record.leaders not in (None, leaders):
        raise InputError(f"the tricks are led by seats {leaders}, but the record says {record.leaders}")
    if record.top_points not in (None, max(state.points)):
        raise InputError(f"the top score is {max(state.points)}, but the record says {record.top_points}")
    declarers = declaring_seats(state.record)
    defended = sum(won for seat, won in enumerate(state.points) if not declarers >> seat & 1)
    if state.contract and record.defender_points not in (None, defended):
        raise InputError(f"the defenders take {defended} points, but the record says {record.defender_points}")
    lines.append(f"Points: {', '.join(map(str, state.points))}")
    return lines


class GameReplay(Replay):
    """This is a recorded game that has been played to its end, with every card checked."""

    def __init__(self, deal: Dealer, text: str, line: int) -> None:
        record = validate(GameRecord, json_object(text))
        self._start = deal(_hands(record))
        self._end = self._start.copy()
        self.players = record.names
        self.title = record.source or f"Line {line}"
        self._lines = _play(self._end, record)
        self.returns = self._end.returns()
        self.details = {
            "line": line,
            "source": record.source,
            "points": list(self._end.points),
            "contract": CONTRACTS[self._end.contract],
        }

    @property
    def lines(self) -> list[str]:
        return self._lines

    def _transcript(self) -> SchafkopfTranscript:
        moves = [move.action for move in self._end.history]
        return SchafkopfTranscript(self._start.game, self._start, moves, self.players)

    def decisions(self) -> Iterator[DecisionRow]:
        return self._transcript().decisions()

    def participations(self) -> Iterator[Participation]:
        return self._transcript().participations()

    def scenes(self) -> list[tuple[str, str]]:
        """Show each move from the side of the seat that is to move next."""
        names = self.players
        state = self._start.copy()
        scenes = [("The deal", draw(state.view(0), names))]
        for seat, action in self._end.history:
            state.apply(action)
            viewer = seat if state.to_move is None else state.to_move
            scenes.append((f"{names[seat]}: {action}", draw(state.view(viewer), names)))
        return scenes
