"""The sizes of a policy network's layers, and its weights as one flat vector."""

import itertools
from typing import Literal, NamedTuple

import numpy as np

from ...engine.env.encoding import ACTION_TABLE, Encoding
from .interface import Tensors

Architecture = Literal["mlp", "lstm", "transformer"]
HISTORY_WIDTH = 32
"""A network that reads history sums up the moves so far in this many numbers."""


class PolicyShape(NamedTuple):
    """The sizes that decide a policy network's layers."""

    network: Architecture
    width: int
    inputs: int
    """This many features at the start of an observation describe the situation."""
    seats: int
    actions: int
    rows: int
    columns: int
    """`rows` and `columns` are the size of the observation's table of legal actions, or zero if it has none."""

    @classmethod
    def of(cls, network: Architecture, width: int, encoding: Encoding, seats: int) -> "PolicyShape":
        rows, columns = encoding.features.get(ACTION_TABLE, (0, 0))
        seats = 0 if columns else seats  # so that one network serves tables of any size
        return cls(network, width, encoding.situation_size, seats, len(encoding.actions), rows, columns)

    @property
    def layers(self) -> dict[str, tuple[int, int]]:
        """Return the numbers of inputs and outputs of each layer that leads to the policy, by its name."""
        width = self.width
        inputs = self.inputs + (0 if self.network == "mlp" else HISTORY_WIDTH)
        trunk = {"first": (inputs, width), "second": (width, width)}
        if not self.columns:
            return trunk | {"seat": (self.seats, width), "policy": (width, self.actions)}
        half = max(1, width // 2)
        quarter = max(1, width // 4)
        return trunk | {
            "context": (width, half),
            "option": (self.columns, half),
            "mix": (half, quarter),
            "score": (quarter, 1),
        }

    @property
    def starts(self) -> dict[str, int]:
        """Return where each layer starts in the flat vector. A layer is a row for each input, and then its biases."""
        sizes = [(inputs + 1) * outputs for inputs, outputs in self.layers.values()]
        return dict(zip(self.layers, itertools.accumulate(sizes, initial=0), strict=False))

    def flatten(self, weights: Tensors) -> np.ndarray:
        """Lay torch's named weights out as the flat vector that compiled code reads. The value head is left out."""
        return np.concatenate([np.append(weights[f"{name}.weight"].T, weights[f"{name}.bias"]) for name in self.layers])

    def unflatten(self, flat: np.ndarray) -> Tensors:
        """Turn a flat vector back into torch's named weights."""
        weights = {}
        for (name, (inputs, outputs)), start in zip(self.layers.items(), self.starts.values(), strict=True):
            layer = flat[start : start + (inputs + 1) * outputs].reshape(inputs + 1, outputs)
            weights[f"{name}.weight"] = layer[:-1].T.copy()
            weights[f"{name}.bias"] = layer[-1].copy()
        return weights
