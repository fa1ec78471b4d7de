"""The network in training, with its optimiser."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from ...learning.interface import Bench
from ...learning.torch_tools import SHARDS, Optimiser
from .games import Samples
from .networks import answer

_POLICY_WEIGHT = 0.25


def relabelled(samples: Samples, rng: np.random.Generator) -> Samples:
    """The same positions with their tokens in a random order, and cut to the largest."""
    size = int((samples.kinds > 0).sum(axis=1).max())
    order = np.argsort(rng.random((len(samples.value), size)) + (samples.kinds[:, :size] == 0), axis=1)
    rows = np.arange(len(order))[:, None]
    relations = samples.relations[rows[:, :, None], order[:, :, None], order[:, None, :]]
    return Samples(
        samples.kinds[rows, order],
        relations,
        samples.legal[rows, order],
        samples.policy[rows, order],
        samples.move_values[rows, order],
        samples.value,
    )


class Apprentice:
    def __init__(self, network: nn.Module, bench: Bench, moments: Mapping[str, np.ndarray]) -> None:
        self.network, self.optimiser = network, Optimiser(network, bench, moments)

    def update(self, buffer: Samples, batch: int, rate: float, rng: np.random.Generator, alone: bool) -> np.ndarray:
        """One step of Adam, on the bench's workers unless `alone`. Returns the policy loss and the value loss."""
        drawn = buffer.pick(rng.integers(len(buffer.value), size=batch))
        by_size = np.array_split(np.argsort((drawn.kinds > 0).sum(axis=1), kind="stable"), SHARDS)
        # A position is shown from the mover's side, so it is the same whichever seat that is.
        shards = [(relabelled(drawn.pick(rows), rng), rng.integers(2, size=len(rows))) for rows in by_size]
        return self.optimiser.descend(self._losses, shards, rate, alone)

    def _losses(self, shard: tuple[Samples, np.ndarray]) -> list[Tensor]:
        samples, seats = shard
        logits, values = answer(self.network, samples.kinds, samples.relations, seats)
        legal, policy, value = (
            torch.from_numpy(a).to(values.device) for a in (samples.legal, samples.policy, samples.value)
        )
        assert values.shape == value.shape  # broadcasting would hide a mismatch, and teach only the mean
        policy_loss = -(policy * logits.masked_fill(~legal, -1e9).log_softmax(1)).sum(1).mean()
        value_loss = (values - value).square().mean()
        # Every move that was tried also says how likely it is to win, which teaches far more than the best one alone.
        chances = torch.from_numpy((samples.move_values + 1) / 2).to(values.device)
        tried = ~chances.isnan()
        move_loss = nn.functional.binary_cross_entropy_with_logits(
            logits[tried], chances[tried], reduction="sum"
        ) / len(value)
        return [_POLICY_WEIGHT * policy_loss + value_loss + move_loss, policy_loss, value_loss]
