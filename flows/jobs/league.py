"""A round of a league: a round robin of the current versions, in which only new lineups are played."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic import Field

from ...engine.errors import InputError
from ...engine.formatting import number_text
from ...engine.match import Match
from ...engine.ratings.orders import rank_by
from ...engine.ratings.sequential import widened
from ...engine.ratings.standings import Ranking
from ...engine.seating import carry_tables
from ...infra.leagues import LeagueFolder
from ...infra.rounds import Entry, Round
from .competition import Competition, CompetitionSpec
from .entrants import load_field
from .estimation import ScoredTable
from .inputs import ResolvedInputs
from .job import Outcome, PlannedTable
from .league_tables import FinishedTable, TableCache, table_key
from .played_rows import first_faults, played_rows
from .ranking import RankingReport, annotate, ranking_rows
from .round_time import RoundTime, duration_text
from .runner import Runner
from .tables_in_play import MAX_DEALS, PlayedTable, alone_among, tally_of, warm_up_matches
from .try_outs import TRY_OUT_DEALS, is_surely_over, try_out, try_out_limits

_REMEMBERED = {
    "seed",
    "deals",
    "until_decided",
    "max_fault_rate",
    "rank_by",
    "move_seconds",
    "memory_mb",
    "time_bank",
    "sandbox",
    "fresh_deals",
    "graded",
    "estimator",
}
"""A round inherits these settings from the round before, unless they are given."""
Lineup = Sequence[str]


class LeagueSpec(CompetitionSpec):
    name: str | None = None
    deals: int = Field(1024, ge=2, le=MAX_DEALS)
    until_decided: bool = False
    max_fault_rate: float = Field(0.05, ge=0, le=1)
    final: bool = False

    @property
    def has_fresh_deals(self) -> bool:
        return super().has_fresh_deals or self.final


class LeagueReport(RankingReport):
    name: str
    round: int
    replayed: int
    """This counts the tables that this run had to play."""
    until_decided: bool
    final: bool = False
    """This tells whether the round played every table again, on unseen deals."""

    @property
    def title(self) -> str:
        title = f"{self.name}, round {self.round}"
        return f"{title}, the final" if self.final else title


@dataclass
class _Played:
    """What a round has found so far."""

    entries: dict[str, Entry]
    counted: list[tuple[Lineup, FinishedTable]] = field(default_factory=list)
    dropped: list[tuple[Lineup, FinishedTable]] = field(default_factory=list)
    """These tables had an entrant who is disqualified."""

    @property
    def entered(self) -> list[str]:
        return [name for name, entry in self.entries.items() if entry.status == "entered"]


class League(Competition[LeagueSpec, LeagueReport]):
    """The job of `sparring league`: a try-out for each entrant, the round robin, and perhaps a knockout."""

    kind = "league"
    summary = "Play a league's next round."
    spec_model = LeagueSpec
    report_model = LeagueReport

    def __init__(self, spec: LeagueSpec, inputs: ResolvedInputs) -> None:
        super().__init__(spec, inputs)
        self.folder = LeagueFolder(inputs.workspace, spec.name or self.game.name)
        rounds = self.folder.rounds()
        self.number = inputs.round_number or self.folder.last_number + 1
        inputs.round_number = self.number
        self.earlier = [played for played in rounds if played.number < self.number]
        self.settle_spec(self._settings_of(self.earlier[-1]) if self.earlier else {}, self.folder.secret())
        self.note_missing_safeguards()
        self.entrants = load_field(inputs, self.game, self.spec.limits, spec.agents, spec.entrants, spec.roster)
        self.agents = {entrant.name: entrant.agent for entrant in self.entrants if entrant.agent}
        self.check_field(self.agents)

    def _settings_of(self, last: Round) -> dict[str, Any]:
        """Give the settings that stay as they were unless they are given."""
        if last.game != self.game.spec:
            raise InputError(f"the league {self.folder.name} plays {last.game}; give another --name for another game")
        if "seed" in self.spec.model_fields_set and self.spec.seed != last.settings["seed"]:
            raise InputError(f"the league {self.folder.name} has the seed {last.settings['seed']}, which cannot change")
        return {key: value for key, value in last.settings.items() if key in _REMEMBERED}

    @property
    def title(self) -> str:
        return self.folder.title(self.number)

    def _try_outs(self) -> list[Match]:
        limits = try_out_limits(self.spec.limits, self.spec.deals)
        matches = [try_out(self.game, agent, self.spec.seed, limits) for agent in self.agents.values()]
        return [self._for_this_round(match) for match in matches]

    def _for_this_round(self, match: Match) -> Match:
        """Give a match its seed. With fresh deals, whatever makes a table be played again also gives it new ones."""
        final_round = self.number if self.spec.final else None
        return self.dealt(match, self.spec.deals, self.spec.until_decided, final_round)

    def warm_up(self) -> None:
        warm_up_matches(self._try_outs())
        if self.estimator:
            self.estimator.warm_up(self.game, list(self.agents.values()))

    def tables_played(self) -> list[PlannedTable]:
        lineups = [lineup for past in self.folder.rounds() if past.number == self.number for lineup in past.tables]
        tables = []
        for lineup in lineups:
            match = self._match_of(lineup)
            stored = self.folder.table(table_key(match, self.spec.deals, self.spec.until_decided))
            tables.append(PlannedTable(lineup, match, stored.deals if stored else self.spec.deals))
        return tables

    def run(self, runner: Runner) -> Outcome[LeagueReport]:
        run_id = runner.journal.run_id
        if not run_id:
            outcome, _ = self._play(runner, folder=None)
            return outcome
        with self.folder.claimed():
            if any(played.number == self.number and played.run_id != run_id for played in self.folder.rounds()):
                raise InputError(f"another run has played round {self.number} of {self.folder.name}; start a new one")
            if self.fresh_deals:
                self.folder.keep_secret(self.fresh_deals.secret)
            outcome, lineups = self._play(runner, self.folder)
            self.keep_seeds(runner.journal)
            played_round = Round(
                number=self.number,
                run_id=run_id,
                game=self.game.spec,
                settings=self.spec.model_dump(include=_REMEMBERED),
                entries=outcome.report.entries,
                tables=[list(lineup) for lineup in lineups],
            )
            self.folder.add(played_round)
        return outcome

    def _play(self, runner: Runner, folder: LeagueFolder | None) -> tuple[Outcome[LeagueReport], list[Lineup]]:
        """Play the round, and return its outcome with the round robin's lineups. Without a folder, all are played."""
        earlier = [entry for past in self.earlier for entry in past.entries]
        played = _Played({entrant.name: entrant.entry(earlier) for entrant in self.entrants})
        tried = self._try_out(TableCache(runner, folder, TRY_OUT_DEALS), played)
        cache = TableCache(runner, folder, self.spec.deals, self.spec.until_decided)
        self._play_round_robin(cache, played, tried)
        ranking = runner.rank(len(played.entered), partial(self._rank, played))
        lineups = [lineup for lineup, _ in played.counted]
        labels = list(lineups)
        tables = [result.played for _, result in played.counted]
        scored = [ScoredTable(lineup, *result) for lineup, result in played.counted]
        replayed = cache.played_by_run
        if self.spec.order == "knockout" and ranking.standings:
            ties = TableCache(runner, folder, self.spec.deals)
            ranking, more_tables, more_labels = self.play_knockout(ranking, self.agents, partial(self._play_ties, ties))
            tables += more_tables
            labels += more_labels
            scored += [ScoredTable(*tie, self.spec.deals) for tie in zip(more_labels, more_tables, strict=True)]
            replayed += ties.played_by_run
        ranking = self.with_estimation(ranking, self.agents, scored)
        return self._outcome(ranking, played, tables, labels, replayed), lineups

    def _try_out(self, cache: TableCache, played: _Played) -> dict[str, PlayedTable]:
        """Disqualify at once whoever is surely over the fault rate, and give each entrant's try-out."""
        tried = dict(zip(self.agents, cache.results(self._try_outs(), 0), strict=True))
        for name, result in tried.items():
            faults = int(result.played.faults[0])
            moves = int(result.played.timed_moves[0])
            if is_surely_over(faults, moves, self.spec.max_fault_rate):
                self._judge(played.entries[name], faults, moves, "moves of its try-out")
                played.dropped.append((alone_among(name, "(random)", self.game.seats), result))
        return {name: result.played for name, result in tried.items()}

    def _play_round_robin(self, cache: TableCache, played: _Played, tried: Mapping[str, PlayedTable]) -> None:
        """Play until nobody more is disqualified. Their tables do not count, so the rest are then planned again."""
        share = self.share_of_round_robin(len(played.entered))
        lineups: list[Lineup] = list(self.earlier[-1].tables) if self.earlier else []
        while True:
            entered = played.entered
            planned = carry_tables(entered, self.game.seats, lineups) if len(entered) > 1 else []
            lineups = [sorted(lineup, key=lambda name: self.agents[name].identity) for lineup in planned]
            matches = [self._match_of(lineup) for lineup in lineups]
            unplayed = [(lineups[number], matches[number]) for number in cache.unplayed(matches).values()]
            if unplayed:
                cache.runner.watcher.note(self._time_notice(unplayed, len(matches), tried, cache.runner.workers))
            played.counted = list(zip(lineups, cache.results(matches, share), strict=True))
            if unplayed:
                share = 0.0  # all of its progress is counted
            faults = _by_name(played.counted, "faults")
            moves = _by_name(played.counted, "timed_moves")
            for name in entered:
                self._judge(played.entries[name], faults[name], moves[name])
            disqualified = set(entered) - set(played.entered)
            if not disqualified:
                return
            played.dropped += [(lineup, table) for lineup, table in played.counted if disqualified.intersection(lineup)]

    def _match_of(self, lineup: Lineup) -> Match:
        agents = [self.agents[name] for name in lineup]
        return self._for_this_round(self.new_match(agents, self.spec.seed))

    def _play_ties(self, cache: TableCache, matches: Sequence[Match], share: float) -> list[PlayedTable]:
        return [result.played for result in cache.results([self._for_this_round(match) for match in matches], share)]

    def _judge(self, entry: Entry, faults: int, moves: int, which: str = "moves") -> None:
        """Set an entry's fault rate, and disqualify it if that is over the limit."""
        entry.fault_rate = min(1.0, faults / max(1, moves))
        if entry.fault_rate > self.spec.max_fault_rate:
            limit = f"{number_text(100 * self.spec.max_fault_rate)}%"
            entry.status = "disqualified"
            entry.reason = f"{faults:,} faults in {moves:,} {which}; the limit is {limit}"

    def _time_notice(
        self, unplayed: Sequence[tuple[Lineup, Match]], tables: int, tried: Mapping[str, PlayedTable], workers: int
    ) -> str:
        """Say how long the tables that are left will take, and which bots are slow."""
        time = RoundTime(unplayed, tried, self.spec.deals)
        about = "at most about" if self.spec.until_decided else "about"
        estimate = f"{len(unplayed):,} of {tables:,} tables to play: {about} {duration_text(time.seconds(workers))}."
        slow_bots = time.slow_bots()
        if not slow_bots:
            return estimate
        if self.spec.limits.time_bank:
            return f"{estimate} {slow_bots}"
        return f"{estimate} {slow_bots} --time-bank limits what a bot may take."

    def _rank(self, played: _Played) -> Ranking:
        if not played.counted:
            return Ranking(standings=[], pairs=[], cycles=[])
        entered = played.entered
        tallies = []
        for lineup, result in played.counted:
            tally = tally_of(tuple(map(entered.index, lineup)), *result)
            tallies.append(widened(tally, result.deals) if self.spec.until_decided else tally)
        return rank_by(self.spec.order, self.game, entered, tallies)

    def _outcome(
        self, ranking: Ranking, played: _Played, counted: list[PlayedTable], lineups: list[Lineup], replayed: int
    ) -> Outcome[LeagueReport]:
        """Build the report and the rows. Tables that were dropped do not count, but their games and faults are kept."""
        annotate(ranking, self.agents, first_faults(counted, lineups))
        tables = counted + [result.played for _, result in played.dropped]
        labels = lineups + [lineup for lineup, _ in played.dropped]
        report = LeagueReport(
            **self.heading(),
            **dict(ranking),
            name=self.folder.name,
            round=self.number,
            final=self.spec.final,
            deals=self.spec.deals,
            until_decided=self.spec.until_decided,
            tables=len(counted),
            replayed=replayed,
            entries=list(played.entries.values()),
            faults=first_faults(tables, labels),
        )
        rows = [entry.model_dump() | {"league": report.name, "round": report.round} for entry in report.entries]
        return Outcome(report, lambda: {**ranking_rows(ranking), **played_rows(tables, labels), "entries": rows})


def _by_name(tables: Sequence[tuple[Lineup, FinishedTable]], figure: str) -> Counter[str]:
    """Add up one of the tables' counts by slot, such as `faults`, for each entrant."""
    sums: Counter[str] = Counter()
    for lineup, result in tables:
        for name, count in zip(lineup, getattr(result.played, figure).tolist(), strict=True):
            sums[name] += count
    return sums
