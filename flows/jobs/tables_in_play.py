"""Playing many tables on the same deals: cutting the work into chunks, and adding up what comes back."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel

from ...agents.outside.referees import Referees, can_be_sent
from ...engine.compiled.rules import CompiledGame
from ...engine.match import KEPT_FAULTY_GAMES, MATCH_DEALS, Match, OnProgress, PlayedGame, TableResult, merged_hashes
from ...engine.ratings.estimate import BUCKETS, bucket_sizes
from ...engine.ratings.tally import Tally
from ...engine.referee import MAX_PRINTED
from ...engine.seating import Table
from .runner import Runner

MAX_DEALS = 10**12
CHUNK_SECONDS = 1.0
MAX_STRETCHES = 2000
"""A table is cut into at most this many stretches, so longer jobs get longer chunks."""
REFEREES_FROM_SECONDS = 8.0
"""Less work than this is not worth the two seconds that a referee's process takes to start."""
_REFEREED_MOVE_SECONDS = 20e-6
_STRETCH_OVERHEAD_SECONDS = 0.002
"""It takes about this long to set a table up, and to keep its first games."""

_Seated = TypeVar("_Seated")
Play = Callable[[Match, int, int, OnProgress], TableResult]


class Stretch(NamedTuple):
    """The deals of one table from `first` up to, but not including, `last`."""

    table: int
    match: Match
    first: int
    last: int


@dataclass(frozen=True)
class Chunk:
    """About a second's work: one stretch, or several short ones."""

    stretches: Sequence[Stretch]
    size: float

    @cached_property
    def name(self) -> str:
        start = self.stretches[0]
        end = self.stretches[-1]
        work = [
            ([agent.identity for agent in match.agents], match.seed, first, last)
            for _, match, first, last in self.stretches
        ]
        digest = hashlib.sha256(repr(work).encode()).hexdigest()[:12]
        return f"table-{start.table}-deal-{start.first}-to-table-{end.table}-deal-{end.last}-{digest}"

    @property
    def title(self) -> str:
        start = self.stretches[0]
        end = self.stretches[-1]
        if start.table == end.table:
            return f"table {start.table}, deals {start.first:,} to {end.last:,}"
        return f"table {start.table}, deal {start.first:,} to table {end.table}, deal {end.last:,}"


class ChunkResult(BaseModel):
    stretches: list[TableResult]


@dataclass
class PlayedTable:
    """The sum of a table's stretches so far. It has the fields of a `TableResult`, with arrays by slot."""

    totals: np.ndarray
    faults: np.ndarray
    seconds: np.ndarray
    start_seconds: np.ndarray
    timed_moves: np.ndarray
    printed: list[str]
    plain_totals: np.ndarray
    drawn_moves: np.ndarray
    games: list[PlayedGame] = field(default_factory=list)
    game_hashes: list[int] = field(default_factory=list)

    @classmethod
    def empty(cls, seats: int) -> "PlayedTable":
        return cls(
            totals=np.zeros((seats, BUCKETS)),
            faults=np.zeros(seats, int),
            seconds=np.zeros(seats),
            start_seconds=np.zeros(seats),
            timed_moves=np.zeros(seats, int),
            printed=[""] * seats,
            plain_totals=np.zeros((0, BUCKETS)),
            drawn_moves=np.zeros(seats, int),
        )

    def result(self) -> TableResult:
        fields = {
            name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in vars(self).items()
        }
        return TableResult(**fields)

    def add(self, result: TableResult, kept_deals: int) -> None:
        """Add a stretch's result. Its games are kept if they are among the first deals, or a bot's first faults."""
        for game in result.games:
            offenders = {game.slots[fault.seat] for fault in game.faults}
            if game.deal < kept_deals or any(self.faults[slot] < KEPT_FAULTY_GAMES for slot in offenders):
                self.games.append(game)
        self.game_hashes = merged_hashes(self.game_hashes, result.game_hashes)
        self.totals += result.totals
        if result.plain_totals:  # only a table with an estimator has them
            earlier = self.plain_totals if len(self.plain_totals) else 0.0
            self.plain_totals = earlier + np.array(result.plain_totals)
        self.drawn_moves += result.drawn_moves or 0
        self.faults += result.faults
        self.seconds += result.seconds
        self.start_seconds += result.start_seconds or 0.0
        self.timed_moves += result.timed_moves
        self.printed = [(old + new)[:MAX_PRINTED] for old, new in zip(self.printed, result.printed, strict=True)]


def slots_of(table: Table) -> dict[int, list[int]]:
    """Return the slots that each entrant has at a table."""
    return {entrant: [slot for slot, other in enumerate(table) if other == entrant] for entrant in table}


def tally_of(table: Table, played: PlayedTable, deals: int) -> Tally:
    """Turn a table's totals by slot into a tally by entrant."""
    totals = {entrant: played.totals[slots].mean(axis=0) for entrant, slots in slots_of(table).items()}
    return Tally(bucket_sizes(0, deals) * len(table), totals, len(played.game_hashes))


def alone_among(own: _Seated, other: _Seated, seats: int) -> list[_Seated]:
    """Make the lineup of agents, or of their labels, in which one is first and copies of another fill the table."""
    return [own, *[other] * (seats - 1)]


def lone_tally(played: PlayedTable, deals: int) -> Tally:
    """Tally a table whose lineup is from `alone_among`. The lone agent is entrant 0, and the copies are entrant 1."""
    seats = len(played.totals)
    return tally_of(tuple(alone_among(0, 1, seats)), played, deals)


def deal_seconds(match: Match) -> float:
    """Estimate the time of one deal. It is never measured, since the plan must be the same on every machine."""
    game = match.game
    rules = game.move_cost if isinstance(game, CompiledGame) and match.runs_compiled else _REFEREED_MOVE_SECONDS
    seconds = game.deal_cost + game.typical_moves * sum(rules + agent.move_cost(game) for agent in match.agents)
    if match.estimator:
        seconds += game.seats * match.estimator.game_cost(game)
    return seconds


def _count_deals(stretches: Sequence[Stretch]) -> int:
    return sum(stretch.last - stretch.first for stretch in stretches)


def plan_chunks(matches: Sequence[Match], deals: range, share: float = 1.0) -> Iterator[Chunk]:
    """Cut these deals of every table into chunks. `share` is their part of the job.

    A table's stretches depend on that table alone, so one more entrant changes no sum.
    """
    stretches: list[Stretch] = []
    seconds = 0.0

    def chunk() -> Chunk:
        return Chunk(stretches, size=share * _count_deals(stretches) / (len(deals) * len(matches)))

    for table, match in enumerate(matches):
        cost = deal_seconds(match)
        count = min(math.ceil(len(deals) * cost / CHUNK_SECONDS), MAX_STRETCHES)
        block = 1 if match.is_compiled else MATCH_DEALS
        length = math.ceil(len(deals) / count / block) * block
        for first in deals[::length]:
            last = min(first + length, deals.stop)
            if stretches and seconds + (last - first) * cost > CHUNK_SECONDS:
                yield chunk()
                stretches = []
                seconds = 0.0
            stretches.append(Stretch(table, match, first, last))
            seconds += (last - first) * cost + _STRETCH_OVERHEAD_SECONDS
    yield chunk()


def warm_up_matches(matches: Sequence[Match]) -> None:
    """Compile what these matches need, by warming up one match for each mix of kernels."""

    def kernels(match: Match) -> frozenset[object]:
        return frozenset(
            policy and policy.choose for policy in (agent.new_policy(match.game) for agent in match.agents)
        )

    for match in {kernels(match): match for match in matches}.values():
        match.warm_up()


def _play(play: Play, chunk: Chunk, on_progress: OnProgress) -> ChunkResult:
    share_of_deal = chunk.size / _count_deals(chunk.stretches)

    def on_deals_played(deals: float) -> None:
        on_progress(deals * share_of_deal)

    played = [play(match, first, last, on_deals_played) for _, match, first, last in chunk.stretches]
    return ChunkResult(stretches=played)


def _is_worth_referees(runner: Runner, matches: Sequence[Match], deals: range) -> bool:
    if runner.cluster or runner.workers == 1:
        return False
    return len(deals) * sum(deal_seconds(match) for match in matches if can_be_sent(match)) >= REFEREES_FROM_SECONDS


def play_deals(
    runner: Runner, matches: Sequence[Match], tables: Sequence[PlayedTable], deals: range, share: float
) -> None:
    """Add these deals to each table. `share` is their part of the job."""
    with Referees() as referees:
        play: Play = referees.play if _is_worth_referees(runner, matches, deals) else Match.play
        for chunk, result in runner.map(partial(_play, play), plan_chunks(matches, deals, share), ChunkResult):
            for stretch, played in zip(chunk.stretches, result.stretches, strict=True):
                tables[stretch.table].add(played, stretch.match.kept_deals)


def play_tables(runner: Runner, matches: Sequence[Match], deals: int, share: float = 1.0) -> list[PlayedTable]:
    """Play the first deals of each match. `share` is their part of the job."""
    tables = [PlayedTable.empty(match.game.seats) for match in matches]
    play_deals(runner, matches, tables, range(deals), share)
    return tables
