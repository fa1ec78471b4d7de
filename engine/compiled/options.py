"""How a compiled game shows a decision to a policy network: what the mover sees, and a row for each legal option."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .jit import Record, record_type

OPTION = record_type(move=np.float64, action=np.int64)


@dataclass(frozen=True, eq=False)
class OptionEncoding:
    version: int
    inputs: int
    features: int
    """For each option."""
    most: int
    """Options at a decision."""
    actions: int
    """Each option has a number below this, which means the same at every decision."""
    encode: Callable[[Record, np.ndarray, np.ndarray, np.ndarray, np.ndarray], int]
    """(state, memo, inputs, features, options) -> how many options. The inputs and the flat features start as zeros."""
    action: Callable[[Record, float], int]
    """(state, move): the number of the nearest option to any legal move."""
    mixes: bool = True
    """Whether good play needs chance, as bluffing does."""
    memo: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
