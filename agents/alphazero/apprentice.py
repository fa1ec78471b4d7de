"""The network in training, with its optimiser."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from ..learning import Bench, Tensors
from .games import Samples
from .networks import answer

_SHARDS = 2  # of a batch, whatever the number of workers, so that gradients are summed alike
_POLICY_WEIGHT = 0.25
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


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
        self.network, self._bench = network, bench
        self._parameters = list(network.parameters())
        self._optimiser = torch.optim.AdamW(self._parameters, weight_decay=0.01, foreach=True)
        if moments:
            numbers = range(len(self._parameters))
            state = {n: {key: torch.tensor(moments[f"{n}.{key}"]) for key in _MOMENTS} for n in numbers}
            self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})

    def moments(self) -> Tensors:
        state = self._optimiser.state_dict()["state"]
        return {f"{n}.{key}": values[key].cpu().numpy() for n, values in state.items() for key in _MOMENTS}

    def update(self, buffer: Samples, batch: int, rate: float, rng: np.random.Generator, alone: bool) -> np.ndarray:
        """One step of Adam, on the bench's workers unless `alone`. Returns the policy loss and the value loss."""
        self._bench.check()
        drawn = buffer.pick(rng.integers(len(buffer.value), size=batch))
        by_size = np.array_split(np.argsort((drawn.kinds > 0).sum(axis=1), kind="stable"), _SHARDS)
        # A position is shown from the mover's side, so it is the same whichever seat that is.
        shards = [(relabelled(drawn.pick(rows), rng), rng.integers(2, size=len(rows))) for rows in by_size]
        results = list(map(self._gradients, shards)) if alone else self._bench.parallel(self._gradients, shards)
        for parameter, *gradients in zip(self._parameters, *(gradients for gradients, _ in results), strict=True):
            parameter.grad = sum(gradients[1:], gradients[0])
        nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=True)
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.step()
        return np.asarray(np.mean([losses for _, losses in results], axis=0))

    def _gradients(self, shard: tuple[Samples, np.ndarray]) -> tuple[tuple[Tensor, ...], list[float]]:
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
        gradients = torch.autograd.grad(
            (_POLICY_WEIGHT * policy_loss + value_loss + move_loss) / _SHARDS, self._parameters
        )
        return gradients, [policy_loss.item(), value_loss.item()]
