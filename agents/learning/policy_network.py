"""The policy network in torch. A trunk reads the situation, and a head rates each legal action.

Where the game describes its legal actions, one small scorer rates each of them in the light of the trunk. Elsewhere
the head is a layer with an output for each action.
"""

import numpy as np
import torch
from torch import Tensor, nn

from ...engine.compiled.rules import MAX_SEATS
from ...engine.env.batch_env import BatchEnv
from ...engine.env.encoding import HISTORY_MOVES
from .interface import Tensors
from .policy_agent import softmax
from .policy_shape import HISTORY_WIDTH, Architecture, PolicyShape
from .repeats import find_repeats
from .torch_threads import settle_torch_threads
from .torch_tools import MASKED, find_device, load_weights, randomise, weights_of

_ATTENTION_HEADS = 2


class HistoryReader(nn.Module):
    """An LSTM or a transformer, which makes one vector of the moves so far."""

    def __init__(self, shape: PolicyShape) -> None:
        super().__init__()
        self.movers = nn.Embedding(max(MAX_SEATS, shape.seats) + 1, HISTORY_WIDTH)
        self.actions = nn.Embedding(shape.actions, HISTORY_WIDTH)
        self.lstm = nn.LSTM(HISTORY_WIDTH, HISTORY_WIDTH, batch_first=True) if shape.network == "lstm" else None
        if self.lstm is None:
            self.ages = nn.Embedding(HISTORY_MOVES + 1, HISTORY_WIDTH)
            self.attention = nn.TransformerEncoderLayer(
                HISTORY_WIDTH, _ATTENTION_HEADS, 2 * HISTORY_WIDTH, dropout=0.0, batch_first=True, norm_first=True
            )

    def forward(self, history: Tensor) -> Tensor:
        """Read a history [batch, move, 2] of movers and actions into [batch, HISTORY_WIDTH]. Mover 0 is padding."""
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
    """A network that scores each legal action, and estimates the mover's return.

    Its inputs are a batch's `observation` [batch, feature], `legal` [batch, action] and `seat` [batch].
    """

    def __init__(self, shape: PolicyShape) -> None:
        super().__init__()
        self.shape = shape
        self.merges_repeats = False
        """If this is set, identical rows are worked out only once. That changes the results only by rounding."""
        self.recall = None if shape.network == "mlp" else HistoryReader(shape)
        layers = {name: nn.Linear(*sizes) for name, sizes in shape.layers.items()}
        self.first = layers["first"]
        self.second = layers["second"]
        self.value = nn.Linear(shape.width, 1)
        if shape.columns:
            self.context = layers["context"]
            self.option = layers["option"]
            self.mix = layers["mix"]
            self.score = layers["score"]
        else:
            self.seat = layers["seat"]
            self.policy = layers["policy"]

    def forward(self, observation: Tensor, legal: Tensor, seat: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log probabilities as [batch, actions], and the mover's value as [batch]."""
        logits, value = self.scores(observation, legal, seat)
        return logits.log_softmax(1), value

    def scores(self, observation: Tensor, legal: Tensor, seat: Tensor) -> tuple[Tensor, Tensor]:
        """Return the head's raw output for each action, which is -1e9 where it is not legal, and the mover's value."""
        if self.merges_repeats and observation.is_cpu:
            repeats = find_repeats(observation.detach().numpy(), legal.numpy(), seat.numpy())
            if repeats:
                firsts, kinds = map(torch.from_numpy, repeats)
                logits, value = self._scores(observation[firsts], legal[firsts], seat[firsts])
                return logits.index_select(0, kinds), value.index_select(0, kinds)
        return self._scores(observation, legal, seat)

    def _scores(self, observation: Tensor, legal: Tensor, seat: Tensor) -> tuple[Tensor, Tensor]:
        shape = self.shape
        inputs = observation[:, : shape.inputs]
        if self.recall:
            history = observation[:, -2 * HISTORY_MOVES :].reshape(-1, HISTORY_MOVES, 2)
            inputs = torch.cat([inputs, self.recall(history.long())], dim=1)
        hidden = self.first(inputs)
        if not shape.columns:  # such an observation need not say whose turn it is
            hidden = hidden + self.seat(nn.functional.one_hot(seat, shape.seats).float())
        trunk = self.second(hidden.relu_()).relu_()
        if shape.columns:
            logits = self._score_legal_actions(trunk, observation, legal)
        else:
            logits = self.policy(trunk).masked_fill(~legal, MASKED)
        return logits, self.value(trunk).squeeze(1)

    @property
    def device(self) -> torch.device:
        return self.first.weight.device

    def rate(self, observation: np.ndarray, legal: np.ndarray, seat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return what `scores` does, but from arrays and as arrays, without gradients."""
        settle_torch_threads()
        with torch.inference_mode():
            inputs = [torch.from_numpy(array).to(self.device) for array in (observation, legal, seat)]
            logits, value = self.scores(*inputs)
        return logits.cpu().numpy(), value.cpu().numpy()

    def probabilities(
        self, observation: np.ndarray, legal: np.ndarray, seat: np.ndarray, temperature: float = 1.0
    ) -> np.ndarray:
        """Return the softmax of the scores. At a temperature of zero the best action has it all."""
        logits, _ = self.rate(observation, legal, seat)
        return softmax(logits, legal, temperature)

    def weights(self) -> Tensors:
        return weights_of(self)

    def load_weights(self, weights: Tensors) -> None:
        load_weights(self, self.weights() | weights)  # an evolved network brings no value

    def _score_legal_actions(self, trunk: Tensor, observation: Tensor, legal: Tensor) -> Tensor:
        """Return logits [batch, action], from the observation's table that has a row for each legal action in order."""
        shape = self.shape
        table = observation[:, shape.inputs : shape.inputs + shape.rows * shape.columns]
        games, actions = legal.nonzero(as_tuple=True)
        counts = legal.sum(1)
        firsts = counts.cumsum(0) - counts
        places = torch.arange(len(games), device=games.device) - firsts[games]  # among its own game's legal actions
        described = table.view(-1, shape.rows, shape.columns)[games, places]
        context = self.context(trunk).index_select(0, games)
        mixed = self.mix((context + self.option(described)).relu_())
        scores = self.score(mixed.relu_()).squeeze(1)
        return torch.full(legal.shape, MASKED, device=legal.device).index_put((games, actions), scores)


def new_network(
    env: BatchEnv,
    width: int,
    rng: np.random.Generator,
    device: str = "cpu",
    network: Architecture = "mlp",
    merges_repeats: bool = True,
) -> PolicyNetwork:
    """Make a network for an environment's game, with its first weights drawn from `rng`."""
    module = PolicyNetwork(PolicyShape.of(network, width, env.encoding, env.seats))
    module.merges_repeats = merges_repeats
    if merges_repeats:  # so that compiling this is not taken for training
        empty = env.encoding.empty_batch(1, env.seats)
        find_repeats(empty.observation, empty.legal, empty.seat)
    randomise(module, rng)
    return module.to(find_device(device))
