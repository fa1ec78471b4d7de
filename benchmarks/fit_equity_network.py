"""Fit the equity network: `python -m benchmarks.fit_equity_network FILE.npy`. It takes about three minutes.

Labels are small samples, whose noise averages out. The tiers rank hands by the network's own equity, so it is fitted
twice: first without them, and then with the tiers that the first fit gives.
"""

import sys

import numpy as np
import torch

from sparring.engine.cards.deck import DECK, DECK_SIZE, FULL_BOARD, STARTING_HANDS
from sparring.engine.cards.equity_network import (
    EQUITIES,
    MOST_OPPONENTS,
    NETWORK,
    TIER_EDGES,
    TIERS,
    equities_by,
    starting_hand,
)
from sparring.engine.cards.evaluator import draw_cards, key_of, score
from sparring.engine.cards.hand_features import FEATURES, describe_hand
from sparring.engine.cards.strength import sampled_equity
from sparring.engine.compiled.jit import kernel
from sparring.engine.compiled.pointers import scratch
from sparring.engine.compiled.streams import below, new_stream

from .lookup_fitting import fit

HANDS_A_BOARD = 200
"""So many random hands stand for all that a board leaves."""
ROWS_A_BOARD = 8
CELLS_A_BOARD = ROWS_A_BOARD * TIERS
RUNOUTS = 10
TIER_ENDS = np.rint(HANDS_A_BOARD * np.array(TIER_EDGES)).astype(np.int64)
UNKNOWN = -1.0
"""This is the label of a tier whose sampled hands were all blocked."""


@kernel
def deal_ranked(weights, board, board_size, stream, hands):
    """Fill in random hands, the strongest first."""
    strengths = scratch(HANDS_A_BOARD, np.float32)
    equities = scratch(EQUITIES, np.float32)
    for count in range(HANDS_A_BOARD):
        hand = draw_cards(stream, DECK ^ board, DECK_SIZE - board_size, 2)[0]
        equities_by(weights, hand, board, equities)
        place = count
        while place and strengths[place - 1] < equities[0]:
            strengths[place] = strengths[place - 1]
            hands[place] = hands[place - 1]
            place -= 1
        strengths[place] = equities[0]
        hands[place] = hand


@kernel
def label_tiers(board, board_size, hands, holes, stream, labels):
    """Play each of the holes against the ranked hands, on a few runouts."""
    scores = scratch(HANDS_A_BOARD, np.int64)
    won = scratch(CELLS_A_BOARD, np.int64)
    met = scratch(CELLS_A_BOARD, np.int64)
    for cell in range(len(won)):
        won[cell] = 0
        met[cell] = 0
    for _ in range(RUNOUTS if board_size < FULL_BOARD else 1):
        full = board | draw_cards(stream, DECK ^ board, DECK_SIZE - board_size, FULL_BOARD - board_size)[0]
        key = key_of(full)
        for number in range(HANDS_A_BOARD):
            scores[number] = 0 if hands[number] & full else score(key + key_of(hands[number]), full | hands[number])
        for row in range(ROWS_A_BOARD):
            if holes[row] & full:
                continue
            own = score(key + key_of(holes[row]), full | holes[row])
            for tier in range(TIERS):
                for number in range(TIER_ENDS[tier - 1] if tier else 0, TIER_ENDS[tier]):
                    is_free = hands[number] & (full | holes[row]) == 0
                    won[row * TIERS + tier] += is_free * (int(own > scores[number]) + int(own >= scores[number]))
                    met[row * TIERS + tier] += is_free * 2
    for cell in range(len(won)):
        labels[cell // TIERS, MOST_OPPONENTS + cell % TIERS] = won[cell] / met[cell] if met[cell] else UNKNOWN


@kernel
def label_boards(weights, has_tiers, is_preflop, stream, values, labels):
    """Fill in rows of features and labels. Before the flop, the first feature is the kind of hand."""
    hands = scratch(HANDS_A_BOARD, np.int64)
    holes = scratch(ROWS_A_BOARD, np.int64)
    for first in range(0, len(labels), ROWS_A_BOARD):
        board_size = 0 if is_preflop else 3 + below(stream, 3)
        board = draw_cards(stream, DECK, DECK_SIZE, board_size)[0]
        for row in range(ROWS_A_BOARD):
            holes[row] = draw_cards(stream, DECK ^ board, DECK_SIZE - board_size, 2)[0]
            if is_preflop:
                values[first + row, 0] = starting_hand(holes[row])
            else:
                describe_hand(holes[row], board, values[first + row])
            opponents = 2 + below(stream, MOST_OPPONENTS - 1)
            labels[first + row, 0] = sampled_equity(holes[row], board, 1, 4, stream)
            labels[first + row, opponents - 1] = sampled_equity(holes[row], board, opponents, 2, stream)
        if has_tiers:
            deal_ranked(weights, board, board_size, stream, hands)
            label_tiers(board, board_size, hands, holes, stream, labels[first:])


def labelled(rows, seed, ranking=None, is_preflop=False):
    """Return so many rows of features and of labels. With the weights `ranking`, the tiers are labelled too."""
    values = np.zeros((rows, len(FEATURES)), np.int32)
    labels = np.full((rows, EQUITIES), UNKNOWN, np.float32)
    weights = np.zeros(1, np.float32) if ranking is None else ranking
    label_boards(weights, ranking is not None, is_preflop, new_stream(seed), values, labels)
    return values, labels


def squared_error(outputs, labels):
    """Return the loss. Each number of opponents is labelled in few rows, so those labels count for more."""
    importance = torch.tensor([4.0] * MOST_OPPONENTS + [1.0] * TIERS)
    return ((outputs.sigmoid() - labels).square() * importance * (labels != UNKNOWN)).mean()


def fitted(rows, epochs, seed, ranking=None):
    """Return the flat weights: the table of starting hands, and then the network for later streets."""
    values, labels = labelled(rows // 2, seed, ranking, is_preflop=True)
    sums = np.zeros((STARTING_HANDS, EQUITIES))
    counts = np.zeros((STARTING_HANDS, EQUITIES))
    np.add.at(sums, values[:, 0], labels * (labels != UNKNOWN))
    np.add.at(counts, values[:, 0], labels != UNKNOWN)
    table = (sums / np.maximum(counts, 1)).astype(np.float32)
    network = fit(NETWORK, *labelled(rows, seed + 1, ranking), squared_error, epochs)
    return np.concatenate([table.ravel(), network])


if __name__ == "__main__":
    without_tiers = fitted(rows=800_000, epochs=4, seed=1)
    np.save(sys.argv[1], fitted(rows=3_200_000, epochs=7, seed=3, ranking=without_tiers))
