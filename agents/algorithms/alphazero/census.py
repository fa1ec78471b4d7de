"""Counts of a graph's nodes by their roles. Who makes the last move often turns on whether they are odd or even."""

import torch
from torch import Tensor

COUNTS = 21
"""Each node gets this many counts: three of its own, and six for each of three graphs."""
FEATURES = 4 * COUNTS
"""`features_of` shows each count in four ways."""
_COUNT_SCALE = 0.25


def _totals(parts: Tensor, out: Tensor, into: Tensor) -> Tensor:
    """Count each part's nodes, its lone nodes, sources, sinks and inner nodes, and whether its edges are odd.

    `parts` marks each part's nodes, and `out` and `into` are their degrees within it, all as [batch, part, node]. The
    result is [batch, part, 6].
    """
    has_out = out.clamp(max=1)
    has_in = into.clamp(max=1)
    nodes = parts.sum(2)
    inner = (has_out * has_in).sum(2)
    sources = has_out.sum(2) - inner
    sinks = has_in.sum(2) - inner
    lone = nodes - inner - sources - sinks
    return torch.stack([nodes, lone, sources, sinks, inner, out.sum(2) % 2], dim=2)


def _twins(related: Tensor, others: Tensor) -> Tensor:
    """Count for each node the other nodes that have just the same neighbours, in both directions."""
    links = torch.cat([related, related.mT], dim=2)
    degrees = links.sum(2, keepdim=True)
    differences = degrees + degrees.mT - 2 * links @ links.mT
    return ((1 - differences).clamp(min=0) * others).sum(2)


def census(relations: Tensor, present: Tensor) -> Tensor:
    """Return counts [batch, n, COUNTS], from relations [batch, n, n] and the nodes that are present [batch, n, 1].

    A node has its edges out, its edges in and its twins. Then come the totals of the graph without it and those that it
    points to, of the graph without it and those that point to it, and of the whole graph.
    """
    size = relations.shape[1]
    everyone = present.mT
    related = relations * present * everyone
    others = everyone * (1 - torch.eye(size, device=related.device))
    parts = torch.cat([others - related, others - related.mT, everyone], dim=1)  # by part and node
    out = (parts @ related.mT) * parts
    into = (parts @ related) * parts
    own = torch.stack([out[:, -1], into[:, -1], _twins(related, others)], dim=2)
    without_targets, without_origins, whole = torch.split(_totals(parts, out, into), [size, size, 1], dim=1)
    return torch.cat([own, without_targets, without_origins, whole.expand(-1, size, -1)], dim=2)


def features_of(counts: Tensor) -> Tensor:
    """Show each count four ways: whether it is odd, whether it is any, whether it is 0, 1 or more, and as it is."""
    odd = counts - 2 * (counts / 2).floor()
    return torch.cat([2 * odd - 1, counts.clamp(max=1), counts.clamp(max=2) - 1, counts * _COUNT_SCALE], dim=2)
