"""Starting a job's flow for a job that is ready, as a command does. The flow then has no job of its own to build."""

import signal
import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import httpx
from prefect.client.schemas.objects import State
from prefect.exceptions import TerminationSignal
from prefect.states import Cancelled

from ..infra.runs import Run, RunRecord
from .jobs.job import Report
from .jobs.runner import Watcher
from .jobs.spec_files import spec_file_values

ready_job: ContextVar[Callable[[], Any] | None] = ContextVar("ready_job", default=None)
"""While `in_new_flow` starts a flow, this is what that flow is to do."""


def cancelled() -> State[Any]:
    return Cancelled(message="It was stopped. `sparring resume` finishes it.")


def in_new_flow(run: Run, record: RunRecord, watcher: Watcher, work: Callable[[], Report]) -> Report:
    """Do the work in a run of its kind's flow. An interrupt cancels that, and is then raised here."""
    from . import deployable  # its flows are built on this module

    reports: list[Report] = []
    on_sigterm = signal.getsignal(signal.SIGTERM)

    def body() -> State[Any] | None:
        ready_job.set(None)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)  # Prefect has just put its own in place
        try:
            reports.append(work())
        except (KeyboardInterrupt, TerminationSignal):
            return cancelled()
        return None

    token = ready_job.set(body)
    try:
        ended = getattr(deployable, record.kind)(spec_file_values(record.kind, record.spec), return_state=True)
    except httpx.HTTPError:
        if not reports:
            raise
        run.unsettled.touch()
        watcher.note("Prefect did not answer. The results are stored, and the next job tells it so.")
        return reports[0]
    finally:
        ready_job.reset(token)
    if ended.is_cancelled():
        raise KeyboardInterrupt
    ended.result()
    return reports[0]
