"""The policy network. A trunk reads the situation, and one small scorer rates each legal option in its light."""

import numpy as np
import torch
from torch import Tensor, nn

from ....engine.compiled.options import OptionEncoding
from ....engine.compiled.rules import MAX_SEATS
from .environment import MEMORY, RECALL, Decisions

MASKED = -1e9


class Recall(nn.Module):
    """The moves so far, as one vector."""

    def __init__(self, kind: str, actions: int) -> None:
        super().__init__()
        self.movers, self.actions = nn.Embedding(MAX_SEATS + 1, RECALL), nn.Embedding(actions, RECALL)
        self.lstm = nn.LSTM(RECALL, RECALL, batch_first=True) if kind == "lstm" else None
        if self.lstm is None:
            self.ages = nn.Embedding(MEMORY + 1, RECALL)
            self.attention = nn.TransformerEncoderLayer(RECALL, 2, 2 * RECALL, 0.0, batch_first=True, norm_first=True)

    def forward(self, history: Tensor) -> Tensor:
        lengths = (history[:, :, 0] > 0).sum(1)
        history = nn.functional.pad(history[:, : int(lengths.max())], (0, 0, 1, 0))  # a blank move opens each game
        moves = self.movers(history[:, :, 0]) + self.actions(history[:, :, 1])
        if self.lstm:
            read = self.lstm(moves)[0]
        else:
            ages = lengths[:, None] - torch.arange(moves.shape[1], device=moves.device)
            read = self.attention(moves + self.ages(ages.clamp(min=0)), src_key_padding_mask=ages < 0)
        last: Tensor = read[torch.arange(len(read), device=read.device), lengths]
        return last


class PolicyNetwork(nn.Module):
    def __init__(self, encoding: OptionEncoding, kind: str, width: int) -> None:
        super().__init__()
        self.recall = None if kind == "mlp" else Recall(kind, encoding.actions)
        self.first = nn.Linear(encoding.inputs + RECALL * (kind != "mlp"), width)
        self.second, self.value = nn.Linear(width, width), nn.Linear(width, 1)
        self.context, self.option = nn.Linear(width, width // 2), nn.Linear(encoding.features, width // 2)
        self.mix, self.score = nn.Linear(width // 2, width // 4), nn.Linear(width // 4, 1)

    def forward(self, decisions: Decisions) -> tuple[Tensor, Tensor]:
        """Each option's log probability, masked beyond the legal ones, and the mover's value."""
        device, size, most = self.first.weight.device, self.option.in_features, int(decisions.counts.max())
        rows, places = np.nonzero(np.arange(most) < decisions.counts[:, None])
        described = decisions.features.reshape(len(decisions.counts), -1, size)[rows, places]
        inputs, options, row, place = (
            torch.from_numpy(a).to(device) for a in (decisions.inputs, described, rows, places)
        )
        if self.recall:
            inputs = torch.cat([inputs, self.recall(torch.from_numpy(decisions.history).to(device).long())], dim=1)
        trunk = self.second(self.first(inputs).relu_()).relu_()
        scores = self.score(self.mix((self.context(trunk).index_select(0, row) + self.option(options)).relu_()).relu_())
        logits = torch.full((len(inputs), most), MASKED, device=device).index_put((row, place), scores.squeeze(1))
        return logits.log_softmax(1), self.value(trunk).squeeze(1)


def consult(network: nn.Module, decisions: Decisions) -> tuple[np.ndarray, np.ndarray]:
    with torch.inference_mode():
        logits, values = network(decisions)
    return logits.cpu().numpy(), values.cpu().numpy()
