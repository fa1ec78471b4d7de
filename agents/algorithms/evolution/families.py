"""An evolution strategy within one family of networks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...learning.interface import Tensors
from .arena import Table
from .epoch import Epoch

Seating = Callable[[np.ndarray], list[Table]]
"""A seating takes a generation's children, and returns the tables at which they are tried."""

YOUTH = 400
"""A family's age starts at 1, and grows by 1 in this many generations. Its step falls with the age's square root."""
NARROWING = 0.15
"""The mutation falls with this power of the age, so that the children come to play as the family's centre does."""
WEIGHT_DECAY = 0.05
"""This pull towards zero keeps weights from drifting, and steadies play against its own copies."""
DECAY_EASING = 0.35
"""The pull falls with this power of the age. Under a steady pull, a family stops changing within minutes."""
RECENCY = 1
"""A generation counts in the running mean by this power of its number, so that the early ones are forgotten."""


class Generation(NamedTuple):
    """The settings with which a family breeds each generation."""

    pairs: int
    deals: int
    mutation: float
    step_size: float
    """This is a young family's step, as a multiple of its mutation, if it had a pair of children for each weight."""


@dataclass
class Family:
    """A line of networks under an evolution strategy.

    Its children are mutations of its centre, which then moves towards the better ones.
    """

    centre: np.ndarray
    average: np.ndarray
    """This running mean of the centre plays for the family, since it averages out the centre's noise and cycles."""
    generations: int
    id: int

    @classmethod
    def founded_by(cls, weights: np.ndarray, family_id: int) -> "Family":
        return cls(weights, weights, 0, family_id)

    def evolve(self, epoch: Epoch, seating: Seating, generation: Generation) -> None:
        """Breed one generation. Children come in pairs with opposite mutations, and all play the same deals."""
        from scipy.stats import rankdata  # slow to import, and listing the learners imports this module

        pairs, deals, mutation, step_size = generation
        scales = epoch.arena.scales
        age = 1 + self.generations / YOUTH
        noise = epoch.rng.standard_normal((pairs, len(scales)), np.float32)
        mutations = noise * (np.float32(mutation / age**NARROWING) * scales)
        children = np.concatenate([self.centre + mutations, self.centre - mutations])
        scores = epoch.arena.score(seating(children), children, deals, epoch.seed())

        # Each pair pulls the centre along its mutation, by how far its first child ranks above its second.
        ranks = rankdata(scores)
        preferences = (ranks[:pairs] - ranks[pairs:]).astype(np.float32)
        if preferences.any():
            direction = (preferences[:, None] * noise).sum(axis=0) / np.linalg.norm(preferences)
            step = np.float32(step_size * mutation * math.sqrt(pairs / len(scales) / age))
            decay = np.float32(WEIGHT_DECAY / age**DECAY_EASING)
            self.centre = self.centre + step * (scales * direction - decay * self.centre)
        self.generations += 1
        share = np.float32((RECENCY + 1) / (RECENCY + self.generations))
        self.average = self.average + share * (self.centre - self.average)

    def tensors(self, prefix: str) -> Tensors:
        counts = np.array([self.generations, self.id])
        return {f"{prefix}.centre": self.centre, f"{prefix}.average": self.average, f"{prefix}.counts": counts}

    @classmethod
    def from_tensors(cls, tensors: Tensors, prefix: str) -> "Family":
        generations, family_id = tensors[f"{prefix}.counts"].tolist()
        return cls(tensors[f"{prefix}.centre"], tensors[f"{prefix}.average"], generations, family_id)
