"""The runs and the schedules, which it follows live."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from ..charts.findings import counted
from ..infra.runs import RunRecord, list_runs
from ..infra.schedules import schedule_rows
from ..infra.servers.mlflow_ui import mlflow_address
from ..infra.servers.prefect_api import password_file, prefect_address, prefect_server
from ..infra.workspace import Workspace, spec_of
from .ranking_pages import FIRST_COMMAND
from .widgets import heading, nothing_yet, plain, show_table


def show_troubles(workspace: Workspace, records: Sequence[RunRecord]) -> None:
    for row in schedule_rows(workspace):
        if row["problem"]:
            st.error(plain(f"The schedule {row['name']} is not running: {row['problem']}."))
        last = next((firing for firing in row["firings"] if firing.status != "running"), None)
        if last and last.status != "completed":
            what = f"failed: {last.error}" if last.error else "was interrupted"
            st.error(plain(f"The schedule {row['name']}, at {last.started.astimezone():%Y-%m-%d %H:%M}, {what}"))
    for record in [record for record in records if record.status in ("interrupted", "failed") and record.spec][:5]:
        tell, what = (st.error, f"failed: {plain(record.error)}") if record.error else (st.warning, "was interrupted")
        tell(f"Run {record.run_id} {what}. To finish it: `sparring resume {record.run_id}`")


def _schedules(workspace: Workspace) -> None:
    if rows := schedule_rows(workspace):
        st.header("Schedules")
        table = [
            {
                "Schedule": row["name"],
                "When": row["when"],
                "Jobs": ", ".join(row["jobs"]),
                "Next": f"{row['next'].astimezone():%Y-%m-%d %H:%M}" if row["next"] else "paused",
                "Latest firings": ", ".join(firing.status for firing in row["firings"][:5]),
            }
            for row in rows
        ]
        show_table("schedules", table, "They fire only while the command sparring up runs.")


@st.fragment(run_every=3)
def runs() -> None:
    finding, workspace = heading("Runs"), Workspace.open()
    records = list_runs(workspace)
    show_troubles(workspace, records)
    if records:
        counts = pd.Series([record.status for record in records]).value_counts()
        finding(
            f"{counted(len(records), 'run')}: {', '.join(f'{count:,} {status}' for status, count in counts.items())}."
        )
        _table(workspace, records)
    else:
        nothing_yet("runs", FIRST_COMMAND)
    _schedules(workspace)


def _table(workspace: Workspace, records: Sequence[RunRecord]) -> None:
    mlflow, prefect = mlflow_address(workspace), prefect_address(workspace)
    rows = [
        {
            "Run": record.run_id,
            "Started": f"{record.started.astimezone():%Y-%m-%d %H:%M}",
            "Kind": record.kind,
            "Game": spec_of(record.game),
            "Status": record.status + f" at {record.progress:.0%}" * (record.status != "completed"),
            "Seconds": round(record.seconds, 1),
            "MLflow": mlflow
            and record.mlflow_run_id
            and f"{mlflow}/#/experiments/{record.mlflow_experiment_id}/runs/{record.mlflow_run_id}",
            "Prefect": prefect
            and record.prefect_flow_run_id
            and f"{prefect}/runs/flow-run/{record.prefect_flow_run_id}",
            "What": record.title,
        }
        for record in records
    ]
    caption = f"Prefect's UI asks for the password in {password_file(workspace)}." * prefect_server(workspace).is_alive
    if not (mlflow and prefect):
        caption += " For links into both MLflow and Prefect, run the command sparring up."
    opens = st.column_config.LinkColumn(display_text="open")
    show_table(
        "runs",
        pd.DataFrame(rows).dropna(axis="columns", how="all").to_dict("records"),
        caption,
        MLflow=opens,
        Prefect=opens,
    )
