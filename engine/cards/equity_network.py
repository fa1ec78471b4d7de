"""A learned stand-in for sampled equity.

It gives a hand's equity against one to eight unknown hands, and against one hand from each tier. The tiers divide the
hands that a board leaves by their own equity, so a range can be told as the chance of each tier. Before the flop the
answers come from a table. `benchmarks/fit_equity_network.py` made both, and saved agents depend on them as they are.
"""

from pathlib import Path

import numpy as np

from ..compiled.bits import count_bits
from ..compiled.jit import inlined, kernel
from ..compiled.lookup_network import LookupNetwork
from ..compiled.pointers import scratch
from .deck import RANK_COUNT, STARTING_HANDS
from .hand_features import FEATURES, describe_hand, hole_ranks, is_suited

MOST_OPPONENTS = 8
TIER_EDGES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.55, 0.78, 1.0)
"""A tier ends at this share of all hands, counted from the strongest."""
TIERS = len(TIER_EDGES)
TIER_SHARES = np.diff(TIER_EDGES, prepend=0).astype(np.float32)
EQUITIES = MOST_OPPONENTS + TIERS
"""Place n - 1 has the equity against n unknown hands, and the tiers follow."""

NETWORK = LookupNetwork(FEATURES, width=32, outputs=EQUITIES)
WEIGHTS_FILE = Path(__file__).with_suffix(".npy")
"""This file has the table's rows, and then the network's weights."""
WEIGHTS = np.load(WEIGHTS_FILE)
_TABLE_SIZE = STARTING_HANDS * EQUITIES
_FEATURE_COUNT = len(FEATURES)
_forward = NETWORK.forward


@inlined
def starting_hand(hole: int) -> int:
    """Number the kinds of hand before the flop."""
    high, low = hole_ranks(hole)
    return RANK_COUNT * high + low if is_suited(hole) else RANK_COUNT * low + high


@inlined
def equities_by(weights: np.ndarray, hole: int, board: int, equities: np.ndarray) -> None:
    """Fill in a hand's EQUITIES, as these weights give them."""
    if count_bits(board):
        values = scratch(_FEATURE_COUNT, np.int64)
        describe_hand(hole, board, values)
        _forward(weights[_TABLE_SIZE:], values, equities)
    else:
        start = starting_hand(hole) * EQUITIES
        for place in range(EQUITIES):
            equities[place] = weights[start + place]


@kernel
def learned_equities(hole: int, board: int, equities: np.ndarray) -> None:
    """Fill in a hand's EQUITIES, as float32."""
    equities_by(WEIGHTS, hole, board, equities)
