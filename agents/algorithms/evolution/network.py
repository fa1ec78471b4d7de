"""The evolved player of a game with controls: a network with one tanh hidden layer, as a flat vector of weights."""

from functools import cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, kernel, new_record, record_type
from ....engine.compiled.layers import tanh_layer
from ....engine.compiled.pointers import SPAN, scratch, span_of, spanned
from ....engine.compiled.policy import Choose, Policy
from ....engine.env.compiled_encoding import CompiledEncoding, Controls
from ....engine.env.encoding import Batch, Encoding, encoding_of
from ....engine.errors import InputError
from ....engine.game import Game
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent

if TYPE_CHECKING:
    from torch import nn

_MEMORY = record_type(weights=SPAN, memo=SPAN)
_BIAS_SALIENCE = 0.5
_FIRST_LAYER_GAIN = 1.5
"""The standard deviations of a hidden unit's first weights have this Euclidean norm."""
_MOVE_SECONDS = 500e-9


def has_controls(encoding: Encoding) -> bool:
    """Tell whether an encoding has controls, by which a small network's outputs become a move of any size."""
    return isinstance(encoding, CompiledEncoding) and encoding.controls is not None


class Shape(NamedTuple):
    """The inputs, hidden units and outputs of a network.

    Its flat vector holds the two layers in turn, each as a row for each input and then a row of biases.
    """

    encoding: CompiledEncoding
    controls: Controls
    hidden: int

    @classmethod
    def of(cls, game: Game, hidden: int, version: int = 1) -> "Shape":
        encoding = encoding_of(game, version)
        assert isinstance(encoding, CompiledEncoding)
        assert encoding.controls
        return cls(encoding, encoding.controls, hidden)

    @property
    def scales(self) -> np.ndarray:
        """Return the standard deviation of each weight in a new network, which is larger for more salient inputs."""
        salience = np.array([*self.controls.salience, _BIAS_SALIENCE])  # the last row of each layer is its bias
        first = np.repeat(salience / np.linalg.norm(salience) * _FIRST_LAYER_GAIN, self.hidden)
        second = np.full((self.hidden + 1) * self.controls.outputs, 1 / np.sqrt(self.hidden))
        return np.concatenate([first, second]).astype(np.float32)

    def policy(self, weights: np.ndarray) -> Policy:
        """Return the compiled policy that plays by these weights."""
        memory = new_record(_MEMORY, weights=span_of(weights), memo=span_of(self.encoding.memo))
        return Policy(_policy_kernel(self), memory, [weights])


@cache
def _policy_kernel(shape: Shape) -> Choose:
    """Make the kernel that encodes a state, applies the two layers, and decodes their outputs into a move."""
    encode = shape.controls.encode
    decode = shape.controls.decode
    size = shape.controls.inputs
    hidden = shape.hidden
    outputs = shape.controls.outputs

    @kernel
    def play_network(state: Record, memory: Record, stream: Record) -> float:
        weights = spanned(memory.weights, np.float32)
        inputs = scratch(size, np.float32)
        middle = scratch(hidden, np.float32)
        last = scratch(outputs, np.float32)
        encode(state, spanned(memory.memo, np.int64), inputs)
        tanh_layer(weights, inputs, size, middle, hidden)
        tanh_layer(weights[(size + 1) * hidden :], middle, hidden, last, outputs)
        return decode(state, last)

    return play_network


class Network(TrainedAgent):
    """An evolved network."""

    name: ClassVar[str] = "network"
    fixed_keys = ("hidden",)
    is_deterministic: ClassVar[bool] = True
    hidden: int

    def _shape(self, game: Game) -> Shape:
        return Shape.of(game, self.hidden, self.encoding_version)

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        champion = weights.get("champion", np.zeros(0))
        if champion.shape != self._shape(game).scales.shape or champion.dtype != np.float32:
            raise InputError(f"its weights are not those of a network for {game.name} with {self.hidden} hidden units")
        return {"champion": champion}

    def new_policy(self, game: Game) -> Policy:
        return self._shape(game).policy(self._weights["champion"])

    def torch_module(self, game: Game) -> "nn.Module":
        """Build the network in torch. Its outputs are those that the game's controls turn into a move."""
        import torch
        from torch import nn

        controls = self._shape(game).controls
        first = nn.Linear(controls.inputs, self.hidden)
        second = nn.Linear(self.hidden, controls.outputs)
        parts = np.split(self.weights["champion"], [(controls.inputs + 1) * self.hidden])
        for layer, part in zip((first, second), parts, strict=True):
            rows = torch.tensor(part).view(-1, layer.out_features)
            layer.load_state_dict({"weight": rows[:-1].T, "bias": rows[-1]})
        return nn.Sequential(first, nn.Tanh(), second, nn.Tanh())

    def torch_inputs(self, game: Game, batch: Batch) -> tuple[np.ndarray, ...]:
        return (batch.observation[:, : self._shape(game).controls.inputs],)

    def move_cost(self, game: Game) -> float:
        return _MOVE_SECONDS
