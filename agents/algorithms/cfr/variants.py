"""The variants of CFR, which differ in how they weigh the iterations."""

from typing import NamedTuple

import numpy as np


class Variant(NamedTuple):
    """The four numbers in which the variants differ."""

    positive_power: float
    """A positive regret shrinks by t**power / (t**power + 1) after iteration t. At zero it is kept whole."""
    negative_kept: float
    """This share of a negative regret outlasts an iteration."""
    prediction: float
    """The last iteration's regret counts this much again, as a guess at the next."""
    averaging_power: float
    """Iteration t counts t**power in the average."""

    def positive_kept(self, t: np.ndarray) -> np.ndarray:
        """Return the share of a positive regret that outlasts each of these iterations."""
        growth = t**self.positive_power
        return growth / (growth + 1) if self.positive_power else np.ones_like(t)


SAMPLED = "sampled"
VARIANTS = {
    "cfr": Variant(positive_power=0.0, negative_kept=1.0, prediction=0.0, averaging_power=0.0),
    "cfr+": Variant(positive_power=0.0, negative_kept=0.0, prediction=0.0, averaging_power=1.0),
    "dcfr": Variant(positive_power=1.5, negative_kept=0.5, prediction=0.0, averaging_power=2.0),
    "dcfr4": Variant(positive_power=1.5, negative_kept=0.5, prediction=0.0, averaging_power=4.0),
    "dcfr+": Variant(positive_power=1.5, negative_kept=0.0, prediction=0.0, averaging_power=4.0),
    "pcfr+": Variant(positive_power=0.0, negative_kept=0.0, prediction=1.0, averaging_power=2.0),
}
"""docs/solving.md describes each of these."""
POSTFLOP_VARIANT = "dcfr4"
