"""The opponents of the main family's children: mostly each other, and whoever in the hall still beats the family."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ....engine.agent import Agent
from .arena import Table
from .epoch import TRAINING_BOTS, Epoch
from .matches import chance_of_loss, gains_over

# The next three are shares of a generation's tables. What the rivals do not need goes to the other two.
SIBLING_SHARE = 0.75
"""Siblings are noisy copies of the family itself, so they have no single weakness that it would pay to learn."""
RIVAL_SHARE = 0.15
BOT_SHARE = 0.1
HOME_SHARE = 0.7
"""This share of the tables plays the game itself, and the rest are drawn from the variants that it trains on."""
_TABLES = 40
_SIBLINGS = 16


def threats_to(epoch: Epoch, network: np.ndarray, rivals: np.ndarray, deals: int) -> np.ndarray:
    """Return for each rival the chance that it beats the network, as far as `deals` fresh deals can tell."""
    play = partial(gains_over, epoch.arena, epoch.own_table, networks=network[None], deals=deals)
    return np.array([chance_of_loss(play(rival, seed=epoch.seed())[0]) for rival in rivals])


@dataclass(frozen=True)
class Opposition:
    """The opponents that a family meets. A rival gets tables in proportion to its threat."""

    epoch: Epoch
    bot_weight: float
    rivals: Sequence[np.ndarray] = ()
    threats: Sequence[float] = ()

    def tables(self, children: np.ndarray) -> list[Table]:
        """Fill each table with copies of one opponent. An opponent's number of tables is its share, rounded."""
        rng = self.epoch.rng
        bots = self.epoch.seated_bots(TRAINING_BOTS)
        siblings = children[rng.integers(len(children), size=_SIBLINGS)]
        players: list[np.ndarray | Agent] = [*bots, *siblings, *self.rivals]
        rival_shares = RIVAL_SHARE * np.array(self.threats) / max(1.0, sum(self.threats))
        edges = np.cumsum([*_evenly(BOT_SHARE, len(bots)), *_evenly(SIBLING_SHARE, _SIBLINGS), *rival_shares])
        points = (np.arange(_TABLES) + rng.random()) / _TABLES  # systematic sampling: even steps from a random start
        drawn = np.searchsorted(edges / edges[-1], points)
        tables = []
        for number, variant in zip(drawn, self.epoch.training_games(_TABLES), strict=True):
            game = self.epoch.own_table if rng.random() < HOME_SHARE else variant
            weight = self.bot_weight if number < len(bots) else 1.0
            tables.append(Table(game, [players[number]] * game.seats, weight))
        return tables


def _evenly(share: float, count: int) -> np.ndarray:
    return np.full(count, share / max(1, count))
