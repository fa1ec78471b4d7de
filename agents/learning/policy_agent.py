"""The agent of a policy network, with no search. An `mlp` plays in compiled code, and the others through torch."""

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from ...engine.compiled.jit import new_record
from ...engine.compiled.pointers import span_of
from ...engine.compiled.policy import Policy
from ...engine.env.batch_env import BatchEnv
from ...engine.env.compiled_encoding import CompiledEncoding
from ...engine.env.encoding import Batch
from ...engine.errors import InputError
from ...engine.game import Game
from .interface import Tensors
from .policy_kernels import MEMORY, batch_kernel, policy_kernel
from .policy_shape import Architecture, PolicyShape
from .trained import BatchPolicy, EncodedAgent

if TYPE_CHECKING:
    from .policy_network import PolicyNetwork

_LEAST_TEMPERATURE = 1e-12
_TORCH_MOVE_SECONDS = 1e-3
_SECONDS_A_SQUARED_WIDTH = 3e-10
"""A move in compiled code takes about this long, times the square of the network's width."""


def softmax(logits: np.ndarray, legal: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    """Turn logits [row, action] into probabilities of the legal actions. At temperature zero the best has them all."""
    masked = np.where(legal, logits.astype(np.float64), -np.inf)
    weights = np.exp((masked - masked.max(axis=1, keepdims=True)) / max(temperature, _LEAST_TEMPERATURE))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def compiled_logits(shape: PolicyShape, networks: np.ndarray, owners: np.ndarray, batch: Batch) -> np.ndarray:
    """Return the logits [row, action] of a batch. Row r is scored by the flat weights `networks[owners[r]]`."""
    logits = np.zeros(batch.legal.shape, np.float32)
    batch_kernel(shape)(networks, owners, batch.observation, batch.legal, batch.seat, logits)
    return logits


class PolicyAgent(EncodedAgent):
    """A policy network, with no search."""

    name: ClassVar[str] = "policy"
    fixed_keys = ("network", "width")

    network: Architecture
    width: int
    temperature: float = Field(
        ge=0, description="How freely it mixes: 1 plays the network's probabilities, and 0 always its favourite action"
    )

    @property
    def reads_history(self) -> bool:
        return self.network != "mlp"

    def network_shape(self, game: Game) -> PolicyShape:
        return PolicyShape.of(self.network, self.width, self.encoding(game), game.seats)

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        for name, (inputs, outputs) in self.network_shape(game).layers.items():
            if np.shape(weights.get(f"{name}.weight", 0)) != (outputs, inputs):
                raise InputError(f"its weights are not those of {self.spec} for {game.spec}")
        # An evolved network's checkpoint also holds that epoch's new members of the hall of fame.
        return {name: tensor for name, tensor in weights.items() if not name.startswith("hall.")}

    def torch_module(self, game: Game) -> "PolicyNetwork":
        from .policy_network import PolicyNetwork
        from .torch_tools import load_weights

        network = PolicyNetwork(self.network_shape(game))
        no_value = {"value.weight": np.zeros((1, self.width), np.float32), "value.bias": np.zeros(1, np.float32)}
        load_weights(network, no_value | self.weights)  # an evolved network has no value
        return network

    def _logits(self, game: Game) -> Callable[[Batch], np.ndarray]:
        """Return a function that scores a batch: through torch if the network reads history, and else compiled."""
        if self.reads_history:
            from .torch_tools import consult

            network = self.torch_module(game)
            return lambda batch: consult(network, batch)[0]
        shape = self.network_shape(game)
        networks = shape.flatten(self.weights)[None]
        return lambda batch: compiled_logits(shape, networks, np.zeros(len(batch.seat), np.int64), batch)

    def batch_policy(self, game: Game) -> BatchPolicy:
        logits = self._logits(game)
        return lambda batch, states: softmax(logits(batch), batch.legal, self.temperature)

    def new_policy(self, game: Game) -> Policy | None:
        encoding = self.encoding(game)
        if self.reads_history or not isinstance(encoding, CompiledEncoding):
            return None
        shape = self.network_shape(game)
        weights = shape.flatten(self.weights)
        memory = new_record(MEMORY, weights=span_of(weights), memo=span_of(encoding.memo), temperature=self.temperature)
        return Policy(policy_kernel(shape, encoding.kernels), memory, [weights, encoding.memo])

    def move_cost(self, game: Game) -> float:
        if self.reads_history:
            return _TORCH_MOVE_SECONDS
        if isinstance(self.encoding(game), CompiledEncoding):
            return _SECONDS_A_SQUARED_WIDTH * self.width**2
        return super().move_cost(game)


def network_agent(env: BatchEnv, width: int, temperature: float, network: Architecture = "mlp") -> PolicyAgent:
    """Return the agent that plays from the weights of `new_network`, in compiled code where it can."""
    return PolicyAgent(network=network, width=width, temperature=temperature, **PolicyAgent.fields_for(env.encoding))
