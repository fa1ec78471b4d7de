"""What a tuning run stores of each trial, and of what the trials are judged by."""

from typing import Any, Literal

from pydantic import BaseModel

from ..agents.learning.metrics import Measurement, Metric

State = Literal["complete", "pruned", "failed"]


class Objective(Metric):
    """This is what a study makes as low or as high as it can."""

    metrics: list[str]
    """It is the mean of these."""

    @property
    def sign(self) -> int:
        """A value times this is larger where it is better."""
        return -1 if self.better == "lower" else 1

    def measured(self, value: float, ci95: tuple[float, float] | None = None) -> Measurement:
        return Measurement(value=value, ci95=ci95).declared_as(Metric(**self.model_dump(exclude={"metrics"})))


class TrialResult(BaseModel):
    """One setting that was tried from one seed."""

    number: int
    agent: str
    """This is the spec with the trial's settings."""
    parameters: dict[str, Any]
    seed: int
    state: State
    value: float | None
    """This is the objective where the trial ended. One that failed has none."""
    ci95: tuple[float, float] | None
    budget_used: float
    """This is a share, from 0 to 1."""
    steps: int | None = None
    seconds: float | None = None
    """This and `steps` are of a learner's training."""
    deals: int | None = None
    reason: str | None = None
    """This says why it failed."""
