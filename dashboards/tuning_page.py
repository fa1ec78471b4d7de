"""A tuning run's trials, and its winner beside the defaults."""

import streamlit as st

from ..charts.spec_text import with_bare_file_names
from ..charts.trial_findings import states_sentence
from ..flows.jobs.tuning.report import TuneReport
from ..infra.workspace import Workspace
from .controls import choose
from .data import completed_runs, drawn, report_of
from .figures import Charts
from .widgets import heading, nothing_yet, plain, show_chart, show_table

_COMMAND = "sparring tune schafkopf 'ismcts(simulations=100)' --space c=1..300:log --against rules"


def tuning() -> None:
    """Draw the Tuning page."""
    finding = heading("Tuning")
    titles = completed_runs("tune")
    if not titles:
        nothing_yet("finished tuning run", _COMMAND)
        return
    run_id = choose("Study", titles, resets=("setting",))
    report = report_of(run_id, TuneReport)
    finding(with_bare_file_names(report.finding()))
    st.caption(plain(f"In {report.game}. The winner is:"))
    st.code(with_bare_file_names(report.best.agent), language=None)
    charts = drawn(_charts, run_id)
    show_chart(charts["trials"])
    setting = choose("Setting", list(report.space))
    show_chart(charts[f"by_{setting}"])
    show_table("all_trials", report.table(), states_sentence(report.trials))


def _charts(workspace: Workspace, run_id: str) -> Charts:
    return report_of(run_id, TuneReport).charts()
