"""The arena for any game: policy networks play in the environment."""

from collections.abc import Sequence

import numpy as np

from ....engine.agent import Agent
from ....engine.env.batch_env import BatchEnv
from ....engine.env.encoding import Batch
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ...learning.playing import RandomGames, play_out, random_games, sample_actions
from ...learning.policy_agent import PolicyAgent, compiled_logits, softmax
from .arena import BLOCKS, Arena, Table

_MOST_GAMES = 4096
_MOST_NUMBERS = 2**22
"""A batch has at most _MOST_GAMES games, and at most this many numbers in its observations and masks."""
_NO_SEAT = -1
_BIAS_SCALE = 0.2
_RELU_GAIN = 2
"""This is the variance that a fresh layer gives each unit (He et al., 2015)."""
_LEAST_SHARE = 0.05
"""An input that is set more rarely than this counts as if it were set this often."""


def _input_scales(sample: RandomGames) -> np.ndarray:
    """Size the first layer's weights so that the inputs which are set most often count for most.

    Selection can only tune what it sees, so the weights of rare inputs add more noise than skill.
    """
    is_seen = sample.shares_set > 0
    magnitudes = np.ones(len(is_seen))
    magnitudes[is_seen] = np.sqrt(sample.mean_squares[is_seen] / sample.shares_set[is_seen])
    scales = np.maximum(sample.shares_set, _LEAST_SHARE) / magnitudes
    variance = np.square(scales) @ sample.mean_squares
    return np.asarray(scales * np.sqrt(_RELU_GAIN / (variance or 1)))


class EnvArena(Arena):
    """The arena in which policy networks play any game, a batch of games at a time."""

    def __init__(self, env: BatchEnv, hidden: int, context: TrainContext) -> None:
        self._context = context
        self._seats = env.seats
        self._games_at_once = max(1, min(_MOST_GAMES, _MOST_NUMBERS // (env.observation_size + env.action_count)))
        self._shape = self.agent_for(env, hidden).network_shape(env.game)
        first_scales = _input_scales(random_games(env.game, env.encoding.version))
        layers = []
        for name, (inputs, outputs) in self._shape.layers.items():
            by_input = first_scales if name == "first" else np.full(inputs, np.sqrt(_RELU_GAIN / inputs))
            layers += [np.repeat(by_input, outputs), np.full(outputs, _BIAS_SCALE)]
        self.scales = np.concatenate(layers).astype(np.float32)

    @staticmethod
    def agent_for(env: BatchEnv, hidden: int) -> PolicyAgent:
        """Return the agent for these networks. It plays its probabilities, as they did when they were selected."""
        return PolicyAgent(network="mlp", width=hidden, temperature=1, **PolicyAgent.fields_for(env.encoding))

    def weights(self, network: np.ndarray) -> Tensors:
        return self._shape.unflatten(network)

    def network(self, weights: Tensors) -> np.ndarray:
        return self._shape.flatten(weights)

    def score_blocks(self, tables: Sequence[Table], networks: np.ndarray, deals: int, seed: int) -> np.ndarray:
        rng = np.random.default_rng(seed)
        totals = np.zeros((BLOCKS, len(networks)))
        for first_deal in range(0, deals, self._games_at_once):
            count = min(self._games_at_once, deals - first_deal)
            drawn = [tables[number] for number in rng.integers(len(tables), size=count)]
            seats = np.arange(count) % self._seats
            blocks = (first_deal + np.arange(count)) * BLOCKS // deals
            is_in_block = blocks == np.arange(BLOCKS)[:, None]
            weights = is_in_block * [table.weight for table in drawn]  # by block and deal
            shared_seed = int(rng.integers(2**62))
            each = self._games_at_once // count
            for first in range(0, len(networks), each):
                returns = self._play(drawn, networks[first : first + each], seats, shared_seed)
                own_returns = returns[:, np.arange(count), seats]  # by network and deal
                totals[:, first : first + each] += weights @ own_returns.T
        return totals

    def play(self, tables: Sequence[Table], seed: int) -> np.ndarray:
        nobody = np.zeros((1, len(self.scales)), np.float32)  # one candidate, which takes no seat
        played = []
        for number, first in enumerate(range(0, len(tables), self._games_at_once)):
            group = tables[first : first + self._games_at_once]
            played.append(self._play(group, nobody, np.full(len(group), _NO_SEAT), seed + number)[0])
        return np.concatenate(played)

    def _play(self, tables: Sequence[Table], candidates: np.ndarray, seats: np.ndarray, seed: int) -> np.ndarray:
        """Let each candidate play one game at each table, in that table's entry of `seats`.

        Return the returns as [candidate, table, seat].
        """
        seated = {id(player): player for table in tables for player in table.players if isinstance(player, np.ndarray)}
        places = {key: place for place, key in enumerate(seated, start=len(candidates))}
        networks = np.vstack([candidates, *seated.values()])
        by_table = np.array([[places.get(id(player), 0) for player in table.players] for table in tables])
        is_candidate = np.arange(self._seats) == seats[:, None]
        by_candidate = np.where(is_candidate, np.arange(len(candidates))[:, None, None], by_table)
        owners = by_candidate.reshape(-1, self._seats)  # by game and seat: the row of `networks` that plays there
        lineups = [
            [
                player if isinstance(player, Agent) and seat != taken else None
                for seat, player in enumerate(table.players)
            ]
            for table, taken in zip(tables, seats, strict=True)
        ]
        deals = np.arange(len(owners)) % len(tables)
        rng = np.random.default_rng(seed)

        def choose(batch: Batch, games: np.ndarray) -> np.ndarray:
            logits = compiled_logits(self._shape, networks, owners[games, batch.seat], batch)
            draws = rng.random(len(tables))[deals[games]]  # the games of one deal share their luck here too
            return sample_actions(softmax(logits, batch.legal), draws)

        with self._context.make_env(len(owners), rng, lineups, auto_reset=False, skip_forced=True) as env:
            return play_out(env, choose, deals).reshape(len(candidates), len(tables), self._seats)
