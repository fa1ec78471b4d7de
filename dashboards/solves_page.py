"""Solved strategies: a walk through the tree, whole lines, convergence and studies."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from ..agents.algorithms.cfr.analysis import Analysis
from ..charts.ranges import lines_chart
from ..charts.solve_findings import value_sentences
from ..charts.spec_text import board_in
from ..engine.capabilities import IsPublicTree, spot_tree
from ..engine.errors import InputError
from ..flows.jobs.solve import SolveReport
from ..flows.jobs.stored_runs import stored_report
from ..infra.damage import DamagedFileError
from ..infra.library import find_checkpoint
from ..infra.runs import Run
from ..infra.workspace import Workspace
from .controls import choose, choose_agents
from .data import drawn, remembered, trained_names
from .decision_view import show_decision, show_narrow
from .figures import Charts, training_charts
from .solutions import solved
from .widgets import heading, nothing_yet, plain, show_chart, show_table


def solves() -> None:
    """Draw the Solves page."""
    finding = heading("Solves")
    names = trained_names("solve")
    if not names:
        nothing_yet("solved game", "sparring solve two_card_poker --name gto")
        return
    specs = choose_agents({name: _agent_label(name, game) for name, game in names.items()})
    workspace = Workspace.open()
    checkpoint = find_checkpoint(workspace, specs[0])
    try:
        game = workspace.game(checkpoint.game)
    except DamagedFileError:
        raise InputError(
            f"{specs[0]} plays {checkpoint.game}, of which this workspace has no sound copy."
            " Any recorded job on the game's own file stores one."
        ) from None
    value, trust = value_sentences(game, {name: figure.value for name, figure in checkpoint.figures.items()})
    finding(value)
    st.caption(plain(trust))

    views: dict[str, Callable[[], None]] = {}
    if isinstance(game, IsPublicTree):
        views["Decisions"] = partial(show_decision, specs[0])
        views["Lines"] = partial(_show_lines, specs[0])
    views["Convergence"] = partial(_show_convergence, specs)
    run_id = str(checkpoint.run_id)
    if Run(workspace.runs / run_id).report.exists() and drawn(_study, run_id):
        views["Study"] = partial(_show_study, run_id)
    with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
        view = choose("View", list(views), kind="buttons", is_default_fixed=True)
        if spot_tree(game):
            st.popover("The whole spec").code(game.spec, language=None, wrap_lines=True)
    views[view]()


def _agent_label(name: str, game: str) -> str:
    """Add a spot's board to an agent's name, since those of a grid are only numbered."""
    board = board_in(game)
    return f"{name} on {board}" if board else name


def _lines(workspace: Workspace, spec: str, player: int) -> Charts:
    return {f"lines_of_player_{player + 1}": lines_chart(Analysis(solved(spec).solution), player)}


def _show_lines(spec: str) -> None:
    player = int(choose("Player", ("1", "2"), kind="buttons", is_default_fixed=True)) - 1
    (chart,) = drawn(_lines, spec, player).values()
    if chart.chart.plot_widths:
        show_chart(chart)
    else:
        show_narrow(chart)


def _show_convergence(specs: tuple[str, ...]) -> None:
    chart = drawn(training_charts, specs).get("convergence")
    if chart is None or chart.chart.table.empty:
        st.info("There is no curve to draw: no checkpoint has an exploitability above zero.")
    else:
        show_chart(chart, "stretch")


@remembered
def _report(run_id: str) -> SolveReport | None:
    """Read a run's report, or return None if the run is no solve."""
    report = stored_report(Run.find(Workspace.open(), run_id))
    return report if isinstance(report, SolveReport) else None


def _study(workspace: Workspace, run_id: str) -> Charts:
    """Draw a run's study from its report alone, since some of its agents may be gone."""
    report = _report(run_id)
    return report.study_charts() if report else {}


def _show_study(run_id: str) -> None:
    report = _report(run_id)
    if report and report.spots:
        show_table("spots", *report.printed_spots(), pinned="Board")
    charts = drawn(_study, run_id)
    for column, chart in zip(st.columns(len(charts)), charts.values(), strict=True):
        with column:
            show_chart(chart, "stretch")
