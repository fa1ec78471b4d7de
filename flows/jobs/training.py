"""One learner's training: the one place that checkpoints, logs and resumes."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import safetensors.numpy

from ...agents.learning.interface import Method, Progress, Tensors
from ...engine.errors import InputError
from ...engine.game import Game
from ...infra.library import Checkpoint, CheckpointStore
from ...infra.tracking import metric_name
from .job import cores
from .runner import Fetch, Runner, Watcher

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")
_STEPS_A_FILE = 64


@dataclass(frozen=True)
class Trial:
    """One setting, from one seed."""

    suffix: str
    """Of its name. Empty unless the job has several trials."""
    game: Game
    method: Method
    seed: int
    parameters: dict[str, Any]
    """Its cell of the grid."""
    steps_before: int
    """How many checkpoints its name had when the run started."""
    against: list[str]


@dataclass(frozen=True)
class Budget:
    """For one trial in this run. Training stops at whichever comes first."""

    steps: int | None
    seconds: float | None

    @classmethod
    def asked(cls, steps: int | None, minutes: float | None, default_steps: int | None = None) -> "Budget":
        return cls(steps or (None if minutes else default_steps), minutes and 60 * minutes)

    def used(self, steps: int, seconds: float) -> float:
        return min(1.0, max(steps / self.steps if self.steps else 0, seconds / self.seconds if self.seconds else 0))


@dataclass(frozen=True)
class LentBench:
    runner: Runner
    fetch: Fetch

    def parallel(self, work: Callable[[_Item], _Done], items: Sequence[_Item], name: str | None = None) -> list[_Done]:
        return self.runner.parallel(work, items, name)

    def check(self) -> None:
        self.runner.check()

    def weights(self, step: int) -> Tensors:
        return safetensors.numpy.load(self.fetch(step))


def _step_afar(trial: Trial, number: int, state: Tensors | None, fetch: Fetch) -> Progress:
    """On a cluster's worker, which resumes the learner for this one step."""
    runner = Runner(cores(), Watcher())
    try:
        return trial.method.learner(trial.game, trial.seed, LentBench(runner, fetch), state).step(number)
    finally:
        runner.stop()


class Training:
    def __init__(self, trial: Trial, store: CheckpointStore, runner: Runner, mlflow_run_id: str | None) -> None:
        self._trial, self._shelf, self._runner, self._mlflow_run_id = trial, store, runner, mlflow_run_id
        self._unfiled: list[Checkpoint] = []

    def run(self, budget: Budget, share: float) -> None:
        """Go on from the store's last checkpoint. `share` is this trial's part of the job."""
        trial, store, runner = self._trial, self._shelf, self._runner
        with store.claimed():
            last = self._pick_up()
            take_step = self._stepper(last.step if last else 0)
            seconds_before = store.describe(trial.steps_before).seconds if trial.steps_before else 0.0
            clock, reported = time.perf_counter() - (last.seconds if last else 0.0), 0.0
            while True:
                step, used = last.step if last else 0, 0.0
                if last and step > trial.steps_before:
                    used = (
                        1.0 if last.finished else budget.used(step - trial.steps_before, last.seconds - seconds_before)
                    )
                runner.advance(share * (used - reported))
                reported = used
                if used == 1:
                    return
                progress = runner.task(f"{store.name}-step-{step + 1}", partial(take_step, step + 1))
                last = Checkpoint(
                    name=store.name,
                    step=step + 1,
                    best=progress.best,
                    game=trial.game.spec,
                    encoding_version=trial.method.player(trial.game).encoding_version(trial.game),
                    player=trial.method.player(trial.game).spec,
                    method=trial.method.spec,
                    against=trial.against,
                    seed=trial.seed,
                    run_id=runner.journal.run_id,
                    mlflow_run_id=self._mlflow_run_id,
                    seconds=time.perf_counter() - clock,
                    finished=progress.finished,
                    figures=progress.figures,
                    rows=progress.rows,
                )
                store.save(last, progress.weights, progress.state)
                self._publish(last)

    def _stepper(self, done: int) -> Callable[[int], Progress]:
        trial, store, runner = self._trial, self._shelf, self._runner

        def state(step: int) -> Tensors | None:
            return store.tensors(step, "state") if step else None

        if cluster := runner.cluster:
            return lambda number: cluster.call_fetching(
                partial(_step_afar, trial, number, state(number - 1)), runner.check, store.content
            )
        return trial.method.learner(trial.game, trial.seed, LentBench(runner, store.content), state(done)).step

    def _pick_up(self) -> Checkpoint | None:
        """Find the checkpoint to go on from, and store again the rows of those that this run wrote.

        The run may have died before it published its last checkpoint, and a file of its rows may be damaged.
        """
        store, before, run_id = self._shelf, self._trial.steps_before, self._runner.journal.run_id
        step = store.steps
        if any(checkpoint.run_id != run_id for checkpoint in store.described(range(before + 1, step + 1))):
            raise InputError(f"another run has trained @{store.name} since this one started; use --continue")
        if step > before and not store.can_go_on_from(step):
            step -= 1  # two states are kept, so the damaged step can be taken again
        own = store.described(range(before + 1, step + 1))
        for _, block in itertools.groupby(own, lambda checkpoint: checkpoint.step // _STEPS_A_FILE):
            *self._unfiled, last = block
            self._publish(last)
        return store.describe(step) if step else None

    def _publish(self, checkpoint: Checkpoint) -> None:
        """Safe to repeat. A block of steps shares a file, which is written again until it is full."""
        block, journal = checkpoint.step // _STEPS_A_FILE, self._runner.journal
        self._unfiled = [*(kept for kept in self._unfiled if kept.step // _STEPS_A_FILE == block), checkpoint]
        journal.log(self._mlflow_run_id, flat_figures(checkpoint), checkpoint.step)
        for table in ("curves", *checkpoint.rows):
            journal.store(table, self._rows(table), part=f"{checkpoint.name}-{block}")

    def _rows(self, table: str) -> Iterator[dict[str, Any]]:
        for checkpoint in self._unfiled:
            owner = checkpoint.model_dump(include={"name", "step", "mlflow_run_id"}) | {
                "game": self._trial.game.identity
            }
            for row in curve_rows(checkpoint) if table == "curves" else checkpoint.rows.get(table, []):
                yield owner | row


def curve_rows(checkpoint: Checkpoint) -> list[dict[str, Any]]:
    about = checkpoint.model_dump(include={"name", "step", "seconds", "method", "seed"})
    return [about | {"metric": metric} | figure.model_dump() for metric, figure in checkpoint.figures.items()]


def flat_figures(checkpoint: Checkpoint) -> dict[str, float]:
    flat = {}
    for name, figure in checkpoint.figures.items():
        metric = metric_name(*name.split("/", 1)) if "/" in name else name
        flat[metric] = figure.value
        if figure.ci95:
            flat[f"ci95_low/{metric}"], flat[f"ci95_high/{metric}"] = figure.ci95
    return flat
