"""The exact best response to an agent, as a learner that is done in one step."""

from typing import Any, ClassVar

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import HasFlatTree, HasPublicTree
from ....engine.env.batch_env import BatchEnv
from ....engine.errors import InputError, NoExactAnswerError, located
from ....engine.game import Game
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ...learning.remembering import remember_last
from ...learning.trained import TrainedAgent
from .iterations import Options
from .metrics import METRICS
from .trees import is_postflop, tree_of


@remember_last
def _stated_strategy(game: Game, agent: Agent) -> Any:
    """Ask an agent for its whole strategy. `check` and `start` both need it, so the answer is kept."""
    return tree_of(game).stated_strategy(agent)


class BestResponse:
    """The pure strategy that wins the most from one agent."""

    metrics: ClassVar = METRICS
    takes: ClassVar = ("against",)
    tests: ClassVar = ()
    uses_encoding: ClassVar = False
    finished = True

    def _opponents_strategy(self, game: Game, context: TrainContext) -> Any:
        ((label, agent),) = context.opponents.items()
        with located(label):
            return _stated_strategy(game, agent)

    def check(self, env: BatchEnv, context: TrainContext) -> None:
        if not isinstance(env.game, HasFlatTree | HasPublicTree):
            raise NoExactAnswerError(f"{env.game.name} is too large for an exact best response")
        try:
            tree_of(env.game).check_solver(Options())
        except InputError as error:
            raise NoExactAnswerError(error) from None
        self._opponents_strategy(env.game, context)

    def agent(self, env: BatchEnv) -> TrainedAgent:
        return tree_of(env.game).agent()

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self.tree = tree_of(env.game)
        self.opponent = self._opponents_strategy(env.game, context)

    def warm_up(self, context: TrainContext) -> None:
        if not is_postflop(context.env.game):  # there it may take minutes
            self.tree.respond_to(self.opponent)

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        response, self.response_weights = self.tree.respond_to(self.opponent)
        context.add_samples(self.tree.count_decisions())
        by_seat = {f"seat/{seat}": value for seat, value in enumerate(response.returns.tolist())}
        return {"exploitability": response.exploitability} | by_seat

    def weights(self) -> Tensors:
        return self.response_weights

    def state(self) -> Tensors:
        return {}

    def load(self, state: Tensors) -> None:
        """Do nothing, since the one step depends on nothing before it."""
