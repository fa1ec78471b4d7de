"""Starting a flow for a job that is built already, as a command does, so that the flow need not build it again."""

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

prebuilt_job: ContextVar[Callable[[], Any] | None] = ContextVar("prebuilt_job", default=None)
"""While `in_new_flow` starts a flow, this holds the function that the flow is to call."""


def cancelled() -> State[Any]:
    """Make the final state of a flow run that was interrupted."""
    return Cancelled(message="It was stopped. `sparring resume` finishes it.")


def in_new_flow(run: Run, record: RunRecord, watcher: Watcher, work: Callable[[], Report]) -> Report:
    """Do the work in a run of its kind's flow. An interrupt cancels that, and is then raised here."""
    from . import deployable  # its flows are built on this module

    reports: list[Report] = []
    on_sigterm = signal.getsignal(signal.SIGTERM)

    def body() -> State[Any] | None:
        prebuilt_job.set(None)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_sigterm)  # Prefect has just put its own in place
        try:
            reports.append(work())
        except (KeyboardInterrupt, TerminationSignal):
            return cancelled()
        return None

    token = prebuilt_job.set(body)
    try:
        ended = deployable.FLOWS[record.kind](spec_file_values(record.kind, record.spec), return_state=True)
    except httpx.HTTPError:
        if not reports:
            raise
        run.unsettled.touch()
        watcher.note("Prefect did not answer. The results are stored, and the next job tells it so.")
        return reports[0]
    finally:
        prebuilt_job.reset(token)
    if ended.is_cancelled():
        raise KeyboardInterrupt
    ended.result()
    return reports[0]
