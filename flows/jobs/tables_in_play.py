"""Playing many tables on the same deals: cutting the work into chunks, and adding up what comes back."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from ...agents.outside.referees import Referees, can_be_sent
from ...engine.compiled.rules import CompiledGame
from ...engine.match import KEPT_FAULTY_GAMES, MATCH_DEALS, Match, OnProgress, PlayedGame, TableResult, merged_hashes
from ...engine.ratings.estimate import BUCKETS
from ...engine.referee import MAX_PRINTED
from .runner import Runner

MAX_DEALS = 10**12
CHUNK_SECONDS = 1.0
MAX_STRETCHES = 2000
"""For one table. Longer jobs get longer chunks."""
REFEREES_FROM_SECONDS = 8.0
"""Less work than this is not worth the two seconds that a referee's process takes to start."""
_REFEREED_MOVE_SECONDS = 20e-6

Play = Callable[[Match, int, int, OnProgress], TableResult]


class Stretch(NamedTuple):
    table: int
    match: Match
    first: int
    last: int


@dataclass(frozen=True)
class Chunk:
    stretches: Sequence[Stretch]
    size: float

    @cached_property
    def name(self) -> str:
        start, end = self.stretches[0], self.stretches[-1]
        work = [
            ([a.identity for a in match.agents], match.seed, first, last) for _, match, first, last in self.stretches
        ]
        digest = hashlib.sha256(repr(work).encode()).hexdigest()[:12]
        return f"table-{start.table}-deal-{start.first}-to-table-{end.table}-deal-{end.last}-{digest}"

    @property
    def title(self) -> str:
        start, end = self.stretches[0], self.stretches[-1]
        if start.table == end.table:
            return f"table {start.table}, deals {start.first:,} to {end.last:,}"
        return f"table {start.table}, deal {start.first:,} to table {end.table}, deal {end.last:,}"


class ChunkResult(BaseModel):
    stretches: list[TableResult]


@dataclass
class PlayedTable:
    """By slot."""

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
        return TableResult(**{k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in vars(self).items()})

    def add(self, result: TableResult, kept_deals: int) -> None:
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


def deal_seconds(match: Match) -> float:
    """A fixed guess, not a measurement: the plan must be the same on every machine."""
    game = match.game
    rules = game.move_cost if isinstance(game, CompiledGame) and match.runs_compiled else _REFEREED_MOVE_SECONDS
    playing = game.deal_cost + game.typical_moves * sum(rules + agent.move_cost(game) for agent in match.agents)
    return playing + game.seats * match.estimator.game_cost(game) if match.estimator else playing


def plan_chunks(matches: Sequence[Match], deals: range, share: float = 1.0) -> Iterator[Chunk]:
    """A table's stretches depend on that table alone, so one more entrant changes no sum. Short ones share a chunk."""
    stretches: list[Stretch] = []
    seconds = 0.0

    def chunk() -> Chunk:
        return Chunk(
            stretches, share * sum(last - first for *_, first, last in stretches) / (len(deals) * len(matches))
        )

    for table, match in enumerate(matches):
        cost = deal_seconds(match)
        count = min(math.ceil(len(deals) * cost / CHUNK_SECONDS), MAX_STRETCHES)
        block = 1 if match.is_compiled else MATCH_DEALS
        length = math.ceil(len(deals) / count / block) * block
        for first in deals[::length]:
            last = min(first + length, deals.stop)
            if stretches and seconds + (last - first) * cost > CHUNK_SECONDS:
                yield chunk()
                stretches, seconds = [], 0.0
            stretches.append(Stretch(table, match, first, last))
            seconds += (last - first) * cost + 0.002  # setting a table up, and keeping its first games
    yield chunk()


def warm_up_matches(matches: Sequence[Match]) -> None:
    """Once for each mix of kernels."""

    def kernels(match: Match) -> frozenset[object]:
        return frozenset(
            policy and policy.choose for policy in (agent.new_policy(match.game) for agent in match.agents)
        )

    for match in {kernels(match): match for match in matches}.values():
        match.warm_up()


def _play(play: Play, chunk: Chunk, on_progress: OnProgress) -> ChunkResult:
    each = chunk.size / sum(last - first for *_, first, last in chunk.stretches)
    played = [
        play(match, first, last, lambda done: on_progress(done * each)) for _, match, first, last in chunk.stretches
    ]
    return ChunkResult(stretches=played)


def _is_worth_referees(runner: Runner, matches: Sequence[Match], deals: range) -> bool:
    if runner.cluster or runner.workers == 1:
        return False
    return len(deals) * sum(deal_seconds(match) for match in matches if can_be_sent(match)) >= REFEREES_FROM_SECONDS


def play_on(
    runner: Runner, matches: Sequence[Match], tables: Sequence[PlayedTable], deals: range, share: float
) -> None:
    """Add these deals to each table. `share` is their part of the job."""
    with Referees() as referees:
        play: Play = referees.play if _is_worth_referees(runner, matches, deals) else Match.play
        for chunk, result in runner.map(partial(_play, play), plan_chunks(matches, deals, share), ChunkResult):
            for stretch, played in zip(chunk.stretches, result.stretches, strict=True):
                tables[stretch.table].add(played, stretch.match.kept_deals)


def play_tables(runner: Runner, matches: Sequence[Match], deals: int, share: float = 1.0) -> list[PlayedTable]:
    tables = [PlayedTable.empty(match.game.seats) for match in matches]
    play_on(runner, matches, tables, range(deals), share)
    return tables
