"""What the learners that use torch share. Importing this imports torch."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from ...engine.env.encoding import Batch
from ...engine.errors import InputError
from .context import TrainContext
from .interface import Tensors
from .torch_threads import settle_torch_threads

# Sparring runs its own worker threads, so torch uses one in each. A seed then gives the same weights on any number.
torch.set_num_threads(1)

SHARDS = 2
"""A batch is cut into this many parts whatever the number of workers, so that gradients are always summed alike."""
MASKED = -1e9
"""This is the logit of an action that is not legal."""
MAX_GRADIENT_NORM = 1.0

Losses = tuple[Tensor, Mapping[str, Tensor]]
"""This is a loss to descend, with the terms to log under their metrics' names."""
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
_CUBLAS_WORKSPACE = ":4096:8"
"""Older versions of torch ask for this setting before they take cuBLAS's products for repeatable."""
_EMBEDDING_BOUND = 0.7
_Shard = TypeVar("_Shard")


def find_device(name: str) -> torch.device:
    """Return the device for `auto`, `cpu` or `cuda`. Choosing a GPU also makes torch's results on it repeatable."""
    if name != "cpu" and torch.cuda.is_available():
        _make_gpu_repeatable()
        return torch.device("cuda")
    if name == "cuda":
        raise InputError("there is no CUDA device here; use device=cpu or device=auto")
    return torch.device("cpu")


def _make_gpu_repeatable() -> None:
    """Turn on torch's deterministic algorithms.

    By default a GPU sums some gradients in whatever order its threads finish, so no run would replay or resume.
    """
    if torch.are_deterministic_algorithms_enabled():
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", _CUBLAS_WORKSPACE)
    torch.use_deterministic_algorithms(True, warn_only=True)  # a user's learner may need an operation that has none
    torch.backends.cuda.enable_mem_efficient_sdp(False)  # this attention would only warn


def randomise(network: nn.Module, rng: np.random.Generator) -> None:
    """Draw a network's first weights from `rng`, and not from torch's global generator.

    A layer's weights and biases are uniform within ±1 / sqrt(its inputs). Layer norms keep their ones and zeros.
    """
    for module in network.modules():
        parameters = list(module.parameters(recurse=False))
        if not parameters or isinstance(module, nn.LayerNorm):
            continue
        inputs = parameters[0][0].numel()
        bound = _EMBEDDING_BOUND if isinstance(module, nn.Embedding) else inputs**-0.5
        for parameter in parameters:
            parameter.data.copy_(torch.from_numpy(rng.uniform(-bound, bound, parameter.shape)))


def weights_of(network: nn.Module) -> Tensors:
    """Return a copy of a network's weights as named arrays."""
    return {name: tensor.cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


def as_tensors(network: nn.Module, *arrays: np.ndarray) -> list[Tensor]:
    """Put arrays on the device that a network is on."""
    device = next(network.parameters()).device
    return [torch.from_numpy(array).to(device) for array in arrays]


def consult(network: nn.Module, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
    """Return a network's logits [row, action] and values [row] for a batch, without gradients."""
    settle_torch_threads()
    with torch.inference_mode():
        logits, values = network(*as_tensors(network, batch.observation, batch.legal, batch.seat))
    return logits.cpu().numpy(), values.cpu().numpy()


class Optimiser:
    """AdamW, which works out the gradients of a batch's shards on the job's threads."""

    def __init__(self, network: nn.Module, context: TrainContext, weight_decay: float = 0.01) -> None:
        self._parameters = list(network.parameters())
        self._context = context
        self._adam = torch.optim.AdamW(self._parameters, weight_decay=weight_decay, fused=True)

    def state(self) -> Tensors:
        """Return Adam's moments as named arrays. There are none before the first update."""
        state = self._adam.state_dict()["state"]
        return {f"{n}.{key}": values[key].cpu().numpy() for n, values in state.items() for key in _MOMENTS}

    def load(self, moments: Mapping[str, np.ndarray]) -> None:
        numbers = range(len(self._parameters) if moments else 0)
        state = {n: {key: torch.tensor(moments[f"{n}.{key}"]) for key in _MOMENTS} for n in numbers}
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state})

    def descend(
        self, losses: Callable[[_Shard], Losses], shards: Sequence[_Shard], learning_rate: float, alone: bool = False
    ) -> dict[str, float]:
        """Make one update from the mean loss of the shards, and return the mean of each logged term.

        The shards go to the job's threads, unless `alone` keeps them in this one.
        """

        def gradients(shard: _Shard) -> tuple[tuple[Tensor, ...], dict[str, float]]:
            loss, terms = losses(shard)
            found = torch.autograd.grad(loss / len(shards), self._parameters, materialize_grads=True)
            return found, {name: term.item() for name, term in terms.items()}

        self._context.check()
        results = list(map(gradients, shards)) if alone else self._context.parallel(gradients, shards)
        by_shard = [found for found, _ in results]
        for parameter, *parts in zip(self._parameters, *by_shard, strict=True):
            parameter.grad = sum(parts[1:], parts[0]).contiguous()  # fused Adam reads it in its parameter's layout
        nn.utils.clip_grad_norm_(self._parameters, MAX_GRADIENT_NORM, foreach=True)
        self._adam.param_groups[0]["lr"] = learning_rate
        self._adam.step()
        return mean_terms([terms for _, terms in results])


def mean_terms(logged: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Average each term of the loss over updates."""
    if not logged:
        return {}
    return {name: sum(terms[name] for terms in logged) / len(logged) for name in logged[0]}


def descend(optimiser: torch.optim.Optimizer, loss: Tensor, learning_rate: float) -> float:
    """Take one step down a loss at this rate, and return the loss as a number."""
    optimiser.param_groups[0]["lr"] = learning_rate
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()
    return loss.item()
