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
"""The check trains for this many steps."""
_RESUMED_AFTER = 1
_MOST_NAMES_SHOWN = 5

RULES = {
    "replays": "replays from a seed",
    "resumes": "resumes exactly",
    "plays_legally": "plays legally",
}


@dataclass
class LearnerCheck:
    """What checking a learner found."""

    kept: dict[str, bool | None] = field(default_factory=lambda: dict.fromkeys(RULES))
    """For each of RULES, this tells whether it was kept. It is None if an earlier problem prevented the test."""
    problems: list[str] = field(default_factory=list)
    last: Progress | None = None
    """This is the result of the first run's last step."""

    def note(self, rule: str, problem: str | None) -> None:
        """Record that a rule was kept, or the problem that broke it."""
        self.kept[rule] = problem is None
        if problem:
            self.problems.append(problem)


def _train(plan: Plan, earlier: list[Progress]) -> tuple[Trainer, list[Progress]]:
    """Make a new learner, resume it after the `earlier` steps, and train it until it has taken STEPS."""
    host = LocalHost()
    host.saved = {number: step.weights for number, step in enumerate(earlier, start=1)}
    trainer = Trainer(plan, host, earlier[-1].state if earlier else None)
    steps = list(earlier)
    while len(steps) < STEPS:
        if steps and steps[-1].finished:
            break
        steps.append(trainer.step(len(steps) + 1))
        host.saved[len(steps)] = steps[-1].weights
    return trainer, steps


def _differing(first: Tensors, second: Tensors) -> list[str]:
    """List the names of the arrays that differ, or that only one side has."""

    def is_same(name: str) -> bool:
        return name in first and name in second and np.array_equal(first[name], second[name], equal_nan=True)

    return [name for name in sorted({*first, *second}) if not is_same(name)]


def _first_difference(first: list[Progress], second: list[Progress]) -> str | None:
    """Say where two runs first differ, or return None if they do not.

    Only states and weights are compared, since a learner's own metrics may be timings.
    """
    for number, (one, other) in enumerate(zip(first, second, strict=False), start=1):
        names = _differing(one.state, other.state) or _differing(one.weights, other.weights)
        if names:
            arrays = [
                name for name in names if not name.startswith("__")
            ]  # `pack` keeps plain values under such a name
            return f"after step {number}, in {', '.join(arrays[:_MOST_NAMES_SHOWN]) or 'its plain values'}"
    return None if len(first) == len(second) else "in the number of its steps"


def check_learner(plan: Plan, deals: int) -> LearnerCheck:
    """Train a plan twice from the start and once from a checkpoint, and then play `deals` deals with its agent."""
    check = LearnerCheck()
    try:
        trainer, steps = _train(plan, [])
        check.last = steps[-1]
        check.note("replays", _replay_problem(plan, steps))
        if check.kept["replays"]:
            check.note("resumes", _resume_problem(plan, steps))
        check.note("plays_legally", _first_fault(plan, trainer, steps[-1], deals))
    except (LearnerError, InputError) as error:
        check.problems.append(str(error))
    return check


def _replay_problem(plan: Plan, steps: list[Progress]) -> str | None:
    _, repeated = _train(plan, [])
    where = _first_difference(steps, repeated)
    if where is None:
        return None
    way_out = "Take all randomness from rng, and keep nothing in the class or the module."
    return f"Two runs from one seed differ {where}. {way_out}"


def _resume_problem(plan: Plan, steps: list[Progress]) -> str | None:
    _, resumed = _train(plan, steps[:_RESUMED_AFTER])
    where = _first_difference(steps, resumed)
    if where is None:
        return None
    way_out = "state() must give all that a step changes, such as counters and an optimiser, and load() restore it."
    return f"A run that was resumed differs from an unbroken one {where}. {way_out}"


def _first_fault(plan: Plan, trainer: Trainer, last: Progress, deals: int) -> str | None:
    """Play the trained agent against random players, and describe its first fault if it has one."""
    lineup = [trainer.agent(last.weights), *[Random()] * (plan.game.seats - 1)]
    played = Match(plan.game, lineup, plan.seed).play_refereed(0, deals)
    faults = [fault for game in played.games for fault in game.faults]
    return f"It had a fault ({faults[0].kind}): {faults[0].message}" if faults else None
