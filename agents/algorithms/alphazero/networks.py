"""AlphaZero's networks.

Each is called with a batch's observation, legal and seat, and returns logits [batch, action] and values [batch].
"""

import numpy as np
import torch
from torch import Tensor, nn

from ....engine.env.encoding import Batch, Encoding
from ....engine.errors import InputError
from ...learning.torch_tools import consult
from .graph_networks import CensusNetwork, GraphInput, GraphNetwork, ResidualCnn, evaluate_graphs

_HEAD_PLANES = 4
_VALUE_WIDTH = 64
MLP_UNITS_A_CHANNEL = 4
"""An MLP's layers have this many times `width` units, so that one value of that setting suits every network."""
_GRAPH_NETWORKS = {"census": CensusNetwork, "graph": GraphNetwork, "cnn": ResidualCnn}
_CPU_BATCH = 128
"""Larger batches would not stay in the processor's cache."""


def _with_seat(inputs: Tensor, seat: Tensor) -> Tensor:
    """Add an input, or a plane of them, that is 1 for the first seat and -1 for the second."""
    sign = (1.0 - 2 * seat).view(-1, *[1] * (inputs.dim() - 1))
    return torch.cat([inputs, sign.expand(-1, 1, *inputs.shape[2:])], dim=1)


class DenseHeads(nn.Module):
    """The last layers, which give a logit for each action and a value for the position."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.policy = nn.Linear(inputs, actions)
        self.value = nn.Sequential(nn.Linear(inputs, _VALUE_WIDTH), nn.ReLU(), nn.Linear(_VALUE_WIDTH, 1), nn.Tanh())

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        return self.policy(features), self.value(features).squeeze(1)


class BoardNetwork(nn.Module):
    """Residual blocks of 3 × 3 convolutions over a board."""

    def __init__(self, board: tuple[int, int, int], actions: int, width: int, layers: int) -> None:
        super().__init__()
        self.board = board
        planes, rows, columns = board
        self.first = nn.Conv2d(planes + 1, width, 3, padding=1)
        self.convolutions = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2 * layers))
        self.last = nn.Conv2d(width, _HEAD_PLANES, 1)
        self.heads = DenseHeads(_HEAD_PLANES * rows * columns, actions)

    def forward(self, observation: Tensor, legal: Tensor, seat: Tensor) -> tuple[Tensor, Tensor]:
        planes = _with_seat(observation.view(-1, *self.board), seat).contiguous(memory_format=torch.channels_last)
        planes = self.first(planes).relu_()
        for first, second in zip(self.convolutions[::2], self.convolutions[1::2], strict=True):
            planes = (planes + second(first(planes).relu_())).relu_()
        answer: tuple[Tensor, Tensor] = self.heads(nn.functional.leaky_relu(self.last(planes)).flatten(1))
        return answer


class MlpNetwork(nn.Module):
    """Residual layers over a flat observation."""

    def __init__(self, inputs: int, actions: int, width: int, layers: int) -> None:
        super().__init__()
        units = MLP_UNITS_A_CHANNEL * width
        self.first = nn.Linear(inputs + 1, units)
        self.layers = nn.ModuleList(nn.Linear(units, units) for _ in range(layers))
        self.heads = DenseHeads(units, actions)

    def forward(self, observation: Tensor, legal: Tensor, seat: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.first(_with_seat(observation, seat))
        for layer in self.layers:
            hidden = hidden + layer(hidden.relu())
        answer: tuple[Tensor, Tensor] = self.heads(hidden.relu())
        return answer


def build_network(kind: str, encoding: Encoding, width: int, layers: int) -> nn.Module:
    """Make a network of this kind, or raise InputError if the game's observations do not suit it."""
    if kind == "mlp":
        return MlpNetwork(encoding.size, len(encoding.actions), width, layers)
    if encoding.node_kinds:
        return _GRAPH_NETWORKS[kind](encoding.node_kinds, width, layers)
    if kind == "cnn" and encoding.board:
        return BoardNetwork(encoding.board, len(encoding.actions), width, layers)
    if kind == "cnn":
        raise InputError(
            "network=cnn needs a board: use mlp, or give the game an encode that returns [planes, rows, columns]"
        )
    raise InputError(f"network={kind} is for a game whose observation is a graph; use cnn for a board, or else mlp")


def evaluate(network: nn.Module, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Return a network's logits and values for a batch, with zeros for the games that are over."""
    is_on_cpu = not next(network.parameters()).is_cuda
    if isinstance(network, GraphInput) and is_on_cpu:
        return evaluate_graphs(network, batch)
    logits = np.zeros(batch.legal.shape, np.float32)
    values = np.zeros(len(batch.seat), np.float32)
    waiting = np.flatnonzero(~batch.done)
    size = _CPU_BATCH if is_on_cpu else len(batch.seat)
    for first in range(0, len(waiting), size):
        rows = waiting[first : first + size]
        logits[rows], values[rows] = consult(network, batch.pick(rows))
    return logits, values
