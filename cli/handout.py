"""A ranking as one HTML file to hand out, with a report for each entrant."""

import base64
import warnings
from importlib.resources import files
from typing import Any

import jinja2

from ..charts.findings import cycle_sentence, method_sentences, standings_table, tie_sentences
from ..charts.renderer import RendererError
from ..charts.standings import ranking_charts
from ..charts.style import to_images
from ..engine.errors import unknown
from ..flows.jobs.league import LeagueReport
from ..flows.jobs.ranking import RankingReport
from ..infra.leagues import league_history
from ..infra.results import select
from ..infra.rounds import Entry
from ..infra.workspace import Workspace

_FAULTS = """
    SELECT * FROM faults JOIN games USING (run_id, table_id, deal, rotation) WHERE run_id = ?
    QUALIFY row_number() OVER (PARTITION BY agent, kind, message ORDER BY table_id, deal, rotation, move) = 1
    ORDER BY table_id, deal, rotation, move
"""
_FAULTS_EACH = 5


def _reports(workspace: Workspace, report: RankingReport) -> list[dict[str, Any]]:
    entries = report.entries if isinstance(report, LeagueReport) else [Entry(agent=r.agent) for r in report.standings]
    history = league_history(workspace, report.name) if isinstance(report, LeagueReport) else []
    faults, counts = select(workspace, _FAULTS, [report.run_id]).to_pylist(), {f.agent: f.count for f in report.faults}
    printed = select(workspace, "FROM printed WHERE run_id = ?", [report.run_id]).to_pylist()
    return [
        {
            "agent": entry.agent,
            "summary": f"{entry.status}: {entry.reason}"
            if entry.reason
            else f"{counts.get(entry.agent) or 'no'} faults",
            "history": [
                {key.capitalize(): row[key] or "" for key in ("round", "version", "status", "rank")}
                for row in history
                if row["agent"] == entry.agent
            ],
            "faults": [fault for fault in faults if fault["agent"] == entry.agent][:_FAULTS_EACH],
            "printed": "".join(row["text"] for row in printed if row["agent"] == entry.agent),
        }
        for entry in entries
    ]


def _pictures(report: RankingReport) -> dict[str, str]:
    """The standings are worth handing out even where their charts cannot be drawn."""
    try:
        pictures = to_images(ranking_charts(report, report.units), ".svg")
    except RendererError as error:
        warnings.warn(f"the page has no charts, because {error}", stacklevel=1)
        return {}
    return {name: base64.b64encode(picture).decode() for name, picture in pictures.items()}


def handout(workspace: Workspace, report: RankingReport, entrant: str | None) -> str:
    """With an entrant, only their report, since a traceback shows lines of its author's code."""
    reports = _reports(workspace, report)
    if entrant is not None and entrant not in (names := [each["agent"] for each in reports]):
        raise unknown("entrant", entrant, names)
    template: jinja2.Template = jinja2.Template(
        files("sparring.charts").joinpath("handout.html").read_text(), autoescape=True
    )
    return template.render(
        title=f"{report.name}, round {report.round}" if isinstance(report, LeagueReport) else "Standings",
        about=f"{report.game}, on up to {report.deals:,} deals. In {report.shown_unit}, with 95% intervals.",
        standings=standings_table(report.standings, report, report.units),
        notes=[
            *(f"Cycle: {cycle_sentence(cycle)}." for cycle in report.cycles),
            *method_sentences(report),
            *tie_sentences(report.standings),
        ],
        pictures=_pictures(report),
        reports=[each for each in reports if entrant in (None, each["agent"])],
    )
