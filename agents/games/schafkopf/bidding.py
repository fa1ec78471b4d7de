"""Bidding by rules of thumb."""

from ....engine.compiled.bits import count_bits, lowest_bit
from ....engine.compiled.jit import Record, inlined, kernel
from ....engine.games.schafkopf.contracts import (
    ACES,
    CALLED_ACE,
    FIRST_SOLO,
    GEIER,
    GROUPS,
    OBERS,
    PASS,
    TRUMP_ORDER,
    UNTERS,
)
from ....engine.games.schafkopf.full_rules import legal_bids, legal_moves, suit_of
from ....engine.games.schafkopf.rules import SEATS

_DOUBT = 1.0


@inlined
def _margin(hand: int, contract: int) -> float:
    """Above zero, the hand is good enough."""
    trumps, has_top = hand & GROUPS[contract, 0], hand & TRUMP_ORDER[contract, 0] != 0
    aces = hand & ACES & ~trumps
    if GEIER <= contract < FIRST_SOLO:
        strength = 1.5 * count_bits(trumps) + 0.7 * has_top + 0.9 * count_bits(hand & aces >> 1)  # tens under aces
        for group in range(1, 5):
            suit = hand & GROUPS[contract, group]
            strength += (suit & aces != 0) * (0.8 + 0.25 * count_bits(suit))
        return float(strength - 7.3)
    strength = count_bits(trumps) + 0.6 * count_bits(hand & OBERS) + 0.25 * count_bits(hand & UNTERS) + 0.4 * has_top
    if contract >= FIRST_SOLO:
        return float(strength + 0.8 * count_bits(aces) - 8.6)
    return float(strength + 0.5 * count_bits(aces) - 0.15 * count_bits(hand & suit_of(CALLED_ACE[contract])) - 5.7)


@kernel
def bids_above(state: Record, least: float) -> tuple[int, int]:
    """The contracts whose margin is at least this, as a mask of moves; and the best of them, or a pass."""
    rest, found, best, best_worth = legal_bids(state) >> PASS & ~1, 0, 0, -1e9
    while rest:
        contract = lowest_bit(rest)
        rest &= rest - 1
        margin = _margin(state.hands[state.to_move], contract)
        worth = margin + 4 * (contract >= GEIER)  # a lone game pays far more
        if margin >= least:
            found |= 1 << PASS + contract
            best, best_worth = (contract, worth) if worth > best_worth else (best, best_worth)
    return found, PASS + best


@inlined
def sensible_moves(state: Record) -> int:
    """What a search considers. With every bid on offer, its opponents would play hopeless solos."""
    if state.bids == SEATS:
        return legal_moves(state)
    return int(bids_above(state, -_DOUBT)[0] | (bids_above(state, _DOUBT)[0] == 0) << PASS)
