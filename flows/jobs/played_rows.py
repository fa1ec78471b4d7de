"""Rows for the games, the faults and the output that played tables kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import BaseModel

from ...engine.match import PlayedGame
from ...engine.referee import MAX_PRINTED
from .tables_in_play import PlayedTable

Labels = Sequence[Sequence[str]]
"""These name the agents, by table and slot."""


class FirstFault(BaseModel):
    """An agent's first fault, with the number of all its faults."""

    agent: str
    count: int
    kind: str
    message: str
    traceback: str


def game_row(game: PlayedGame, table_id: int, labels: Sequence[str]) -> dict[str, Any]:
    agents = [labels[slot] for slot in game.slots]
    return game.model_dump(exclude={"slots", "faults"}) | {"table_id": table_id, "agents": agents}


def game_rows(played: Sequence[PlayedTable], labels: Labels) -> Iterator[dict[str, Any]]:
    for number, table in enumerate(played):
        for game in table.games:
            yield game_row(game, number, labels[number])


def fault_rows(played: Sequence[PlayedTable], labels: Labels) -> Iterator[dict[str, Any]]:
    for number, table in enumerate(played):
        for game in table.games:
            for fault in game.faults:
                place = {"table_id": number, "deal": game.deal, "rotation": game.rotation}
                yield fault.model_dump() | place | {"agent": labels[number][game.slots[fault.seat]]}


def printed_rows(played: Sequence[PlayedTable], labels: Labels) -> Iterator[dict[str, Any]]:
    texts: dict[str, str] = defaultdict(str)
    for table, names in zip(played, labels, strict=True):
        for name, text in zip(names, table.printed, strict=True):
            texts[name] = (texts[name] + text)[:MAX_PRINTED]
    return ({"agent": name, "text": text} for name, text in texts.items() if text)


def played_rows(played: Sequence[PlayedTable], labels: Labels) -> dict[str, Iterator[dict[str, Any]]]:
    """Return the rows of what the tables kept, by result table."""
    return {
        "games": game_rows(played, labels),
        "faults": fault_rows(played, labels),
        "printed": printed_rows(played, labels),
    }


def first_faults(played: Sequence[PlayedTable], labels: Labels) -> list[FirstFault]:
    """List the first fault of each agent that had any."""
    counts: Counter[str] = Counter()
    for table, names in zip(played, labels, strict=True):
        for name, count in zip(names, table.faults, strict=True):
            counts[name] += int(count)
    firsts = {row["agent"]: row for row in reversed(list(fault_rows(played, labels)))}
    return [FirstFault(count=count, **firsts[name]) for name, count in counts.items() if count]
