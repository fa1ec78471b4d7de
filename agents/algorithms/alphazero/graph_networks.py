"""Networks for a game whose observation is a graph. They take graphs of any size.

Such an observation has room for n nodes. It holds each node's *kind*, which is zero where there is no node, and then
the n × n *relations* between them. Each node is also an action.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ....engine.env.encoding import Batch
from ...learning.torch_threads import settle_torch_threads
from .census import FEATURES, census, features_of

_BATCH_NODES = 5000
"""A batch has about this many nodes at most, since more would not stay in the processor's cache."""
_CALL_NODES = 300
"""A call of the network costs about as much as this many nodes do."""
_EXACT_COUNTS = 16
"""Counts from this on are only told apart as odd or even."""
_TOLD_COUNTS = 5
_SUM_SCALE = 0.25
"""Nodes are pooled by a scaled sum and not by a mean, since these games turn on counts."""


class GraphInput(nn.Module):
    """The base of these networks, which cuts a flat observation into a graph no larger than the batch needs."""

    def on_graph(self, kinds: Tensor, relations: Tensor, seats: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits [batch, n] and values [batch], for kinds [batch, n], relations [batch, n, n] and seats."""
        raise NotImplementedError

    def forward(self, observation: Tensor, legal: Tensor, seat: Tensor) -> tuple[Tensor, Tensor]:
        room = legal.shape[1]
        kinds = observation[:, :room].long()
        size = int((kinds > 0).sum(1).max())
        relations = observation[:, room:].view(-1, room, room)[:, :size, :size]
        logits, values = self.on_graph(kinds[:, :size], relations, seat.float())
        return functional.pad(logits, (0, room - size)), values


class Heads(nn.Module):
    """The last layers, which give a logit for each node and a value for the position."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.policy = nn.Linear(width, 1)
        self.value = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1), nn.Tanh())

    def forward(self, nodes: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        nodes = nodes.relu() * present
        pooled = torch.cat([nodes.sum(1) * _SUM_SCALE, nodes.amax(1)], dim=1)
        return self.policy(nodes).squeeze(2), self.value(pooled).squeeze(1)


class GraphLayer(nn.Module):
    """One round of messages, in which each node hears from its neighbours in both directions, and from all nodes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.out = nn.Linear(width, width)
        self.near = nn.Linear(3 * width, width)
        self.everyone = nn.Linear(width, width, bias=False)

    def forward(self, nodes: Tensor, both_ways: Tensor, present: Tensor) -> Tensor:
        seen = self.norm(nodes) * present
        neighbours = (both_ways @ seen).view(*seen.shape[:2], -1)
        mixed = self.near(torch.cat([seen, neighbours], dim=2)) + self.everyone(seen.sum(1, keepdim=True) * _SUM_SCALE)
        updated: Tensor = nodes + self.out(mixed.relu_())
        return updated


class MessagePassing(GraphInput):
    """A stack of `GraphLayer`s. The order in which the nodes are labelled cannot matter to it."""

    def __init__(self, kinds: int, width: int, layers: int, counts: nn.Module) -> None:
        super().__init__()
        self.embedding = nn.Embedding(kinds + 1, width)
        self.norm = nn.LayerNorm(width)
        self.heads = Heads(width)
        self.counts = counts
        self.layers = nn.ModuleList(GraphLayer(width) for _ in range(layers))

    def told_counts(self, relations: Tensor, present: Tensor) -> Tensor:
        """Return features [batch, n, width] made from counts, since sums hardly show whether a count is odd or even."""
        raise NotImplementedError

    def on_graph(self, kinds: Tensor, relations: Tensor, seats: Tensor) -> tuple[Tensor, Tensor]:
        present = (kinds > 0).unsqueeze(2).float()
        nodes = self.embedding(kinds) + self.told_counts(relations, present)
        both_ways = torch.stack([relations, relations.mT], dim=2).flatten(1, 2) * _SUM_SCALE
        for layer in self.layers:
            nodes = layer(nodes, both_ways, present)
        answer: tuple[Tensor, Tensor] = self.heads(self.norm(nodes), present)
        return answer


class GraphNetwork(MessagePassing):
    """Message passing in which each node is told to how many others it is related, and to how many it is not."""

    def __init__(self, kinds: int, width: int, layers: int) -> None:
        embeddings = nn.ModuleList(nn.Embedding(_EXACT_COUNTS + 2, width) for _ in range(_TOLD_COUNTS))
        super().__init__(kinds, width, layers, embeddings)

    def told_counts(self, relations: Tensor, present: Tensor) -> Tensor:
        related = relations * present * present.mT
        out = related.sum(2).long()
        into = related.sum(1).long()
        others = present.sum(1).long() - 1
        counts = torch.stack([out, into, others - out, others - into, others.expand_as(out)], dim=2)
        table = torch.cat(list(self.counts.parameters()))  # so that one call looks all five up
        firsts = torch.arange(0, len(table), _EXACT_COUNTS + 2, device=relations.device)
        rows = firsts + torch.minimum(counts, _EXACT_COUNTS + (counts & 1))
        return functional.embedding_bag(rows.flatten(0, 1), table, mode="sum").view(*out.shape, -1)


class CensusNetwork(MessagePassing):
    """Message passing in which each node is told the counts of census.py."""

    def __init__(self, kinds: int, width: int, layers: int) -> None:
        super().__init__(kinds, width, layers, nn.Linear(FEATURES, width))

    def told_counts(self, relations: Tensor, present: Tensor) -> Tensor:
        told: Tensor = self.counts(features_of(census(relations, present)))
        return told


class ResidualCnn(GraphInput):
    """Convolutions over n × n planes: the relation with its diagonal, split by the row's kind, and the seat to move."""

    def __init__(self, kinds: int, width: int, layers: int) -> None:
        super().__init__()
        self.kinds = kinds
        self.first = nn.Conv2d(kinds + 1, width, 3, padding=1)
        self.heads = Heads(width)
        self.convolutions = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2 * layers))

    def on_graph(self, kinds: Tensor, relations: Tensor, seats: Tensor) -> tuple[Tensor, Tensor]:
        present = (kinds > 0).unsqueeze(2).float()
        inside = (present * present.mT).unsqueeze(1)  # so that padding changes nothing
        closure = (relations + torch.eye(kinds.shape[1], device=kinds.device)).unsqueeze(1)
        by_kind = functional.one_hot(kinds, self.kinds + 1)[:, :, 1:].mT.unsqueeze(3)
        planes = torch.cat([closure * by_kind, inside * seats.view(-1, 1, 1, 1)], dim=1) * inside
        planes = self.first(planes).relu() * inside
        for first, second in zip(self.convolutions[::2], self.convolutions[1::2], strict=True):
            planes = (planes + second(first(planes).relu() * inside)).relu() * inside
        answer: tuple[Tensor, Tensor] = self.heads(planes.sum(3).mT * _SUM_SCALE, present)
        return answer


def _batches(sizes: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the rows of each batch, given each graph's number of nodes. A batch has graphs of like size.

    From the largest down, a size joins the batch above it where padding it costs less than a call. A size of zero is a
    game that is over, and is left out.
    """
    order = np.argsort(-sizes, kind="stable")
    counts = np.bincount(sizes)
    start = 0
    end = 0
    top = 0  # the largest size in order[start:end]
    for size in np.flatnonzero(counts[1:])[::-1] + 1:
        if counts[size] * (top - size) > _CALL_NODES:
            yield from np.array_split(order[start:end], 1 + (end - start) * top // _BATCH_NODES)
            start = end
            top = size
        end += counts[size]
        top = max(top, size)
    if end:
        yield from np.array_split(order[start:end], 1 + (end - start) * top // _BATCH_NODES)


def evaluate_graphs(network: GraphInput, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Return the logits and values of a batch from a network on the CPU, which gets graphs of like size together."""
    count, room = batch.legal.shape
    kinds = batch.observation[:, :room].astype(np.int64)
    relations = batch.observation[:, room:].reshape(count, room, room)
    seats = batch.seat.astype(np.float32)
    sizes = np.count_nonzero(kinds, axis=1)
    logits = np.zeros((count, room), np.float32)
    values = np.zeros(count, np.float32)
    settle_torch_threads()
    with torch.inference_mode():
        for rows in _batches(sizes):
            size = sizes[rows[0]]
            inputs = kinds[rows, :size], relations[rows, :size, :size], seats[rows]
            own_logits, own_values = network.on_graph(*map(torch.from_numpy, inputs))
            logits[rows, :size] = own_logits.numpy()
            values[rows] = own_values.numpy()
    return logits, values
