"""Optuna's part: which settings to try next, and which trials to stop early.

Trials are asked for in waves, and told of only when their whole wave has ended. So what a trial gets, and whether it is
pruned, depends on earlier waves alone, and never on how many workers there are or which of them is quicker. The study
lives in memory. A resumed run builds it again, by asking as before and telling what it has kept.
"""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from ....infra.trials import Objective, TrialResult
from .space import Choices, Range, Space

WARM_UP_PERCENT = 25
"""No trial is pruned before it has used this much of its budget."""
TRIALS_BEFORE_PRUNING = 3
"""This many trials must be complete before their median means anything."""
_LEAST_RANDOM_TRIALS = 4
_MOST_RANDOM_TRIALS = 10
"""The first quarter of the trials is drawn at random, within these bounds."""


@dataclass(frozen=True)
class Suggestion:
    """The settings that Optuna has chosen for one trial."""

    number: int
    """Trials count from 1."""
    parameters: dict[str, Any]
    trial: optuna.Trial

    def should_prune(self, percent: int, value: float) -> bool:
        """Report the objective after this percentage of the budget, and tell whether the trial should stop."""
        self.trial.report(value, percent)
        return self.trial.should_prune()


class Study:
    """An Optuna study that samples with the tree-structured Parzen estimator, and prunes by the median."""

    def __init__(self, space: Space, objective: Objective, *, trials: int, seed: int, prune: bool) -> None:
        self._space = space
        self._distributions = {key: _distribution(dimension) for key, dimension in space.items()}
        random_trials = min(_MOST_RANDOM_TRIALS, max(_LEAST_RANDOM_TRIALS, trials // 4))
        pruner: optuna.pruners.BasePruner = optuna.pruners.NopPruner()
        if prune:
            pruner = optuna.pruners.MedianPruner(n_startup_trials=TRIALS_BEFORE_PRUNING, n_warmup_steps=WARM_UP_PERCENT)
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)  # it would announce the study
        try:
            self._study = optuna.create_study(
                direction="minimize" if objective.better == "lower" else "maximize",
                sampler=optuna.samplers.TPESampler(n_startup_trials=random_trials, seed=seed % 2**32),
                pruner=pruner,
            )
        finally:
            optuna.logging.set_verbosity(verbosity)
        for setting in _every_setting(space, at_most=trials):
            self._study.enqueue_trial(setting)

    def ask(self) -> Suggestion:
        trial = self._study.ask(self._distributions)
        return Suggestion(trial.number + 1, self._settings(trial.params), trial)

    def tell(self, suggestion: Suggestion, result: TrialResult) -> None:
        """Tell how a trial ended. A failure counts as pruned, or else the sampler would keep trying its settings."""
        if result.state == "complete":
            self._study.tell(suggestion.trial, result.value)
        else:
            self._study.tell(suggestion.trial, state=TrialState.PRUNED)

    def _settings(self, drawn: Mapping[str, Any]) -> dict[str, Any]:
        return {
            key: dimension.samples[drawn[key]] if isinstance(dimension, Choices) else dimension.rounded(drawn[key])
            for key, dimension in self._space.items()
        }


def _every_setting(space: Space, at_most: int) -> list[dict[str, Any]]:
    """List all of a space that is small enough, as Optuna takes it. The sampler might repeat some and miss others."""
    values: list[range] = []
    for dimension in space.values():
        if isinstance(dimension, Choices):
            values.append(range(len(dimension.samples)))
        elif dimension.is_whole:
            values.append(range(int(dimension.low), int(dimension.high) + 1))
        else:
            return []
    if math.prod(map(len, values)) > at_most:
        return []
    return [dict(zip(space, setting, strict=True)) for setting in itertools.product(*values)]


def _distribution(dimension: Range | Choices) -> BaseDistribution:
    """Return Optuna's form of a dimension. Choices go by their places, since Optuna takes no list as a value."""
    if isinstance(dimension, Choices):
        return CategoricalDistribution(range(len(dimension.samples)))
    if dimension.is_whole:
        return IntDistribution(int(dimension.low), int(dimension.high), log=dimension.is_log)
    return FloatDistribution(dimension.low, dimension.high, log=dimension.is_log)
