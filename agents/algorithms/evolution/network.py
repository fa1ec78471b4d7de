"""The evolved player: a network with one tanh hidden layer, as one flat vector of weights."""

from collections.abc import Callable
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np

from ....engine.capabilities import SuppliesInputs
from ....engine.compiled.encoding import Encoding
from ....engine.compiled.jit import Record, inlined, kernel, new_record, record_type
from ....engine.compiled.layers import tanh_layer
from ....engine.compiled.pointers import SPAN, scratch, span_of, spanned
from ....engine.compiled.policy import Choose, Policy
from ....engine.errors import InputError
from ....engine.game import Game
from ...learning.interface import Tensors, TrainedAgent

_MEMORY = record_type(weights=SPAN, memo=SPAN)


def encoding_of(game: Game) -> Encoding:
    if not isinstance(game, SuppliesInputs):
        raise InputError(f"{game.name} does not supply a network's inputs")
    return game.encoding


class Shape(NamedTuple):
    encoding: Encoding
    hidden: int

    @property
    def scales(self) -> np.ndarray:
        """How large each fresh weight is: enough that a new network answers to its inputs, without saturating."""
        salience = np.array([*self.encoding.salience, 0.5])  # the last row of each layer is its bias
        first = np.repeat(salience / np.linalg.norm(salience) * 1.5, self.hidden)
        second = np.full((self.hidden + 1) * self.encoding.outputs, 1 / np.sqrt(self.hidden))
        return np.concatenate([first, second]).astype(np.float32)

    def policy(self, weights: np.ndarray) -> Policy:
        memory = new_record(_MEMORY, weights=span_of(weights), memo=span_of(self.encoding.memo))
        return Policy(_policy_kernel(self), memory, [weights])


@cache
def move_kernel(shape: Shape) -> Callable[[Record, np.ndarray, np.ndarray], float]:
    """(state, inputs, weights) -> move."""
    size, hidden, outputs, decode = shape.encoding.inputs, shape.hidden, shape.encoding.outputs, shape.encoding.decode

    @inlined
    def network_move(state: Record, inputs: np.ndarray, weights: np.ndarray) -> float:
        middle, last = scratch(hidden, np.float32), scratch(outputs, np.float32)
        tanh_layer(weights, inputs, size, middle, hidden)
        tanh_layer(weights[(size + 1) * hidden :], middle, hidden, last, outputs)
        return decode(state, last)

    return network_move


@cache
def _policy_kernel(shape: Shape) -> Choose:
    size, encode, network_move = shape.encoding.inputs, shape.encoding.encode, move_kernel(shape)

    @kernel
    def play_network(state: Record, memory: Record, stream: Record) -> float:
        inputs = scratch(size, np.float32)
        encode(state, spanned(memory.memo, np.int64), inputs)
        return network_move(state, inputs, spanned(memory.weights, np.float32))

    return play_network


class Network(TrainedAgent):
    """An evolved network."""

    name: ClassVar[str] = "network"
    fixed_keys = ("hidden",)
    hidden: int

    @classmethod
    def encoding_version(cls, game: Game) -> int:
        return encoding_of(game).version

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        champion = weights.get("champion", np.zeros(0))
        if champion.shape != Shape(encoding_of(game), self.hidden).scales.shape or champion.dtype != np.float32:
            raise InputError(f"its weights are not those of a network for {game.name} with {self.hidden} hidden units")
        return {"champion": champion}

    def new_policy(self, game: Game) -> Policy:
        return Shape(encoding_of(game), self.hidden).policy(self._weights["champion"])

    def move_cost(self, game: Game) -> float:
        return 500e-9
