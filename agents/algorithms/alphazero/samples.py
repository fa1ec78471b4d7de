"""Positions to train on, with what the network should say of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....engine.env.encoding import Encoding
from ....engine.env.simulator import Simulator
from ...learning.interface import Tensors
from .search import Found, Grown

_SMALL_GRAPH = 6
"""There are few graphs with fewer nodes than this, and they come up all the time, so only some are kept."""


class Samples(NamedTuple):
    """Positions with their targets. Every array has a row for each position."""

    observation: np.ndarray
    """Observations are kept as bytes where that loses nothing, as on most boards."""
    legal: np.ndarray
    seat: np.ndarray
    policy: np.ndarray
    """This is the search's policy as [position, action]. It is all zero where every move is known to lose."""
    move_values: np.ndarray
    """These are the moves' values as [position, action], with NaN for those that the search did not try."""
    value: np.ndarray

    @classmethod
    def of(cls, found: Found, value: np.ndarray) -> "Samples":
        """Make samples of the roots of a search, with these value targets."""
        is_lost = found.proven & (found.best_value == -1)
        return cls(
            observation=_compact(found.roots.observation),
            legal=found.roots.legal,
            seat=found.roots.seat,
            policy=np.where(is_lost[:, None], np.float32(0), found.policy),
            move_values=found.values.astype(np.float32),
            value=value.astype(np.float32),
        )

    @classmethod
    def proved_in(cls, grown: Grown, simulator: Simulator) -> "Samples":
        """Return the positions below the roots that a search proved, with their proven moves. All labels are exact."""
        games, numbers = np.nonzero(grown.forest.nodes["proven"][:, 1:])
        numbers += 1
        edges = grown.forest.edges[games, numbers]
        move_values = np.where(edges["proven"], edges["value"], np.float32(np.nan))
        value = np.nanmax(move_values, axis=1)
        best = (move_values == value[:, None]) & (value[:, None] > -1)
        batch = simulator.observe(grown.states.take(grown.forest.nodes["state"][games, numbers]))
        return cls(
            observation=_compact(batch.observation),
            legal=batch.legal,
            seat=batch.seat,
            policy=(best / best.sum(axis=1, keepdims=True).clip(min=1)).astype(np.float32),
            move_values=move_values,
            value=value,
        )

    @classmethod
    def none(cls, encoding: Encoding) -> "Samples":
        """Make samples without any rows."""
        batch = encoding.empty_batch(0, seats=2)
        by_action = np.zeros(batch.legal.shape, np.float32)
        return cls(
            observation=batch.observation.astype(np.uint8),
            legal=batch.legal,
            seat=batch.seat,
            policy=by_action,
            move_values=by_action,
            value=np.zeros(0, np.float32),
        )

    @classmethod
    def join(cls, groups: Sequence["Samples"]) -> "Samples":
        return cls(*map(np.concatenate, zip(*groups, strict=True)))

    @classmethod
    def from_tensors(cls, tensors: Tensors) -> "Samples":
        if "relations" in tensors:  # as format 1 stored a graph, in two parts and without the seat
            kinds = tensors["kinds"]
            relations = tensors["relations"]
            observation = np.hstack([kinds, relations.reshape(len(kinds), kinds.shape[1] ** 2)])
            tensors = tensors | {"observation": observation, "seat": np.zeros(len(kinds), np.int64)}
        return cls(*(tensors[name] for name in cls._fields))

    def pick(self, rows: np.ndarray | slice) -> "Samples":
        return Samples(*(column[rows] for column in self))

    @property
    def graph_sizes(self) -> np.ndarray:
        """Return how many nodes each position has, in a game whose observation is a graph."""
        return np.asarray(np.count_nonzero(self.observation[:, : self.legal.shape[1]], axis=1))


def _compact(observation: np.ndarray) -> np.ndarray:
    as_bytes = observation.clip(0, 255).astype(np.uint8)
    return as_bytes if np.array_equal(as_bytes, observation) else observation


def without_most_small_graphs(samples: Samples, rng: np.random.Generator) -> Samples:
    """Drop small graphs at random, the smaller the more often. If that would leave none, all are kept."""
    kept = rng.random(len(samples.value)) < (samples.graph_sizes / _SMALL_GRAPH) ** 2
    return samples.pick(kept) if kept.any() else samples


def relabelled(samples: Samples, rng: np.random.Generator) -> Samples:
    """Put each graph's nodes in a random order, and cut all to the largest.

    A graph is shown from the mover's side, so it is the same for either seat, and the seat is drawn too.
    """
    count, room = samples.legal.shape
    size = int(samples.graph_sizes.max())
    kinds = samples.observation[:, :room]
    is_padding = kinds[:, :size] == 0
    order = np.argsort(rng.random((count, size)) + is_padding, axis=1)  # the padding stays at the end
    rows = np.arange(count)[:, None]
    relations = samples.observation[:, room:].reshape(count, room, room)
    relation = relations[rows[:, :, None], order[:, :, None], order[:, None, :]]
    return Samples(
        observation=np.hstack([kinds[rows, order], relation.reshape(count, -1)]),
        legal=samples.legal[rows, order],
        seat=rng.integers(2, size=len(rows)),
        policy=samples.policy[rows, order],
        move_values=samples.move_values[rows, order],
        value=samples.value,
    )
