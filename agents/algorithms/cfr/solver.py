"""Solving as a learner. A step runs up to the next round number of iterations."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.capabilities import HasFlatTree
from ....engine.env.batch_env import BatchEnv
from ....engine.game import Game
from ....engine.match import slices
from ....engine.trees.flat_tree import SURELY_TOO_MANY
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ...learning.memory import Footprint
from ...learning.trained import TrainedAgent
from .iterations import Options
from .metrics import METRICS
from .postflop_form import PostflopForm
from .trees import is_postflop, tree_of
from .walker import Threads

_FIRST_SLICE_CELLS = 10**6
"""Iterations run in slices, between which the job can stop. The first slice updates about this many cells."""
_NO_LIMIT = 2**62
Algorithm = Literal["cfr", "cfr+", "dcfr", "dcfr4", "dcfr+", "pcfr+", "sampled"]


@dataclass(kw_only=True)
class Cfr:
    """Counterfactual regret minimisation. The result is the average strategy."""

    metrics: ClassVar = METRICS
    fixed_settings: ClassVar = ("algorithm", "locks", "bits", "merge_suits")
    takes: ClassVar = ()
    tests: ClassVar = ()
    uses_encoding: ClassVar = False

    algorithm: Annotated[
        Algorithm, Field(description="The variant of CFR: cfr, cfr+, dcfr, dcfr4, dcfr+, pcfr+ or sampled")
    ] = "dcfr"
    locks: Annotated[
        tuple[str, ...],
        Field(description="Decisions that are held to a given strategy, each written as in 'bet: call=QQ+; fold'"),
    ] = ()
    bits: Annotated[
        Literal[32, 16],
        Field(description="In postflop, the bits of each stored number; 16 halves the memory, but is slower"),
    ] = 32
    merge_suits: Annotated[
        bool,
        Field(description="In postflop, whether cards that suits make alike are solved once, which loses nothing"),
    ] = True

    @property
    def options(self) -> Options:
        return Options(self.algorithm, self.locks, self.bits, self.merge_suits)

    @staticmethod
    def settings_for(env: BatchEnv) -> dict[str, Any]:
        game = env.game
        if isinstance(game, HasFlatTree) and not game.has_at_most(SURELY_TOO_MANY):
            tree_of(game).check_solver(Options())  # which refuses the game, and says why
        algorithm = tree_of(game).default_algorithm
        return {"algorithm": algorithm} if algorithm else {}

    @staticmethod
    def default_target(game: Game) -> float:
        """Return the exploitability at which a solve of this game stops, unless it is told otherwise."""
        return tree_of(game).default_target()

    def footprint(self, game: Game, threads: int = 1) -> Footprint | None:
        """Work out the memory and the files that a post-flop solve needs."""
        return PostflopForm(game).footprint(self.options, threads) if is_postflop(game) else None

    def check(self, env: BatchEnv) -> None:
        tree_of(env.game).check_solver(self.options)

    def agent(self, env: BatchEnv) -> TrainedAgent:
        return tree_of(env.game).agent(self.locks)

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        threads = Threads(context.workers, context.parallel)
        self.updates = tree_of(env.game).iterations(self.options, context.seed, threads)
        self.lends_state = self.updates.lends_state
        self.iterations = 0
        self.finished = False

    def warm_up(self, context: TrainContext) -> None:
        self.updates.warm_up()

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        """Iterate up to the next checkpoint, or until the goal is reached."""
        target = context.goal.exploitability
        last_iteration = context.goal.iterations or _NO_LIMIT
        stop = min(self.updates.next_checkpoint(self.iterations), last_iteration)
        while True:
            pause = stop if target is None else min(stop, self.updates.next_check(self.iterations, target))
            self._run_until(pause, context)
            exploitability = self.updates.exploitability()
            is_solved = target is not None and exploitability <= target
            if is_solved or self.iterations == stop:
                break
        self.finished = is_solved or self.iterations >= last_iteration
        return {"exploitability": exploitability, "iterations": self.iterations}

    def _run_until(self, last_iteration: int, context: TrainContext) -> None:
        first_slice = 1 + _FIRST_SLICE_CELLS // self.updates.cost
        for first, last in slices(self.iterations, last_iteration, start_with=first_slice):
            context.check()
            self.updates.run(first, last)
        context.add_samples((last_iteration - self.iterations) * self.updates.samples)
        self.iterations = last_iteration

    def evaluate(self, env: BatchEnv, rng: np.random.Generator) -> dict[str, float]:
        return self.updates.figures()

    def weights(self) -> Tensors:
        return self.updates.weights()

    def interim_weights(self) -> Tensors:
        return self.updates.interim_weights()

    def state(self) -> Tensors:
        return self.updates.state() | {"iterations": np.array([self.iterations])}

    def load(self, state: Tensors) -> None:
        self.iterations = int(state["iterations"][0])
        self.updates.load(state, self.iterations)
