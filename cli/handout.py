"""A ranking as HTML pages that stand alone: its standings, with the reports of nobody, of one entrant or of all."""

import base64
import shlex
import warnings
from collections.abc import Sequence
from functools import cached_property
from importlib.resources import files

import jinja2

from ..charts.cells import Number
from ..charts.findings import bracket_table, cycle_sentence, standings_table, tie_sentences
from ..charts.renderer import RendererError
from ..charts.standings import ranking_charts
from ..charts.style import to_images
from ..engine.errors import unknown
from ..engine.specs import split_path
from ..flows.jobs.league import LeagueReport
from ..flows.jobs.ranking import RankingReport
from ..infra.workspace import Workspace
from .entrant_reports import EntrantReport, EntrantReports
from .redaction import without_folders


def _data_address(content: str | bytes, media_type: str) -> str:
    """Return a `data:` address that holds this content, so that a page needs no other file."""
    encoded = base64.b64encode(content.encode() if isinstance(content, str) else content)
    return f"data:{media_type};base64,{encoded.decode()}"


def _game_argument(spec: str) -> str:
    """Write a game as students would type it. A user's game is stored under another file name than theirs."""
    if file := split_path(spec):
        spec = f"GAME_FILE.py:{file[1]}"
    return shlex.quote(spec)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["data_address"] = _data_address
    environment.tests["figure"] = lambda cell: isinstance(cell, Number)
    return environment.from_string(files(__package__).joinpath("handout.html").read_text("utf-8"))


class Handout:
    """The pages of one ranking. Each page names its `generator`, by which a site knows its own files."""

    def __init__(self, workspace: Workspace, report: RankingReport, *, generator: str = "Sparring") -> None:
        self.entrants = EntrantReports(workspace, report)
        self._report = self.entrants.report
        self._generator = generator
        self._template = _template()

    def public_page(self) -> str:
        """Write the standings, with no entrant's report."""
        return self._page([], with_charts=True)

    def private_page(self, entrant: str, *, with_charts: bool = False) -> str:
        """Write one entrant's page. It has no other's report, since a traceback shows lines of its author's code."""
        agent = self.entrants.new_names.get(entrant, entrant)
        if agent not in self.entrants.agents:
            raise unknown("entrant", entrant, self.entrants.agents)
        if self.entrants.shows_lasting_deals:
            warnings.warn(
                "entrants' pages show deals that this league will play again; --fresh-deals prevents that", stacklevel=1
            )
        return self._page([self.entrants.of(agent, private=True)], with_charts=with_charts, owner=agent)

    def whole_page(self) -> str:
        """Write a page with every entrant's report, but with nobody's cards."""
        return self._page([self.entrants.of(agent, private=False) for agent in self.entrants.agents], with_charts=True)

    @cached_property
    def _charts(self) -> dict[str, bytes]:
        """Draw the charts as SVG. If that fails there are none, since the standings are still worth handing out."""
        try:
            return to_images(ranking_charts(self._report, self._report.units), ".svg")
        except RendererError as error:
            warnings.warn(f"the page has no charts, because {error}", stacklevel=1)
            return {}

    def _page(self, reports: Sequence[EntrantReport], *, with_charts: bool, owner: str | None = None) -> str:
        report = self._report
        return self._template.render(
            generator=self._generator,
            title=f"{report.name}, round {report.round}" if isinstance(report, LeagueReport) else "Tournament",
            is_final=isinstance(report, LeagueReport) and report.final,
            game=without_folders(report.game),
            game_argument=_game_argument(report.game),
            deals=report.deals,
            unit=report.shown_unit,
            finding=report.finding(),
            standings=standings_table(report.standings, report, report.units),
            own_rows=[place for place, row in enumerate(report.standings) if row.agent == owner],
            bracket=bracket_table(report, report.units),
            notes=[*report.method(), *(f"Cycle: {cycle_sentence(cycle)}." for cycle in report.cycles)],
            ties=tie_sentences(report.standings),
            safeguards=[without_folders(sentence) for sentence in report.safeguards],
            charts=self._charts if with_charts else {},
            reports=reports,
            owner=owner,
        )
