"""Bidding by rules of thumb.

A hand's *strength* for a contract is a weighted count of its trumps and aces. Its *margin* is how far that lies above
what the contract needs.
"""

import itertools
import math

import numpy as np

from ....engine.compiled.bits import count_bits, lowest_bit
from ....engine.compiled.jit import Record, inlined, kernel
from ....engine.games.schafkopf.cards import TRICKS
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
from ....engine.games.schafkopf.full_rules import legal_contracts, legal_moves, suit_of, top_cards
from ....engine.games.schafkopf.rules import SEATS

_DOUBT = 1.0
"""A search weighs any bid whose margin is above minus this, and a pass unless some margin is above this."""
_MOST_TRUMPS = 14
_LEAST_TOUT_CHANCE = 0.8
"""Below about this chance of every trick, the same contract without a Tout earns more."""
_MARGIN_PER_CHANCE = 5.0
_FIRST_TRICK_RISK = 0.08
"""For each plain card of a declarer who does not lead, this is the rough chance that the first trick is ruffed."""
_LONE_BONUS = 4
"""Among the contracts that are good enough, a lone game is preferred by this margin, since it pays far more."""
_TOUT_BONUS = 8

# Each kind of contract needs so much strength. The function that adds that up has the weights.
_WENZ_NEEDS = 7.3
_FARBWENZ_NEEDS = 6.5
_SOLO_NEEDS = 8.6
_RUFSPIEL_NEEDS = 5.7

_TRUMPS = 0
_PLAIN_SUITS = (1, 2, 3, 4)
"""These are the places of a contract's groups of cards in GROUPS."""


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
def _has_top_trump(hand: int, contract: int) -> bool:
    return bool(hand & TRUMP_ORDER[contract, 0])


@inlined
def _side_aces(hand: int, contract: int) -> int:
    """Return the hand's aces that are no trumps."""
    return int(hand & ACES & ~GROUPS[contract, _TRUMPS])


@inlined
def _count_tens_under(aces: int, hand: int) -> int:
    """Count the hand's tens whose ace is among these. A ten's bit is the one below its ace's."""
    return int(count_bits(hand & (aces >> 1)))


@inlined
def _tout_chance(hand: int, contract: int, seat: int) -> float:
    """Estimate the chance of every trick: the top trumps must draw all the others, and no plain card may lose."""
    trumps = GROUPS[contract, _TRUMPS]
    plain = hand & ~trumps
    if not _has_top_trump(hand, contract):
        return 0.0
    tops = top_cards(hand, contract)
    if plain & ~tops:
        return 0.0
    chance = _DRAWS_TRUMPS[count_bits(trumps & ~hand), count_bits(trumps & tops)]
    if seat != 0:
        chance *= 1 - _FIRST_TRICK_RISK * count_bits(plain)
    return float(chance)


@inlined
def _wenz_strength(hand: int, contract: int) -> float:
    """Rate a hand for a Wenz or a Geier. With only four trumps, long suits under an ace must take the other tricks."""
    aces = _side_aces(hand, contract)
    strength = 1.5 * count_bits(hand & GROUPS[contract, _TRUMPS])
    strength += 0.7 * _has_top_trump(hand, contract)
    strength += 0.9 * _count_tens_under(aces, hand)
    for group in _PLAIN_SUITS:
        suit = hand & GROUPS[contract, group]
        if suit & aces:
            strength += 0.8 + 0.25 * count_bits(suit)
    return float(strength)


@inlined
def _farbwenz_strength(hand: int, contract: int) -> float:
    """Rate a hand for a Farbwenz or a Farbgeier."""
    aces = _side_aces(hand, contract)
    strength = count_bits(hand & GROUPS[contract, _TRUMPS]) + 0.1 * count_bits(hand & COURTS[contract])
    strength += 0.25 * _has_top_trump(hand, contract)
    strength += 0.85 * count_bits(aces) + 0.45 * _count_tens_under(aces, hand)
    return float(strength)


@inlined
def _trump_strength(hand: int, contract: int) -> float:
    """Rate a hand's trumps for a Solo or a Rufspiel."""
    strength = count_bits(hand & GROUPS[contract, _TRUMPS]) + 0.6 * count_bits(hand & OBERS)
    strength += 0.25 * count_bits(hand & UNTERS)
    strength += 0.4 * _has_top_trump(hand, contract)
    return float(strength)


@inlined
def _solo_strength(hand: int, contract: int) -> float:
    return float(_trump_strength(hand, contract) + 0.8 * count_bits(_side_aces(hand, contract)))


@inlined
def _rufspiel_strength(hand: int, contract: int) -> float:
    """Rate a hand for a Rufspiel. The more cards it has of the called suit, the likelier the called ace is ruffed."""
    called_cards = count_bits(hand & suit_of(CALLED_ACE[contract]))
    return float(_trump_strength(hand, contract) + 0.5 * count_bits(_side_aces(hand, contract)) - 0.15 * called_cards)


@inlined
def _margin(hand: int, contract: int, seat: int) -> float:
    """Return by how much a hand is good enough for a contract. Below zero it is not."""
    if IS_TOUT[contract]:
        return _MARGIN_PER_CHANCE * (_tout_chance(hand, contract, seat) - _LEAST_TOUT_CHANCE)
    if not HAS_TRUMP_SUIT[contract]:
        return _wenz_strength(hand, contract) - _WENZ_NEEDS
    if COURTS[contract] != OBERS | UNTERS:
        return _farbwenz_strength(hand, contract) - _FARBWENZ_NEEDS
    if CALLED_ACE[contract]:
        return _rufspiel_strength(hand, contract) - _RUFSPIEL_NEEDS
    return _solo_strength(hand, contract) - _SOLO_NEEDS


@kernel
def bids_above(state: Record, least: float) -> tuple[int, int]:
    """Find the bids whose margin is at least this. Return them as a mask of moves, and the best of them or a pass."""
    contracts = legal_contracts(state)
    bids = 0
    best_bid = PASS
    best_worth = -np.inf
    while contracts:
        contract = lowest_bit(contracts)
        contracts &= contracts - 1
        margin = _margin(state.hands[state.to_move], contract, state.to_move)
        if margin < least:
            continue
        bid = PASS + contract
        bids |= 1 << bid
        worth = margin
        if contract >= GEIER:
            worth += _LONE_BONUS
        if IS_TOUT[contract]:
            worth += _TOUT_BONUS
        if worth > best_worth:
            best_bid = bid
            best_worth = worth
    return bids, best_bid


@inlined
def rule_bid(state: Record) -> int:
    """Choose the best contract that the hand is good enough for, or else pass."""
    _, best_bid = bids_above(state, 0.0)
    return best_bid


@inlined
def sensible_moves(state: Record) -> int:
    """Return the moves that a search considers. With every bid on offer, its opponents would play hopeless solos."""
    if state.bids == SEATS:
        return legal_moves(state)
    moves, _ = bids_above(state, -_DOUBT)
    sure_bids, _ = bids_above(state, _DOUBT)
    if not sure_bids:
        moves |= 1 << PASS
    return int(moves)
