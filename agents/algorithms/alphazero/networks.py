"""The two networks. Each takes kinds [B, n] (0 for no token), relations [B, n, n] and seats [B], for any n."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .forest import Leaves

_BATCH_TOKENS = 5000  # more would not stay in the processor's cache
_CALL_TOKENS = 300  # a call costs about as much as so many tokens
_EXACT_COUNTS = 16  # larger ones are only odd or even
_SUM_SCALE = 0.25  # sums, not means: these games turn on counts


class Heads(nn.Module):
    """A logit for each token, and a value for the position."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.policy = nn.Linear(width, 1)
        self.value = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 1), nn.Tanh())

    def forward(self, tokens: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        tokens = tokens.relu() * present
        pooled = torch.cat([tokens.sum(1) * _SUM_SCALE, tokens.amax(1)], dim=1)
        return self.policy(tokens).squeeze(2), self.value(pooled).squeeze(1)


class GraphLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.out = nn.LayerNorm(width), nn.Linear(width, width)
        self.near, self.everyone = nn.Linear(3 * width, width), nn.Linear(width, width, bias=False)

    def forward(self, tokens: Tensor, both_ways: Tensor, present: Tensor) -> Tensor:
        seen = self.norm(tokens) * present
        neighbours = (both_ways @ seen).view(*seen.shape[:2], -1)
        mixed = self.near(torch.cat([seen, neighbours], dim=2)) + self.everyone(seen.sum(1, keepdim=True) * _SUM_SCALE)
        updated: Tensor = tokens + self.out(mixed.relu_())
        return updated


class GraphNetwork(nn.Module):
    """Each token hears from those that it is related to, either way, and from all. Labels cannot matter to it."""

    def __init__(self, kinds: int, width: int, layers: int) -> None:
        super().__init__()
        self.embedding, self.norm, self.heads = nn.Embedding(kinds + 1, width), nn.LayerNorm(width), Heads(width)
        self.counts = nn.ModuleList(nn.Embedding(_EXACT_COUNTS + 2, width) for _ in range(5))
        self.layers = nn.ModuleList(GraphLayer(width) for _ in range(layers))

    def forward(self, kinds: Tensor, relations: Tensor, seats: Tensor) -> tuple[Tensor, Tensor]:
        present, tokens = (kinds > 0).unsqueeze(2).float(), self.embedding(kinds)
        # Sums hardly show whether a count is odd or even, so each token is told its counts outright.
        related = relations * present * present.mT
        out, into, others = related.sum(2).long(), related.sum(1).long(), (kinds > 0).sum(1, keepdim=True) - 1
        counts = torch.stack([out, into, others - out, others - into, others.expand_as(out)], dim=2)
        table = torch.cat(list(self.counts.parameters()))  # so that one call looks all five up
        firsts = torch.arange(0, len(table), _EXACT_COUNTS + 2, device=kinds.device)
        rows = firsts + torch.minimum(counts, _EXACT_COUNTS + (counts & 1))
        tokens = tokens + functional.embedding_bag(rows.flatten(0, 1), table, mode="sum").view_as(tokens)
        both_ways = torch.stack([relations, relations.mT], dim=2).flatten(1, 2) * _SUM_SCALE
        for layer in self.layers:
            tokens = layer(tokens, both_ways, present)
        answer: tuple[Tensor, Tensor] = self.heads(self.norm(tokens), present)
        return answer


class ResidualCnn(nn.Module):
    """Convolutions over n × n planes: the relation with its diagonal, split by the row's kind, and the seat to move."""

    def __init__(self, kinds: int, width: int, layers: int) -> None:
        super().__init__()
        self.kinds, self.first, self.heads = kinds, nn.Conv2d(kinds + 1, width, 3, padding=1), Heads(width)
        self.convolutions = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2 * layers))

    def forward(self, kinds: Tensor, relations: Tensor, seats: Tensor) -> tuple[Tensor, Tensor]:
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


NETWORKS = {"graph": GraphNetwork, "cnn": ResidualCnn}


def answer(network: nn.Module, kinds: np.ndarray, relations: np.ndarray, seats: np.ndarray) -> tuple[Tensor, Tensor]:
    device = next(network.parameters()).device
    kind, relation, seat = (torch.from_numpy(array).to(device) for array in (kinds, relations, seats))
    logits, values = network(kind.long(), relation.float(), seat.float())
    return logits, values


def _batches(sizes: np.ndarray) -> Iterator[np.ndarray]:
    """For a CPU. From the largest down, a size joins the batch above it where padding it costs less than a call."""
    order, counts = np.argsort(-sizes, kind="stable"), np.bincount(sizes)
    start = end = top = 0
    for size in np.flatnonzero(counts)[::-1]:
        if counts[size] * (top - size) > _CALL_TOKENS:
            yield from np.array_split(order[start:end], 1 + (end - start) * top // _BATCH_TOKENS)
            start, top = end, size
        end, top = end + counts[size], max(top, size)
    yield from np.array_split(order[start:end], 1 + (end - start) * top // _BATCH_TOKENS)


def evaluate(network: nn.Module, leaves: Leaves) -> tuple[np.ndarray, np.ndarray]:
    logits, values = np.zeros(leaves.kinds.shape, np.float32), np.zeros(len(leaves.sizes), np.float32)
    with torch.inference_mode():
        for rows in [np.arange(len(values))] if next(network.parameters()).is_cuda else _batches(leaves.sizes):
            size = leaves.sizes[rows].max()
            answers = answer(
                network, leaves.kinds[rows, :size], leaves.relations[rows, :size, :size], leaves.seats[rows]
            )
            logits[rows, :size], values[rows] = (tensor.cpu().numpy() for tensor in answers)
    return logits, values
