"""Jobs that nobody watches. One that cannot even start is recorded as a failed run, which can be resumed."""

import json
import re
import secrets
import traceback
from contextlib import suppress
from pathlib import Path

from ..engine.errors import InputError, shortened
from ..engine.specs import plain_name
from ..infra.runs import Run, RunRecord
from ..infra.tracking.tracker import MlflowOptions, Tracker
from ..infra.workspace import Workspace, write_atomically
from .jobs.inputs import ResolvedInputs
from .jobs.job import Report
from .jobs.registry import JOBS, make_spec
from .jobs.runner import Watcher
from .jobs.spec_files import Chain
from .launch import Start, run_recorded


class _Counter(Watcher):
    """It counts the runs that have started. Nobody is there to be told of their progress."""

    def __init__(self, other: Watcher) -> None:
        self._other = other
        self.runs = 0

    def started(self, run_id: str) -> None:
        self.runs += 1
        self._other.started(run_id)


def error_text(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else shortened(f"{type(error).__name__}: {error}")


def run_unattended(chain: Chain, watcher: Watcher, start: Start | None = None) -> list[Report]:
    workspace = Workspace.open(chain.workspace)
    chain_id = chain.new_id()
    counter = _Counter(watcher)
    reports = []
    number = 0
    try:
        for number in range(1, len(chain.jobs)):
            chain.check_job(number)
        for number in range(len(chain.jobs)):
            reports.append((start or run_recorded)(chain.build(number), workspace, counter, chain_id))
    except Exception as error:
        if counter.runs == len(reports):
            watcher.started(record_failure(chain, number, error_text(error), traceback.format_exc()))
        raise
    return reports


def record_failure(chain: Chain, number: int, error: str, details: str = "") -> str:
    """Store a run for a job of a chain that did not start, and give its id."""
    workspace = Workspace.open(chain.workspace)
    workspace.create()
    spec = json.loads(json.dumps(chain.jobs[number], default=str))
    kind = plain_name(str(spec.pop("kind", "")))
    seed = spec["seed"] if isinstance(spec.get("seed"), int) else secrets.randbelow(2**31)
    run = Run.new(workspace)
    record = RunRecord(
        run_id=run.run_id,
        kind=kind if kind in JOBS else "unknown",
        game=str(spec.get("game", "")),
        title=f"{chain.place_of(number)}, which did not start",
        seed=seed,
        spec=spec if kind == "league" else {"seed": seed} | spec,  # a league keeps the seed of its first round
        status="failed",
        error=error,
    )
    with run.claimed():
        ResolvedInputs(folder=chain.folder, root=workspace.root).store(run.inputs)
        run.write(record)
        if details:
            write_atomically(run.folder / "traceback.txt", details)
        with suppress(Exception):  # MLflow may be the very thing that failed
            tracker = Tracker(workspace)
            tracker.start(record, _game_name(record.game), {}, _placing(record))
            run.write(record)
            tracker.fail(record)
    return run.run_id


def _game_name(spec: str) -> str:
    """Guess it from the spec, since the game may be what could not be loaded."""
    return plain_name(re.split(r"[.:]", Path(spec.partition("(")[0]).name)[0]) or "unknown"


def _placing(record: RunRecord) -> MlflowOptions:
    try:
        return make_spec(record.kind, record.spec)[1].placing
    except InputError:
        return MlflowOptions()
