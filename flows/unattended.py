"""Jobs that nobody watches. One that cannot even start is recorded as a failed run, which can be resumed."""

import re
import traceback
from contextlib import suppress
from pathlib import Path

from ..engine.errors import InputError
from ..engine.specs import plain_name
from ..infra.runs import Run, RunRecord
from ..infra.tracking.tracker import MlflowOptions, Tracker
from ..infra.workspace import Workspace, write_atomically
from .jobs.inputs import ResolvedInputs
from .jobs.job import Report, random_seed
from .jobs.registry import JOBS, make_spec
from .jobs.runner import Watcher
from .jobs.spec_files import Chain, as_json_values
from .launch import Start, error_summary, run_chain, run_recorded


class _RunCounter(Watcher):
    """A watcher that counts the runs that have started. It drops all else, since nobody is there to see it."""

    def __init__(self, other: Watcher) -> None:
        self._other = other
        self.runs = 0

    def started(self, run_id: str) -> None:
        self.runs += 1
        self._other.started(run_id)


def error_text(error: Exception) -> str:
    """Describe an error for a record. The message of an InputError stands by itself."""
    return str(error) if isinstance(error, InputError) else error_summary(error)


def run_unattended(chain: Chain, watcher: Watcher, start: Start = run_recorded) -> list[Report]:
    """Run a chain as `run_chain` does, and also store a failed run for a job that could not start."""
    counter = _RunCounter(watcher)

    def record_if_unstarted(number: int, error: Exception) -> None:
        if counter.runs <= number:
            watcher.started(record_failure(chain, number, error_text(error), traceback.format_exc()))

    return run_chain(chain, counter, start, record_if_unstarted)


def record_failure(chain: Chain, number: int, error: str, details: str = "") -> str:
    """Store a run for a job of a chain that did not start, and give its id."""
    workspace = Workspace.open(chain.workspace)
    workspace.create()
    spec = as_json_values(chain.jobs[number])
    kind = plain_name(str(spec.pop("kind", "")))
    seed = spec["seed"] if isinstance(spec.get("seed"), int) else random_seed()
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
            write_atomically(run.traceback, details)
        with suppress(Exception):  # MLflow may be the very thing that failed
            tracker = Tracker(workspace)
            tracker.start(record, _game_name(record.game), {}, _mlflow_options(record))
            run.write(record)
            tracker.fail(record)
    return run.run_id


def _game_name(spec: str) -> str:
    """Guess a game's name from its spec, since the game may be the very thing that could not be loaded."""
    return plain_name(re.split(r"[.:]", Path(spec.partition("(")[0]).name)[0]) or "unknown"


def _mlflow_options(record: RunRecord) -> MlflowOptions:
    try:
        _, spec = make_spec(record.kind, record.spec)
    except InputError:
        return MlflowOptions()
    return spec.mlflow_options
