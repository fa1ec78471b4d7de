"""Both seats' ranges, as AIVAT follows them through a hand of heads-up hold'em."""

from collections.abc import Sequence

import numpy as np

from .....engine.cards.ranges import HANDS
from .....engine.cards.suits import HAND_NUMBERS
from .....engine.games.holdem.state import HoldemState
from .....engine.masks import bits_of
from .sampled_showdowns import SampledShowdowns

_LEAST_RUNOUTS = 8
_MOST_RUNOUTS = 128
"""An error costs in proportion to the stakes, so between these bounds there is a runout for each big blind."""
_RUNOUTS_FOR_TWO_HANDS = 256
"""Where neither seat has a range, a runout costs next to nothing."""


class FollowedRanges:
    """Both seats' weights by hand.

    A known agent's range is every hand, weighted by its chance of the moves so far. Any other agent's range is only the
    hand that it held.
    """

    def __init__(self, state: HoldemState, known: Sequence[bool], seed: int, deal: int) -> None:
        self._seed = seed
        self._deal = deal
        self._big_blind = int(state.record["big_blind"])
        self._least_runouts = _LEAST_RUNOUTS if any(known) else _RUNOUTS_FOR_TWO_HANDS
        self._board = 0
        self._sample: SampledShowdowns | None = None
        holes = state.record["hole"][:2].tolist()
        self._held = sum(hole for hole, is_known in zip(holes, known, strict=True) if not is_known)
        self.own_hands = [int(HAND_NUMBERS[tuple(bits_of(hole))]) for hole in holes]
        self.weights = np.zeros((2, len(HANDS)))
        for seat in (0, 1):
            if known[seat]:
                self.weights[seat] = HANDS & self._held == 0
            self.weights[seat, self.own_hands[seat]] = 1.0

    def narrow(self, seat: int, chances: np.ndarray) -> None:
        """Weigh each of a seat's hands by its chance of a move."""
        self.weights[seat] *= chances
        self.weights[seat] /= self.weights[seat].max()  # a long line must not underflow

    def see(self, board: int) -> None:
        """Go on to a new street, and drop the hands that its board blocks."""
        self._board = board
        self._sample = None
        self.weights *= HANDS & board == 0

    def sample(self, stake: int) -> SampledShowdowns:
        """Return a sample of this street's runouts that is large enough for a showdown with so many chips each."""
        runouts = self._least_runouts
        while runouts < min(_MOST_RUNOUTS, stake / self._big_blind):
            runouts *= 2
        if self._sample is None or self._sample.runouts < runouts:
            hands = np.flatnonzero(self.weights.any(axis=0))
            self._sample = SampledShowdowns(hands, self._board, self._held, runouts, self._seed, self._deal)
        return self._sample

    def edge(self, stake: int) -> float:
        """Estimate, without bias, the first seat's chance of winning a showdown less its chance of losing it."""
        sample = self.sample(stake)
        first, second = self.weights.take(sample.hands, axis=1)
        return float(first @ sample.lead(second) / (first @ sample.met(second)))
