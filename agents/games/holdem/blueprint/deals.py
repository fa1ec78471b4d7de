"""Deals for training, as the solver takes them. A group of them shares one board, whose hands are ranked once."""

import numpy as np

from .....engine.cards.dealing import draw_card, random_fraction
from .....engine.cards.deck import DECK, FULL_BOARD
from .....engine.cards.evaluator import draw_cards, key_of, score
from .....engine.cards.ranges import HANDS
from .....engine.cards.suits import HAND_NUMBERS
from .....engine.compiled.bits import count_bits
from .....engine.compiled.jit import Record, inlined, inner, kernel
from .....engine.compiled.pointers import scratch
from .....engine.compiled.streams import CARDS_LANE, STREAM, open_stream, uniform
from ....algorithms.blueprint.abstract_tree import MAX_STREETS, section_of
from ....algorithms.blueprint.solver import GROUP
from .buckets import FLOP, RIVER, find_buckets

_RUNOUTS = 8
"""An all-in before the river is scored over so many boards, which takes most of its luck out of the regrets."""
_HANDS_A_GROUP = 2 * GROUP
_FLOP_CARDS = 3


@inlined
def _draw_hand(deck: int, stream: Record) -> int:
    """Draw two cards from the deck, and return their place in HANDS."""
    first, fraction = draw_card(random_fraction(stream), deck, count_bits(deck))
    second, _ = draw_card(fraction, deck ^ 1 << first, count_bits(deck) - 1)
    return int(HAND_NUMBERS[first, second])


@inner
def _edge(first: int, second: int, board: int, runouts: int, stream: Record) -> float:
    """Return the first hand's share of wins less that of losses, over some ways to complete the board."""
    first_key = key_of(first | board)
    second_key = key_of(second | board)
    deck = DECK ^ first ^ second ^ board
    edge = 0
    for _ in range(runouts):
        cards, key = draw_cards(stream, deck, count_bits(deck), FULL_BOARD - count_bits(board))
        first_score = score(first_key + key, first | board | cards)
        second_score = score(second_key + key, second | board | cards)
        edge += int(first_score > second_score) - int(first_score < second_score)
    return edge / runouts


@inlined
def _draw_depth(shares: np.ndarray, stream: Record) -> int:
    """Draw the tree that a deal trains, by the trees' shares. The deepest gets whatever the others leave."""
    point = uniform(stream)
    depth = len(shares) - 1
    while depth and point >= shares[depth]:
        point -= shares[depth]
        depth -= 1
    return depth


@kernel
def draw_deals(cards: Record, depth_shares: np.ndarray, seed: int, first: int, deals: np.ndarray) -> None:
    """Fill in the deals from number `first` on: each one's tree, its buckets and its edge on each street."""
    stream = scratch(1, STREAM)[0]
    boards = scratch(MAX_STREETS, np.int64)
    hands = scratch(_HANDS_A_GROUP, np.int64)
    buckets = scratch(_HANDS_A_GROUP, np.int64)
    for start in range(0, len(deals), GROUP):
        open_stream(stream, seed, first + start, CARDS_LANE)
        boards[0] = 0
        for street in range(FLOP, MAX_STREETS):
            deck = DECK ^ boards[street - 1]
            turned, _ = draw_cards(stream, deck, count_bits(deck), _FLOP_CARDS if street == FLOP else 1)
            boards[street] = boards[street - 1] | turned
        for number in range(GROUP):
            deck = DECK ^ boards[RIVER]
            hands[2 * number] = _draw_hand(deck, stream)
            hands[2 * number + 1] = _draw_hand(deck ^ HANDS[hands[2 * number]], stream)
            deals[start + number].branch = _draw_depth(depth_shares, stream)
        for street in range(MAX_STREETS):
            find_buckets(cards, street, boards[street], hands, buckets)
            runouts = 1 if street == RIVER else _RUNOUTS
            for number in range(GROUP):
                deal = deals[start + number]
                for player in range(2):
                    deal.buckets[section_of(player, street)] = buckets[2 * number + player]
                first_hole = HANDS[hands[2 * number]]
                second_hole = HANDS[hands[2 * number + 1]]
                deal.edges[street] = _edge(first_hole, second_hole, boards[street], runouts, stream)
