"""Running a job: unrecorded, recorded, or again after it was cut short."""

import time
import traceback

from ..engine.compiled.jit import on_compiling
from ..infra.runs import Run, RunRecord
from ..infra.servers.prefect_api import idle_seconds, use_prefect
from ..infra.tracking import Tracker
from ..infra.workspace import Workspace, write_atomically
from .jobs.job import Report
from .jobs.pins import Pins
from .jobs.registry import JOBS, AnyJob, make_job
from .jobs.runner import Runner, Watcher
from .prefect_setup import import_prefect


def run_unrecorded(job: AnyJob, watcher: Watcher) -> Report:
    job.check_unrecorded()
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
    workspace.create()
    run = Run.new(workspace)
    record = RunRecord(
        run_id=run.run_id,
        kind=job.kind,
        game=job.game.identity,
        title=job.title,
        seed=job.spec.seed,
        spec=job.spec.model_dump(mode="json"),
    )
    with run.claimed():
        job.pins.store(run.pins)
        return _carry_out(job, workspace, run, record, watcher)


def resume_run(workspace: Workspace, run_id: str, watcher: Watcher, workers: int | None = None) -> Report:
    """Finish a run. One that is complete just gives its report."""
    run = Run.find(workspace, run_id)
    if run.stored().status != "completed":
        workspace.create()
        with run.claimed():
            record = run.stored()
            if record.status != "completed":
                pins = Pins.model_validate_json(run.pins.read_bytes())
                pins.root = workspace.root
                job = make_job(record.kind, record.spec | {"workers": workers}, pins)
                return _carry_out(job, workspace, run, record, watcher)
    return stored_report(run)


def stored_report(run: Run) -> Report:
    report: Report = JOBS[run.stored().kind].report_model.model_validate_json(run.report.read_bytes())
    return report


def _warm_up(job: AnyJob, watcher: Watcher) -> None:
    with on_compiling(lambda: watcher.stage(f"Compiling {job.game.name} (only the first time)")):
        job.warm_up()


def _carry_out(job: AnyJob, workspace: Workspace, run: Run, record: RunRecord, watcher: Watcher) -> Report:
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

            return RecordedRun(job, workspace, run, record, tracker, watcher).as_flow(wait_for_prefect())
    except BaseException as error:
        if record.status == "running":
            record.status = "failed" if isinstance(error, Exception) else "interrupted"
            if isinstance(error, Exception):
                record.error = f"{type(error).__name__}: {error}"
                write_atomically(run.folder / "traceback.txt", traceback.format_exc())
            run.write(record)
            if tracker and record.mlflow_run_id:
                tracker.set_status(record.mlflow_run_id, record.status)
        raise
