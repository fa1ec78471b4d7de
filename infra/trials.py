"""What a tuning run stores of each trial, and of what the trials are judged by."""

from typing import Any, Literal

from pydantic import BaseModel

from ..agents.learning.metrics import Measurement, Metric

State = Literal["complete", "pruned", "failed"]


class Objective(Metric):
    """The metric that a study makes as low or as high as it can."""

    metrics: list[str]
    """The objective is the mean of these metrics."""

    @property
    def sign(self) -> int:
        """This is 1 if a higher value is better, and -1 if a lower one is."""
        return -1 if self.better == "lower" else 1

    def measured(self, value: float, ci95: tuple[float, float] | None = None) -> Measurement:
        """Make a measurement of the objective, with its title and its unit."""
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
    """This is the share of its budget that the trial used, from 0 to 1."""
    steps: int | None = None
    seconds: float | None = None
    """This is a learner's training time. An agent that does not learn has `deals` in place of this and `steps`."""
    deals: int | None = None
    reason: str | None = None
    """This says why it failed."""
