"""A small network whose inputs are categories, so that its first layer only adds up one row for each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .jit import inlined
from .layers import add_row, relu_layer, sigmoid_layer
from .pointers import scratch


@dataclass(frozen=True, eq=False)
class LookupNetwork:
    """A network whose layers are a sum of rows, a hidden layer, and outputs from 0 to 1.

    Its weights are one flat vector: the rows of all inputs in order, and then each layer's rows and its bias.
    """

    inputs: Mapping[str, int]
    """This is the number of values that each input can take."""
    width: int
    outputs: int

    @property
    def rows(self) -> int:
        """The number of rows in the first layer, which has one for each value of each input."""
        return sum(self.inputs.values())

    @property
    def first_rows(self) -> np.ndarray:
        """The row at which each input's values start."""
        return np.cumsum([0, *self.inputs.values()])[:-1]

    @cached_property
    def forward(self) -> Callable[[np.ndarray, np.ndarray, np.ndarray], None]:
        """This is a kernel (weights, values, outputs), where `values` has a whole number for each input."""
        first_rows = self.first_rows
        count = len(first_rows)
        width = self.width
        size = self.outputs
        hidden_start = self.rows * width
        last_start = hidden_start + (width + 1) * width

        @inlined
        def forward(weights: np.ndarray, values: np.ndarray, outputs: np.ndarray) -> None:
            first = scratch(width, np.float32)
            hidden = scratch(width, np.float32)
            for unit in range(width):
                first[unit] = 0
            for number in range(count):
                add_row(weights, first_rows[number] + values[number], first, width)
            for unit in range(width):
                first[unit] = max(first[unit], np.float32(0))
            relu_layer(weights[hidden_start:], first, width, hidden, width)
            sigmoid_layer(weights[last_start:], hidden, width, outputs, size)

        return forward
