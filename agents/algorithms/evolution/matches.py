"""Matches between networks, with intervals."""

import numpy as np
from scipy.special import ndtr

from ....engine.agent import Agent
from ....engine.game import Game
from ....engine.ratings.estimate import Estimate
from .arena import BLOCKS, Arena, Table


def whole_blocks(deals: float, game: Game) -> int:
    """Round a number of deals up, so that the blocks are alike, and each has every seat equally often."""
    unit = BLOCKS * game.seats
    return unit * max(1, int(np.ceil(deals / unit)))


def returns_among(
    arena: Arena, game: Game, opponent: np.ndarray | Agent, networks: np.ndarray, deals: int, seed: int
) -> np.ndarray:
    """Seat each network alone among copies of an opponent, and return its mean return as [network, block]."""
    totals = arena.score_blocks([Table(game, [opponent] * game.seats)], networks, deals, seed)
    return np.asarray(totals.T * (BLOCKS / deals))


def gains_over(
    arena: Arena, game: Game, opponent: np.ndarray, networks: np.ndarray, deals: int, seed: int
) -> np.ndarray:
    """Return what each network wins among copies of another, beyond what one more copy would, as [network, block].

    In a zero-sum game that is simply what it wins. But a deal on which both play alike adds no noise, so relatives are
    told apart in far fewer deals.
    """
    returns = returns_among(arena, game, opponent, np.vstack([opponent, networks]), deals, seed)
    return np.asarray(returns[1:] - returns[0])


def mean_of(blocks: np.ndarray) -> Estimate:
    """Return the mean of a result by block, with the interval that the blocks' spread gives."""
    return Estimate.of_ratio(blocks, np.ones(len(blocks)))


def chance_of_loss(blocks: np.ndarray) -> float:
    """Return the chance that the true mean is below zero, by the normal approximation."""
    estimate = mean_of(blocks)
    if not estimate.standard_error:
        return float(estimate.mean < 0)
    return float(ndtr(-estimate.mean / estimate.standard_error))


def is_win(blocks: np.ndarray) -> bool:
    """Tell whether the whole 95% interval lies above zero."""
    return mean_of(blocks).ci95[0] > 0
