"""Fitting a LookupNetwork with torch."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from sparring.engine.compiled.lookup_network import LookupNetwork

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]
"""It takes a batch's outputs before their sigmoid, and its labels."""


def fit(
    network: LookupNetwork, values: np.ndarray, labels: np.ndarray, loss: Loss, epochs: int, decay: float = 0.0
) -> np.ndarray:
    """Return the flat weights, after Adam on a schedule of one cycle."""
    batch_size = 1024
    torch.manual_seed(0)
    torch.set_num_threads(1)
    rows = nn.EmbeddingBag(network.rows, network.width, mode="sum")
    nn.init.normal_(rows.weight, std=0.1)
    hidden = nn.Linear(network.width, network.width)
    last = nn.Linear(network.width, network.outputs)
    model = nn.Sequential(rows, nn.ReLU(), hidden, nn.ReLU(), last)
    inputs = torch.tensor(values + network.first_rows.astype(np.int32))
    targets = torch.tensor(labels)
    batches = len(inputs) // batch_size
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=epochs * batches, pct_start=0.1)
    for _ in range(epochs):
        for batch in torch.randperm(len(inputs))[: batches * batch_size].view(batches, batch_size):
            optimiser.zero_grad()
            loss(model(inputs[batch]), targets[batch]).backward()
            optimiser.step()
            schedule.step()
    parts = (rows.weight, hidden.weight.T, hidden.bias, last.weight.T, last.bias)
    return np.concatenate([part.detach().numpy().ravel() for part in parts])
