"""What tournaments and leagues share: from played tables to a ranking, its rows and its charts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import Field

from ...charts.estimator_text import estimator_headline
from ...charts.findings import RATING_SENTENCE, method_sentences, standings_table
from ...charts.headlines import leader_sentence
from ...engine.agent import Agent
from ...engine.ratings.estimate import bucket_sizes
from ...engine.ratings.standings import Pair, Ranking
from ...engine.ratings.tally import Tally
from ...engine.seating import Table
from ...infra.rounds import Entry
from ...infra.tracking.names import metric_name
from .estimation import saving_rows
from .job import Job, JobSpec, Report
from .stored_games import FirstFault
from .tables_in_play import PlayedTable

if TYPE_CHECKING:
    from ...charts.style import Chart

MAX_ENTRANTS = 100
_METRICS = {"mean", "rating", "nash_weight", "elo", "faults", "points"}


class RankingReport(Ranking, Report):
    table_name = "standings"

    deals: int
    against: str | None = None
    tables: int
    faults: list[FirstFault]
    entries: list[Entry] = Field([])
    """These are all who were named, ranked or not. A tournament has them only if it had a folder of entrants."""
    fresh_deals: bool = False
    safeguards: list[str] = Field([])
    """These sentences say what was in force against cheating."""

    def finding(self) -> str:
        if not self.standings:
            return "Fewer than two entrants are left, so there is no table."
        return " ".join([leader_sentence(self, self.units), *estimator_headline(self)])

    def method(self) -> list[str]:
        """Say how these figures came about. A competition's entrants are told of the usual rating too."""
        rating = [RATING_SENTENCE] if self.entries and self.standings and self.ranked_by == "rating" else []
        return [*rating, *method_sentences(self)]

    def table(self) -> list[dict[str, str]]:
        return standings_table(self.standings, self, self.units)


def slots_of(table: Table) -> dict[int, list[int]]:
    """By entrant."""
    return {entrant: [slot for slot, other in enumerate(table) if other == entrant] for entrant in table}


def tally_of(table: Table, played: PlayedTable, deals: int) -> Tally:
    totals = {entrant: played.totals[slots].mean(axis=0) for entrant, slots in slots_of(table).items()}
    return Tally(bucket_sizes(0, deals) * len(table), totals, len(played.game_hashes))


def annotate(ranking: Ranking, agents: Mapping[str, Agent], faults: Sequence[FirstFault]) -> None:
    counts = {fault.agent: fault.count for fault in faults}
    for row in ranking.standings:
        row.faults = counts.get(row.agent, 0)
        row.peeks, row.identity = agents[row.agent].peeks, agents[row.agent].identity


def ranking_rows(ranking: Ranking) -> dict[str, Iterator[dict[str, Any]]]:
    pairs = (pair.model_dump(include=set(Pair.model_fields)) | {"details": pair.model_extra} for pair in ranking.pairs)
    scoring = {"estimator": ranking.estimator}
    return {
        "standings": (row.model_dump() | scoring for row in ranking.standings),
        "pairs": (pair | scoring for pair in pairs),
        "savings": saving_rows(ranking),
        "cycles": ({"agents": cycle} for cycle in ranking.cycles),
        "bracket": (tie.model_dump() for tie in ranking.bracket),
    }


_Spec = TypeVar("_Spec", bound=JobSpec)
_Report = TypeVar("_Report", bound=RankingReport)


class RankingJob(Job[_Spec, _Report], Generic[_Spec, _Report]):
    def metrics(self, report: _Report) -> dict[str, float]:
        metrics = {"cycles": float(len(report.cycles))}
        if report.hands_saved is not None:
            metrics["hands_saved"] = float(report.hands_saved)
        for row in report.standings:
            figures = row.model_dump(include=_METRICS, exclude_none=True)
            for name, interval in (("ci95", row.ci95), ("rating_ci95", row.rating_ci95), ("elo_ci95", row.elo_ci95)):
                if interval:
                    figures[f"{name}_low"], figures[f"{name}_high"] = interval
            metrics |= {metric_name(measure, row.agent): value for measure, value in figures.items()}
        return metrics

    def charts(self, report: _Report) -> dict[str, "Chart"]:
        from ...charts.standings import ranking_charts

        return ranking_charts(report, report.units)
