"""Nash averaging: the mix of entrants that no entrant beats."""

import numpy as np
from scipy.optimize import linprog

RESAMPLES = 200
_LEAST_WEIGHT = 1e-9
"""A smaller weight in a mix is only the solver's rounding."""


def nash_weights(means: np.ndarray, errors: np.ndarray, slacks: np.ndarray, resamples: int = RESAMPLES) -> np.ndarray:
    """Find the equilibrium of means[a, b], averaged over bootstrap resamples of the buckets in errors[a, b, bucket].

    A single solve flips on noise. Entrants with the same results share one weight evenly. Each resample also moves
    a mean anywhere within its slack, which slacks[a, b] holds for one order of each pair.
    """
    _, first, twin_of, twins = np.unique(
        means.round(12) + 0.0, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    distinct = np.ix_(first, first)
    means = means[distinct]
    errors = errors[distinct]
    slacks = slacks[distinct]
    rng = np.random.default_rng(0)
    buckets = errors.shape[-1]
    draws = rng.multinomial(buckets, np.full(buckets, 1 / buckets), resamples)
    weights = np.zeros(len(first))
    support = np.zeros(1, int)
    for drawn in draws:
        shifts = slacks * rng.uniform(-1, 1, slacks.shape)
        matrix = means + errors @ (drawn - 1) + shifts - shifts.T
        mix = _equilibrium_on(matrix, support)
        if mix is None:
            mix = equilibrium(matrix)
            support = np.flatnonzero(mix > _LEAST_WEIGHT)
        weights += mix
    return np.asarray((weights / resamples / twins)[twin_of])


def equilibrium(matrix: np.ndarray) -> np.ndarray:
    """Find a mix that no row of an antisymmetric matrix beats, by a linear program."""
    size = len(matrix)
    scaled = matrix / (np.abs(matrix).max() or 1)
    solved = linprog(np.zeros(size), A_ub=scaled, b_ub=np.zeros(size), A_eq=np.ones((1, size)), b_eq=[1])
    return np.asarray(np.maximum(np.asarray(solved.x), 0))


def _equilibrium_on(matrix: np.ndarray, support: np.ndarray) -> np.ndarray | None:
    """Find the equilibrium if it uses just these entrants. Resamples mostly agree, and this is quicker than an LP."""
    mix = np.zeros(len(matrix))
    system = np.vstack([matrix[np.ix_(support, support)], np.ones(len(support))])
    mix[support] = np.linalg.lstsq(system, np.eye(len(system))[-1])[0]
    unbeaten = (matrix @ mix).max() <= 1e-10 * np.abs(matrix).max()
    return mix if unbeaten and mix.min() >= 0 and abs(mix.sum() - 1) < 1e-9 else None
