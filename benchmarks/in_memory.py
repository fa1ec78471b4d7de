"""Training in this process, on one core, with nothing recorded."""

import itertools
import time
from collections.abc import Iterator
from typing import NamedTuple

from sparring.agents.learning.context import LocalHost, Plan
from sparring.agents.learning.fitting import fitting_settings
from sparring.agents.learning.registry import method_class
from sparring.agents.learning.trained import TrainedAgent
from sparring.agents.learning.trainer import Progress, Trainer
from sparring.engine.game import Game
from sparring.engine.specs import parse_spec


class Step(NamedTuple):
    """One step of a training, and the best agent so far."""

    seconds: float
    """This is the processor time so far, with the tests and without compiling."""
    progress: Progress
    best: TrainedAgent


def plan_for(game: Game, learner: str, seed: int) -> Plan:
    """Plan a learner's training with the settings that a new run would get."""
    name, given = parse_spec(learner)
    kind = method_class(name, game)
    return Plan(game, kind.from_arguments(fitting_settings(kind, game, given) | given), seed)


def steps_of(game: Game, learner: str, seed: int) -> Iterator[Step]:
    """Train without end, with the settings that a new run would get."""
    host = LocalHost()
    trainer = Trainer(plan_for(game, learner, seed), host)
    trainer.warm_up()
    seconds = 0.0
    for number in itertools.count(1):
        start = time.process_time()
        progress = trainer.step(number)
        seconds += time.process_time() - start
        host.saved[number] = progress.weights
        yield Step(seconds, progress, trainer.agent(host.saved[progress.best]))


def trained_for(game: Game, learner: str, seed: int, seconds: float) -> TrainedAgent:
    """Return the best agent after the first step that ends past so many seconds of processor time."""
    return next(step.best for step in steps_of(game, learner, seed) if step.seconds >= seconds)
