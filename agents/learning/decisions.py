"""The decisions of whole games, as learners record them."""

from typing import NamedTuple

import numpy as np

from ...engine.env.batch_env import BatchEnv
from ...engine.env.encoding import Batch
from ...engine.errors import InputError
from .playing import Choose, play_out, sample_actions, sample_env

NO_ROW = -1
_PROBED_GAMES = 256


class Decisions(NamedTuple):
    """The decisions of some whole games, in the order in which they were made.

    Every array but `returns` has a row for each decision. `observation` is [decision, feature], `legal` is
    [decision, action], and the others have one number in a row.
    """

    observation: np.ndarray
    legal: np.ndarray
    seat: np.ndarray
    action: np.ndarray
    game: np.ndarray
    """This is the game's row in its environment."""
    following: np.ndarray
    """This is the row of the same seat's next decision in that game, or -1 after its last."""
    returns: np.ndarray
    """These are what the games paid, as [game, seat]."""

    @property
    def outcome(self) -> np.ndarray:
        """Return for each decision what its seat won in the end."""
        return np.asarray(self.returns[self.game, self.seat])

    def advantages(self, values: np.ndarray, return_scale: float, gae_lambda: float) -> np.ndarray:
        """Work out generalised advantages (Schulman et al., 2016), from a value for each decision.

        There is no discount, and the one reward comes at the end. Values count in units of `return_scale`.
        """
        goes_on = self.following != NO_ROW
        previous = np.full(len(values), NO_ROW)
        previous[self.following[goes_on]] = np.flatnonzero(goes_on)
        advantages = np.zeros_like(values)
        rows = np.flatnonzero(~goes_on)  # start at each seat's last decision, and go back one at a time
        targets = self.outcome[rows] / return_scale
        while len(rows):
            advantages[rows] = targets - values[rows]
            rows = rows[previous[rows] != NO_ROW]
            targets = values[rows] + gae_lambda * advantages[rows]
            rows = previous[rows]
        return advantages


def play_games(env: BatchEnv, choose: Choose) -> Decisions:
    """Play each game of an environment without `auto_reset` once, on fresh deals, and record every decision.

    `choose(batch, games)` gets the games that wait and their rows in the environment, and gives an action for each.
    """
    plies = []

    def record(batch: Batch, games: np.ndarray) -> np.ndarray:
        actions = choose(batch, games)
        plies.append((batch.observation, batch.legal, batch.seat, actions, games))
        return actions

    returns = play_out(env, record)
    if not plies:
        raise InputError(f"{env.game.spec} leaves its players no choice, so there is nothing to learn")

    # Going backwards, link each decision to the next one of the same game and seat.
    next_rows = np.full(returns.shape, NO_ROW)
    end = sum(len(games) for *_, games in plies)
    following = np.zeros(end, np.int64)
    for _, _, seats, _, games in reversed(plies):
        rows = np.arange(end - len(games), end)
        following[rows] = next_rows[games, seats]
        next_rows[games, seats] = rows
        end -= len(games)
    observation, legal, seat, action, game = map(np.concatenate, zip(*plies, strict=True))
    return Decisions(observation, legal, seat, action, game, following, returns)


def has_few_situations(env: BatchEnv) -> bool:
    """Tell whether a game is compiled, and so small that most rows of a batch repeat. Large batches are then cheap."""
    if not env.is_compiled:
        return False
    rng = np.random.default_rng(0)
    games = sample_env(env.game, _PROBED_GAMES, env.encoding.version)
    made = play_games(games, lambda batch, rows: sample_actions(batch.legal, rng.random(len(rows))))
    distinct = len(np.unique(made.observation, axis=0))
    return distinct < len(made.observation) / 2
