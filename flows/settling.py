"""Telling Prefect and MLflow of runs that could not do so. After `kill -9` they would show one as running for ever."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.exceptions import ObjectNotFound
from prefect.states import Completed, Crashed

from ..engine.errors import InputError
from ..infra.runs import Run
from ..infra.tracking import Tracker
from ..infra.workspace import Workspace


def settle_runs(workspace: Workspace, runs: Iterable[Run], tracker: Tracker | None = None) -> None:
    """Tell the servers how these runs ended, if they could not do so. A tracker is opened only if it is needed."""
    open_tracker = cache(lambda: tracker or Tracker(workspace))
    for run in runs:
        with suppress(InputError):  # damaged, or just being resumed
            if run.stored().status == "running" and not run.is_alive:
                opened = open_tracker()  # before the lock is taken, so that a resume is not kept waiting
                with run.claimed():
                    _settle(run, opened)
            elif run.unsettled.exists():
                end_flow_run(run.stored().prefect_flow_run_id, completed=True)
                run.unsettled.unlink(missing_ok=True)


def _settle(run: Run, tracker: Tracker) -> None:
    """End the record, the flow run and the MLflow run of a run whose process has died. The caller holds its lock."""
    record = run.stored()
    if record.status != "running":
        return
    last_sign_of_life = datetime.fromtimestamp(run.record_file.stat().st_mtime, UTC)
    record = run.ended_abruptly(record)
    end_flow_run(record.prefect_flow_run_id)
    if record.mlflow_run_id:
        tracker.set_status(record.mlflow_run_id, record.status, last_sign_of_life)
    run.write(record)


def end_flow_run(flow_run_id: str | None, *, completed: bool = False) -> None:
    """End a flow run that is still open, as crashed or as completed.

    A worker takes a job that could not report its end for a crash, so `completed` corrects that too.
    """
    if not flow_run_id:
        return
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        state = client.read_flow_run(UUID(flow_run_id)).state
        if state and (not state.is_final() or (completed and state.is_crashed())):
            ending: Any = Completed() if completed else Crashed(message="Its process was killed.")
            client.set_flow_run_state(flow_run_id, ending, force=True)
