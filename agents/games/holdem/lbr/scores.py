"""What the response wins from one seat of a deal, and how much of that was luck.

Every ending is scored against the target's whole range, and an early all-in by its equity. Of the target's moves, all
that settle the hand are followed, and one of the others, whose result is weighted up by its chance of being drawn.

The luck of a draw is what it changed in the value of checking the hand down. Its mean is zero, whatever the players do,
so any multiple of it can be taken off the winnings without bias.
"""

from typing import NamedTuple

import numpy as np

from .....engine.games.holdem.table import PREFLOP
from .....engine.games.holdem.view import STREETS
from ..stated_ranges import ANY_SIZE
from .choices import choose_move
from .spots import Spot
from .variants import Variant

TERMS = ("winnings", *(f"luck of the {street} cards" for street in STREETS), "luck of the target's moves")
"""These are the parts of a score."""
_WINNINGS = 0
_CARD_LUCK = 1
_MOVE_LUCK = _CARD_LUCK + len(STREETS)


class _Replies(NamedTuple):
    """The target's moves that are followed from one spot, each with its weight, and the luck of drawing them."""

    weighted: list[tuple[Spot, float]]
    luck: float


class SeatScorer:
    """Scores variants from one seat of a deal. Where they meet the same spot, they meet the same draws."""

    def __init__(self, first: Spot) -> None:
        self._first = first
        self._replies: dict[Spot, _Replies] = {}

    def score(self, variant: Variant) -> np.ndarray:
        """Return the TERMS, in chips."""
        terms = np.zeros(len(TERMS))
        terms[_CARD_LUCK + PREFLOP] = self._first.checked_down(PREFLOP)
        waiting = [(self._first, PREFLOP, 1.0)]  # each spot, with the street before it and its weight
        while waiting:
            spot, last_street, weight = waiting.pop()
            if spot.street > last_street:
                luck = spot.checked_down(spot.street) - spot.checked_down(last_street)
                terms[_CARD_LUCK + spot.street] += weight * luck
            if spot.to_move is None:
                terms[_WINNINGS] += weight * ending_value(spot)
            elif not spot.reach.any():  # the board took the last hands of the target's range
                continue
            elif spot.to_move == spot.holding.seat:
                waiting.append((spot.after(choose_move(spot, variant)), spot.street, weight))
            else:
                if spot not in self._replies:
                    self._replies[spot] = _draw_replies(spot)
                replies = self._replies[spot]
                terms[_MOVE_LUCK] += weight * replies.luck
                waiting += [(after, spot.street, weight * factor) for after, factor in replies.weighted]
        return terms


def ending_value(spot: Spot) -> float:
    """Return what a hand that is over pays the response, over the target's whole range."""
    if not spot.state.history or spot.state.history[-1].action != "fold":
        return spot.checked_down(spot.street)
    has_folded = spot.state.history[-1].seat == spot.holding.seat
    winnings = -spot.own_paid if has_folded else spot.target_paid
    return float(spot.reach.sum()) * winnings


def _draw_replies(spot: Spot) -> _Replies:
    """Follow each move that ends the hand or leaves only a call or a fold. Draw one other, by the chips at risk."""
    rng = spot.holding.rng
    moves, chances = spot.strategy
    masses = chances @ spot.reach
    settled = []
    open_ended = []
    risks = []
    for number in np.flatnonzero(masses).tolist():
        move = _random_size(spot) if moves[number] == ANY_SIZE else float(moves[number])
        after = spot.after(move, chances[number])
        if after.to_move is None or after.stake == spot.holding.effective_stack:
            settled.append((after, 1.0))
        else:
            open_ended.append(after)
            risks.append(float(masses[number]) * after.stake)
    if len(open_ended) < 2:
        return _Replies(settled + [(after, 1.0) for after in open_ended], luck=0.0)
    point = rng.random() * sum(risks)
    drawn = int(np.searchsorted(np.cumsum(risks[:-1]), point, side="right"))
    factor = sum(risks) / risks[drawn]
    values = [after.checked_down(spot.street) for after in open_ended]
    return _Replies([*settled, (open_ended[drawn], factor)], luck=factor * values[drawn] - sum(values))


def _random_size(spot: Spot) -> float:
    """Draw one of the legal sizes, to stand for them all."""
    view = spot.state.view(1 - spot.holding.seat)
    assert view.min_bet is not None
    assert view.max_bet is not None
    return float(spot.holding.rng.integers(view.min_bet, view.max_bet, endpoint=True))
