"""Bidding by rules of thumb."""

import itertools
import math

import numpy as np

from ....engine.compiled.bits import count_bits, lowest_bit
from ....engine.compiled.jit import Record, inlined, kernel
from ....engine.games.schafkopf.contracts import (
    ACES,
    CALLED_ACE,
    COURTS,
    GEIER,
    GROUPS,
    HAS_TRUMP_SUIT,
    IS_TOUT,
    OBERS,
    PASS,
    TRUMP_ORDER,
    UNTERS,
)
from ....engine.games.schafkopf.full_rules import TRICKS, legal_contracts, legal_moves, suit_of, top_cards
from ....engine.games.schafkopf.rules import SEATS

_DOUBT = 1.0
_MOST_TRUMPS = 14
_LEAST_TOUT_CHANCE = 0.8
"""Below about this chance of every trick, the same contract without a Tout earns more."""
_MARGIN_PER_CHANCE = 5.0
_FIRST_TRICK_RISK = 0.08
"""For each plain card of a declarer who does not lead, this is the rough chance that the first trick is ruffed."""
_LONE_BONUS = 4
"""Among the contracts that are good enough, a lone game is preferred by this margin, since it pays far more."""
_TOUT_BONUS = 8

# A hand for a Farbwenz or a Farbgeier counts 1 for each trump, and these for what else it has.
_COURT_WORTH = 0.1
_TOP_TRUMP_WORTH = 0.25
_SIDE_ACE_WORTH = 0.85
_TEN_UNDER_ACE_WORTH = 0.45
_LEAST_SUIT_GAME_STRENGTH = 6.5


def _chance_of_drawing(missing: int, rounds: int) -> float:
    """Return the chance that none of the three opponents holds more than `rounds` of the missing trumps."""
    splits = [split for split in itertools.product(range(rounds + 1), repeat=SEATS - 1) if sum(split) == missing]
    ways = sum(math.prod(math.comb(TRICKS, held) for held in split) for split in splits)
    return ways / math.comb(TRICKS * (SEATS - 1), missing)


_DRAWS_TRUMPS = np.array(
    [[_chance_of_drawing(missing, rounds) for rounds in range(TRICKS + 1)] for missing in range(_MOST_TRUMPS + 1)]
)
"""This has those chances by the number of missing trumps and of rounds."""


@inlined
def _tout_chance(hand: int, contract: int, seat: int) -> float:
    """Estimate the chance of every trick: the top trumps must draw all the others, and no plain card may lose."""
    trumps = GROUPS[contract, 0]
    plain = hand & ~trumps
    if not hand & TRUMP_ORDER[contract, 0]:
        return 0.0
    tops = top_cards(hand, contract)
    if plain & ~tops:
        return 0.0
    chance = _DRAWS_TRUMPS[count_bits(trumps & ~hand), count_bits(trumps & tops)]
    if seat != 0:
        chance *= 1 - _FIRST_TRICK_RISK * count_bits(plain)
    return float(chance)


@inlined
def _margin(hand: int, contract: int, seat: int) -> float:
    """Above zero, the hand is good enough."""
    if IS_TOUT[contract]:
        return _MARGIN_PER_CHANCE * (_tout_chance(hand, contract, seat) - _LEAST_TOUT_CHANCE)
    trumps, has_top = hand & GROUPS[contract, 0], hand & TRUMP_ORDER[contract, 0] != 0
    aces = hand & ACES & ~trumps
    tens_under_aces = count_bits(hand & aces >> 1)
    if not HAS_TRUMP_SUIT[contract]:
        strength = 1.5 * count_bits(trumps) + 0.7 * has_top + 0.9 * tens_under_aces
        for group in range(1, 5):
            suit = hand & GROUPS[contract, group]
            strength += (suit & aces != 0) * (0.8 + 0.25 * count_bits(suit))
        return float(strength - 7.3)
    if COURTS[contract] != OBERS | UNTERS:  # a Farbwenz or a Farbgeier
        strength = count_bits(trumps) + _COURT_WORTH * count_bits(hand & COURTS[contract]) + _TOP_TRUMP_WORTH * has_top
        strength += _SIDE_ACE_WORTH * count_bits(aces) + _TEN_UNDER_ACE_WORTH * tens_under_aces
        return float(strength - _LEAST_SUIT_GAME_STRENGTH)
    strength = count_bits(trumps) + 0.6 * count_bits(hand & OBERS) + 0.25 * count_bits(hand & UNTERS) + 0.4 * has_top
    if not CALLED_ACE[contract]:
        return float(strength + 0.8 * count_bits(aces) - 8.6)
    return float(strength + 0.5 * count_bits(aces) - 0.15 * count_bits(hand & suit_of(CALLED_ACE[contract])) - 5.7)


@kernel
def bids_above(state: Record, least: float) -> tuple[int, int]:
    """The contracts whose margin is at least this, as a mask of moves; and the best of them, or a pass."""
    rest, found, best, best_worth = legal_contracts(state), 0, 0, -1e9
    while rest:
        contract = lowest_bit(rest)
        rest &= rest - 1
        margin = _margin(state.hands[state.to_move], contract, state.to_move)
        worth = margin + _LONE_BONUS * (contract >= GEIER) + _TOUT_BONUS * IS_TOUT[contract]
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
