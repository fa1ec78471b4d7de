"""A saved agent's torch module and its inputs, for users."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...engine.agent import Agent
from ...engine.env.batch_env import BatchEnv
from ...engine.env.encoding import Batch, encoding_of
from ...engine.env.factory import make_env
from ...engine.errors import InputError
from ...engine.game import Game
from .trained import TrainedAgent

if TYPE_CHECKING:
    from torch import Tensor, nn


@dataclass(frozen=True)
class TorchNetwork:
    """A saved agent's torch module, with the means to make its inputs."""

    module: "nn.Module"
    """This is a copy, so changing it does not change the agent."""
    _game: Game
    _agent: TrainedAgent

    def make_env(self, size: int = 1, seed: int | None = None, **options: Any) -> BatchEnv:
        """Make an environment whose observations are those that the agent was trained on."""
        agent = self._agent
        return make_env(
            self._game, size, seed, history=agent.reads_history, encoding_version=agent.encoding_version, **options
        )

    def inputs(self, seen: Any) -> tuple["Tensor", ...]:
        """Return the module's arguments, for a batch of that environment or for the view of a seat to move."""
        import torch

        if not isinstance(seen, Batch):
            encoding = encoding_of(self._game, self._agent.encoding_version, self._agent.reads_history)
            seen = encoding.batch_of([encoding.state_for(self._game, seen)], self._game.seats)
        return tuple(map(torch.tensor, self._agent.torch_inputs(self._game, seen)))


def torch_network(game: Game, agent: Agent) -> TorchNetwork:
    """Return the network of an agent that `load_agent` opened."""
    if not isinstance(agent, TrainedAgent):
        raise InputError("only a saved agent has a torch module; open one with sparring.infra.load_agent")
    return TorchNetwork(agent.torch_module(game).eval(), game, agent)
