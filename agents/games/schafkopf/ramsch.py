"""A Ramsch player that follows rules of thumb: duck when you can, and shed danger when it is free."""

import numpy as np

from ....engine.compiled.bits import count_bits, lowest_bit
from ....engine.compiled.jit import Record, inlined
from ....engine.games.schafkopf.cards import POINTS, SUIT, TRUMPS
from ....engine.games.schafkopf.rules import SEATS, beating_cards, legal_cards, unseen_cards

_GIVING_AWAY = 100
"""This makes any card that loses the trick better than any that may take it."""


@inlined
def players_after(state: Record) -> int:
    """Count the players who have still to play to this trick after the seat to move."""
    return int(SEATS - 1 - (state.played & (SEATS - 1)))


@inlined
def _danger(card: int, unseen: int) -> float:
    """Return roughly the share of its suit's unseen cards that a card beats."""
    rivals = unseen & SUIT[card]
    beaten = rivals & ((1 << card) - 1)
    return float((count_bits(beaten) + 0.5) / (count_bits(rivals) + 0.5))


@inlined
def _appeal(state: Record, card: int, hand: int, unseen: int) -> float:
    """Rate a legal card. Only the order of the ratings matters, and their weights are rules of thumb."""
    danger = _danger(card, unseen)
    points = POINTS[card]
    plain_length = 0 if TRUMPS >> card & 1 else count_bits(hand & SUIT[card])
    if state.led == 0:  # lead something low, best from a short suit, to get a void for later discards
        return float(-12 * danger - 0.3 * points - plain_length)
    if not beating_cards(state) >> card & 1:  # the trick is someone else's: give away points and trouble
        return float(_GIVING_AWAY + 12 * danger + points - plain_length)
    if players_after(state) == 0:  # we take the trick whatever we play, so use a high card that costs little
        return float(8 * danger - points)
    return float(-10 * danger - 0.5 * points)  # hope to be overtaken


@inlined
def rule_card(state: Record) -> int:
    """Choose the legal card with the most appeal."""
    hand = state.hands[state.to_move]
    unseen = unseen_cards(state, state.to_move)
    cards = legal_cards(state)
    best = 0
    best_appeal = -np.inf
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        appeal = _appeal(state, card, hand, unseen)
        if appeal > best_appeal:
            best = card
            best_appeal = appeal
    return best


@inlined
def rule_move(state: Record, stream: Record) -> float:
    """Choose a card by the rules of thumb, in the form that a guide for search takes."""
    return float(rule_card(state))
