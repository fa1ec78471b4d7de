"""What a job that learns reports: each trial's figures, and their means across seeds."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from ...agents.learning.metrics import Measurement
from ...charts.metric_text import figure_phrase, figure_text, shown_figures, unit_text
from ...charts.wording import counted, setting_text
from ...engine.ratings.estimate import Estimate
from ...infra.checkpoints import Checkpoint
from ...infra.stored_metrics import Measurements
from .job import Report


class CurvePoint(BaseModel):
    """One checkpoint's metrics, with the training time up to it."""

    step: int
    seconds: float
    metrics: dict[str, float]

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Self:
        metrics = {name: figure.value for name, figure in checkpoint.figures.items()}
        return cls(step=checkpoint.step, seconds=checkpoint.seconds, metrics=metrics)


class TrialReport(BaseModel):
    """The result of training one setting from one seed."""

    name: str | None
    parameters: dict[str, Any]
    seed: int
    steps: int
    figures: Measurements
    """These are the figures of its best checkpoint."""


class SettingReport(BaseModel):
    """The result of one cell of the grid, over all of its seeds."""

    parameters: dict[str, Any]
    figures: Measurements
    """With several seeds, the intervals are across seeds."""


class LearningReport(Report):
    """The report of a job that learns. With several trials, the name and the checkpoints are the first one's."""

    name: str | None
    method: str
    checkpoints: list[CurvePoint]
    trials: list[TrialReport]
    settings: list[SettingReport]

    def finding(self) -> str:
        who = f"@{self.name}" if self.name else self.method
        if len(self.settings) > 1:
            return f"{len(self.settings)} settings of {self.method} were trained, from {who} on."
        figures = list(shown_figures(self.settings[0].figures).values())
        steps = f"{who} has {counted(self.trials[0].steps, 'checkpoint')}"
        return f"{steps}. At its best, {figure_phrase(figures[0], self.units)}." if figures else f"{steps}."

    def table(self) -> list[dict[str, str]]:
        rows = []
        for setting in self.settings:
            for figure in shown_figures(setting.figures).values():
                row = {"Setting": setting_text(setting.parameters)} if setting.parameters else {}
                row["Metric"] = figure.title
                row["Value"] = figure_text(figure, self.units)
                row["Unit"] = unit_text(figure.unit, self.units)
                rows.append(row)
        return rows


def mean_across_seeds(figures: Sequence[Measurement]) -> Measurement:
    """Average one figure over two or more seeds. One run's interval says nothing about the luck of training."""
    mean = Estimate.of_ratio(np.array([figure.value for figure in figures]), np.ones(len(figures)))
    low, high = mean.ci95
    own = [figure.ci95 for figure in figures if figure.ci95]
    if own and not figures[0].is_return:  # the seeds share such a test, so they do not average its luck away
        own_low, own_high = np.mean(own, axis=0).tolist()
        low = min(low, own_low)
        high = max(high, own_high)
    return figures[0].model_copy(update={"value": mean.mean, "ci95": (low, high)})


def setting_report(trials: list[TrialReport]) -> SettingReport:
    """Sum up the trials of one setting. With several seeds, only the metrics that all of them have are kept."""
    figures = dict(trials[0].figures)
    if len(trials) > 1:
        shared = [metric for metric in figures if all(metric in trial.figures for trial in trials)]
        figures = {metric: mean_across_seeds([trial.figures[metric] for trial in trials]) for metric in shared}
    return SettingReport(parameters=trials[0].parameters, figures=figures)
