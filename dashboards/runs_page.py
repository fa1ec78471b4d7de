"""The list of runs, which follows live ones."""

import pandas as pd
import streamlit as st

from ..infra.runs import list_runs
from ..infra.servers.mlflow_ui import mlflow_server
from ..infra.servers.prefect_api import password_file, prefect_server
from ..infra.workspace import Workspace
from .ranking_pages import FIRST_COMMAND
from .widgets import nothing_yet, plain


def runs() -> None:
    st.title("Runs")
    _live_list()


@st.fragment(run_every=2)
def _live_list() -> None:
    workspace = Workspace.open()
    records = list_runs(workspace)
    if not records:
        return nothing_yet("runs", FIRST_COMMAND)
    mlflow, prefect = mlflow_server(workspace).address, prefect_server(workspace).address
    running = sum(record.status == "running" for record in records)
    st.markdown(f"{len(records):,} in all, and {running or 'none'} running now.")
    rows = [
        {
            "Run": record.run_id,
            "Started": f"{record.started.astimezone():%Y-%m-%d %H:%M}",
            "Kind": record.kind,
            "Game": record.game.rpartition("#")[0],
            "What": record.title,
            "Status": record.status,
            "Progress": record.progress,
            "Seconds": round(record.seconds, 1),
            "MLflow": f"{mlflow}/#/experiments/{record.mlflow_experiment_id}/runs/{record.mlflow_run_id}"
            if mlflow and record.mlflow_run_id
            else None,
            "Prefect": f"{prefect}/runs/flow-run/{record.prefect_flow_run_id}"
            if prefect and record.prefect_flow_run_id
            else None,
        }
        for record in records
    ]
    columns = {
        "Progress": st.column_config.ProgressColumn(min_value=0, max_value=1, format="percent"),
        "MLflow": st.column_config.LinkColumn(display_text="open"),
        "Prefect": st.column_config.LinkColumn(display_text="open"),
    }
    st.dataframe(pd.DataFrame(rows).dropna(axis="columns", how="all"), hide_index=True, column_config=columns)
    for record in [record for record in records if record.status in ("interrupted", "failed")][:10]:
        show, what = (st.error, f"failed: {plain(record.error)}") if record.error else (st.warning, "was interrupted")
        show(f"Run {record.run_id} {what}. To finish it: `sparring resume {record.run_id}`")
    if prefect:
        st.caption(plain(f"Prefect's UI asks for the password in {password_file(workspace)}."))
