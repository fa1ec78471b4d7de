"""The contract that every learner keeps: it replays from a seed, resumes exactly, and plays legally."""

from dataclasses import dataclass, field

import numpy as np

from ...engine.errors import InputError
from ...engine.match import Match
from ..uniform import Random
from .context import LocalHost, Plan
from .interface import Tensors
from .method import LearnerError
from .trainer import Progress, Trainer

STEPS = 3
_RESUMED_AFTER = 1

RULES = {
    "replays": "replays from a seed",
    "resumes": "resumes exactly",
    "plays_legally": "plays legally",
}


@dataclass
class LearnerCheck:
    kept: dict[str, bool | None] = field(default_factory=lambda: dict.fromkeys(RULES))
    """For each rule, this is None if an earlier problem kept it from being tried."""
    problems: list[str] = field(default_factory=list)
    last: Progress | None = None

    def note(self, rule: str, problem: str | None) -> None:
        self.kept[rule] = problem is None
        if problem:
            self.problems.append(problem)


def _train(plan: Plan, earlier: list[Progress]) -> tuple[Trainer, list[Progress]]:
    """Take the remaining steps, in a learner that is made afresh."""
    host = LocalHost()
    host.saved = {number: step.weights for number, step in enumerate(earlier, start=1)}
    trainer = Trainer(plan, host, earlier[-1].state if earlier else None)
    steps = list(earlier)
    while len(steps) < STEPS and not (steps and steps[-1].finished):
        steps.append(trainer.step(len(steps) + 1))
        host.saved[len(steps)] = steps[-1].weights
    return trainer, steps


def _differing(first: Tensors, second: Tensors) -> list[str]:
    def is_same(name: str) -> bool:
        return name in first and name in second and np.array_equal(first[name], second[name], equal_nan=True)

    return [name for name in sorted({*first, *second}) if not is_same(name)]


def _first_difference(first: list[Progress], second: list[Progress]) -> str | None:
    """A learner's own metrics may be timings, so only its state and its weights are compared."""
    for number, (one, other) in enumerate(zip(first, second, strict=False), start=1):
        if names := _differing(one.state, other.state) or _differing(one.weights, other.weights):
            named = [name for name in names if not name.startswith("__")]
            return f"after step {number}, in {', '.join(named[:5]) or 'its plain values'}"
    return None if len(first) == len(second) else "in the number of its steps"


def check_learner(plan: Plan, deals: int) -> LearnerCheck:
    check = LearnerCheck()
    try:
        trainer, steps = _train(plan, [])
        check.last = steps[-1]
        where = _first_difference(steps, _train(plan, [])[1])
        way_out = "Take all randomness from rng, and keep nothing in the class or the module."
        check.note("replays", where and f"Two runs from one seed differ {where}. {way_out}")
        if not where:
            where = _first_difference(steps, _train(plan, steps[:_RESUMED_AFTER])[1])
            way_out = (
                "state() must give all that a step changes, such as counters and an optimiser, and load() restore it."
            )
            check.note("resumes", where and f"A run that was resumed differs from an unbroken one {where}. {way_out}")
        check.note("plays_legally", _first_fault(plan, trainer, steps[-1], deals))
    except (LearnerError, InputError) as error:
        check.problems.append(str(error))
    return check


def _first_fault(plan: Plan, trainer: Trainer, last: Progress, deals: int) -> str | None:
    lineup = [trainer.agent(last.weights), *[Random()] * (plan.game.seats - 1)]
    faults = [
        fault for game in Match(plan.game, lineup, plan.seed).play_refereed(0, deals).games for fault in game.faults
    ]
    return f"It had a fault ({faults[0].kind}): {faults[0].message}" if faults else None
