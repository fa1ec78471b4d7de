"""The quick policy that `expert` plays games out with: a weighted sum of a few features of each card."""

import numpy as np

from ....engine.compiled.bits import count_bits, lowest_bit
from ....engine.compiled.jit import Record, inlined
from ....engine.games.schafkopf.cards import POINTS, SUIT, TRUMPS
from ....engine.games.schafkopf.rules import beating_cards, legal_cards, unseen_cards

_LEADS, _DUCKS, _DISCARDS, _WINS, _OVERTAKES = range(5)
_INVERSE = 1 / (np.arange(33) + 0.5)

# Fitted by self-play with benchmarks/fit_instinct.py. A row for each kind of play: leading, ducking, discarding,
# winning as the last to play, and overtaking before that. The columns follow `instinct_card`'s features.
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
def instinct_card(state: Record, weights: np.ndarray) -> int:
    cards = legal_cards(state)
    best = lowest_bit(cards)
    if cards == 1 << best:
        return int(best)
    hand, unseen, best_appeal = state.hands[state.to_move], unseen_cards(state, state.to_move), -np.inf
    beating = beating_cards(state) * (state.led != 0)
    losing = _LEADS if not state.led else _DUCKS if hand & state.led else _DISCARDS
    winning = _WINS if state.played & 3 == 3 else _OVERTAKES
    at_stake = 0.1 * state.trick_points * (state.led != 0)
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        rivals = unseen & SUIT[card]
        count, beaten = count_bits(rivals), count_bits(rivals & ((1 << card) - 1))
        danger, trump = (beaten + 0.5) * _INVERSE[count], TRUMPS >> card & 1
        row = weights[winning if beating >> card & 1 else losing]
        appeal = (
            (row[0] + row[1] * danger)  # the share of its suit's unseen cards that it beats
            + (row[2] * (0.1 * POINTS[card]) + row[3] * trump)
            + (row[4] * (0.5 * (1 - trump) * count_bits(hand & SUIT[card])) + row[5] * (beaten == count))
            + (row[6] * at_stake + row[7] * danger * trump)
            + row[8] * _INVERSE[count] * (1 - trump)  # high where others will soon be void
        )
        best, best_appeal = (card, appeal) if appeal > best_appeal else (best, best_appeal)
    return int(best)
