"""The round-robin tournament."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from ...agents.registry import distinct_labels
from ...engine.agent import Agent
from ...engine.errors import InputError
from ...engine.match import KEPT_DEALS, Match
from ...engine.ratings.orders import rank_by
from ...engine.ratings.standings import Ranking, rank
from ...engine.ratings.tally import Tally
from ...engine.seating import Table, plan_tables
from ...infra.rounds import Entry
from .competition import Competition, CompetitionSpec
from .entrants import load_field
from .estimation import ScoredTable
from .inputs import ResolvedInputs
from .job import Outcome, PlannedTable, Tables
from .played_rows import first_faults, played_rows
from .ranking import MAX_ENTRANTS, RankingReport, annotate, ranking_rows
from .runner import Runner
from .tables_in_play import MAX_DEALS, PlayedTable, play_tables, slots_of, tally_of, warm_up_matches


class TournamentSpec(CompetitionSpec):
    deals: int = Field(10_000, ge=2, le=MAX_DEALS)
    against: str | None = None
    keep_deals: int = Field(KEPT_DEALS, ge=0, le=1000)


class TournamentReport(RankingReport):
    compiled: bool
    """This tells whether every game was played in compiled code."""
    seats: int = 2


def _pooled_identities(match: Match, played: PlayedTable) -> list[str]:
    """Return the identities under which leaderboards count a table's agents.

    A bot whose moves the referee drew may play otherwise by its own `act`, so it counts as another agent.
    """
    slots = zip(match.agents, played.drawn_moves, strict=True)
    return [f"{agent.identity}#drawn" if drawn_moves else agent.identity for agent, drawn_moves in slots]


class Tournament(Competition[TournamentSpec, TournamentReport]):
    """The job of `sparring tournament`, whose tables all play the same deals unless those are fresh."""

    kind = "tournament"
    summary = "Rank agents in a round robin."
    spec_model = TournamentSpec
    report_model = TournamentReport

    def __init__(self, spec: TournamentSpec, inputs: ResolvedInputs) -> None:
        super().__init__(spec, inputs)
        if spec.against is not None:
            if spec.order != "rating":
                raise InputError(f"with --against the entrants do not meet, so they cannot be ranked by {spec.order}")
            self.spec = spec.model_copy(update={"rank_by": "rating"})  # whatever --graded stands for
        self.settle_spec({})
        self.entries: list[Entry] = []
        has_download = spec.entrants is not None or spec.roster is not None
        field = self._downloaded_field() if has_download else self._named_field()
        self.check_field(field)
        self.labels = list(field)
        self.agents = list(field.values())
        self.against = None if spec.against is None else len(self.labels) - 1
        self.tables = plan_tables([agent.identity for agent in self.agents], self.game.seats, self.against)
        self.matches = [self._match_of(table) for table in self.tables]

    def _named_field(self) -> dict[str, Agent]:
        """Give the agents by their labels, with the yardstick last."""
        spec = self.spec
        field = self.inputs.expand_wildcards(spec.agents)
        if not field:
            raise InputError("agents is required, unless --entrants names a folder of them")
        entered = field if spec.against is None else [*field, spec.against]
        if len(entered) < 2:
            raise InputError("a tournament needs at least two entrants, or one and --against")
        if len(field) > MAX_ENTRANTS:
            raise InputError(f"a tournament takes at most {MAX_ENTRANTS} entrants, not {len(field)}")
        return self.inputs.labelled_agents(self.game, entered, spec.limits)

    def _downloaded_field(self) -> dict[str, Agent]:
        """Load a download's entrants. As in a league, a bot that does not load is left out and stops nobody else."""
        spec = self.spec
        self.note_missing_safeguards()
        entrants = load_field(self.inputs, self.game, spec.limits, spec.agents, spec.entrants, spec.roster)
        self.entries = [entrant.entry() for entrant in entrants]
        field = {entrant.name: entrant.agent for entrant in entrants if entrant.agent}
        if spec.against is not None:
            (label,) = distinct_labels([spec.against])
            if any(entrant.name == label for entrant in entrants):
                raise InputError(f"an entrant is called {label} too; label the yardstick, as in NAME={spec.against}")
            field |= self.inputs.labelled_agents(self.game, [spec.against], spec.limits)
        if len(field) < 2:
            first = next(entry for entry in self.entries if entry.status != "entered")
            raise InputError(f"fewer than two entrants are left. {first.agent} is not entered: {first.reason}")
        return field

    def _match_of(self, table: Table) -> Match:
        agents = [self.agents[entrant] for entrant in table]
        return self.dealt(self.new_match(agents, self.spec.seed, self.spec.keep_deals))

    @property
    def title(self) -> str:
        field = ", ".join(self.labels[: self.against])
        return field if self.against is None else f"{field} against {self.labels[self.against]}"

    def warm_up(self) -> None:
        warm_up_matches(self.matches)

    def tables_played(self) -> list[PlannedTable]:
        return [
            PlannedTable([self.labels[entrant] for entrant in table], match, self.spec.deals)
            for table, match in zip(self.tables, self.matches, strict=True)
        ]

    def _rank(self, tallies: Sequence[Tally]) -> Ranking:
        if self.against is None:
            return rank_by(self.spec.order, self.game, self.labels, tallies)
        return rank(self.game, self.labels, tallies, self.against)

    def _play_ties(self, runner: Runner, matches: Sequence[Match], share: float) -> list[PlayedTable]:
        return play_tables(runner, [self.dealt(match) for match in matches], self.spec.deals, share)

    def run(self, runner: Runner) -> Outcome[TournamentReport]:
        played = play_tables(runner, self.matches, self.spec.deals, self.share_of_round_robin(len(self.labels)))
        tallies = [tally_of(table, result, self.spec.deals) for table, result in zip(self.tables, played, strict=True)]
        ranking = runner.rank(len(self.labels), partial(self._rank, tallies))
        labels: list[Sequence[str]] = [table.labels for table in self.tables_played()]
        agents = dict(zip(self.labels, self.agents, strict=True))
        if self.spec.order == "knockout":
            play_ties = partial(self._play_ties, runner)
            ranking, more_tables, more_labels = self.play_knockout(ranking, agents, play_ties, self.spec.keep_deals)
            played += more_tables
            labels += more_labels
        scored = [ScoredTable(names, table, self.spec.deals) for names, table in zip(labels, played, strict=True)]
        ranking = self.with_estimation(ranking, agents, scored)
        self.keep_seeds(runner.journal)
        faults = first_faults(played, labels)
        annotate(ranking, agents, faults)
        report = TournamentReport(
            **self.heading(),
            **dict(ranking),
            deals=self.spec.deals,
            against=None if self.against is None else self.labels[self.against],
            tables=len(played),
            compiled=all(match.runs_compiled for match in self.matches),
            seats=self.game.seats,
            entries=self.entries,
            faults=faults,
        )

        def tables() -> Tables:
            return {
                **ranking_rows(ranking),
                "buckets": self._bucket_rows(played, tallies[0].games),
                **played_rows(played, labels),
                "seats": self._seat_rows(played),  # last: leaderboards count a run once it has these
            }

        return Outcome(report, tables)

    def _places(self) -> Iterator[tuple[int, int, list[int]]]:
        """List each entrant at each table, as the table's number, the entrant's number and its slots."""
        for number, table in enumerate(self.tables):
            for entrant, slots in slots_of(table).items():
                yield number, entrant, slots

    def _seat_rows(self, played: Sequence[PlayedTable]) -> Iterator[dict[str, Any]]:
        """Give the rows of the seats table, from which leaderboards pool the tables of many runs."""
        # With two seats, a match against the yardstick is the same match as in a round robin.
        pool = "" if self.against is None or self.game.seats == 2 else self.agents[self.against].identity
        for number, entrant, slots in self._places():
            identities = _pooled_identities(self.matches[number], played[number])
            yield {
                "table_id": number,
                "agent": self.labels[entrant],
                "identity": identities[slots[0]],
                "peeks": self.agents[entrant].peeks,
                "seats": len(slots),
                "faults": played[number].faults[slots].sum(),
                "seed": self.matches[number].seed,
                "deals": self.spec.deals,
                "lineup": json.dumps(identities),
                "pool": pool,
                "distinct_games": len(played[number].game_hashes) or None,
                "estimator": self.spec.estimator,
            }

    def _bucket_rows(self, played: Sequence[PlayedTable], games: np.ndarray) -> Iterator[dict[str, Any]]:
        for number, entrant, slots in self._places():
            totals = played[number].totals[slots].sum(axis=0)
            for bucket in np.flatnonzero(games):
                yield {
                    "table_id": number,
                    "agent": self.labels[entrant],
                    "bucket": bucket,
                    "games": games[bucket],
                    "total": totals[bucket],
                }
