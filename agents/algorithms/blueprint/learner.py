"""Training a blueprint. In a small poker each hand is a bucket of its own, so that the result can be judged exactly."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from ....engine.capabilities import IsPublicTree
from ....engine.compiled.jit import kernel
from ....engine.compiled.pointers import scratch
from ....engine.compiled.streams import CARDS_LANE, STREAM, open_stream
from ....engine.env.batch_env import BatchEnv
from ....engine.errors import InputError
from ....engine.trees.public_tree import Arrays, PublicTree, draw_board, draw_hands
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ..cfr.iterations import Options
from ..cfr.metrics import METRICS
from ..cfr.public_form import PublicForm
from ..cfr.strategy import Strategy, solvable, strategy_weights
from ..cfr.trees import is_postflop
from ..cfr.walker import Threads
from .abstract_tree import MAX_STREETS, AbstractTree, section_of, steps_of
from .solver import Dealer, SampledCfr

Iterations = Annotated[
    int,
    Field(ge=1, le=10**11, description="Iterations in each of the first steps; later steps grow to ten times as many"),
]
_STEP_GROWTH = 1 / 20
"""A step has this share of the iterations so far, but no fewer than the first step."""
_LONGEST_STEP = 10
"""It has at most this many times the iterations of the first step."""


def take_step(solver: SampledCfr, dealer: Dealer, iterations: int, context: TrainContext) -> dict[str, float]:
    """Run a step's batches. Steps grow, so that a long run does not leave thousands of checkpoints."""
    length = min(max(iterations, _STEP_GROWTH * solver.iterations), _LONGEST_STEP * iterations)
    end = solver.iterations + length
    while solver.iterations < end:
        context.check()
        context.add_samples(solver.run_batch(dealer))
    return {"iterations": solver.iterations}


@kernel
def _deal_hands(tree: Arrays, seed: int, first: int, deals: np.ndarray) -> None:
    """Fill in the DEAL records of a small poker, for the iterations from `first` on. Each hand is its own bucket."""
    stream = scratch(1, STREAM)[0]
    for number in range(len(deals)):
        open_stream(stream, seed, first + number, CARDS_LANE)
        hands = draw_hands(tree.boards[0], tree.weights, tree.dealing, stream)
        board = draw_board(tree.boards, hands[0], hands[1], stream)
        held = tree.boards[board]
        deal = deals[number]
        deal.branch = max(0, board - 1)
        for street in range(MAX_STREETS):
            deal.edges[street] = np.sign(held[hands[0]].strength - held[hands[1]].strength)
            for player in range(2):
                deal.buckets[section_of(player, street)] = hands[player]


def _unabstracted(tree: PublicTree) -> AbstractTree:
    """Make the abstract tree of a small poker, with a bucket for each hand."""
    steps = steps_of(tree.nodes)
    steps["street"] = tree.nodes["board"] > 0
    return AbstractTree(steps, [len(tree.holdings.names)] * MAX_STREETS)


@dataclass(kw_only=True)
class Blueprint:
    """Sampled CFR with linear discounting. It is made for heads-up hold'em, and can be checked on the small pokers."""

    metrics: ClassVar = METRICS
    takes: ClassVar = ()
    tests: ClassVar = ("bots",)
    uses_encoding: ClassVar = False

    iterations: Iterations = 200_000

    @staticmethod
    def settings_for(env: BatchEnv) -> dict[str, Any]:
        if not isinstance(env.game, IsPublicTree) or is_postflop(env.game):
            raise InputError(f"blueprint needs heads-up holdem or one of the small pokers, not {env.game.name}")
        PublicForm(env.game).check_solver(Options())
        return {}

    def agent(self, env: BatchEnv) -> Strategy:
        return Strategy(game=env.game.spec)

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self.tree = solvable(env.game).public_tree
        self.dealer = partial(_deal_hands, self.tree.arrays)
        self.solver = SampledCfr(_unabstracted(self.tree), context.seed, Threads(context.workers, context.parallel))

    def warm_up(self) -> None:
        self.solver.warm_up(self.dealer)

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        return take_step(self.solver, self.dealer, self.iterations, context)

    def evaluate(self, env: BatchEnv, rng: np.random.Generator) -> dict[str, float]:
        solution = PublicForm(env.game).solution(self._strategy())
        return {"exploitability": solution.best_response().exploitability}

    def _strategy(self) -> np.ndarray:
        """Return the average strategy by node and hand."""
        abstract = self.solver.tree
        table = self.solver.weights()
        weights = np.zeros(self.tree.shape)
        for node in self.tree.decisions:
            step = abstract.steps[node]
            part = abstract.part(table, section_of(int(step["kind"]), int(step["street"])))
            weights[self.tree.children(node)] = part[:, step["cell"] : step["cell"] + step["children"]].T
        return self.tree.normalised(weights)

    def weights(self) -> Tensors:
        return strategy_weights(self._strategy())

    def state(self) -> Tensors:
        return self.solver.state()

    def load(self, state: Tensors) -> None:
        self.solver.load(state)
