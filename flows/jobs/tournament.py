"""The round-robin tournament."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field

from ...agents.registry import distinct_labels, split_label
from ...engine.errors import InputError
from ...engine.match import KEPT_DEALS, Match
from ...engine.ratings.estimate import bucket_sizes
from ...engine.ratings.standings import Ranking, Tally, rank
from ...engine.seating import plan_tables
from ...infra.tracking import metric_name
from .job import BotsSpec, Job, Outcome, Report
from .pins import Pins
from .runner import Runner
from .stored_games import FirstFault, first_faults, story_rows
from .tables_in_play import MAX_DEALS, PlayedTable, play_tables, warm_up_matches

if TYPE_CHECKING:
    from ...charts.style import Chart

MAX_ENTRANTS = 100


class TournamentSpec(BotsSpec):
    agents: list[str]
    deals: int = Field(10_000, ge=2, le=MAX_DEALS)
    against: str | None = None
    keep_deals: int = Field(KEPT_DEALS, ge=0, le=1000)


class TournamentReport(Ranking, Report):
    deals: int
    against: str | None
    tables: int
    compiled: bool
    """Whether every game was played in compiled code."""
    faults: list[FirstFault]


class Tournament(Job[TournamentSpec, TournamentReport]):
    kind = "tournament"
    spec_model = TournamentSpec
    report_model = TournamentReport

    def __init__(self, spec: TournamentSpec, pins: Pins) -> None:
        super().__init__(spec, pins)
        entered = spec.agents if spec.against is None else [*spec.agents, spec.against]
        if len(entered) < 2:
            raise InputError("a tournament needs at least two entrants, or one and --against")
        if len(spec.agents) > MAX_ENTRANTS:
            raise InputError(f"a tournament takes at most {MAX_ENTRANTS} entrants, not {len(spec.agents)}")
        self.labels = distinct_labels(entered)
        self.agents = [pins.agent(self.game, split_label(text)[1], spec.limits) for text in entered]
        self.against = None if spec.against is None else len(spec.agents)
        self.tables = plan_tables([agent.identity for agent in self.agents], self.game.seats, self.against)
        self.matches = [
            Match(self.game, [self.agents[entrant] for entrant in table], spec.seed, spec.limits, spec.keep_deals)
            for table in self.tables
        ]

    @property
    def title(self) -> str:
        field = ", ".join(self.labels[: self.against])
        return field if self.against is None else f"{field} against {self.labels[self.against]}"

    def warm_up(self) -> None:
        warm_up_matches(self.matches)

    def run(self, runner: Runner) -> Outcome[TournamentReport]:
        played = play_tables(runner, self.matches, self.spec.deals)
        games = bucket_sizes(0, self.spec.deals) * self.game.seats
        tallies = [Tally(games, {}) for _ in played]
        faults = [0] * len(self.agents)
        for number, entrant, slots in self._places():
            tallies[number].totals[entrant] = played[number].totals[slots].mean(axis=0)
            faults[entrant] += int(played[number].faults[slots].sum())
        ranking = rank(self.game, self.labels, tallies, self.against)
        identities = {label: agent.identity for label, agent in zip(self.labels, self.agents, strict=True)}
        for row in ranking.standings:
            entrant = self.labels.index(row.agent)
            row.faults, row.peeks = faults[entrant], self.agents[entrant].peeks
        labels = [[self.labels[entrant] for entrant in table] for table in self.tables]
        report = TournamentReport(
            **self.heading(),
            **dict(ranking),
            deals=self.spec.deals,
            against=None if self.against is None else self.labels[self.against],
            tables=len(self.tables),
            compiled=all(match.is_compiled for match in self.matches),
            faults=first_faults(played, labels),
        )
        tables = {
            "standings": (row.model_dump() | {"identity": identities[row.agent]} for row in ranking.standings),
            "pairs": (pair.model_dump() for pair in ranking.pairs),
            "cycles": ({"agents": cycle} for cycle in ranking.cycles),
            "buckets": self._bucket_rows(played, games),
            **story_rows(played, labels, self.spec.seed),
            "seats": self._seat_rows(played),  # last: leaderboards count a run once it has these
        }
        return Outcome(report, tables)

    def _places(self) -> Iterator[tuple[int, int, list[int]]]:
        """Each table's number, with each of its entrants and their slots."""
        for number, table in enumerate(self.tables):
            for entrant in dict.fromkeys(table):
                yield number, entrant, [slot for slot, other in enumerate(table) if other == entrant]

    def _seat_rows(self, played: Sequence[PlayedTable]) -> Iterator[dict[str, Any]]:
        # With two seats, a match against the yardstick is the same match as in a round robin.
        pool = "" if self.against is None or self.game.seats == 2 else self.agents[self.against].identity
        for number, entrant, slots in self._places():
            yield {
                "table_id": number,
                "agent": self.labels[entrant],
                "identity": self.agents[entrant].identity,
                "peeks": self.agents[entrant].peeks,
                "seats": len(slots),
                "faults": played[number].faults[slots].sum(),
                "seed": self.spec.seed,
                "deals": self.spec.deals,
                "lineup": json.dumps([agent.identity for agent in self.matches[number].agents]),
                "pool": pool,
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

    def metrics(self, report: TournamentReport) -> dict[str, float]:
        metrics = {"cycles": float(len(report.cycles))}
        for row in report.standings:
            figures = row.model_dump(include={"mean", "rating", "nash_weight", "elo", "faults"}, exclude_none=True)
            figures |= {"ci95_low": row.ci95[0], "ci95_high": row.ci95[1]}
            metrics |= {metric_name(measure, row.agent): value for measure, value in figures.items()}
        return metrics

    def charts(self, report: TournamentReport) -> dict[str, "Chart"]:
        from ...charts.standings import cross_table_chart, ratings_chart
        from ...infra.results import frame

        order = [row.agent for row in report.standings]
        return {
            "ratings": ratings_chart(frame(report.standings), report.units),
            "cross_table": cross_table_chart(frame(report.pairs), order, report.units),
        }
