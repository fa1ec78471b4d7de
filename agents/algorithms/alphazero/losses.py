"""What the apprentice learns from a batch of positions."""

import numpy as np
from torch import nn

from ...learning.torch_tools import MASKED, SHARDS, Losses, as_tensors
from .samples import Samples, relabelled

POLICY_WEIGHT = 0.25
"""The policy loss counts this much beside the value loss."""


def draw_pool(positions: Samples, lost_weight: int) -> np.ndarray:
    """List the rows that batches are drawn from. A position whose value is negative is listed `lost_weight` times."""
    return np.repeat(np.arange(len(positions.value)), np.where(positions.value < 0, lost_weight, 1))


def draw_shards(
    positions: Samples, pool: np.ndarray, batch: int, is_graph: bool, rng: np.random.Generator
) -> list[Samples]:
    """Draw a batch from a pool of rows, in shards.

    Graphs are relabelled, and those of like size share a shard, to save padding.
    """
    drawn = positions.pick(pool[rng.integers(len(pool), size=batch)])
    if not is_graph:
        return [drawn.pick(rows) for rows in np.array_split(np.arange(batch), SHARDS)]
    by_size = np.argsort(drawn.graph_sizes, kind="stable")
    return [relabelled(drawn.pick(rows), rng) for rows in np.array_split(by_size, SHARDS)]


def losses_of(network: nn.Module, samples: Samples) -> Losses:
    """Work out a network's loss on some positions: that of its policy, of its value and of its moves' chances."""
    observation, legal, seat, policy, move_values, value = as_tensors(network, *samples)
    logits, predicted_value = network(observation.float(), legal, seat)
    assert predicted_value.shape == value.shape  # broadcasting would hide a mismatch, and teach only the mean
    policy_loss = -(policy * logits.masked_fill(~legal, MASKED).log_softmax(1)).sum(1).mean()
    value_loss = (predicted_value - value).square().mean()

    # Every move that was tried also says how likely it is to win, which teaches far more than the best one alone.
    tried = ~move_values.isnan()
    chances = (move_values[tried] + 1) / 2
    move_loss = nn.functional.binary_cross_entropy_with_logits(logits[tried], chances, reduction="sum") / len(value)

    loss = POLICY_WEIGHT * policy_loss + value_loss + move_loss
    return loss, {"policy_loss": policy_loss, "value_loss": value_loss}
