"""A sweep's heat map, its curves, and the table of its cells."""

import re

import streamlit as st

from ..charts.sweeps import cost_chart, heat_map, key_curves, sweep_table
from ..flows.jobs.sweep import SweepReport
from ..infra.runs import Run, list_runs
from ..infra.workspace import Workspace
from .controls import choose
from .data import drawn, remembered
from .figures import Charts
from .widgets import heading, nothing_yet, plain, show, show_table

_COMMAND = "sparring sweep schafkopf ismcts --grid simulations=30,300 --grid c=2,20,200 --deals 500"
_FOLDERS = re.compile(r"\S*/(?=[^\s/]+\.py:)")


def sweeps() -> None:
    finding = heading("Sweeps")
    runs = [run for run in list_runs(Workspace.open()) if (run.kind, run.status) == ("sweep", "completed")]
    if not runs:
        return nothing_yet("finished sweep", _COMMAND)
    titles = {run.run_id: f"{without_folders(run.title)} ({run.run_id})" for run in runs}
    left, right = st.columns(2)
    with left:
        run_id = choose("Sweep", titles, resets=("across", "down"))
    report = _report(run_id)
    keys = list(report.cells[0].parameters)
    with right, st.container(horizontal=True):
        across = choose("Across", keys, default=keys[-1])
        down = choose("Down", [key for key in keys if key != across]) if len(keys) > 1 else None
    finding(report.finding())
    st.caption(plain(f"In {report.game}, on {report.deals:,} deals against {without_folders(report.against)}."))
    curves, costs, *heat_maps = drawn(_charts, run_id, across, down).values()
    for chart in heat_maps:
        show(chart)
    for column, chart in zip(st.columns(2), (curves, costs), strict=True):
        with column:
            show(chart, "stretch")
    caption = f"In {report.shown_unit}, with 95% margins. The gap to the best is a paired difference."
    show_table("cells", sweep_table(report.cells, report.units, report.fair_contenders), caption)


def without_folders(text: str) -> str:
    """Name a user's bot by its file alone."""
    return _FOLDERS.sub("", text)


@remembered
def _report(run_id: str) -> SweepReport:
    return Run.find(Workspace.open(), run_id).read_report(SweepReport)


def _charts(workspace: Workspace, run_id: str, across: str, down: str | None) -> Charts:
    report = _report(run_id)
    charts = {
        f"by_{across}": key_curves(report.cells, across, report.units),
        "strength_by_time": cost_chart(report.cells, report.units),
    }
    if down:
        charts[f"{across}_by_{down}"] = heat_map(report.cells, across, down, report.units)
    return charts
