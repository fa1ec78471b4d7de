"""The value function of AIVAT in hold'em. A poor value adds variance, and never bias.

A value is a range's edge at a showdown, times the chips that are likely to be in by then. The constants were chosen
once, on matches between built-in, evolved, PPO and blueprint agents, so they are fixed before any deal is seen.
"""

import math
from typing import NamedTuple

import numpy as np

from .....engine.betting import CALL, FOLD
from .....engine.compiled.jit import field_reader, kernel
from .....engine.games.holdem.state import HoldemState
from .....engine.games.holdem.table import STATE
from .sampled_showdowns import SampledShowdowns

_GROWTH = (1.8, 1.8, 1.7, 1.35, 1.0)
"""By the next street to have betting, this is how much more an edge is worth than the chips that are in already."""
_REPLY_WEIGHT = 0.6
"""A bet's value comes this much from a model of the reply, and for the rest from the pot as it was."""
_REPLY_SOFTNESS = 0.25
"""In that model, a hand whose edge is this much better than the pot odds ask calls three times in four."""
_read_chips = field_reader(STATE, "to_move", "big_blind", "ante", "street", "pending")
_read_paid = field_reader(STATE, "paid")
_read_bets = field_reader(STATE, "bet")


class Stakes(NamedTuple):
    """The chips of a hand, from the side of the seat to move."""

    street: int
    own: int
    """The mover has put in so much in this hand, and the opponent has put in `other`."""
    other: int
    earlier: int
    """The mover put in this much before the bets of this street."""
    most: int
    """This is the shorter of the starting stacks."""
    ends_street: bool
    """This tells whether a check or a call ends the street."""
    faces_bet: bool
    """This tells whether there is a bet to call. The big blind does not count as one."""

    @classmethod
    def of(cls, state: HoldemState) -> "Stakes":
        seat, big_blind, ante, street, pending = _read_chips(state.record)
        paid = _read_paid(state.record)
        return cls(
            street=street,
            own=paid[seat],
            other=paid[1 - seat],
            earlier=paid[seat] - _read_bets(state.record)[seat],
            most=min(state.hands[0].starting_stacks),
            ends_street=pending == 1 << seat,
            faces_bet=paid[1 - seat] > max(paid[seat], big_blind + ante),
        )

    def after(self, move: float) -> int:
        """Return each seat's chips in the pot once a call is made, or once a bet is called."""
        return min(self.most, self.other if move == CALL else self.earlier + int(move))


def edge_value(edge: float, stake: int, street: int, most: int) -> float:
    """Return the chips that an edge is worth, with `stake` in from each seat and the betting of `street` to come."""
    return edge * min(most, stake * _GROWTH[street])


@kernel
def _value_after_reply(lead: np.ndarray, met: np.ndarray, opponent: np.ndarray, folded: float, called: float) -> float:
    """Return what a bet wins if each of the opponent's hands mostly takes the better of a fold and a call.

    `folded` is what a fold pays, and `called` is the stake of the showdown after a call. The arrays are by the
    opponent's hand.
    """
    total = 0.0
    weight = 0.0
    for hand in range(len(opponent)):
        if opponent[hand] > 0 and met[hand] > 0:
            edge = min(1.0, max(-1.0, lead[hand] / met[hand]))
            call_chance = 1 / (1 + math.exp(-(edge + folded / called) / _REPLY_SOFTNESS))
            winnings = (1 - call_chance) * folded - call_chance * called * edge
            total += opponent[hand] * met[hand] * winnings
            weight += opponent[hand] * met[hand]
    return total / weight


def move_value(sample: SampledShowdowns, stakes: Stakes, move: float, own: np.ndarray, opponent: np.ndarray) -> float:
    """Return the mover's value after a move, from the range with which it makes that move and the opponent's."""
    if move == FOLD:
        return -stakes.own
    met = sample.met(own)
    lead = sample.lead(own)
    edge = -float(opponent @ lead / (opponent @ met))
    matched = stakes.after(CALL)
    if move == CALL:
        return edge_value(edge, matched, stakes.street + stakes.ends_street, stakes.most)
    after_reply = _value_after_reply(lead, met, opponent, float(matched), float(stakes.after(move)))
    return edge_value(edge, matched, stakes.street, stakes.most) + _REPLY_WEIGHT * (after_reply - edge * matched)
