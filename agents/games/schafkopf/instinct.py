"""The quick policy that `expert` plays games out with: a weighted sum of a few features of each card."""

import numpy as np

from ....engine.compiled.bits import count_bits, lowest_bit
from ....engine.compiled.jit import Record, inlined
from ....engine.games.schafkopf.cards import CARDS, POINTS, SUIT, TRUMPS
from ....engine.games.schafkopf.rules import beating_cards, legal_cards, unseen_cards
from .ramsch import players_after

_LEADS, _DUCKS, _DISCARDS, _WINS, _OVERTAKES = range(5)
"""These are the kinds of play, and the rows of the weights. `_WINS` is as the last to play, and `_OVERTAKES` before."""
_BIAS, _DANGER, _POINTS, _TRUMP, _LENGTH, _HIGHEST, _AT_STAKE, _TRUMP_DANGER, _SCARCITY = range(9)
"""These are a card's features, and the columns of the weights."""
_INVERSE = 1 / (np.arange(len(CARDS) + 1) + 0.5)
"""This is about one over each number of cards. Looking it up is quicker than dividing."""

# benchmarks/fit_instinct.py fitted these by self-play.
WEIGHTS = np.array(
    [
        [-1, -17, -19, -44, -17, -21, 14, -35, -4],
        [-14, 50, 11, -1, 8, 8, 36, 16, 7],
        [-12, 35, 6, 21, -8, 7, 19, 10, -2],
        [13, 24, -20, 6, -11, 13, -16, 9, 1],
        [-10, -8, -43, 7, -2, 16, -26, 32, -6],
    ]
) / 10  # fmt: skip


@inlined
def _losing_kind(state: Record, hand: int) -> int:
    """Return the kind of play of a card that beats none on the table."""
    if not state.led:
        return _LEADS
    return _DUCKS if hand & state.led else _DISCARDS


@inlined
def _appeal(card: int, hand: int, unseen: int, at_stake: float, row: np.ndarray) -> float:
    """Weigh a card's features by one row of the weights."""
    rivals = unseen & SUIT[card]
    rival_count = count_bits(rivals)
    beaten_count = count_bits(rivals & ((1 << card) - 1))
    danger = (beaten_count + 0.5) * _INVERSE[rival_count]  # the share of its suit's unseen cards that it beats
    is_trump = TRUMPS >> card & 1
    is_plain = 1 - is_trump
    plain_length = 0.5 * is_plain * count_bits(hand & SUIT[card])
    # The terms are added in pairs, so that the processor can work on several at once.
    return float(
        (row[_BIAS] + row[_DANGER] * danger)
        + (row[_POINTS] * (0.1 * POINTS[card]) + row[_TRUMP] * is_trump)
        + (row[_LENGTH] * plain_length + row[_HIGHEST] * (beaten_count == rival_count))
        + (row[_AT_STAKE] * at_stake + row[_TRUMP_DANGER] * danger * is_trump)
        + row[_SCARCITY] * _INVERSE[rival_count] * is_plain  # this is high where others will soon be void
    )


@inlined
def instinct_card(state: Record, weights: np.ndarray) -> int:
    """Choose the legal card with the most appeal. `weights` has the shape of WEIGHTS."""
    cards = legal_cards(state)
    best = lowest_bit(cards)
    if cards == 1 << best:
        return int(best)
    hand = state.hands[state.to_move]
    unseen = unseen_cards(state, state.to_move)
    # A leader has nothing to beat and nothing at stake. Playouts spend their time here, so this avoids two branches.
    is_following = state.led != 0
    beating = beating_cards(state) * is_following
    at_stake = 0.1 * state.trick_points * is_following
    losing_kind = _losing_kind(state, hand)
    winning_kind = _WINS if players_after(state) == 0 else _OVERTAKES
    best_appeal = -np.inf
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        kind = winning_kind if beating >> card & 1 else losing_kind
        appeal = _appeal(card, hand, unseen, at_stake, weights[kind])
        if appeal > best_appeal:
            best = card
            best_appeal = appeal
    return int(best)
