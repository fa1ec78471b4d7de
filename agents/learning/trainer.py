"""Driving a learner: what Sparring does around each of its steps."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...engine.agent import Agent
from ...engine.errors import InputError
from ...engine.ratings.estimate import Estimate
from ..registry import yardsticks
from .context import Host, Plan, TrainContext
from .exact import ExactGame
from .fitting import recipe_of
from .global_generators import seed_globals
from .interface import Tensors, attribute, call
from .metrics import Measurement, declaration_of
from .mixture import Mixture, population_weights
from .packing import pack, unpack
from .playing import affordable_deals, alone_against
from .trained import EncodedAgent, TrainedAgent

MAX_METRICS = 200
_TEST_LANE = 2
"""A step's tests are seeded by the run's seed, the step and this."""
_GLOBAL_LANE = 3
"""This does the same for the generators that Python, NumPy and torch keep globally."""
_LEAST_TEST_DEALS = 2
"""Fewer would give no interval."""


@dataclass(frozen=True)
class Progress:
    """What one step of learning leaves."""

    player: str
    """This is the spec of the agent that plays from the weights."""
    encoding_version: int
    weights: Tensors
    """This is what playing needs. Every checkpoint keeps its weights."""
    state: Tensors
    """This is what the next step needs. Only the last two checkpoints keep their state."""
    figures: dict[str, Measurement]
    """These are the step's metrics, by name."""
    rows: dict[str, list[dict[str, Any]]]
    """These are added to the learner's own result tables, by table."""
    samples: int
    seconds: float
    """`samples` and `seconds` count the step's training alone, without its tests."""
    best: int
    """This is the step whose checkpoint `@name` stands for."""
    finished: bool
    interim_weights: Tensors | None = None
    """This small stand-in for the weights comes only from a learner that lends its state.

    `weights` and `state` are then the learner's own arrays, and hold only until its next step.
    """


class Trainer:
    """The driver of one learner, which seeds, times and tests each of its steps."""

    def __init__(self, plan: Plan, host: Host, state: Tensors | None = None) -> None:
        """Start the plan's learner. With the `state` of an earlier step, it goes on from there."""
        self._plan = plan
        method = plan.method
        self._method = method
        self._seed_globals(0)
        learner = method.create()
        self._learner = learner
        context = TrainContext(plan, learner, host, yardsticks(plan.game))
        self._context = context
        with method.blaming_user(), context.env:
            call(learner.start, context.env, np.random.default_rng([plan.seed, 0]), context=context)
            self._is_lending = method.is_built_in and bool(attribute(learner, "lends_state"))
            if state is not None:
                learner.load(state if self._is_lending else unpack(state))
            elif plan.start:
                method.load_weights(learner, plan.start.weights)
        context.recipe = recipe_of(method, learner, context)
        self._recipe = context.checkpoint_recipe()

    def close(self) -> None:
        """Let go of the learner, so that its tables are freed at once and not by the garbage collector."""
        self._context.close()
        self._learner = None

    def _taken(self, tensors: Any) -> Tensors:
        """Copy what the learner gave, unless it lends its own arrays."""
        return dict(tensors) if self._is_lending else pack(tensors)

    def _seed_globals(self, step: int) -> None:
        """Seed the global generators for a user's learner. A built-in one never draws from them."""
        if not self._method.is_built_in:
            seed_globals(int(np.random.default_rng([self._plan.seed, step, _GLOBAL_LANE]).integers(2**32)))

    def agent(self, weights: Tensors) -> TrainedAgent:
        """Return the agent that plays from a step's weights."""
        return self._recipe.with_weights(self._plan.game, weights)

    def _weights(self, state: Tensors) -> Tensors:
        """Return the part of the learner that plays."""
        if self._method.has_population():
            return population_weights(*self._learner.population())
        return self._taken(self._learner.weights()) if self._method.has_own_weights() else state

    def warm_up(self) -> None:
        """Compile what a step needs, so that its time is not taken for training."""
        game = self._plan.game
        if self._method.encoding_version:
            with self._context.env as env:
                env.reset()
        if hasattr(self._learner, "warm_up"):
            with self._method.blaming_user():
                call(self._learner.warm_up, context=self._context)
        if self._method.is_built_in and self._tested_bots():
            agent = self.agent(self._weights({}))
            for opponent in (*self._tested_bots().values(), agent):
                alone_against(game, agent, opponent, 0).warm_up()

    def step(self, number: int) -> Progress:
        """Train and test step `number`, counted from 1.

        The result depends only on the seed, the number and the steps before.
        """
        learner = self._learner
        context = self._context
        context.begin(number)
        self._seed_globals(number)
        rng = np.random.default_rng([self._plan.seed, number])
        test_rng = np.random.default_rng([self._plan.seed, number, _TEST_LANE])
        with self._method.blaming_user(), context.env:
            start = time.perf_counter()
            values = call(learner.step, context.env, rng, context=context)
            seconds = time.perf_counter() - start
            samples = context.samples
            figures = _measurements(values)
            if hasattr(learner, "evaluate"):
                figures |= _measurements(call(learner.evaluate, context.env, test_rng, context=context))
            state = self._taken(learner.state())
            weights = self._weights(state)
            interim_weights = dict(learner.interim_weights()) if self._is_lending else None
            best = _best_step(learner, number)
        if attribute(learner, "tests"):
            tested = self._test(self.agent(weights), test_rng)
            figures = tested | {name: figure for name, figure in figures.items() if name not in tested}
        declared = {
            name: figure.declared_as(declaration_of(name, self._method.metrics)) for name, figure in figures.items()
        }
        return Progress(
            player=self._recipe.spec,
            encoding_version=self._recipe.encoding_version,
            weights=weights,
            state=state,
            figures=declared,
            rows=context.rows,
            samples=samples,
            seconds=seconds,
            best=best,
            finished=bool(attribute(learner, "finished")),
            interim_weights=interim_weights,
        )

    def _tested_bots(self) -> dict[str, Agent]:
        """Return the opponents that each checkpoint is tested against, by the names of their metrics."""
        if "bots" not in attribute(self._learner, "tests"):
            return {}
        return {f"bot/{label}": bot for label, bot in (self._context.bots | self._context.opponents).items()}

    def _test(self, agent: TrainedAgent, rng: np.random.Generator) -> dict[str, Measurement]:
        """Test a checkpoint on deals that training never sees. Nothing that is learnt or chosen depends on this."""
        context = self._context
        tests = attribute(self._learner, "tests")
        wanted = max(_LEAST_TEST_DEALS, int(attribute(self._learner, "test_deals")))
        matches = {
            name: (bot, affordable_deals(self._plan.game, bot, wanted)) for name, bot in self._tested_bots().items()
        }
        for name, step in {"first": 1, "halfway": context.step // 2}.items():
            if name in tests and context.step > 1:
                matches[f"champion/{name}"] = context.checkpoint(step), wanted

        def play(job: tuple[tuple[Agent, int], np.random.Generator]) -> Measurement:
            (opponent, deals), own_rng = job
            return Measurement.of(context.mean_return(agent, opponent, deals, own_rng))

        jobs = list(zip(matches.values(), rng.spawn(len(matches)), strict=True))
        # A user's learner may draw from global generators as it starts, so its copies are not made side by side.
        played = context.parallel(play, jobs) if self._method.is_built_in else list(map(play, jobs))
        figures = dict(zip(matches, played, strict=True))
        if "exploitability" in tests and isinstance(agent, EncodedAgent | Mixture) and self._exact_game:
            figures["exploitability"] = Measurement(value=self._exploitability(agent, self._exact_game))
        return figures

    @cached_property
    def _exact_game(self) -> ExactGame | None:
        try:
            return self._context.exact
        except InputError:  # it is too large, or its players forget
            return None

    def _exploitability(self, agent: TrainedAgent, exact: ExactGame) -> float:
        strategy = exact.stated_strategy(agent, self._context.check)
        return exact.tree.best_response(strategy).exploitability


def _measurements(values: Any) -> dict[str, Measurement]:
    """Turn what a step returned into measurements. A value that is None or not finite is left out."""
    if not isinstance(values, Mapping | None) or len(values or ()) > MAX_METRICS:
        raise TypeError(f"a step must return None, or a dict of at most {MAX_METRICS} metrics' values")
    figures = {}
    for name, value in (values or {}).items():
        if isinstance(value, Measurement):
            figures[name] = value
        elif isinstance(value, Estimate):
            figures[str(name)] = Measurement.of(value)
        elif value is not None:
            number = _number(name, value)
            if math.isfinite(number):
                figures[str(name)] = Measurement(value=number)
    return figures


def _number(name: str, value: Any) -> float:
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError):
        raise TypeError(f"the metric {name} must be one number, not {value!r}") from None


def _best_step(learner: object, number: int) -> int:
    best = attribute(learner, "best_step") or number
    if not 1 <= best <= number:
        raise ValueError(f"best_step must be a step from 1 to {number}, not {best!r}")
    return int(best)
