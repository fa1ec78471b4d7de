"""One learner's training: the one place that checkpoints, logs and resumes."""

import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np

from ...agents.learning.context import Plan
from ...agents.learning.interface import Tensors
from ...agents.learning.memory import Footprint
from ...agents.learning.metrics import Measurement, declaration_of
from ...agents.learning.trainer import Progress, Trainer
from ...engine.errors import InputError
from ...infra.checkpoints import Checkpoint, CheckpointStore
from ...infra.tracking.names import metric_name, safe_name
from .runner import Cluster, CurveEntry, Runner
from .steps import JobHost, Keeping, RemainingSteps, Step, step_afar

_STEPS_A_FILE = 64
_CURVE_POINTS = 200
MAX_KEPT_STARTING_STATE = 20_000_000
"""A run that continues a large checkpoint keeps a copy of its state only up to this many bytes."""

ShouldStop = Callable[[Checkpoint, float], bool]
"""It is given a checkpoint and the share of the budget that was used by then, and tells whether to stop there."""


@dataclass(frozen=True)
class Trial:
    """One setting, from one seed."""

    suffix: str
    """Of its name. Empty unless the job has several trials."""
    plan: Plan
    parameters: dict[str, Any]
    """Its cell of the grid."""
    steps_before: int
    """How many checkpoints its name had when the run started."""
    against: list[str]
    footprint: Footprint | None = None
    """Only a large trial has one: that of a learner which lends its state."""
    ends_small: bool = False
    """Whether a large trial leaves only its interim weights, and no state."""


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
class _Allowance:
    """A budget, with the point from which it counts."""

    budget: Budget
    steps_before: int
    elapsed_before: float

    def share_used(self, step: int, elapsed: float) -> float:
        return self.budget.used(step - self.steps_before, elapsed - self.elapsed_before)

    def used_by(self, last: Checkpoint | None) -> float:
        if last is None or last.step <= self.steps_before:
            return 0.0
        return 1.0 if last.finished else self.share_used(last.step, last.elapsed_seconds)


class Training:
    def __init__(self, trial: Trial, store: CheckpointStore, runner: Runner, mlflow_run_id: str | None) -> None:
        self._trial = trial
        self._store = store
        self._runner = runner
        self._mlflow_run_id = mlflow_run_id
        self._unfiled: list[Checkpoint] = []
        self._trainer: Trainer | None = None

    def run(self, budget: Budget, share: float, should_stop: ShouldStop | None = None) -> None:
        """Go on from the store's last checkpoint. `share` is this trial's part of the job.

        `should_stop` is asked about each of this run's checkpoints in turn, with those from before an interruption.
        """
        store, runner, before = self._store, self._runner, self._trial.steps_before
        with store.claimed(), ExitStack() as stack:
            stack.callback(self._close_trainer)
            if source := self._trial.plan.method.source:
                store.keep_source(source)
            allowance = _Allowance(budget, before, store.describe(before).elapsed_seconds if before else 0.0)
            keeping = Keeping(allowance.share_used, self._trial.ends_small)
            self._recall_earlier_runs()
            last = self._pick_up(allowance)
            clock = time.perf_counter() - (last.elapsed_seconds if last else 0.0)
            if should_stop and last:
                for earlier in store.described(range(before + 1, last.step)):
                    should_stop(earlier, allowance.used_by(earlier))
            reported = 0.0
            while True:
                used = allowance.used_by(last)
                runner.advance(share * (used - reported))
                reported = used
                is_stopped = should_stop and last and should_stop(last, used)
                if is_stopped or used == 1:
                    return
                if runner.cluster and self._trial.footprint and not should_stop:
                    saved = self._finish_afar(runner.cluster, self._trial.footprint, last, keeping)
                else:
                    saved = [self._advance(last, keeping, clock)]
                for checkpoint in saved:
                    self._publish(checkpoint)
                last = saved[-1]

    def _advance(self, last: Checkpoint | None, keeping: Keeping, clock: float) -> Checkpoint:
        """Take the next step, and save its checkpoint."""
        number = last.step + 1 if last else 1
        progress = self._runner.train_step(self._store.name, number, partial(self._take_step, number))
        return self._save(last, keeping.step(number, progress, time.perf_counter() - clock))

    def _take_step(self, number: int) -> Progress:
        """A step that fails leaves its learner half-way, so another try starts again from the checkpoint."""
        plan, store, runner = self._trial.plan, self._store, self._runner
        if runner.cluster:
            work = partial(step_afar, plan, number, self._state(number - 1))
            return runner.cluster.call_fetching(work, runner.check, store.content)
        trainer = self._trainer or Trainer(plan, JobHost(runner, store.content), self._state(number - 1))
        self._trainer = None
        with ExitStack() as on_failure:
            on_failure.enter_context(closing(trainer))
            progress = trainer.step(number)
            on_failure.pop_all()
        self._trainer = trainer
        return progress

    def _close_trainer(self) -> None:
        if self._trainer:
            self._trainer.close()
            self._trainer = None

    def _state(self, step: int) -> Tensors | None:
        return self._store.tensors(step, "state") if step else None

    def _finish_afar(
        self, cluster: Cluster, footprint: Footprint, last: Checkpoint | None, keeping: Keeping
    ) -> list[Checkpoint]:
        """Have one machine of the cluster take all of a large trial's remaining steps, and save their checkpoints."""
        done = last.step if last else 0
        elapsed = last.elapsed_seconds if last else 0.0

        def remaining() -> RemainingSteps:
            return RemainingSteps(self._trial.plan, keeping, done + 1, self._state(done), elapsed)

        def take_and_save() -> list[Checkpoint]:
            saved: list[Checkpoint] = []
            with cluster.call_alone(remaining, footprint.memory, self._runner.check) as steps:
                for step in steps:
                    saved.append(self._save(saved[-1] if saved else last, step))
            return saved

        checkpoints: list[Checkpoint] = self._runner.train_step(self._store.name, done + 1, take_and_save)
        return checkpoints

    def _save(self, before: Checkpoint | None, step: Step) -> Checkpoint:
        checkpoint = self._checkpoint(before, step)
        self._store.save(checkpoint, step.weights, step.state)
        if step.is_last and step.state is None:
            self._store.remove_leftovers(checkpoint)
        return checkpoint

    def _checkpoint(self, before: Checkpoint | None, step: Step) -> Checkpoint:
        progress = step.progress
        plan = self._trial.plan
        samples = Measurement(value=progress.samples + (before.samples if before else 0))
        return Checkpoint(
            name=self._store.name,
            step=before.step + 1 if before else 1,
            best=progress.best,
            game=plan.game.spec,
            encoding_version=progress.encoding_version,
            player=progress.player,
            method=plan.method.spec,
            against=self._trial.against,
            setting=self._trial.parameters,
            seed=plan.seed,
            run_id=self._runner.journal.run_id,
            mlflow_run_id=self._mlflow_run_id,
            seconds=progress.seconds + (before.seconds if before else 0.0),
            elapsed=step.elapsed,
            created=datetime.now(UTC),
            code=plan.method.source.file if plan.method.source else None,
            finished=progress.finished,
            figures=progress.figures | {"samples": samples.declared_as(declaration_of("samples", {}))},
            rows=progress.rows,
            is_large=step.is_large,
            is_interim=step.is_interim,
        )

    def _recall_earlier_runs(self) -> None:
        """A run that continues an agent logs the curve so far too, so that the latest run shows all of it."""
        store, journal, before = self._store, self._runner.journal, self._trial.steps_before
        if before:
            journal.log_curve(self._mlflow_run_id, map(self._curve_entry, curve_of(store, before)))
        footprint = self._trial.footprint
        is_huge = footprint is not None and footprint.state > MAX_KEPT_STARTING_STATE
        if before and store.steps == before and not is_huge:
            journal.keep_starting_state(store.name, partial(store.content, before, "state"))

    def _curve_entry(self, checkpoint: Checkpoint) -> CurveEntry:
        return CurveEntry(checkpoint.step, self._store.time_of(checkpoint), flat_figures(checkpoint))

    def _pick_up(self, allowance: _Allowance) -> Checkpoint | None:
        """Find the checkpoint to go on from, and store again the rows of those that this run wrote.

        The run may have died before it published its last checkpoint, and a file of its rows may be damaged.
        """
        store, before, run_id = self._store, self._trial.steps_before, self._runner.journal.run_id
        step = store.steps
        if any(checkpoint.run_id != run_id for checkpoint in store.described(range(before + 1, step + 1))):
            raise InputError(f"another run has trained @{store.name} since this one started; use --continue")
        if step > before and not self._can_go_on_from(step, allowance):
            step = self._step_back(step)
        own = store.described(range(before + 1, step + 1))
        for _, block in itertools.groupby(own, lambda checkpoint: checkpoint.step // _STEPS_A_FILE):
            *self._unfiled, last = block
            self._publish(last)
        picked = store.describe(step) if step else None
        store.remove_leftovers(picked)
        return picked

    def _can_go_on_from(self, step: int, allowance: _Allowance) -> bool:
        """A checkpoint without a state will only do if it is the run's last."""
        if not self._store.is_sound(step):
            return False
        checkpoint = self._store.describe(step)
        return not checkpoint.is_stateless or allowance.used_by(checkpoint) == 1

    def _step_back(self, step: int) -> int:
        """Two states are kept, so a damaged step can be taken again. A large trial has one, and starts its run anew."""
        store, before = self._store, self._trial.steps_before
        if self._trial.footprint is None:
            return step - 1
        if before:
            store.verify(before, "state")
        store.discard_after(before)
        return before

    def _publish(self, checkpoint: Checkpoint) -> None:
        """Safe to repeat. A block of steps shares a file, which is written again until it is full."""
        block, journal = checkpoint.step // _STEPS_A_FILE, self._runner.journal
        self._unfiled = [*(kept for kept in self._unfiled if kept.step // _STEPS_A_FILE == block), checkpoint]
        journal.log_curve(self._mlflow_run_id, [self._curve_entry(checkpoint)])
        for table in ("curves", *checkpoint.rows):
            journal.store(table, self._rows(table), part=f"{checkpoint.name}-{block}")

    def _rows(self, table: str) -> Iterator[dict[str, Any]]:
        for checkpoint in self._unfiled:
            owner = checkpoint.model_dump(include={"name", "step", "mlflow_run_id"}) | {
                "game": self._trial.plan.game.identity
            }
            for row in curve_rows(checkpoint) if table == "curves" else checkpoint.rows.get(table, []):
                yield owner | row


def curve_of(store: CheckpointStore, last: int) -> list[Checkpoint]:
    """Describe the checkpoints up to `last`. A long curve is thinned evenly; the curves table has every point."""
    steps = np.unique(np.linspace(1, last, _CURVE_POINTS).round())
    return list(store.described(map(int, steps)))


def curve_rows(checkpoint: Checkpoint) -> list[dict[str, Any]]:
    about = checkpoint.model_dump(include={"name", "step", "seconds", "method", "seed"})
    return [about | {"metric": metric} | figure.model_dump() for metric, figure in checkpoint.figures.items()]


def flat_figures(checkpoint: Checkpoint) -> dict[str, float]:
    flat = {}
    for name, figure in checkpoint.figures.items():
        family, slash, label = name.partition("/")
        metric = metric_name(family, label) if slash else safe_name(name)
        flat[metric] = figure.value
        if figure.ci95:
            flat[f"ci95_low/{metric}"], flat[f"ci95_high/{metric}"] = figure.ci95
    return flat
