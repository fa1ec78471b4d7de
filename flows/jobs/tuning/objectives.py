"""What trials are judged by."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from ....agents.learning.context import Plan, TrainContext
from ....agents.learning.interface import attribute
from ....agents.learning.metrics import COMMON_METRICS, Measurement, Metric, declaration_of
from ....agents.learning.registry import command_for
from ....agents.registry import yardsticks
from ....engine.errors import InputError, unknown
from ....infra.trials import Objective

_EXPLOITABILITY = "exploitability"
_TEST_PREFIX = "bot/"


def return_against(labels: Sequence[str]) -> Objective:
    """Give the objective of winning most from these opponents, on average."""
    metrics = [_TEST_PREFIX + label for label in labels]
    title = f"Return against {labels[0]}" if len(labels) == 1 else f"Mean return against {', '.join(labels)}"
    return Objective(**declaration_of(metrics[0], {}).model_dump() | {"title": title}, metrics=metrics)


def learner_objective(plan: Plan, metric: str | None, better: Literal["lower", "higher"] | None) -> Objective:
    """Give the objective that the user named, or else the one that suits the learner and its game."""
    objective = _named(plan, metric.strip()) if metric else _usual(plan)
    objective.better = better or objective.better
    if objective.better is None:
        raise InputError(
            f"the learner does not declare whether a lower or a higher {metric} is better."
            " Check the metric's name, and add --better lower or --better higher"
        )
    return objective


def is_declared(metric: str, declared: Mapping[str, Metric]) -> bool:
    """Tell whether a metric is declared, by its own name or by that of its family, such as `bot/*`."""
    family, slash, _ = metric.partition("/")
    return metric in declared or (bool(slash) and f"{family}/*" in declared)


def objective_in(figures: Mapping[str, Measurement], objective: Objective) -> Measurement | None:
    """Work out the objective at a checkpoint, if it has the figures. Each test has deals of its own."""
    if not all(metric in figures for metric in objective.metrics):
        return None
    terms = [figures[metric] for metric in objective.metrics]
    if len(terms) == 1:
        return terms[0]
    mean = sum(term.value for term in terms) / len(terms)
    margin = math.hypot(*((term.ci95[1] - term.ci95[0]) / 2 for term in terms if term.ci95)) / len(terms)
    return Measurement(value=mean, ci95=(mean - margin, mean + margin))


def _usual(plan: Plan) -> Objective:
    """Choose the exploitability where it is measured, and otherwise the return against the strongest opponent."""
    if _measures_exploitability(plan):
        return _named(plan, _EXPLOITABILITY)
    is_tested = "bots" in attribute(plan.method.learner_class, "tests")
    labels = list(plan.opponents) or list(yardsticks(plan.game))[-1:]  # a game's bots are listed from the simplest on
    if not labels or not (is_tested or _reports_returns(plan)):
        raise InputError("this learner is not tested against any opponent, so name one of its metrics with --metric")
    return return_against(labels)


def _reports_returns(plan: Plan) -> bool:
    """Tell whether the learner measures itself against opponents, as a built-in one does if it takes any."""
    return plan.method.is_built_in and "against" in attribute(plan.method.learner_class, "takes")


def _named(plan: Plan, metric: str) -> Objective:
    kind = type(plan.method)
    if metric == _EXPLOITABILITY and kind.is_built_in and not _measures_exploitability(plan):
        raise InputError(f"{kind.name} has no exact exploitability in {plan.game.spec}; name another --metric")
    tested = [_TEST_PREFIX + label for label in (*yardsticks(plan.game), *plan.opponents)]
    if metric in tested:
        return return_against([metric.removeprefix(_TEST_PREFIX)])
    declared = {name: about for name, about in (COMMON_METRICS | kind.metrics).items() if name != f"{_TEST_PREFIX}*"}
    if kind.is_built_in and not is_declared(metric, declared):
        raise unknown("metric", metric, [*declared, *tested])
    return Objective(**declaration_of(metric, kind.metrics).model_dump(), metrics=[metric])


def _measures_exploitability(plan: Plan) -> bool:
    method = plan.method
    if command_for(method.name) == "solve":
        return True
    if _EXPLOITABILITY not in (*attribute(method.learner_class, "tests"), *method.metrics):
        return False
    try:
        return bool(TrainContext(plan, method.create()).exact.states.size)
    except InputError:  # the game is too large, or its players forget
        return False
