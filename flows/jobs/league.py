"""A round of a league: a round robin of the current versions, in which only new lineups are played."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial

from pydantic import Field

from ...engine.agent import Agent
from ...engine.errors import InputError
from ...engine.formatting import number_text
from ...engine.match import Match
from ...engine.ratings.sequential import widened
from ...engine.ratings.standings import Ranking, rank
from ...engine.seating import carry_tables
from ...infra.leagues import LeagueFolder
from ...infra.rounds import Entry, Round
from .entrants import load_field
from .inputs import ResolvedInputs
from .job import BotsSpec, Outcome
from .league_tables import Finished, TableBook
from .ranking import RankingJob, RankingReport, annotate, ranking_rows, tally_of
from .runner import Runner
from .stored_games import first_faults, story_rows
from .tables_in_play import MAX_DEALS, warm_up_matches
from .try_outs import TRY_OUT_DEALS, is_surely_over, try_out

_REMEMBERED = {"seed", "deals", "move_seconds", "memory_mb", "until_decided", "max_fault_rate"}
_REFEREE_SECONDS = 60e-6
Lineup = Sequence[str]


class LeagueSpec(BotsSpec):
    name: str | None = None
    agents: list[str] = Field([])
    entrants: str | None = None
    roster: str | None = None
    deals: int = Field(1024, ge=2, le=MAX_DEALS)
    until_decided: bool = False
    max_fault_rate: float = Field(0.05, ge=0, le=1)


class LeagueReport(RankingReport):
    name: str
    round: int
    entries: list[Entry]
    replayed: int
    """How many tables this run had to play."""
    until_decided: bool
    final: bool = False
    """This tells whether the round played every table again, on unseen deals."""


class League(RankingJob[LeagueSpec, LeagueReport]):
    kind = "league"
    spec_model = LeagueSpec
    report_model = LeagueReport

    def __init__(self, spec: LeagueSpec, inputs: ResolvedInputs) -> None:
        super().__init__(spec, inputs)
        self.folder = LeagueFolder(inputs.workspace, spec.name or self.game.name)
        rounds = self.folder.rounds()
        self.number = inputs.round_number = inputs.round_number or self.folder.last_number + 1
        self.earlier = [played for played in rounds if played.number < self.number]
        if self.earlier:
            self.spec = self._continued(self.earlier[-1])
        field = load_field(inputs, self.game, self.spec.limits, spec.agents, spec.entrants, spec.roster)
        self.entrants = {entrant.name: entrant for entrant in field}
        self.agents = {entrant.name: entrant.agent for entrant in field if entrant.agent}

    def _continued(self, last: Round) -> LeagueSpec:
        """Settings that are not given stay as they were."""
        given = self.spec.model_fields_set
        if last.game != self.game.spec:
            raise InputError(f"the league {self.folder.name} plays {last.game}; give another --name for another game")
        if "seed" in given and self.spec.seed != last.settings["seed"]:
            raise InputError(f"the league {self.folder.name} has the seed {last.settings['seed']}, which cannot change")
        return self.spec.model_copy(update={key: last.settings[key] for key in _REMEMBERED - given})

    @property
    def title(self) -> str:
        return self.folder.title(self.number)

    def _try_outs(self) -> list[Match]:
        return [try_out(self.game, agent, self.spec.seed, self.spec.limits) for agent in self.agents.values()]

    def warm_up(self) -> None:
        warm_up_matches(self._try_outs())

    def run(self, runner: Runner) -> Outcome[LeagueReport]:
        run_id = runner.journal.run_id
        with self.folder.claimed() if run_id else nullcontext():
            if run_id and any(r.number == self.number and r.run_id != run_id for r in self.folder.rounds()):
                raise InputError(f"another run has played round {self.number} of {self.folder.name}; start a new one")
            outcome, lineups = self._play(runner, self.folder if run_id else None)
            if run_id:
                settings, entries = self.spec.model_dump(include=_REMEMBERED), outcome.report.entries
                about = {"number": self.number, "run_id": run_id, "game": self.game.spec, "tables": lineups}
                self.folder.add(Round.model_validate(about | {"settings": settings, "entries": entries}))
        return outcome

    def _play(self, runner: Runner, folder: LeagueFolder | None) -> tuple[Outcome[LeagueReport], list[Lineup]]:
        spec, entries = self.spec, {name: self._entry(name) for name in self.entrants}
        tried = dict(
            zip(self.agents, TableBook(runner, folder, TRY_OUT_DEALS).results(self._try_outs(), 0), strict=True)
        )
        dropped: list[tuple[Lineup, Finished]] = []
        for name, result in tried.items():
            faults, moves = int(result.played.faults[0]), int(result.played.timed_moves[0])
            if is_surely_over(faults, moves, spec.max_fault_rate):
                self._judge(entries[name], faults, moves)
                dropped.append(([name, *["(random)"] * (self.game.seats - 1)], result))

        book, share = TableBook(runner, folder, spec.deals, spec.until_decided), 1.0
        lineups: list[Lineup] = list(self.earlier[-1].tables) if self.earlier else []
        while True:  # again whenever someone is disqualified, since their tables do not count
            field = [name for name, entry in entries.items() if entry.status == "entered"]
            planned = carry_tables(field, self.game.seats, lineups) if len(field) > 1 else []
            lineups = [sorted(lineup, key=lambda name: self.agents[name].identity) for lineup in planned]
            matches = [Match(self.game, [self.agents[n] for n in lineup], spec.seed, spec.limits) for lineup in lineups]
            if unplayed := list(book.unplayed(matches).values()):
                runner.watcher.note(self._estimate(unplayed, len(matches), tried, runner.workers))
            tables = list(zip(lineups, book.results(matches, share), strict=True))
            if unplayed:
                share = 0.0  # all of the job's progress is counted
            failed, moved = _by_name(tables, "faults"), _by_name(tables, "timed_moves")
            if not (out := {name for name in field if self._judge(entries[name], failed[name], moved[name])}):
                break
            dropped += [table for table in tables if out.intersection(table[0])]
        conclude = partial(self._outcome, field, tables, dropped, list(entries.values()), book.played_by_run)
        return runner.rank(len(field), conclude), lineups

    def _entry(self, name: str) -> Entry:
        identity = self.agents[name].identity if name in self.agents else None
        versions = {e.identity: e.version for r in self.earlier for e in r.entries if e.agent == name and e.identity}
        if identity is None:
            reason = self.entrants[name].reason
            return Entry(agent=name, version=len(versions), status="not entered", reason=reason)
        return Entry(agent=name, identity=identity, version=versions.get(identity, len(versions) + 1))

    def _judge(self, entry: Entry, faults: int, moves: int) -> bool:
        """Whether it is disqualified."""
        entry.fault_rate = min(1.0, faults / max(1, moves))
        if entry.fault_rate > self.spec.max_fault_rate:
            limit = f"{number_text(100 * self.spec.max_fault_rate)}%"
            entry.status, entry.reason = "disqualified", f"{faults:,} faults in {moves:,} moves; the limit is {limit}"
        return entry.status == "disqualified"

    def _estimate(self, unplayed: Sequence[Match], tables: int, tried: Mapping[str, Finished], workers: int) -> str:
        """From the try-outs. Bots think side by side, but the referee is one thread of Python."""
        results = {self.agents[name].identity: result.played for name, result in tried.items()}
        scale, seated = self.spec.deals / TRY_OUT_DEALS, [(m, results[a.identity]) for m in unplayed for a in m.agents]
        thinking = scale * sum(result.seconds[0] for _, result in seated)
        referee = scale * _REFEREE_SECONDS * sum(r.timed_moves[0] for match, r in seated if not match.is_compiled)
        seconds = max(1.0, referee, (referee + thinking) / workers)
        time = f"{seconds:.0f} s" if seconds < 100 else f"{seconds / 60:,.0f} minutes"
        return f"{len(unplayed):,} of {tables:,} tables to play: {'at most ' * self.spec.until_decided}about {time}."

    def _outcome(
        self,
        field: list[str],
        tables: list[tuple[Lineup, Finished]],
        dropped: list[tuple[Lineup, Finished]],
        entries: list[Entry],
        replayed: int,
    ) -> Outcome[LeagueReport]:
        tallies = [tally_of(tuple(map(field.index, lineup)), *result) for lineup, result in tables]
        if self.spec.until_decided:
            tallies = [widened(tally, result.deals) for tally, (_, result) in zip(tallies, tables, strict=True)]
        ranking = rank(self.game, field, tallies) if tables else Ranking(standings=[], pairs=[], cycles=[])
        labels, played = [lineup for lineup, _ in tables + dropped], [result.played for _, result in tables + dropped]
        agents: Mapping[str, Agent] = self.agents
        annotate(ranking, agents, first_faults(played[: len(tables)], labels[: len(tables)]))
        report = LeagueReport(
            **self.heading(),
            **dict(ranking),
            name=self.folder.name,
            round=self.number,
            deals=self.spec.deals,
            until_decided=self.spec.until_decided,
            tables=len(tables),
            replayed=replayed,
            entries=entries,
            faults=first_faults(played, labels),
        )
        rows = [entry.model_dump() | {"league": report.name, "round": report.round} for entry in entries]
        return Outcome(report, lambda: {**ranking_rows(ranking), **story_rows(played, labels), "entries": rows})


def _by_name(tables: Sequence[tuple[Lineup, Finished]], figure: str) -> Counter[str]:
    sums: Counter[str] = Counter()
    for lineup, result in tables:
        for name, count in zip(lineup, getattr(result.played, figure).tolist(), strict=True):
            sums[name] += count
    return sums
