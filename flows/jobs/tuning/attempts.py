"""A setting while it is being tried, and what a run keeps of it afterwards."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from ....agents.learning.metrics import Measurement
from ....engine.errors import shortened
from ....infra.damage import passing_over_damage, read_stored
from ....infra.tracking.names import interval_metrics
from ....infra.trials import State, TrialResult
from ....infra.workspace import write_atomically
from ..runner import Runner

Role = Literal["trial", "winner", "defaults"]
"""An attempt is a trial of the search, or it measures the winner or the defaults on a fresh seed."""

STAGE_PERCENT = 10
"""The pruner hears of a trial at most once for each such part of its budget, so that time can be a budget too."""


class _StoredAttempt(BaseModel):
    """What a resumed run needs of an attempt that has ended."""

    result: TrialResult
    stages: dict[int, float]
    name: str | None
    mlflow_run_id: str | None


@dataclass
class Attempt:
    """One setting that is being tried from one seed."""

    runner: Runner
    role: Role
    number: int
    agent: str
    parameters: dict[str, Any]
    seed: int
    share: float
    """This is its part of the job."""
    should_prune: Callable[[int, float], bool] = lambda percent, value: False
    name: str | None = None
    """A learner's curves are stored under this name."""
    mlflow_run_id: str | None = None
    result: TrialResult | None = None
    """This is None until the attempt has ended."""
    _stages: dict[int, float] = field(default_factory=dict)
    _progress: dict[str, Any] = field(default_factory=lambda: {"budget_used": 0.0})

    @property
    def folder(self) -> Path | None:
        """A recorded run has this place for the attempt's work. Its name changes with what is tried."""
        scratch = self.runner.journal.scratch
        digest = hashlib.sha256(f"{self.agent} {self.seed}".encode()).hexdigest()[:12]
        return scratch / f"{self.role}-{self.number}-{digest}" if scratch else None

    def restore(self) -> None:
        """If it ended before the run was interrupted, take its result and tell the pruner again what it heard."""
        file = self.folder.with_suffix(".json") if self.folder else None
        if file is None or not file.exists():
            return
        with passing_over_damage():
            kept = read_stored(file, _StoredAttempt, "it is tried again")
            for percent, value in kept.stages.items():
                self.should_prune(percent, value)
            self.result = kept.result
            self.name = kept.name
            self.mlflow_run_id = kept.mlflow_run_id
            self.runner.advance(self.share)

    def observe(self, figure: Measurement | None, budget_used: float, **work: float) -> None:
        """Take the objective so far, and the work that was done for it. This may end the attempt."""
        self._progress = {"budget_used": budget_used, **work}
        if figure is None:
            return
        if budget_used == 1:
            self._end("complete", figure)
            return
        percent = round(100 * budget_used, 6)  # so that 0.3 of the budget does not count as 29.99%
        stage = int(percent // STAGE_PERCENT * STAGE_PERCENT)
        if stage not in self._stages:
            self._stages[stage] = figure.value
            if self.should_prune(stage, figure.value):
                self._end("pruned", figure)

    def fail(self, reason: object) -> None:
        self.runner.check()  # what goes wrong while the job is stopping is no fault of these settings
        self._end("failed", None, shortened(str(reason)))

    def _end(self, state: State, figure: Measurement | None, reason: str | None = None) -> None:
        self.result = TrialResult(
            number=self.number,
            agent=self.agent,
            parameters=self.parameters,
            seed=self.seed,
            state=state,
            value=figure.value if figure else None,
            ci95=figure.ci95 if figure else None,
            reason=reason,
            **self._progress,
        )
        self.runner.advance(self.share * (1 - self.result.budget_used))

    @property
    def ended(self) -> TrialResult:
        assert self.result
        return self.result

    @contextmanager
    def recorded(self, parameters: Mapping[str, Any]) -> Iterator[None]:
        """Give it a child run in MLflow, and keep its result, which it must have when the block ends."""
        journal = self.runner.journal
        title = f"trial {self.number}" if self.role == "trial" else f"{self.role}, fresh seed {self.number}"
        own = {"role": self.role, "number": self.number, "agent": self.agent, "seed": self.seed}
        with journal.child(title, {**parameters, **own}) as self.mlflow_run_id:
            yield
            journal.tag(self.mlflow_run_id, "sparring.state", self.ended.state)
            journal.log(self.mlflow_run_id, self._metrics())
        if self.ended.reason:
            journal.fail_child(self.mlflow_run_id, self.ended.reason)
        if self.folder:
            kept = _StoredAttempt(
                result=self.ended, stages=self._stages, name=self.name, mlflow_run_id=self.mlflow_run_id
            )
            write_atomically(self.folder.with_suffix(".json"), kept.model_dump_json())
            shutil.rmtree(self.folder, ignore_errors=True)

    def _metrics(self) -> dict[str, float]:
        result = self.ended
        metrics = {"objective/budget_used": result.budget_used}
        if result.value is not None:
            metrics["objective/value"] = result.value
        return metrics | interval_metrics(result.ci95, "objective/")
