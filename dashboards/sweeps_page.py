"""A sweep's heat map, its curves, and the table of its cells."""

import streamlit as st

from ..charts.spec_text import with_bare_file_names
from ..charts.sweeps import cost_chart, heat_map, key_curves, sweep_table
from ..flows.jobs.sweep import SweepReport
from ..infra.workspace import Workspace
from .controls import choose
from .data import completed_runs, drawn, report_of
from .figures import Charts
from .widgets import heading, nothing_yet, plain, show_chart, show_table

_COMMAND = "sparring sweep schafkopf ismcts --grid simulations=30,300 --grid c=2,20,200 --deals 500"


def sweeps() -> None:
    """Draw the Sweeps page."""
    finding = heading("Sweeps")
    titles = completed_runs("sweep")
    if not titles:
        nothing_yet("finished sweep", _COMMAND)
        return
    left, right = st.columns(2)
    with left:
        run_id = choose("Sweep", titles, resets=("across", "down"))
    report = report_of(run_id, SweepReport)
    keys = list(report.cells[0].parameters)
    with right, st.container(horizontal=True):
        across = choose("Across", keys, default=keys[-1])
        down = choose("Down", [key for key in keys if key != across]) if len(keys) > 1 else None
    finding(report.finding())
    st.caption(plain(f"In {report.game}, on {report.deals:,} deals against {with_bare_file_names(report.against)}."))
    curves, costs, *heat_maps = drawn(_charts, run_id, across, down).values()
    for chart in heat_maps:
        show_chart(chart)
    for column, chart in zip(st.columns(2), (curves, costs), strict=True):
        with column:
            show_chart(chart, "stretch")
    caption = f"In {report.shown_unit}, with 95% margins. The gap to the best is a paired difference."
    show_table("cells", sweep_table(report.cells, report.units, report.fair_contenders), caption)


def _charts(workspace: Workspace, run_id: str, across: str, down: str | None) -> Charts:
    report = report_of(run_id, SweepReport)
    charts = {
        f"by_{across}": key_curves(report.cells, across, report.units),
        "strength_by_time": cost_chart(report.cells, report.units),
    }
    if down:
        charts[f"{across}_by_{down}"] = heat_map(report.cells, across, down, report.units)
    return charts
