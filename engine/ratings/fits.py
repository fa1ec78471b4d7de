"""One number for each entrant, fitted to the results of pairs."""

from collections.abc import Mapping

import numpy as np
from scipy import optimize, special

from .estimate import Estimate

Pairs = Mapping[tuple[int, int], Estimate]
ELO_PER_LOGIT = 400 / np.log(10)
PRIOR_GAMES = 1.0


def _incidence(size: int, pairs: Pairs) -> np.ndarray:
    """Make the design matrix, with a row for each pair: +1 for its first entrant and -1 for its second."""
    unit = np.eye(size)
    return np.asarray(unit[[a for a, _ in pairs]] - unit[[b for _, b in pairs]])


def least_squares(size: int, pairs: Pairs, anchor: int | None = None) -> list[Estimate]:
    """Fit ratings whose differences best match the pairs' means. Each linked group averages zero, or `anchor` is 0."""
    design = _incidence(size, pairs)
    weights = np.linalg.pinv(design.T @ design, rtol=1e-10, hermitian=True) @ design.T
    if anchor is not None:
        weights = weights - weights[anchor]
    return Estimate.weighted_sums(weights, list(pairs.values()))


def elo(size: int, pairs: Pairs, games: Mapping[tuple[int, int], int]) -> list[tuple[float, float]]:
    """Fit Bradley-Terry ratings on Elo's scale and around zero, each with its 95% margin.

    Every pair gets one drawn game as a prior, which keeps an unbeaten entrant's rating finite.
    """
    design = _incidence(size, pairs)
    played = np.array([games[pair] for pair in pairs], float)
    wins = played * (1 + np.array([pair.mean for pair in pairs.values()])) / 2 + PRIOR_GAMES / 2
    trials = played + PRIOR_GAMES

    def curvature(strength: np.ndarray) -> np.ndarray:
        chance = special.expit(design @ strength)
        return np.asarray(design.T @ ((trials * chance * (1 - chance))[:, None] * design))

    def loss(strength: np.ndarray) -> tuple[float, np.ndarray]:
        edge = design @ strength
        value = -(wins @ special.log_expit(edge) + (trials - wins) @ special.log_expit(-edge))
        return float(value), design.T @ (trials * special.expit(edge) - wins)

    strength = optimize.minimize(loss, np.zeros(size), jac=True, hess=curvature, method="trust-ncg").x
    # The delta method: how far each bucket's surplus of wins, and each prior game, moves each rating.
    response = np.linalg.pinv(curvature(strength), rtol=1e-12, hermitian=True) @ design.T
    shifts = Estimate.weighted_sums(response * played / 2, list(pairs.values()))
    margins = [
        np.hypot(shift.margin, np.sqrt(PRIOR_GAMES) * np.linalg.norm(row))
        for shift, row in zip(shifts, response, strict=True)
    ]
    return [
        (float(logit * ELO_PER_LOGIT), float(margin * ELO_PER_LOGIT))
        for logit, margin in zip(strength, margins, strict=True)
    ]
