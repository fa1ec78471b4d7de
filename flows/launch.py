"""Running a job: unrecorded, recorded, or again after it was cut short."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from ..engine.compiled.jit import on_compiling
from ..engine.errors import InputError
from ..infra.runs import Run, RunRecord
from ..infra.servers.prefect_api import idle_seconds, use_prefect
from ..infra.shared import check_shared_servers
from ..infra.tracking import Tracker
from ..infra.workspace import Workspace, write_atomically
from .cluster import joined
from .jobs.job import Report
from .jobs.pins import Pins
from .jobs.registry import JOBS, AnyJob, make_job
from .jobs.runner import Cluster, Runner, Watcher
from .prefect_setup import import_prefect


def run_unrecorded(job: AnyJob, watcher: Watcher) -> Report:
    if getattr(job.spec, "name", None):
        raise InputError("--no-record stores nothing, so it cannot be used with --name")
    if job.spec.cluster:
        raise InputError("--cluster is for recorded jobs, so it cannot be used with --no-record")
    _warm_up(job, watcher)
    runner = Runner(job.spec.workers, watcher)
    start = time.perf_counter()
    try:
        report: Report = job.run(runner).report
    finally:
        runner.stop()
    report.seconds = time.perf_counter() - start
    return report


def run_recorded(job: AnyJob, workspace: Workspace, watcher: Watcher) -> Report:
    idle_seconds()  # a bad setting is refused before anything is stored
    with _prepared(job, workspace) as cluster:
        run = Run.new(workspace)
        with run.claimed():
            job.pins.store(run.pins)
            return _carry_out(job, workspace, run, _new_record(job, run), watcher, cluster)


@contextmanager
def _prepared(job: AnyJob, workspace: Workspace) -> Iterator[Cluster | None]:
    check_shared_servers()
    workspace.create()
    if job.spec.cluster:
        import_prefect(workspace)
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
    )


def resume_run(
    workspace: Workspace, run_id: str, watcher: Watcher, workers: int | None = None, cluster: str | None = None
) -> Report:
    """Finish a run. One that is complete just gives its report."""
    run = Run.find(workspace, run_id)
    if run.stored().status != "completed":
        workspace.create()
        with run.claimed():
            record = run.stored()
            if record.status != "completed":
                pins = Pins.model_validate_json(run.pins.read_bytes())
                pins.root = workspace.root
                job = make_job(record.kind, record.spec | {"workers": workers, "cluster": cluster}, pins)
                with _prepared(job, workspace) as machines:
                    return _carry_out(job, workspace, run, record, watcher, machines)
    return stored_report(run)


def stored_report(run: Run) -> Report:
    if not run.report.exists():
        raise InputError(f"run {run.run_id} has not finished; see `sparring resume`")
    report: Report = JOBS[run.stored().kind].report_model.model_validate_json(run.report.read_bytes())
    return report


def _warm_up(job: AnyJob, watcher: Watcher) -> None:
    with on_compiling(lambda: watcher.stage(f"Compiling {job.game.name} (only the first time)")):
        job.warm_up()


def _carry_out(
    job: AnyJob, workspace: Workspace, run: Run, record: RunRecord, watcher: Watcher, cluster: Cluster | None
) -> Report:
    """However this ends, the record and MLflow say so. The caller holds the run's lock."""
    tracker = None
    try:
        record.status, record.error = "running", None
        run.write(record)
        watcher.started(run.run_id)
        with use_prefect(workspace) as wait_for_prefect:
            _warm_up(job, watcher)
            watcher.stage("Opening MLflow")
            tracker = Tracker(workspace)
            tracker.start(record, job.game.name, job.parameters())
            run.write(record)
            watcher.stage("Connecting to Prefect")
            import_prefect(workspace)
            from .recorded import RecordedRun

            return RecordedRun(job, workspace, run, record, tracker, watcher, cluster).as_flow(wait_for_prefect())
    except BaseException as error:
        if record.status == "running":
            record.status = "failed" if isinstance(error, Exception) else "interrupted"
            record.error = f"{type(error).__name__}: {error}" if isinstance(error, Exception) else None
            with suppress(OSError):  # on a full disk the run then shows as interrupted
                run.write(record)
                if record.error:
                    write_atomically(run.folder / "traceback.txt", traceback.format_exc())
                if tracker and record.mlflow_run_id:
                    tracker.set_status(record.mlflow_run_id, record.status)
        raise
