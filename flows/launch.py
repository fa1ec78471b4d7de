"""Running a job: unrecorded, recorded, or again after it was cut short."""

import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from ..charts.renderer import Renderer
from ..engine.compiled.jit import on_compiling
from ..engine.errors import InputError, shortened
from ..infra.crashes import crash_kept_in
from ..infra.parts import is_readable, parts_of_run
from ..infra.prefect_settings import talking_to
from ..infra.runs import KINDS_WITHOUT_JOB, Run, RunRecord
from ..infra.servers.prefect_api import check_shared_prefect, idle_seconds, use_prefect
from ..infra.tracking import Tracker
from ..infra.tracking.store import check_shared_mlflow
from ..infra.tracking.tracker import versions
from ..infra.workspace import Workspace, write_atomically
from .cluster import joined
from .jobs.job import Report
from .jobs.registry import AnyJob, make_job
from .jobs.runner import Cluster, Runner, Watcher
from .jobs.spec_files import Chain
from .jobs.stored_runs import stored_inputs, stored_report

Start = Callable[[AnyJob, Workspace, Watcher, str | None], Report]
"""A function that runs a built job, given its workspace, a watcher and the id of its chain."""


def run_unrecorded(job: AnyJob, watcher: Watcher) -> Report:
    """Run a job that stores nothing, as `--no-record` asks."""
    if getattr(job.spec, "name", None):
        raise InputError("--no-record stores nothing, so it cannot be used with --name")
    if job.spec.cluster:
        raise InputError("--cluster is for recorded jobs, so it cannot be used with --no-record")
    return run_without_servers(job, watcher)


def run_without_servers(job: AnyJob, watcher: Watcher, run_id: str | None = None) -> Report:
    """Run a job without Prefect and MLflow. With a `run_id` it still saves its agents, but none of its rows."""
    _announce_resources(job, watcher, is_recorded=run_id is not None)
    _warm_up(job, watcher)
    runner = Runner(job.spec.workers, watcher)
    runner.journal.run_id = run_id
    start = time.perf_counter()
    try:
        report: Report = job.run(runner).report
    finally:
        runner.stop()
    report.seconds = time.perf_counter() - start
    return report


def run_recorded(job: AnyJob, workspace: Workspace, watcher: Watcher, chain_id: str | None = None) -> Report:
    """Run a job in a flow run of its own. Inside another flow, that is a subflow."""
    return _start(job, workspace, watcher, chain_id, has_flow=False)


def run_in_this_flow(job: AnyJob, workspace: Workspace, watcher: Watcher, chain_id: str | None = None) -> Report:
    """Run a job in the flow run that is calling, which Prefect has started for it."""
    return _start(job, workspace, watcher, chain_id, has_flow=True)


def run_chain(
    chain: Chain,
    watcher: Watcher,
    start: Start = run_recorded,
    on_failure: Callable[[int, Exception], None] = lambda number, error: None,
) -> list[Report]:
    """Check a chain's later jobs, and then build and record each job in turn.

    Before an error is raised, `on_failure` is given it with the number of its job, which counts from 0.
    """
    workspace = Workspace.open(chain.workspace)
    chain_id = chain.new_id()
    reports = []
    number = 0
    try:
        for number in range(1, len(chain.jobs)):
            chain.check_job(number)
        for number in range(len(chain.jobs)):
            reports.append(start(chain.build(number), workspace, watcher, chain_id))
    except Exception as error:
        on_failure(number, error)
        raise
    return reports


def _start(job: AnyJob, workspace: Workspace, watcher: Watcher, chain_id: str | None, *, has_flow: bool) -> Report:
    idle_seconds()  # a bad setting is refused before anything is stored
    _announce_resources(job, watcher, is_recorded=True)
    with _connected(job, workspace) as cluster:
        run = Run.new(workspace)
        with run.claimed():
            job.inputs.store(run.inputs)
            record = _new_record(job, run)
            record.chain = chain_id
            return _run_and_record(job, workspace, run, record, watcher, cluster, has_flow=has_flow)


def check_shared_servers(workspace: Workspace) -> None:
    """Raise InputError if the user has named a Prefect or an MLflow server that cannot be used."""
    check_shared_prefect(workspace)
    check_shared_mlflow(workspace)


@contextmanager
def _connected(job: AnyJob, workspace: Workspace) -> Iterator[Cluster | None]:
    """Check the shared servers and create the workspace. Yield the job's cluster, if it asks for one."""
    check_shared_servers(workspace)
    workspace.create()
    with joined(job.spec.cluster) if job.spec.cluster else nullcontext() as cluster:
        yield cluster


def _new_record(job: AnyJob, run: Run) -> RunRecord:
    return RunRecord(
        run_id=run.run_id,
        kind=job.kind,
        game=job.game.identity,
        title=job.title,
        seed=job.spec.seed,
        spec=job.spec.model_dump(mode="json"),
        versions=versions(),
    )


def resume_run(
    workspace: Workspace, run_id: str, watcher: Watcher, workers: int | None = None, cluster: str | None = None
) -> Report:
    """Finish a run. One that is complete just gives its report, unless that or a file of its rows is damaged."""
    run = Run.find(workspace, run_id)
    if not _is_done(workspace, run):
        workspace.create()
        with run.claimed():
            if not _is_done(workspace, run):
                return _run_again(workspace, run, watcher, {"workers": workers, "cluster": cluster})
    return stored_report(run)


def _is_done(workspace: Workspace, run: Run) -> bool:
    """Tell whether a run is complete, with its report and all of its rows readable."""
    if run.read().status != "completed":
        return False
    try:
        stored_report(run)
    except InputError:
        return False
    return all(map(is_readable, parts_of_run(workspace, run.run_id)))


def _run_again(workspace: Workspace, run: Run, watcher: Watcher, changes: Mapping[str, Any]) -> Report:
    """Build a run's job from what it stored, and run it under the same id. The caller holds the run's lock."""
    record = run.stored()
    if record.kind in KINDS_WITHOUT_JOB:
        raise InputError(f"run {run.run_id} ({record.kind}) only holds games, so there is no job to run again")
    inputs = stored_inputs(workspace, run)
    job = make_job(record.kind, {**record.spec, **changes}, inputs)
    if not job.is_resumed:  # it failed before its job was built, so its record has only guesses
        known_now = _new_record(job, run).model_dump(include={"game", "title", "seed", "spec", "versions"})
        record = record.model_copy(update=known_now)
    inputs.store(run.inputs)  # this mends a damaged copy of a bot or a game
    if record.status == "completed":
        watcher.note(f"A file of run {run.run_id} is damaged, so its results are worked out again.")
    _announce_resources(job, watcher, is_recorded=True)
    try:
        with _connected(job, workspace) as cluster:
            return _run_and_record(job, workspace, run, record.model_copy(), watcher, cluster)
    except InputError:
        if record.status == "completed":  # it cannot be mended, but its other results stand
            run.write(record)
        raise


def _announce_resources(job: AnyJob, watcher: Watcher, *, is_recorded: bool) -> None:
    if notice := job.check_resources(is_recorded=is_recorded):
        watcher.note(notice)


def _warm_up(job: AnyJob, watcher: Watcher) -> None:
    with on_compiling(lambda: watcher.stage(f"Compiling {job.game.name} (only the first time)")):
        job.warm_up()


def _run_and_record(
    job: AnyJob,
    workspace: Workspace,
    run: Run,
    record: RunRecord,
    watcher: Watcher,
    cluster: Cluster | None,
    *,
    has_flow: bool = False,
) -> Report:
    """Run a job in a flow, and tell the record and MLflow however it ends. The caller holds the run's lock."""
    tracker = None
    try:
        record.status = "running"
        record.error = None
        record.ended = None
        run.write(record)
        watcher.started(run.run_id)
        with crash_kept_in(run.folder), use_prefect(workspace) as wait_for_prefect, Renderer(".svg") as renderer:
            _warm_up(job, watcher)  # a cold server starts meanwhile
            watcher.stage("Opening MLflow")
            tracker = Tracker(workspace)
            tracker.start(record, job.game.name, job.parameters(), job.spec.mlflow_options)
            run.write(record)
            watcher.stage("Connecting to Prefect")
            from .prebuilt_jobs import in_new_flow
            from .recorded import RecordingRunner
            from .settling import end_flow_run, settle_runs

            make_runner = partial(RecordingRunner, job, workspace, run, record, tracker, watcher, cluster, renderer)
            with talking_to(wait_for_prefect()):
                end_flow_run(record.prefect_flow_run_id)  # of an earlier try
                settle_runs(workspace, Run.all(workspace), tracker)
                if has_flow:
                    return make_runner().work()
                return in_new_flow(run, record, watcher, lambda: make_runner().work())
    except BaseException as error:
        if record.status == "running":
            _record_end(run, record, tracker, error)
        raise


def error_summary(error: BaseException) -> str:
    """Write an error's type and message, short enough for a run's record."""
    return shortened(f"{type(error).__name__}: {error}")


def _record_end(run: Run, record: RunRecord, tracker: Tracker | None, error: BaseException) -> None:
    """Record a run as failed, or as interrupted if the error is no `Exception`, as with Ctrl-C."""
    is_failure = isinstance(error, Exception)
    record.status = "failed" if is_failure else "interrupted"
    record.ended = datetime.now(UTC)
    record.error = error_summary(error) if is_failure else None
    with suppress(OSError):  # on a full disk the run then shows as interrupted
        run.write(record)
        if is_failure:
            write_atomically(run.traceback, traceback.format_exc())
        if tracker and record.mlflow_run_id:
            if is_failure:
                tracker.fail(record)
            else:
                tracker.set_status(record.mlflow_run_id, record.status)
