"""What the learners that use torch share. Importing this imports torch."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from ...engine.errors import InputError
from .interface import Bench, Tensors

# Sparring's workers are the threads. One each also makes the same seed give the same weights with any number of them.
torch.set_num_threads(1)

SHARDS = 2
"""Of a batch, whatever the number of workers, so that gradients are summed alike."""
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
_Shard = TypeVar("_Shard")


def find_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("there is no CUDA device here")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def randomise(network: nn.Module, rng: np.random.Generator) -> None:
    """From our own generator, since torch's is global."""
    for module in network.modules():
        parameters = [] if isinstance(module, nn.LayerNorm) else list(module.parameters(recurse=False))
        for parameter in parameters:
            bound = 0.7 if isinstance(module, nn.Embedding) else parameters[0][0].numel() ** -0.5
            parameter.data.copy_(torch.from_numpy(rng.uniform(-bound, bound, parameter.shape)))


def weights_of(network: nn.Module) -> Tensors:
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


class Optimiser:
    """AdamW, with each batch's shards on the bench's workers."""

    def __init__(
        self, network: nn.Module, bench: Bench, moments: Mapping[str, np.ndarray], decay: float = 0.01
    ) -> None:
        self._parameters, self._bench = list(network.parameters()), bench
        self._adam = torch.optim.AdamW(self._parameters, weight_decay=decay, foreach=True)
        if moments:
            numbers = range(len(self._parameters))
            state = {n: {key: torch.tensor(moments[f"{n}.{key}"]) for key in _MOMENTS} for n in numbers}
            self._adam.load_state_dict(self._adam.state_dict() | {"state": state})

    def moments(self) -> Tensors:
        state = self._adam.state_dict()["state"]
        return {f"{n}.{key}": values[key].cpu().numpy() for n, values in state.items() for key in _MOMENTS}

    def descend(
        self, losses: Callable[[_Shard], Sequence[Tensor]], shards: Sequence[_Shard], rate: float, alone: bool = False
    ) -> np.ndarray:
        """One step down the first of the losses. Returns the means of the others."""

        def gradients(shard: _Shard) -> tuple[tuple[Tensor, ...], list[float]]:
            loss, *others = losses(shard)
            found = torch.autograd.grad(loss / len(shards), self._parameters, materialize_grads=True)
            return found, [other.item() for other in others]

        self._bench.check()
        results = list(map(gradients, shards)) if alone else self._bench.parallel(gradients, shards)
        for parameter, *parts in zip(self._parameters, *(found for found, _ in results), strict=True):
            parameter.grad = sum(parts[1:], parts[0])
        nn.utils.clip_grad_norm_(self._parameters, 1.0, foreach=True)
        self._adam.param_groups[0]["lr"] = rate
        self._adam.step()
        return np.asarray(np.mean([others for _, others in results], axis=0))
