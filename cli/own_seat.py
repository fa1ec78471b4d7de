"""Stored games as one seat saw them. All that is shown comes from that seat's views."""

import itertools
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import fromstring, tostring

from ..engine.betting import rounded
from ..engine.drawing import NARROW
from ..engine.formatting import number_text
from ..engine.game import Game, View
from ..infra.game_rows import replayed
from .terminal import printable

Row = Mapping[str, Any]
MAX_HANDS = 12
_MAX_MOVES = 200


class Hand(NamedTuple):
    """One game on an entrant's private page."""

    title: str
    won: float
    result: str
    pictures: dict[str, str]
    """These are SVG, by their captions."""
    moves: list[tuple[str, str]]


def place_of(row: Row, seat: int) -> str:
    """Say which game of a run this is."""
    others = dict.fromkeys(name for other, name in enumerate(row["agents"]) if other != seat)
    return f"Deal {row['deal']:,} against {', '.join(others)}, in seat {seat}"


def picture_of(game: Game, view: View, names: Sequence[str]) -> str:
    """Draw a view in the narrow layout alone, which suits a phone and half of a wide page."""
    svg = fromstring(printable(game.draw(view, names)))
    for group in svg.findall("*[@data-layout]"):
        if group.get("data-layout") == NARROW.name:
            del group.attrib["display"]
            svg.set("viewBox", group.attrib["data-view-box"])
        else:
            svg.remove(group)
    return tostring(svg, encoding="unicode")


def moves_in(view: Any, names: Sequence[str]) -> list[tuple[str, str]]:
    """List who did what, as far as the view tells. Only the end of a very long game is kept."""
    moves = [("you" if seat == view.seat else names[seat], rounded(action)) for seat, action in view.history]
    if len(moves) > _MAX_MOVES:
        return [("", f"{len(moves) - _MAX_MOVES:,} earlier moves"), *moves[-_MAX_MOVES:]]
    return moves


def choose_hands(rows: Sequence[Row], agent: str, shown_seats: Mapping[tuple[int, int], int]) -> list[tuple[Row, int]]:
    """Choose some of an agent's games, each with its seat, from as many tables as possible.

    A deal is played from every seat, so its other games would give away the opponents' cards. Each deal is therefore
    shown from one seat only. `shown_seats` has that seat, by seed and deal, where a page already shows it.
    """
    seats = dict(shown_seats)
    by_table: dict[int, deque[tuple[Row, int]]] = defaultdict(deque)
    for row in rows:
        if agent in row["agents"]:
            next_in_turn = (row["deal"] + row["table_id"]) % len(row["agents"])
            seat = seats.setdefault((row["seed"], row["deal"]), next_in_turn)
            if row["agents"][seat] == agent:
                by_table[row["table_id"]].append((row, seat))
    for number, games in enumerate(by_table.values()):
        games.rotate(-number)  # tables may share their deals, so each starts with another
    in_turn = itertools.chain.from_iterable(itertools.zip_longest(*by_table.values()))
    return list(itertools.islice(filter(None, in_turn), MAX_HANDS))


def hand_of(game: Game, row: Row, seat: int) -> Hand:
    """Replay a stored game, and draw it at a seat's first turn and at its end."""
    names = row["agents"]
    pictures: dict[str, str] = {}
    state = replayed(game, row, moves=0)
    for move in row["moves"]:
        if state.to_move == seat and not pictures:
            pictures["Your first turn"] = picture_of(game, state.view(seat), names)
        state.apply(move)
    pictures["The end"] = picture_of(game, state.view(seat), names)
    won = state.payouts()[seat]
    result = f"{number_text(won, signed=True)} {game.unit.raw}"
    score = state.returns()[seat]
    if score != won:
        result += f" ({state.score_name} {number_text(score, signed=True)})"
    return Hand(place_of(row, seat), won, result, pictures, moves_in(state.view(seat), names))
