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
from .steps import JobHost, RemainingSteps, Retention, Step, step_on_worker

_STEPS_A_FILE = 64
"""The rows of a block of this many steps share one Parquet file."""
_CURVE_POINTS = 200
MAX_KEPT_STARTING_STATE = 20_000_000
"""A run that continues a large checkpoint keeps a copy of its state only up to this many bytes."""

ShouldStop = Callable[[Checkpoint, float], bool]
"""A function that tells whether to stop at a checkpoint, given the share of the budget that was used by then."""


@dataclass(frozen=True)
class Trial:
    """The training of one setting from one seed."""

    suffix: str
    """This is added to the agent's name. It is empty unless the job has several trials."""
    plan: Plan
    parameters: dict[str, Any]
    """This is its cell of the grid."""
    steps_before: int
    """This counts the checkpoints that its name had when the run started."""
    against: list[str]
    footprint: Footprint | None = None
    """This is the memory and the disk that it needs. Only a large trial has one, whose learner lends its state."""
    ends_small: bool = False
    """This tells whether a large trial leaves only its interim weights, and no state."""


@dataclass(frozen=True)
class Budget:
    """The limits on one trial in this run. Training stops at whichever comes first."""

    steps: int | None
    seconds: float | None

    @classmethod
    def asked(cls, steps: int | None, minutes: float | None, default_steps: int | None = None) -> "Budget":
        """Make the budget that a user asked for. The default holds only if neither limit was given."""
        if minutes:
            return cls(steps=steps, seconds=60 * minutes)
        return cls(steps=steps or default_steps, seconds=None)

    def used(self, steps: int, seconds: float) -> float:
        """Return the share of the budget that this work has used, from 0 to 1."""
        of_steps = steps / self.steps if self.steps else 0
        of_seconds = seconds / self.seconds if self.seconds else 0
        return min(1.0, max(of_steps, of_seconds))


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
    """One trial in progress. It takes the learner's steps, and saves and logs a checkpoint after each."""

    def __init__(self, trial: Trial, store: CheckpointStore, runner: Runner, mlflow_run_id: str | None) -> None:
        self._trial = trial
        self._store = store
        self._runner = runner
        self._mlflow_run_id = mlflow_run_id
        self._current_block: list[Checkpoint] = []
        self._trainer: Trainer | None = None

    def run(self, budget: Budget, share: float, should_stop: ShouldStop | None = None) -> None:
        """Go on from the store's last checkpoint. `share` is this trial's part of the job.

        `should_stop` is asked about each of this run's checkpoints in turn, with those from before an interruption.
        """
        store = self._store
        runner = self._runner
        before = self._trial.steps_before
        with store.claimed(), ExitStack() as stack:
            stack.callback(self._close_trainer)
            if source := self._trial.plan.method.source:
                store.keep_source(source)
            allowance = _Allowance(budget, before, store.describe(before).elapsed_seconds if before else 0.0)
            retention = Retention(allowance.share_used, self._trial.ends_small)
            self._log_earlier_runs()
            last = self._restore(allowance)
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
                    saved = self._finish_on_cluster(runner.cluster, self._trial.footprint, last, retention)
                else:
                    saved = [self._advance(last, retention, clock)]
                for checkpoint in saved:
                    self._publish(checkpoint)
                last = saved[-1]

    def _advance(self, last: Checkpoint | None, retention: Retention, clock: float) -> Checkpoint:
        """Take the next step, and save its checkpoint."""
        number = last.step + 1 if last else 1
        progress = self._runner.train_step(self._store.name, number, partial(self._take_step, number))
        return self._save(last, retention.step(number, progress, time.perf_counter() - clock))

    def _take_step(self, number: int) -> Progress:
        """Take one step. One that fails leaves its learner half-way, so another try starts from the checkpoint."""
        plan = self._trial.plan
        store = self._store
        runner = self._runner
        if runner.cluster:
            work = partial(step_on_worker, plan, number, self._state(number - 1))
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

    def _finish_on_cluster(
        self, cluster: Cluster, footprint: Footprint, last: Checkpoint | None, retention: Retention
    ) -> list[Checkpoint]:
        """Have one machine of the cluster take all of a large trial's remaining steps, and save their checkpoints."""
        done = last.step if last else 0
        elapsed = last.elapsed_seconds if last else 0.0

        def remaining() -> RemainingSteps:
            return RemainingSteps(self._trial.plan, retention, done + 1, self._state(done), elapsed)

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
        """Describe a step that has ended. Its samples and its time are added to those of the checkpoint before."""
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

    def _log_earlier_runs(self) -> None:
        """If the agent is continued, log its curve so far, and keep its starting state for bundles."""
        store = self._store
        journal = self._runner.journal
        before = self._trial.steps_before
        if before:
            journal.log_curve(self._mlflow_run_id, map(self._curve_entry, curve_of(store, before)))
        footprint = self._trial.footprint
        is_huge = footprint is not None and footprint.state > MAX_KEPT_STARTING_STATE
        if before and store.steps == before and not is_huge:
            journal.keep_starting_state(store.name, partial(store.content, before, "state"))

    def _curve_entry(self, checkpoint: Checkpoint) -> CurveEntry:
        return CurveEntry(checkpoint.step, self._store.time_of(checkpoint), flat_figures(checkpoint))

    def _restore(self, allowance: _Allowance) -> Checkpoint | None:
        """Find the checkpoint to go on from, and store again the rows of those that this run wrote.

        The run may have died before it published its last checkpoint, and a file of its rows may be damaged.
        """
        store = self._store
        before = self._trial.steps_before
        run_id = self._runner.journal.run_id
        step = store.steps
        if any(checkpoint.run_id != run_id for checkpoint in store.described(range(before + 1, step + 1))):
            raise InputError(f"another run has trained @{store.name} since this one started; use --continue")
        if step > before and not self._can_go_on_from(step, allowance):
            step = self._step_back(step)
        own = store.described(range(before + 1, step + 1))
        for _, block in itertools.groupby(own, lambda checkpoint: checkpoint.step // _STEPS_A_FILE):
            *self._current_block, last = block
            self._publish(last)
        picked = store.describe(step) if step else None
        store.remove_leftovers(picked)
        return picked

    def _can_go_on_from(self, step: int, allowance: _Allowance) -> bool:
        """Tell whether a checkpoint is sound. One without a state will only do if it is the run's last."""
        if not self._store.is_sound(step):
            return False
        checkpoint = self._store.describe(step)
        return not checkpoint.is_stateless or allowance.used_by(checkpoint) == 1

    def _step_back(self, step: int) -> int:
        """Return the step to go on from after a damaged one.

        Two states are kept, so the damaged step can be taken again. A large trial keeps one, and starts its run anew.
        """
        store = self._store
        before = self._trial.steps_before
        if self._trial.footprint is None:
            return step - 1
        if before:
            store.verify(before, "state")
        store.discard_after(before)
        return before

    def _publish(self, checkpoint: Checkpoint) -> None:
        """Log a checkpoint and store its rows, which is safe to repeat. Its block's file is written again each time."""
        journal = self._runner.journal
        block = checkpoint.step // _STEPS_A_FILE
        self._current_block = [kept for kept in self._current_block if kept.step // _STEPS_A_FILE == block]
        self._current_block.append(checkpoint)
        journal.log_curve(self._mlflow_run_id, [self._curve_entry(checkpoint)])
        for table in ("curves", *checkpoint.rows):
            journal.store(table, self._rows(table), part=f"{checkpoint.name}-{block}")

    def _rows(self, table: str) -> Iterator[dict[str, Any]]:
        for checkpoint in self._current_block:
            owner = checkpoint.model_dump(include={"name", "step", "mlflow_run_id"})
            owner["game"] = self._trial.plan.game.identity
            rows = curve_rows(checkpoint) if table == "curves" else checkpoint.rows.get(table, [])
            for row in rows:
                yield owner | row


def curve_of(store: CheckpointStore, last: int) -> list[Checkpoint]:
    """Describe the checkpoints up to `last`. A long curve is thinned evenly; the curves table has every point."""
    steps = np.unique(np.linspace(1, last, _CURVE_POINTS).round())
    return list(store.described(map(int, steps)))


def curve_rows(checkpoint: Checkpoint) -> list[dict[str, Any]]:
    """Return a checkpoint's rows of the curves table, one for each metric."""
    about = checkpoint.model_dump(include={"name", "step", "seconds", "method", "seed"})
    return [about | {"metric": metric} | figure.model_dump() for metric, figure in checkpoint.figures.items()]


def flat_figures(checkpoint: Checkpoint) -> dict[str, float]:
    """Return a checkpoint's figures and the ends of their intervals, under names that MLflow accepts."""
    flat = {}
    for name, figure in checkpoint.figures.items():
        family, slash, label = name.partition("/")
        metric = metric_name(family, label) if slash else safe_name(name)
        flat[metric] = figure.value
        if figure.ci95:
            flat[f"ci95_low/{metric}"], flat[f"ci95_high/{metric}"] = figure.ci95
    return flat
