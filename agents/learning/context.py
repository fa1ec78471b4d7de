"""The services that a learner may call on."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar

import numpy as np

from ...engine.agent import Agent
from ...engine.compiled.streams import MAX_SEED
from ...engine.env.backend import Lineup, Setup
from ...engine.env.batch_env import BatchEnv, largest_size, read_lineups
from ...engine.env.encoding import Batch
from ...engine.errors import InputError
from ...engine.files import TextFile
from ...engine.game import Game
from ...engine.ratings.estimate import Estimate
from .exact import ExactGame, exact_game
from .interface import Tensors, attribute
from .method import Method
from .mixture import Mixture
from .packing import pack, unpack
from .playing import in_turn, mean_return
from .torch_threads import settle_torch_threads
from .trained import TrainedAgent

_Item = TypeVar("_Item")
_Done = TypeVar("_Done")
_ENV_LANE = 1
"""A step's environment is seeded by the run's seed, the step and this. The lanes in trainer.py differ from it."""


@dataclass(frozen=True)
class Goal:
    """Where a solver stops in this run. A goal is no setting, so a continued solve may have another."""

    exploitability: float | None = None
    iterations: int | None = None


@dataclass(frozen=True)
class Plan:
    """All that defines one learner's training: the game, the learner with its settings, the seed and the inputs."""

    game: Game
    method: Method
    seed: int
    opponents: Mapping[str, Agent] = field(default_factory=dict)
    """These are the agents of --against, by label."""
    start: TrainedAgent | None = None
    """This is the agent of --start, whose weights the learner begins with."""
    histories: TextFile | None = None
    """This is the file of --histories, with recorded games to learn from."""
    goal: Goal = Goal()


class Host(Protocol):
    """What a job provides to a learner's context: threads, a way to stop, and the weights of earlier steps.

    Each member is described at the member of `TrainContext` that has its name.
    """

    @property
    def workers(self) -> int: ...

    def parallel(
        self, work: Callable[[_Item], _Done], items: Sequence[_Item], name: str | None = None
    ) -> list[_Done]: ...

    def check(self) -> None: ...

    def weights(self, step: int) -> Tensors: ...


class LocalHost:
    """A host without a job. It works in the calling thread, and looks weights up in `saved`, which its user fills."""

    workers = 1

    def __init__(self) -> None:
        self.saved: dict[int, Tensors] = {}

    def parallel(self, work: Callable[[_Item], _Done], items: Sequence[_Item], name: str | None = None) -> list[_Done]:
        return list(map(work, items))

    def check(self) -> None:
        """Do nothing, since there is no job that could be stopping."""

    def weights(self, step: int) -> Tensors:
        return self.saved[step]


class TrainingEnv(BatchEnv):
    """An environment that counts its actions as a learner's samples, and lets the job stop between its steps."""

    def __init__(self, setup: Setup, context: "TrainContext") -> None:
        super().__init__(setup)
        self._context = context

    def step(self, actions: Any) -> Batch:
        self._context.check()
        before = self.samples
        batch = super().step(actions)
        self._context.add_samples(self.samples - before)
        return batch

    def reset(self, deals: Any = None) -> Batch:
        self._context.check()
        return super().reset(deals)


class TrainContext:
    """The services that a learner may call on.

    A learner's method is given the context if it has a parameter `context`. One context serves all of a run's steps.
    """

    def __init__(
        self, plan: Plan, learner: object, host: Host | None = None, bots: Mapping[str, Agent] | None = None
    ) -> None:
        self.opponents = dict(plan.opponents)
        """These are the agents that were named with --against, by label."""
        self.bots = dict(bots or {})
        """These are the game's quick built-in agents, by name."""
        self.histories = plan.histories
        self.goal = plan.goal
        self.seed = plan.seed
        self.samples = 0
        """This counts the decisions of the current step."""
        self.rows: dict[str, list[dict[str, Any]]] = {}
        """A built-in learner puts here what the current step adds to its own result tables."""
        self.recipe: TrainedAgent | None = None
        """Once the learner has started, this is its agent without any weights."""
        self._plan = plan
        self._learner = learner
        self._host = host or LocalHost()
        self._counting = threading.Lock()
        self.begin(0)

    def begin(self, step: int) -> None:
        """Reset the counters for a step, and make its environment. Step 0 is the learner's `start`."""
        settle_torch_threads()
        self.step = step
        self.samples = 0
        self.rows = {}
        seats = self._plan.game.seats
        lineups = [lineup for opponent in self.opponents.values() for lineup in in_turn(opponent, seats)]
        rng = np.random.default_rng([self.seed, step, _ENV_LANE])
        options = attribute(self._learner, "env_options")
        size = attribute(self._learner, "env_size")
        self.env = self.make_env(size, rng, players=lineups or None, **options)

    def close(self) -> None:
        """Let go of the learner.

        The context and its environment refer to each other, so only the garbage collector would free its tables.
        """
        self._learner = None

    def make_env(
        self,
        size: int,
        rng: np.random.Generator,
        players: Sequence[Any] | None = None,
        auto_reset: bool = True,
        skip_forced: bool = False,
    ) -> BatchEnv:
        """Make a further environment. It has fewer games than `size` if its bots would need too many processes."""
        game = self._plan.game
        lineups: Sequence[Lineup] = read_lineups(players, game.seats)
        setup = Setup(
            game,
            largest_size(lineups, size),
            int(rng.integers(MAX_SEED)),
            lineups,
            version=self._plan.method.encoding_version,
            history=bool(attribute(self._learner, "reads_history")),
            auto_reset=auto_reset,
            skip_forced=skip_forced,
        )
        return TrainingEnv(setup, self)

    def add_samples(self, count: int) -> None:
        """Count work that was done without an environment. One sample is one decision."""
        with self._counting:
            self.samples += int(count)

    @property
    def workers(self) -> int:
        """Return the number of threads that `parallel` has. A learner's results must not depend on it."""
        return self._host.workers

    def parallel(self, work: Callable[[_Item], _Done], items: Iterable[_Item], name: str | None = None) -> list[_Done]:
        """Call `work` on each item on the job's threads, and return the results in order.

        With a `name`, each call is also recorded as a task of the flow.
        """

        def settled_work(item: _Item) -> _Done:
            settle_torch_threads()
            return work(item)

        return self._host.parallel(settled_work, list(items), name)

    def check(self) -> None:
        """Raise if the job is stopping. Call it between pieces of long work that steps no environment."""
        self._host.check()

    def _stored_weights(self, step: int) -> Tensors:
        if step < 1 or 0 < self.step <= step:
            raise InputError(f"only a step that has ended has weights, and steps count from 1; not step {step}")
        return self._host.weights(int(step))

    def weights(self, step: int) -> Any:
        """Return the weights that an earlier step left."""
        return unpack(self._stored_weights(step))

    def checkpoint(self, step: int) -> TrainedAgent:
        """Return the agent of an earlier step, which can take a seat."""
        return self.checkpoint_recipe().with_weights(self._plan.game, self._stored_weights(step))

    def checkpoint_recipe(self) -> TrainedAgent:
        """Return the agent, without weights, that plays from a checkpoint. For a population it is a `Mixture`."""
        method = self._plan.method
        if method.has_population():
            return Mixture.of(self._started_recipe(), method.encoding_version or 1)
        return self._started_recipe()

    def agent(self, weights: Mapping[str, Any]) -> TrainedAgent:
        """Return the agent that plays from a copy of these weights, which can take a seat."""
        return self._started_recipe().with_weights(self._plan.game, pack(weights))

    def _started_recipe(self) -> TrainedAgent:
        if self.recipe is None:
            raise InputError("a learner's agents can be made in step and in evaluate, once it has started")
        return self.recipe

    def mean_return(self, agent: Agent, opponent: Agent, deals: int, rng: np.random.Generator) -> Estimate:
        """Measure what an agent wins alone among copies of an opponent. These games are not counted as samples."""
        return mean_return(self._plan.game, agent, opponent, deals, int(rng.integers(MAX_SEED)), self.check)

    @property
    def exact(self) -> ExactGame:
        """Return the game's information sets, with exact returns and best responses.

        It raises InputError if the game is too large.
        """
        history = bool(attribute(self._learner, "reads_history"))
        return exact_game(self._plan.game, self._plan.method.encoding_version, history)
