"""A job inside its Prefect flow: each chunk or step is a task, and whatever is finished is stored at once."""

import itertools
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeVar

from prefect import Task
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import BaseModel

from ..charts.renderer import Renderer
from ..infra.damage import passing_over_damage, read_stored
from ..infra.results import write_table
from ..infra.runs import Run, RunRecord
from ..infra.tracking import Tracker
from ..infra.tracking.system_metrics import system_metrics_logged
from ..infra.workspace import Workspace, write_atomically
from . import tasks
from .flow_run_page import FlowRunPage, LoggingWatcher
from .jobs.job import Outcome, Report
from .jobs.registry import AnyJob
from .jobs.runner import Chunk, Cluster, Runner, Watcher
from .jobs.spec_files import spec_file_text, spec_file_values
from .journal import RecordingJournal

_Done = TypeVar("_Done", bound=BaseModel)
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_PROGRESS_SECONDS = 1.0


class RecordingRunner(Runner):
    """The runner of a recorded job, which makes its work into Prefect tasks. It must be made inside the job's flow."""

    def __init__(
        self,
        job: AnyJob,
        workspace: Workspace,
        run: Run,
        record: RunRecord,
        tracker: Tracker,
        watcher: Watcher,
        cluster: Cluster | None,
        renderer: Renderer,
    ) -> None:
        logging_watcher = LoggingWatcher(watcher)
        super().__init__(job.spec.workers, logging_watcher, cluster)
        assert record.mlflow_run_id
        self._logger = logging_watcher.logger
        self._job = job
        self._workspace = workspace
        self._run = run
        self._record = record
        self._tracker = tracker
        self._renderer = renderer
        self._mlflow_id = record.mlflow_run_id
        self._page = FlowRunPage(workspace, record)
        self._task_runner: ThreadPoolTaskRunner[Any] = ThreadPoolTaskRunner(max_workers=self.workers)
        self._batches = itertools.count(1)
        self._is_cancelled = False
        self.journal = RecordingJournal(workspace, run, record, tracker)
        self._clock = time.perf_counter()
        self._progress_stored = self._clock

    def work(self) -> Report:
        """Do the job. If it is cancelled in Prefect, this raises KeyboardInterrupt as Ctrl-C would."""
        record = self._record
        record.prefect_flow_run_id = str(self._page.flow_run_id)
        self._run.write(record)
        self._logger.info(
            "Run %s: %s %s, %s; seed %s", record.run_id, record.kind, record.game, record.title, record.seed
        )
        self._tracker.set_tag(self._mlflow_id, "prefect.flow_run_id", record.prefect_flow_run_id)
        self._clock = time.perf_counter() - record.seconds
        try:
            with self._running_tasks():
                following = self._page.followed(self._job.spec.tags, self._cancel)
                with following, system_metrics_logged(self._tracker, record):
                    outcome = self._job.run(self)
                    outcome.report.seconds = time.perf_counter() - self._clock
                return self._record_outcome(outcome)
        except Exception:
            if self._is_cancelled:
                raise KeyboardInterrupt from None
            raise

    @contextmanager
    def _running_tasks(self) -> Iterator[None]:
        """Keep Prefect's pool of tasks open within a block.

        An interrupt does not wait for the tasks that are under way, since a bot may never return.
        """
        stack = ExitStack()
        stack.enter_context(self._task_runner)
        try:
            yield
        finally:
            self.stop()
            if isinstance(sys.exception(), Exception | None):
                stack.close()
            else:
                threading.Thread(target=stack.close, daemon=True).start()

    def _cancel(self) -> None:
        self._is_cancelled = True
        self.stop()

    def _record_outcome(self, outcome: Outcome[Any]) -> Report:
        """Store and publish what the job found, and mark the run as complete. Its charts are drawn meanwhile."""
        record = self._record
        report: Report = outcome.report
        report.run_id = record.run_id
        self.watcher.stage("Recording")
        with ThreadPoolExecutor(1) as background:
            pictures = background.submit(self._draw, report)
            self._call(tasks.store, partial(self._store, outcome))
            self._call(tasks.publish, partial(self._publish, report))
            record.progress = 1.0
            record.seconds = report.seconds
            record.ended = datetime.now(UTC)
            self._run.write(record.model_copy(update={"status": "completed"}))
            record.status = "completed"
            self._run.clear_scratch()
            self._logger.info("%s", report.finding())
            self._page.show(report)
            self._log_charts(pictures)
        if self._page.is_unreachable:
            self._run.unsettled.touch()
        for note in self._tracker.notes():
            self.watcher.note(note)
        return report

    def _store(self, outcome: Outcome[Any]) -> None:
        for table, rows in outcome.tables.items():
            write_table(self._workspace, self._record, table, rows)
        write_atomically(self._run.report, outcome.report.model_dump_json(indent=1))

    def _publish(self, report: Report) -> None:
        job = self._job
        tracker = self._tracker
        tracker.log_metrics(self._mlflow_id, job.metrics(report) | {"seconds": report.seconds})
        tracker.set_tag(self._mlflow_id, "sparring.finding", report.finding())
        spec = spec_file_text(spec_file_values(job.kind, self._record.spec))
        texts = job.files() | {"report.json": report.model_dump_json(indent=1), "inputs/spec.toml": spec}
        for name, text in texts.items():
            tracker.log_text(self._mlflow_id, name, text)
        tracker.log_inputs(self._mlflow_id, job.inputs.users_files())
        job.publish(self.journal, report)
        tracker.set_status(self._mlflow_id, "completed")

    def _draw(self, report: Report) -> dict[str, bytes]:
        from ..charts.style import drawn_by

        return drawn_by(self._renderer, self._job.charts(report))

    def _log_charts(self, pictures: Future[dict[str, bytes]]) -> None:
        """Log the charts as artifacts. The run is complete by now, so a failure here costs only its pictures."""
        try:
            for name, picture in pictures.result().items():
                self._tracker.log_text(self._mlflow_id, f"{name}.svg", picture.decode())
        except Exception as error:
            self.watcher.note(
                f"The results are stored, but MLflow has no charts of them: {str(error) or type(error).__name__}."
                f" `sparring plot {self._run.run_id}` draws them later."
            )

    def _call(self, task: "Task[..., None]", work: Callable[[], _Result], **inputs: Any) -> _Result:
        """Run a task in this thread."""
        inputs = {"run_id": self._run.run_id, **inputs}
        with tasks.registered(task, inputs, work) as registered_work:
            task(**inputs)
        result: _Result = registered_work.result
        return result

    def _submit(self, task: "Task[..., None]", work: Callable[[], _Result], **inputs: Any) -> Callable[[], _Result]:
        """Start a task in the pool, and give a function that waits for its result."""
        inputs = {"run_id": self._run.run_id, **inputs}
        stack = ExitStack()
        registered_work = stack.enter_context(tasks.registered(task, inputs, work))
        future = self._task_runner.submit(task, inputs)

        def result() -> _Result:
            with stack:
                future.result()
            done: _Result = registered_work.result
            registered_work.result = None
            return done

        return result

    def train_step(self, agent: str, step: int, work: Callable[[], _Result]) -> _Result:
        return self._submit(tasks.train_step, work, agent=agent, step=step)()

    def rank(self, entrants: int, work: Callable[[], _Result]) -> _Result:
        return self._call(tasks.rank, work, entrants=entrants)

    def parallel(
        self, work: Callable[[_Item], _Result], items: Sequence[_Item], name: str | None = None
    ) -> list[_Result]:
        if name is None:
            return super().parallel(work, items)
        batch = next(self._batches)
        # Called, not submitted: Prefect's pool may have no free worker while the enclosing task waits.
        as_task = partial(self._call, tasks.work_in_parallel, name=name, batch=batch)
        calls = [
            partial(copy_context().run, as_task, partial(work, item), number=number)
            for number, item in enumerate(items, start=1)
        ]
        return super().parallel(lambda call: call(), calls)

    def _start(self, chunk: Chunk, work: Callable[[], _Done], model: type[_Done]) -> Callable[[], _Done]:
        """Start a chunk as a task that stores its result, unless an earlier try of this run has stored one."""
        path = self._run.scratch / f"{chunk.name}.json"
        if path.exists():
            with passing_over_damage():
                stored = read_stored(path, model, "its deals are played again")
                self.advance(chunk.size)
                return lambda: stored

        def play_and_keep() -> _Done:
            done = work()
            write_atomically(path, done.model_dump_json())
            return done

        return self._submit(tasks.play_chunk, play_and_keep, chunk=chunk.name, deals=chunk.title)

    def _report(self, fraction: float) -> None:
        super()._report(fraction)
        now = time.perf_counter()
        if now - self._progress_stored >= _PROGRESS_SECONDS:
            self._progress_stored = now
            self._record.progress = fraction
            self._record.seconds = now - self._clock
            self._run.write(self._record)
