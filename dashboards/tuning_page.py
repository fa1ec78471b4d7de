"""A tuning run's trials, and its winner beside the defaults."""

import streamlit as st

from ..charts.trial_findings import states_sentence
from ..flows.jobs.tuning.report import TuneReport
from ..infra.runs import Run, list_runs
from ..infra.workspace import Workspace
from .controls import choose
from .data import drawn, remembered
from .figures import Charts
from .sweeps_page import without_folders
from .widgets import heading, nothing_yet, plain, show, show_table

_COMMAND = "sparring tune schafkopf 'ismcts(simulations=100)' --space c=1..300:log --against rules"


def tuning() -> None:
    finding = heading("Tuning")
    runs = [run for run in list_runs(Workspace.open()) if (run.kind, run.status) == ("tune", "completed")]
    if not runs:
        return nothing_yet("finished tuning run", _COMMAND)
    titles = {run.run_id: f"{without_folders(run.title)} ({run.run_id})" for run in runs}
    run_id = choose("Study", titles, resets=("setting",))
    report = _report(run_id)
    finding(without_folders(report.finding()))
    st.caption(plain(f"In {report.game}. The winner is:"))
    st.code(without_folders(report.best.agent), language=None)
    charts = drawn(_charts, run_id)
    show(charts["trials"])
    show(charts[f"by_{choose('Setting', list(report.space))}"])
    show_table("all_trials", report.table(), states_sentence(report.trials))


@remembered
def _report(run_id: str) -> TuneReport:
    return Run.find(Workspace.open(), run_id).read_report(TuneReport)


def _charts(workspace: Workspace, run_id: str) -> Charts:
    return _report(run_id).charts()
