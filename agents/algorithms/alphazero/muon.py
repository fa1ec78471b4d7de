"""Muon (Jordan et al., 2024): each hidden layer's matrix moves by its momentum, made nearly orthogonal.

Torch's own works in bfloat16 and on one matrix at a time, both of which are slow on a CPU.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

from ...learning.context import TrainContext
from ...learning.torch_tools import Losses, Optimiser

MOMENTUM = 0.95
WEIGHT_DECAY = 0.01
_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_TERMS = (3.4445, -4.775, 2.0315)
_ADAMS_STEP_SIZE = 0.2
"""Steps are scaled to this root mean square, about that of Adam's, so that both can have one learning rate."""
_Shard = TypeVar("_Shard")


def orthogonalised(matrices: Tensor) -> Tensor:
    """Bring the singular values of each matrix in a stack near to 1, and keep its singular vectors."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ_TERMS
    matrices = nn.functional.normalize(matrices, dim=(1, 2))  # type: ignore[arg-type]
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        higher_terms = gram.baddbmm(gram, gram, beta=cubic, alpha=quintic)
        matrices = matrices.baddbmm(higher_terms, matrices, beta=linear)
    return matrices


def _hidden_matrices(network: nn.Module) -> list[Tensor]:
    """List the weights of the layers that a network repeats."""
    stacks = [child for child in network.children() if isinstance(child, nn.ModuleList)]
    return [layer.weight for stack in stacks for layer in stack.modules() if isinstance(layer, nn.Linear | nn.Conv2d)]


class Muon(Optimiser):
    """An optimiser that moves the hidden layers' matrices by Muon, and all other weights by AdamW.

    AdamW also keeps the matrices' momentum, in a group whose own learning rate is zero.
    """

    def __init__(self, network: nn.Module, context: TrainContext) -> None:
        super().__init__(network, context)
        matrices = _hidden_matrices(network)
        others = [weight for weight in network.parameters() if all(weight is not matrix for matrix in matrices)]
        self._adam = torch.optim.AdamW(others, weight_decay=WEIGHT_DECAY, fused=True)
        self._adam.add_param_group({"params": matrices, "lr": 0.0, "betas": (MOMENTUM, MOMENTUM)})
        self._by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for matrix in matrices:
            self._by_shape[matrix.shape].append(matrix)

    def descend(
        self, losses: Callable[[_Shard], Losses], shards: Sequence[_Shard], learning_rate: float, alone: bool = False
    ) -> dict[str, float]:
        terms = super().descend(losses, shards, learning_rate, alone)
        with torch.no_grad():
            for matrices in self._by_shape.values():
                self._move(matrices, learning_rate)
        return terms

    def _move(self, matrices: Sequence[Tensor], learning_rate: float) -> None:
        """Step matrices of one shape together, with Nesterov's momentum."""
        ahead = []
        for matrix in matrices:
            assert matrix.grad is not None
            ahead.append(torch.lerp(matrix.grad, self._adam.state[matrix]["exp_avg"], MOMENTUM))
        steps = orthogonalised(torch.stack(ahead).flatten(2))
        length = learning_rate * _ADAMS_STEP_SIZE * max(steps.shape[1:]) ** 0.5
        for matrix, step in zip(matrices, steps, strict=True):
            matrix.mul_(1 - learning_rate * WEIGHT_DECAY).sub_(step.reshape(matrix.shape), alpha=length)
