"""Playing games for `stats` and `decisions` to study: a finished run's deals again, or an agent's fresh sample."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any, NamedTuple

from ...agents.registry import best_yardstick, distinct_labels, split_label
from ...charts.wording import counted
from ...engine.errors import InputError
from ...engine.game import Game
from ...engine.match import KEPT_DEALS, MATCH_DEALS, Match
from ...engine.stats.players import Stats, stats_of
from ...infra.game_rows import key_of, transcribed
from ...infra.game_runs import keep_record, new_record
from ...infra.library import house_agent
from ...infra.results import write_table
from ...infra.runs import KINDS_WITHOUT_JOB, SAMPLE, Run
from ...infra.stored_games import KINDS_TO_DEAL_AGAIN, keep_later_games, kept_games, later_deals
from ...infra.tables import Row
from ...infra.workspace import Workspace
from .inputs import ResolvedInputs
from .job import PlannedTable
from .played_rows import game_row
from .registry import make_job
from .runner import Watcher
from .stored_runs import stored_inputs
from .tables_in_play import alone_among, deal_seconds

USUAL_GAMES = 10_000
"""Unless a number of deals is given, about this many games are played, or fewer by agents that think for long."""
MAX_GAMES = 2_000_000
_USUAL_SECONDS = 20
_LEAST_DEALS = 2


class Dealt(NamedTuple):
    """How many of a run's deals have their games stored, out of all that it played."""

    deals: int
    of_deals: int


def _usual_deals(matches: Sequence[Match]) -> int:
    by_count = USUAL_GAMES / sum(match.game.seats for match in matches)
    by_time = _USUAL_SECONDS / sum(map(deal_seconds, matches))
    return max(_LEAST_DEALS, int(min(by_count, by_time)))


def _check_size(tables: Sequence[PlannedTable], deals: int) -> None:
    games_in_a_deal = sum(table.match.game.seats for table in tables)
    if deals * games_in_a_deal > MAX_GAMES:
        most = MAX_GAMES // games_in_a_deal
        raise InputError(f"at most {MAX_GAMES:,} games can be kept, which is {most:,} deals here; give fewer --deals")


def _play_rows(
    tables: Sequence[PlannedTable], deals: int, watcher: Watcher, faults: Counter[str]
) -> Iterator[dict[str, Any]]:
    """Play the first deals of these tables, give their games in the order of the deals, and count their faults."""
    work = sum(min(deals, table.deals) for table in tables)
    done = 0.0

    def advance(more: float) -> None:
        nonlocal done
        done += more
        watcher.progress(done / work)

    def block(number: int, first: int) -> Iterator[dict[str, Any]]:
        labels, match, last = tables[number]
        estimator = None if match.is_compiled else match.estimator  # under one, the referee draws a bot's moves
        keeping = replace(match, kept_deals=deals, estimator=estimator)
        for game in keeping.play_refereed(first, min(first + MATCH_DEALS, deals, last), advance).games:
            faults.update(labels[game.slots[fault.seat]] for fault in game.faults)
            yield game_row(game, number, labels)

    for first in range(0, deals, MATCH_DEALS):
        yield from heapq.merge(*(block(number, first) for number in range(len(tables))), key=itemgetter("deal"))


def deal_again(workspace: Workspace, run: Run, deals: int | None, watcher: Watcher) -> Dealt:
    """Play a run's first deals again with the very same agents, and keep the games that it did not."""
    record = run.stored()
    if record.kind not in KINDS_TO_DEAL_AGAIN:
        why = "has all of its games already" if record.kind in ("table", *KINDS_WITHOUT_JOB) else "played no tables"
        raise InputError(f"run {run.run_id} ({record.kind}) {why}; a tournament, league or sweep can be dealt again")
    if record.status != "completed":
        raise run.not_finished()
    job = make_job(record.kind, record.spec | {"cluster": None}, stored_inputs(workspace, run))
    tables = job.tables_played()
    if not tables:
        raise InputError(f"run {run.run_id} played no tables")
    of_deals = max(table.deals for table in tables)
    stored_deals = min(max(later_deals(run), record.spec.get("keep_deals", KEPT_DEALS)), of_deals)
    deals = min(deals or _usual_deals([table.match for table in tables]), of_deals)
    _check_size(tables, deals)
    if deals > stored_deals:
        watcher.stage(f"Dealing the first {deals:,} deals again")
        rows = _play_rows(tables, deals, watcher, Counter())
        keep_later_games(run, record, _not_yet_stored(run, rows, kept_games(workspace, run.run_id)))
    return Dealt(max(deals, stored_deals), of_deals)


def _not_yet_stored(run: Run, rows: Iterator[dict[str, Any]], kept: Sequence[Row]) -> Iterator[Row]:
    """Leave out the games that the run has, after making sure that they went the same way this time."""
    earlier = {key_of(row): row for row in kept}
    for row in rows:
        before = earlier.get(key_of(row))
        if before is None:
            yield row
        elif (before["agents"], before["moves"]) != (row["agents"], row["moves"]):
            raise InputError(
                f"run {run.run_id} cannot be dealt again: {' or '.join(dict.fromkeys(row['agents']))} plays deal"
                f" {row['deal']} otherwise this time. A bot must draw from its own `rng` and keep within its time."
                " Run the job again with --keep-deals"
            )


def usual_opponent(game: Game, agent: str) -> str:
    """Choose the house's agent, or for that agent itself the best of the game's quick bots."""
    house = house_agent(game)
    return best_yardstick(game) if house == split_label(agent)[1] else house


class Sample:
    """An agent's games on fresh deals, with copies of one opponent in the other seats."""

    def __init__(self, game: Game, agent: str, against: str | None, deals: int | None, seed: int) -> None:
        inputs = ResolvedInputs()
        against = against or usual_opponent(game, agent)
        self.player, opponent = distinct_labels([agent, against])
        own = inputs.agent(game, split_label(agent)[1])
        other = inputs.agent(game, split_label(against)[1])
        match = Match(game, alone_among(own, other, game.seats), seed)
        deals = deals or _usual_deals([match])
        self._table = PlannedTable(alone_among(self.player, opponent, game.seats), match, deals)
        _check_size([self._table], deals)
        self._game = game
        self.notes = inputs.notes
        spec = {"game": game.spec, "agent": agent, "against": against, "deals": deals, "player": self.player}
        self.record = new_record(SAMPLE, game, f"{self.player} against {opponent}", seed, spec)

    def _rows(self, watcher: Watcher) -> Iterator[dict[str, Any]]:
        watcher.stage(f"Playing {self._table.deals:,} deals: {self.record.title}")
        faults: Counter[str] = Counter()
        for row in _play_rows([self._table], self._table.deals, watcher, faults):
            yield row | {"game": self._game.identity}
        for name, count in faults.items():
            self.notes.append(f"The referee moved for {name} after {counted(count, 'fault')}; see `sparring check`.")

    def stats(self, watcher: Watcher) -> Stats:
        """Play the games and count the players' statistics, without storing anything."""
        return stats_of(self._game, transcribed(self._game, self._rows(watcher)))

    def store(self, workspace: Workspace, watcher: Watcher) -> Run:
        """Play the games and keep them as a run. As in any run, only the first deals go into the games table."""
        first: list[Row] = []

        def later() -> Iterator[Row]:
            for row in self._rows(watcher):
                if row["deal"] < KEPT_DEALS:
                    first.append(row)
                else:
                    yield row

        workspace.create()
        run = Run(workspace.runs / self.record.run_id)
        keep_later_games(run, self.record, later())
        keep_record(workspace, self._game, self.record)
        write_table(workspace, self.record, "games", first)
        return run
