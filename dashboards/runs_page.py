"""The runs and the schedules, which it follows live."""

from collections import Counter
from collections.abc import Sequence

import streamlit as st

from ..charts.wording import counted, minute_text, status_text
from ..infra.runs import RunRecord, list_runs
from ..infra.schedules import schedule_rows
from ..infra.servers.links import mlflow_page, prefect_pages
from ..infra.servers.mlflow_ui import mlflow_address
from ..infra.servers.prefect_api import password_file, prefect_server
from ..infra.workspace import Workspace, spec_of
from .widgets import FIRST_COMMAND, heading, nothing_yet, plain, show_table

_MOST_TROUBLES = 5
_FIRINGS_SHOWN = 5
_REFRESH_SECONDS = 3


def show_troubles(workspace: Workspace, records: Sequence[RunRecord]) -> None:
    """Show the schedules that do not work, and the runs that did not finish."""
    for row in schedule_rows(workspace):
        if row["problem"]:
            st.error(plain(f"The schedule {row['name']} is not running: {row['problem']}."))
        last = next((firing for firing in row["firings"] if firing.status != "running"), None)
        if last and last.status != "completed":
            what = f"failed: {last.error}" if last.error else "was interrupted"
            st.error(plain(f"The schedule {row['name']}, at {minute_text(last.started)}, {what}"))
    unfinished = [record for record in records if record.status in ("interrupted", "failed") and record.spec]
    for record in unfinished[:_MOST_TROUBLES]:
        way_out = f"To finish it: `sparring resume {record.run_id}`"
        if record.error:
            st.error(f"Run {record.run_id} failed: {plain(record.error)}. {way_out}")
        else:
            st.warning(f"Run {record.run_id} was interrupted. {way_out}")
    more = len(unfinished) - _MOST_TROUBLES
    if more > 0:
        st.warning(f"{counted(more, 'older run')} did not finish either; see [Runs](runs).")


def _show_schedules(workspace: Workspace) -> None:
    if rows := schedule_rows(workspace):
        st.header("Schedules", anchor=False)
        table = [
            {
                "Schedule": row["name"],
                "When": row["when"],
                "Jobs": ", ".join(row["jobs"]),
                "Next": minute_text(row["next"]) if row["next"] else "paused",
                "Latest firings": ", ".join(firing.status for firing in row["firings"][:_FIRINGS_SHOWN]),
            }
            for row in rows
        ]
        show_table("schedules", table, "They fire only while the command sparring up runs.")


@st.fragment(run_every=_REFRESH_SECONDS)
def runs() -> None:
    """Draw the Runs page."""
    finding = heading("Runs")
    workspace = Workspace.open()
    records = list_runs(workspace)
    show_troubles(workspace, records)
    if records:
        counts = Counter(record.status for record in records).most_common()
        by_status = ", ".join(f"{count:,} {status}" for status, count in counts)
        finding(f"{counted(len(records), 'run')}: {by_status}.")
        _show_runs(workspace, records)
    else:
        nothing_yet("runs", FIRST_COMMAND)
    _show_schedules(workspace)


def _show_runs(workspace: Workspace, records: Sequence[RunRecord]) -> None:
    """List the runs, with links into MLflow and Prefect where those are running."""
    mlflow = mlflow_address(workspace)
    prefect = prefect_pages(workspace)
    rows = []
    for record in records:
        row: dict[str, object] = {
            "Run": record.run_id,
            "Started": minute_text(record.started),
            "Kind": record.kind,
            "Game": spec_of(record.game),
            "Status": status_text(record),
            "Seconds": round(record.seconds, 1),
        }
        if mlflow:
            row["MLflow"] = mlflow_page(mlflow, record)
        if prefect:
            row["Prefect"] = prefect + record.prefect_flow_run_id if record.prefect_flow_run_id else None
        rows.append(row | {"What": record.title})
    notes = []
    if prefect_server(workspace).is_alive:
        notes.append(f"Prefect's UI asks for the password in {password_file(workspace)}.")
    if not (mlflow and prefect):
        notes.append("For links into both MLflow and Prefect, run the command sparring up.")
    opens = st.column_config.LinkColumn(display_text="open")
    show_table("runs", rows, " ".join(notes), MLflow=opens, Prefect=opens)
