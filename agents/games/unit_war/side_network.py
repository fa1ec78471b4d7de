"""One side's network while it is trained. Importing this imports torch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from ...learning import torch_tools  # noqa: F401 (it holds torch to one thread)
from ...learning.interface import Tensors
from .networks import SIDES, NetworkPair

ADAM_BETAS = (0.9, 0.99)
ADAM_EPSILON = 1e-8
LONG_RUN = 1e6
"""Adam is told that it has made this many steps. That turns its bias correction off, so no count has to be stored."""
_SIGNS = np.array([[-1], [1]], np.float32)
"""Stored moments are those of the return's gradient, and Adam's are those of the loss's."""


class SideNetwork:
    """The leader's or the follower's network, with Adam's moments."""

    def __init__(self, pair: NetworkPair, side: str, tensors: Tensors) -> None:
        """Start from flat `weights` of length n and, when training goes on, `moments` of shape (2, n)."""
        inputs, outputs = SIDES[side]
        self._pair = pair
        self._weights = torch.tensor(tensors["weights"])
        sizes = [(inputs + 1) * pair.hidden, pair.hidden * outputs, outputs]
        first, second, bias = self._weights.split_with_sizes(sizes)
        # The parameters share the memory of the flat weights. The first layer's last column is its bias.
        self._parameters = [
            part.view(rows, -1).T.requires_grad_()
            for part, rows in ((first, inputs + 1), (second, pair.hidden), (bias, 1))
        ]
        moments = tensors.get("moments", np.zeros((2, len(self._weights))))
        self._moments = torch.tensor(_SIGNS * moments, dtype=torch.float32)

    def weights(self) -> np.ndarray:
        return self._weights.numpy().copy()

    def tensors(self) -> Tensors:
        return {"weights": self.weights(), "moments": _SIGNS * self._moments.numpy()}

    def _logits(self, inputs: np.ndarray) -> Tensor:
        """Map inputs[hand, input] to logits[output, hand]. With the hands as columns, the products are quicker."""
        first, second, bias = self._parameters
        features = np.ones((first.shape[1], len(inputs)), np.float32)
        features[:-1] = 2 * inputs.T - 1 if self._pair.centred else inputs.T
        summed = first @ torch.from_numpy(features)
        hidden = summed.relu_() if self._pair.activation == "relu" else summed.sigmoid_()
        return torch.addmm(bias, second, hidden)

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """Map inputs[hand, input] to the numbers[hand, output] that the network plays."""
        with torch.inference_mode():
            return self._logits(inputs).sigmoid_().numpy().T

    def improve(self, inputs: np.ndarray, slopes_at: Callable[[np.ndarray], np.ndarray], rate: float) -> None:
        """Take one step of Adam. `slopes_at` maps logits[hand, output] to the slopes of each hand's return."""
        logits = self._logits(inputs)
        slopes = slopes_at(logits.detach().numpy().T)
        # This is no true loss, but it has the gradient of minus the mean return.
        loss = torch.dot(logits.view(-1), torch.from_numpy(-slopes.T.ravel() / len(inputs)))
        gradient = torch.cat([part.T.flatten() for part in torch.autograd.grad(loss, self._parameters)])
        adam(
            params=[self._weights],
            grads=[gradient],
            exp_avgs=[self._moments[0]],
            exp_avg_sqs=[self._moments[1]],
            max_exp_avg_sqs=[],
            state_steps=[torch.tensor(LONG_RUN)],
            fused=True,
            amsgrad=False,
            beta1=ADAM_BETAS[0],
            beta2=ADAM_BETAS[1],
            lr=rate,
            weight_decay=0.0,
            eps=ADAM_EPSILON,
            maximize=False,
        )
