"""Solved strategies: a walk through the tree, whole lines, convergence and studies."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from ..agents.algorithms.cfr.analysis import Analysis
from ..charts.ranges import DECISION_WIDTH, decision_chart, lines_chart
from ..charts.solve_findings import value_sentences
from ..engine.capabilities import IsPublicTree
from ..engine.errors import InputError
from ..engine.formatting import number_text
from ..engine.game import Unit
from ..flows.jobs.solve import SolveReport
from ..flows.launch import stored_report
from ..infra.damage import DamagedFileError
from ..infra.library import find_checkpoint
from ..infra.runs import Run
from ..infra.workspace import Workspace
from .controls import choose, choose_agents
from .data import Drawn, drawn, remembered, trained_names
from .figures import Charts, analysis_of, training_charts
from .tree_walk import choose_decision
from .widgets import heading, nothing_yet, plain, show

_CHART_WIDTH = DECISION_WIDTH + 60


def solves() -> None:
    finding = heading("Solves")
    if not (names := trained_names("solve")):
        return nothing_yet("solved game", "sparring solve two_card_poker --name gto")
    specs = choose_agents(list(names))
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
        views["Decisions"] = partial(_show_decision, specs[0], game.unit)
        views["Lines"] = partial(_show_lines, specs[0])
    views["Convergence"] = partial(_show_convergence, specs)
    run_id = str(checkpoint.run_id)
    if Run(workspace.runs / run_id).report.exists() and (study := drawn(_study, run_id)):
        views["Study"] = partial(_show_study, study)
    views[choose("View", list(views), kind="buttons", is_default_fixed=True)]()


@remembered
def _analysis(spec: str) -> Analysis:
    workspace = Workspace.open()
    return analysis_of(workspace, find_checkpoint(workspace, spec))


def _show_narrow(chart: Drawn) -> None:
    """Show a chart that would be hard to read across a whole page, and that shrinks to fit a phone."""
    with st.container(width=_CHART_WIDTH):
        show(chart, "stretch")


def _decision(workspace: Workspace, spec: str, node: int, unit: Unit) -> Charts:
    return {"decision": decision_chart(_analysis(spec).cells(node), unit)}


def _show_decision(spec: str, unit: Unit) -> None:
    analysis = _analysis(spec)
    tree = analysis.tree
    node = choose_decision(tree)
    share = analysis.share_of_deals(node)
    if share > 0:
        mix = ", ".join(f"{action} ({frequency:.1%})" for action, frequency in analysis.frequencies(node).items())
        summary = f"{mix}. {number_text(100 * share, 3)}% of deals get here." if node else f"{mix}."
    else:
        summary = "no deal gets here."
    place = f"**Player {tree.player(node) + 1}** at *{plain(tree.line(node))}*"
    st.markdown(f"{place}: {plain(summary)} Point at a hand for each action's EV.")
    _show_narrow(drawn(_decision, spec, node, unit)["decision"])


def _lines(workspace: Workspace, spec: str, player: int) -> Charts:
    return {f"lines_of_player_{player + 1}": lines_chart(_analysis(spec), player)}


def _show_lines(spec: str) -> None:
    player = int(choose("Player", ("1", "2"), kind="buttons", is_default_fixed=True)) - 1
    (chart,) = drawn(_lines, spec, player).values()
    if chart.chart.plot_widths:
        show(chart)
    else:
        _show_narrow(chart)


def _show_convergence(specs: tuple[str, ...]) -> None:
    chart = drawn(training_charts, specs).get("convergence")
    if chart is None or chart.chart.table.empty:
        st.info("There is no curve to draw: no checkpoint has an exploitability above zero.")
    else:
        show(chart, "stretch")


def _study(workspace: Workspace, run_id: str) -> Charts:
    """Draw a run's study from its report alone, since some of its agents may be gone."""
    report = stored_report(Run.find(workspace, run_id))
    return report.study_charts() if isinstance(report, SolveReport) else {}


def _show_study(charts: dict[str, Drawn]) -> None:
    for column, chart in zip(st.columns(len(charts)), charts.values(), strict=True):
        with column:
            show(chart, "stretch")
