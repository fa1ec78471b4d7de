"""The equities of hands or ranges against each other: exact where that is quick, else sampled."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from ..compiled.bits import count_bits, nth_bit
from ..compiled.jit import Record, inlined, kernel
from ..compiled.pointers import scratch
from ..compiled.streams import new_stream, uniform
from ..errors import InputError
from ..ratings.estimate import BUCKETS, Estimate
from .deck import DECK, DECK_SIZE, FULL_BOARD, HOLE_SIZE, mask_of
from .evaluator import card_key, draw_cards, key_of, score
from .ranges import HANDS, read_ranges_on

MAX_PLAYERS = 9
EXACT_EVALUATIONS = 400_000_000
"""Equities are exact if they need at most this many hands scored, which is about a second's work."""
_MAX_LISTED_DEALS = 3_000_000
_NARROW = 100
"""A range of at most this many hands is narrow."""
_TRIES_A_ROUND = 4000
_MAX_ROUNDS = 30
_WANTED_MARGIN = 0.0005
_BLOCKED = "the ranges block each other: no deal gives everyone a hand"


class Equities(BaseModel):
    """These are the players' shares of the pot, in the order of their ranges."""

    equities: list[float]
    ci95: list[tuple[float, float]]
    exact: bool
    boards: int
    """This is how many boards were dealt."""


@inlined
def _share_pot(hands: np.ndarray, keys: np.ndarray, board: int, key: int, weight: float, won: np.ndarray) -> None:
    """Add this weight to `won`, shared among the best hands on a full board."""
    best = -1
    winners = 0
    for player in range(len(hands)):
        strength = score(key + keys[player], board | hands[player])
        if strength > best:
            winners = 0
        winners |= int(strength >= best) << player
        best = max(best, strength)
    share = weight / count_bits(winners)
    for player in range(len(hands)):
        won[player] += share * (winners >> player & 1)


@kernel
def _enumerate(deals: np.ndarray, weights: np.ndarray, board: int, won: np.ndarray) -> None:
    """Share the pot on every way to complete the board, for each deal of the players' hands."""
    keys = scratch(MAX_PLAYERS, np.int64)
    missing = FULL_BOARD - count_bits(board)
    board_key = key_of(board)
    for deal in range(len(deals)):
        hands = deals[deal]
        deck = DECK ^ board
        for player in range(len(hands)):
            keys[player] = key_of(hands[player])
            deck ^= hands[player]
        places = (1 << missing) - 1  # which of the deck's cards come
        while places < 1 << count_bits(deck):
            cards = board
            key = board_key
            for drawn in range(missing):
                card = nth_bit(deck, nth_bit(places, drawn))
                cards |= 1 << card
                key += card_key(card)
            _share_pot(hands, keys, cards, key, weights[deal], won)
            if not missing:
                break
            carried = places + (places & -places)  # Gosper's hack: the next number with as many set bits
            places = carried | (places ^ carried) >> 2 + nth_bit(places, 0)


@inlined
def _draw_hand(hands: np.ndarray, cumulative: np.ndarray, used: int, stream: Record) -> tuple[int, float]:
    """Draw a hand and its importance weight. A narrow range skips blocked hands, as retrying could take for ever."""
    if len(hands) > _NARROW:
        low = 0
        high = len(hands) - 1
        point = uniform(stream)
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if cumulative[middle + 1] <= point else (low, middle)
        return hands[low], 0.0 if hands[low] & used else 1.0
    free = 0.0
    for n in range(len(hands)):
        free += (cumulative[n + 1] - cumulative[n]) * (hands[n] & used == 0)
    point = uniform(stream) * free
    chosen = 0
    for n in range(len(hands)):
        if point >= 0 and not hands[n] & used:
            chosen = hands[n]
            point -= cumulative[n + 1] - cumulative[n]
    return chosen, free


@kernel
def _sample(
    ranges: np.ndarray, cumulative: np.ndarray, sizes: np.ndarray, board: int, stream: Record, won: np.ndarray
) -> int:
    """Share the pots of one round of random deals, and return how many of them gave everyone a hand."""
    hands = scratch(MAX_PLAYERS, np.int64)[: len(sizes)]
    keys = scratch(MAX_PLAYERS, np.int64)
    board_key = key_of(board)
    boards = 0
    for _ in range(_TRIES_A_ROUND):
        used = board
        weight = 1.0
        for player in range(len(sizes)):
            hands[player], chance = _draw_hand(ranges[player, : sizes[player]], cumulative[player], used, stream)
            weight *= chance
            if not weight:
                break
            used |= hands[player]
            keys[player] = key_of(hands[player])
        if weight:
            cards, key = draw_cards(stream, DECK ^ used, DECK_SIZE - count_bits(used), FULL_BOARD - count_bits(board))
            _share_pot(hands, keys, board | cards, board_key + key, weight, won)
            boards += 1
    return boards


def equities(ranges: Sequence[str], board: str = "", seed: int = 0) -> Equities:
    """Work out each player's share of the pot.

    The chance of a deal is proportional to the product of its hands' weights.
    """
    if not 2 <= len(ranges) <= MAX_PLAYERS:
        raise InputError(f"give from 2 to {MAX_PLAYERS} hands or ranges, not {len(ranges)}")
    cards = mask_of(board)
    if cards.bit_count() > FULL_BOARD:
        raise InputError(f"a board has at most five cards, not {cards.bit_count()}")
    weights = read_ranges_on(cards, ranges)
    weights /= weights.sum(axis=1, keepdims=True)
    order = np.argsort(np.count_nonzero(weights, axis=1), kind="stable")  # narrow ranges first: they block the most
    result = _exact(weights[order], cards) or _sampled(weights[order], cards, seed)
    back = np.argsort(order)
    result.equities = [result.equities[n] for n in back]
    result.ci95 = [result.ci95[n] for n in back]
    return result


def _exact(weights: np.ndarray, board: int) -> Equities | None:
    """List every deal and board, or return None if there are too many."""
    deals = np.zeros((1, 0), np.int64)
    chances = np.ones(1)
    for row in weights:
        held = np.flatnonzero(row)
        if len(deals) * len(held) > _MAX_LISTED_DEALS:
            return None
        deal, hand = np.nonzero(deals.sum(axis=1)[:, None] & HANDS[held] == 0)
        deals = np.column_stack([deals[deal], HANDS[held[hand]]])
        chances = chances[deal] * row[held[hand]]
        if not len(deals):
            raise InputError(_BLOCKED)
    unseen = DECK_SIZE - board.bit_count() - HOLE_SIZE * len(weights)
    boards = len(deals) * math.comb(unseen, FULL_BOARD - board.bit_count())
    if boards * len(weights) > EXACT_EVALUATIONS:
        return None
    won = np.zeros(len(weights))
    _enumerate(np.ascontiguousarray(deals), chances, board, won)
    shares = (won / won.sum()).tolist()
    return Equities(equities=shares, ci95=[(share, share) for share in shares], exact=True, boards=boards)


def _sampled(weights: np.ndarray, board: int, seed: int) -> Equities:
    """Sample in rounds, until the intervals are narrow enough or the rounds run out."""
    order = np.argsort(weights == 0, axis=1, kind="stable")
    cumulative = np.pad(np.take_along_axis(weights, order, axis=1).cumsum(axis=1), ((0, 0), (1, 0)))
    ranges = HANDS[order]
    sizes = np.count_nonzero(weights, axis=1)
    stream = new_stream(seed)
    won = np.zeros((BUCKETS, len(weights)))
    boards = 0
    for _ in range(_MAX_ROUNDS):
        boards += sum(_sample(ranges, cumulative, sizes, board, stream, bucket) for bucket in won)
        if np.count_nonzero(won.sum(axis=1)) < 2:
            raise InputError(f"{_BLOCKED}, or too few to sample")
        estimates = [Estimate.of_ratio(column, won.sum(axis=1)) for column in won.T]
        if max(estimate.margin for estimate in estimates) <= _WANTED_MARGIN:
            break
    means = [estimate.mean for estimate in estimates]
    return Equities(equities=means, ci95=[estimate.ci95 for estimate in estimates], exact=False, boards=boards)
