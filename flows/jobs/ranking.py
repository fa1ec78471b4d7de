"""What tournaments and leagues share: from played tables to a ranking, its rows and its charts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import Field

from ...charts.estimator_text import estimator_headline
from ...charts.findings import RATING_SENTENCE, method_sentences, standings_table
from ...charts.headlines import leader_sentence
from ...engine.agent import Agent
from ...engine.ratings.standings import Pair, Ranking
from ...infra.rounds import Entry
from ...infra.tracking.names import interval_metrics, metric_name
from .estimation import saving_rows
from .job import Job, JobSpec, Report
from .played_rows import FirstFault

if TYPE_CHECKING:
    from ...charts.style import Chart

MAX_ENTRANTS = 100
_METRICS = {"mean", "rating", "nash_weight", "elo", "faults", "points"}


class RankingReport(Ranking, Report):
    """The report of a tournament or of a league's round."""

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


def annotate(ranking: Ranking, agents: Mapping[str, Agent], faults: Sequence[FirstFault]) -> None:
    """Add to each standing its agent's identity, its number of faults, and whether it peeks."""
    counts = {fault.agent: fault.count for fault in faults}
    for row in ranking.standings:
        row.faults = counts.get(row.agent, 0)
        row.peeks = agents[row.agent].peeks
        row.identity = agents[row.agent].identity


def ranking_rows(ranking: Ranking) -> dict[str, Iterator[dict[str, Any]]]:
    """Return a ranking's rows, by result table."""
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
    """A job whose report is a ranking, which gives it its metrics and its charts."""

    def metrics(self, report: _Report) -> dict[str, float]:
        metrics = {"cycles": float(len(report.cycles))}
        if report.hands_saved is not None:
            metrics["hands_saved"] = float(report.hands_saved)
        for row in report.standings:
            figures = row.model_dump(include=_METRICS, exclude_none=True)
            figures |= interval_metrics(row.ci95)
            figures |= interval_metrics(row.rating_ci95, "rating_")
            figures |= interval_metrics(row.elo_ci95, "elo_")
            metrics |= {metric_name(measure, row.agent): value for measure, value in figures.items()}
        return metrics

    def charts(self, report: _Report) -> dict[str, "Chart"]:
        from ...charts.standings import ranking_charts

        return ranking_charts(report, report.units)
