"""A job as a Prefect flow: each chunk is a task, and whatever is finished is stored at once."""

import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any, Generic, TypeVar
from uuid import UUID

import httpx
from prefect import flow, get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Crashed
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import BaseModel

from ..engine.errors import InputError
from ..infra.damage import passing_over_damage, read_stored
from ..infra.results import write_table
from ..infra.runs import Run, RunRecord
from ..infra.tracking import Tracker
from ..infra.workspace import Workspace, write_atomically
from .jobs.job import Outcome, Report
from .jobs.registry import AnyJob
from .jobs.runner import Chunk, Cluster, Runner, Watcher
from .journal import RecordingJournal
from .prefect_setup import talking_to

_Done = TypeVar("_Done", bound=BaseModel)
_Item = TypeVar("_Item")
_Any = TypeVar("_Any")
_PROGRESS_SECONDS = 1.0


class _Parcel(Generic[_Any]):
    """Prefect keeps every task's arguments and result until the flow ends. Both are taken out of this after use."""

    def __init__(self, work: Callable[[], _Any]) -> None:
        self.work, self.result = [work], list[_Any]()


@task(name="chunk", cache_policy=NO_CACHE, persist_result=False)
def _chunk_task(parcel: Any) -> None:
    parcel.result.append(parcel.work.pop()())


def _submit(name: str, work: Callable[[], _Any]) -> Callable[[], _Any]:
    """Returns a function that waits for the result."""
    parcel = _Parcel(work)
    future = _chunk_task.with_options(task_run_name=name).submit(parcel)

    def result() -> _Any:
        future.result()
        return parcel.result.pop()

    return result


def _call(name: str, work: Callable[[], _Any]) -> _Any:
    _chunk_task.with_options(task_run_name=name)(parcel := _Parcel(work))
    return parcel.result.pop()


class RecordedRun(Runner):
    def __init__(
        self,
        job: AnyJob,
        workspace: Workspace,
        run: Run,
        record: RunRecord,
        tracker: Tracker,
        watcher: Watcher,
        cluster: Cluster | None,
    ) -> None:
        super().__init__(job.spec.workers, watcher, cluster)
        assert record.mlflow_run_id
        self._job, self._workspace, self._run, self._record = job, workspace, run, record
        self._tracker, self._mlflow_id = tracker, record.mlflow_run_id
        self.journal = RecordingJournal(workspace, record, tracker)
        self._clock = self._noted = time.perf_counter()

    def as_flow(self, connection: Mapping[str, str]) -> Report:
        reports: list[Report] = []
        pool: Any = ThreadPoolTaskRunner(max_workers=self.workers)
        on_sigterm = signal.getsignal(signal.SIGTERM)

        @flow(name=self._job.kind, flow_run_name=self._run.run_id, task_runner=pool, persist_result=False)
        def job_flow(spec: dict[str, Any]) -> Any:
            if threading.current_thread() is threading.main_thread():
                signal.signal(signal.SIGTERM, on_sigterm)  # Prefect has just put its own in place
            try:
                reports.append(self._work())
            except KeyboardInterrupt:
                return Cancelled(message="Interrupted; `sparring resume` finishes it.")
            finally:
                self.stop()

        with talking_to(connection):
            self._settle_killed_runs()
            try:
                ended = job_flow(self._record.spec, return_state=True)
            except httpx.HTTPError:
                if not reports:
                    raise
                self._run.unsettled.touch()
                self.watcher.note("Prefect did not answer. The results are stored, and the next job tells it so.")
                return reports[0]
            if ended.is_cancelled():
                raise KeyboardInterrupt
            ended.result()
        return reports[0]

    def _work(self) -> Report:
        record = self._record
        record.prefect_flow_run_id = str(flow_run.id)
        self._run.write(record)
        # Not with Prefect's `tags` context: tasks would inherit them, and a tagged task must ask the server for a
        # slot. Untagged, the work goes on however busy or absent the server is.
        with get_client(sync_client=True) as client:
            client.update_flow_run(
                UUID(record.prefect_flow_run_id), tags=[f"run:{record.run_id}", f"mlflow:{self._mlflow_id}"]
            )
        self._tracker.set_tag(self._mlflow_id, "prefect.flow_run_id", record.prefect_flow_run_id)
        self._clock = time.perf_counter() - record.seconds
        return self._record_outcome(self._job.run(self))

    def _record_outcome(self, outcome: Outcome[Any]) -> Report:
        record = self._record
        report: Report = outcome.report
        report.run_id, report.seconds = record.run_id, time.perf_counter() - self._clock

        self.watcher.stage("Recording")
        for table, rows in outcome.tables.items():
            write_table(self._workspace, record, table, rows)
        text = report.model_dump_json(indent=1)
        write_atomically(self._run.report, text)
        self._tracker.log_metrics(self._mlflow_id, self._job.metrics(report) | {"seconds": report.seconds})
        for name, content in (self._job.files() | {"report.json": text}).items():
            self._tracker.log_text(self._mlflow_id, name, content)
        self._tracker.set_status(self._mlflow_id, "completed")
        self._run.write(record.model_copy(update={"status": "completed", "progress": 1.0, "seconds": report.seconds}))
        record.status = "completed"
        self._run.clear_scratch()
        self._log_charts(report)
        if self._tracker.is_behind:
            self.watcher.note("MLflow did not answer. What it missed is kept, and the next job delivers it.")
        return report

    def _log_charts(self, report: Report) -> None:
        """The run is complete by now, so whatever goes wrong here costs only its pictures."""
        try:
            from ..charts.style import to_images

            for name, picture in to_images(self._job.charts(report), ".svg").items():
                self._tracker.log_text(self._mlflow_id, f"{name}.svg", picture.decode())
        except Exception as error:
            self.watcher.note(
                f"The results are stored, but MLflow has no charts of them: {str(error) or type(error).__name__}."
                f" `sparring plot {self._run.run_id}` draws them later."
            )

    def task(self, name: str, work: Callable[[], _Any]) -> _Any:
        return _submit(name, work)()

    def parallel(self, work: Callable[[_Item], _Any], items: Sequence[_Item], name: str | None = None) -> list[_Any]:
        if name is None:
            return super().parallel(work, items)
        # Called, not submitted: Prefect's pool may have no free worker while the enclosing task waits.
        calls = [(copy_context(), f"{name}-{n}", partial(work, item)) for n, item in enumerate(items, start=1)]
        return super().parallel(lambda call: call[0].run(_call, call[1], call[2]), calls)

    def _start(self, chunk: Chunk, work: Callable[[], _Done], model: type[_Done]) -> Callable[[], _Done]:
        path = self._run.scratch / f"{chunk.name}.json"
        if path.exists():
            with passing_over_damage():
                stored = read_stored(path, model, "its deals are played again")
                self.advance(chunk.size)
                return lambda: stored
        wait = _submit(chunk.name, work)

        def result() -> _Done:
            done = wait()
            write_atomically(path, done.model_dump_json())
            return done

        return result

    def _report(self, fraction: float) -> None:
        super()._report(fraction)
        if (now := time.perf_counter()) - self._noted >= _PROGRESS_SECONDS:
            self._noted = now
            self._record.progress, self._record.seconds = fraction, now - self._clock
            self._run.write(self._record)

    def _settle_killed_runs(self) -> None:
        """After `kill -9`, Prefect and MLflow would show a run as running for ever."""
        self._end_flow_run(self._record.prefect_flow_run_id)
        for run in Run.all(self._workspace):
            with suppress(InputError):  # damaged, or just being resumed
                if run.stored().status == "running" and not run.is_alive:
                    with run.claimed():
                        self._settle(run)
                elif run.unsettled.exists():
                    self._end_flow_run(run.stored().prefect_flow_run_id, completed=True)
                    run.unsettled.unlink(missing_ok=True)

    def _settle(self, run: Run) -> None:
        record = run.stored()
        if record.status == "running":
            record = run.ended_abruptly(record)
            self._end_flow_run(record.prefect_flow_run_id)
            if record.mlflow_run_id:
                self._tracker.set_status(record.mlflow_run_id, record.status)
            run.write(record)

    @staticmethod
    def _end_flow_run(flow_run_id: str | None, completed: bool = False) -> None:
        if flow_run_id:
            with get_client(sync_client=True) as client, suppress(ObjectNotFound):
                state = client.read_flow_run(UUID(flow_run_id)).state
                if state and not state.is_final():
                    ending: Any = Completed() if completed else Crashed(message="Its process was killed.")
                    client.set_flow_run_state(flow_run_id, ending, force=True)
