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
from .deck import DECK, mask_of
from .evaluator import card_key, draw_cards, key_of, score
from .ranges import HANDS, read_range

MAX_PLAYERS = 9
EXACT_EVALUATIONS = 400_000_000
"""About a second's work."""
_MAX_LISTED_DEALS = 3_000_000
_NARROW = 100
_TRIES_A_ROUND = 4000
_MAX_ROUNDS = 30
_WANTED_MARGIN = 0.0005
_BLOCKED = "the ranges block each other: no deal gives everyone a hand"


class Equities(BaseModel):
    equities: list[float]
    ci95: list[tuple[float, float]]
    exact: bool
    boards: int
    """How many were dealt."""


@inlined
def _share_pot(hands: np.ndarray, keys: np.ndarray, board: int, key: int, weight: float, won: np.ndarray) -> None:
    best, winners = -1, 0
    for player in range(len(hands)):
        strength = score(key + keys[player], board | hands[player])
        winners = (winners if strength <= best else 0) | int(strength >= best) << player
        best = max(best, strength)
    share = weight / count_bits(winners)
    for player in range(len(hands)):
        won[player] += share * (winners >> player & 1)


@kernel
def _enumerate(deals: np.ndarray, weights: np.ndarray, board: int, won: np.ndarray) -> None:
    keys, missing = scratch(MAX_PLAYERS, np.int64), 5 - count_bits(board)
    board_key = key_of(board)
    for deal in range(len(deals)):
        hands, deck = deals[deal], DECK ^ board
        for player in range(len(hands)):
            keys[player] = key_of(hands[player])
            deck ^= hands[player]
        places = (1 << missing) - 1  # which of the deck's cards come
        while places < 1 << count_bits(deck):
            cards, key = board, board_key
            for drawn in range(missing):
                card = nth_bit(deck, nth_bit(places, drawn))
                cards, key = cards | 1 << card, key + card_key(card)
            _share_pot(hands, keys, cards, key, weights[deal], won)
            if not missing:
                break
            carried = places + (places & -places)  # Gosper's hack: the next number with as many set bits
            places = carried | (places ^ carried) >> 2 + nth_bit(places, 0)


@inlined
def _draw_hand(hands: np.ndarray, cumulative: np.ndarray, used: int, stream: Record) -> tuple[int, float]:
    """A hand, and its importance weight. Narrow ranges skip blocked hands, since retrying could take for ever."""
    if len(hands) > _NARROW:
        low, high, point = 0, len(hands) - 1, uniform(stream)
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if cumulative[middle + 1] <= point else (low, middle)
        return hands[low], 0.0 if hands[low] & used else 1.0
    free = 0.0
    for n in range(len(hands)):
        free += (cumulative[n + 1] - cumulative[n]) * (hands[n] & used == 0)
    point, chosen = uniform(stream) * free, 0
    for n in range(len(hands)):
        if point >= 0 and not hands[n] & used:
            chosen, point = hands[n], point - (cumulative[n + 1] - cumulative[n])
    return chosen, free


@kernel
def _sample(
    ranges: np.ndarray, cumulative: np.ndarray, sizes: np.ndarray, board: int, stream: Record, won: np.ndarray
) -> int:
    hands, keys = scratch(MAX_PLAYERS, np.int64)[: len(sizes)], scratch(MAX_PLAYERS, np.int64)
    board_key, boards = key_of(board), 0
    for _ in range(_TRIES_A_ROUND):
        used, weight = board, 1.0
        for player in range(len(sizes)):
            hands[player], chance = _draw_hand(ranges[player, : sizes[player]], cumulative[player], used, stream)
            weight *= chance
            if not weight:
                break
            used |= hands[player]
            keys[player] = key_of(hands[player])
        if weight:
            cards, key = draw_cards(stream, DECK ^ used, 52 - count_bits(used), 5 - count_bits(board))
            _share_pot(hands, keys, board | cards, board_key + key, weight, won)
            boards += 1
    return boards


def equities(ranges: Sequence[str], board: str = "", seed: int = 0) -> Equities:
    """Each player's share of the pot. The chance of a deal is proportional to the product of its hands' weights."""
    if not 2 <= len(ranges) <= MAX_PLAYERS:
        raise InputError(f"give from 2 to {MAX_PLAYERS} hands or ranges, not {len(ranges)}")
    cards = mask_of(board)
    if cards.bit_count() > 5:
        raise InputError(f"a board has at most five cards, not {cards.bit_count()}")
    weights = np.array([read_range(text) * (HANDS & cards == 0) for text in ranges])
    for text, row in zip(ranges, weights, strict=True):
        if not row.any():
            raise InputError(f"every hand of {text!r} repeats a card of the board")
    weights /= weights.sum(axis=1, keepdims=True)
    order = np.argsort(np.count_nonzero(weights, axis=1), kind="stable")  # narrow ranges first: they block the most
    result = _exact(weights[order], cards) or _sampled(weights[order], cards, seed)
    back = np.argsort(order)
    result.equities, result.ci95 = [result.equities[n] for n in back], [result.ci95[n] for n in back]
    return result


def _exact(weights: np.ndarray, board: int) -> Equities | None:
    deals, chances = np.zeros((1, 0), np.int64), np.ones(1)
    for row in weights:
        held = np.flatnonzero(row)
        if len(deals) * len(held) > _MAX_LISTED_DEALS:
            return None
        deal, hand = np.nonzero(deals.sum(axis=1)[:, None] & HANDS[held] == 0)
        deals, chances = np.column_stack([deals[deal], HANDS[held[hand]]]), chances[deal] * row[held[hand]]
        if not len(deals):
            raise InputError(_BLOCKED)
    boards = len(deals) * math.comb(52 - board.bit_count() - 2 * len(weights), 5 - board.bit_count())
    if boards * len(weights) > EXACT_EVALUATIONS:
        return None
    won = np.zeros(len(weights))
    _enumerate(np.ascontiguousarray(deals), chances, board, won)
    shares = (won / won.sum()).tolist()
    return Equities(equities=shares, ci95=[(share, share) for share in shares], exact=True, boards=boards)


def _sampled(weights: np.ndarray, board: int, seed: int) -> Equities:
    order = np.argsort(weights == 0, axis=1, kind="stable")
    cumulative = np.pad(np.take_along_axis(weights, order, axis=1).cumsum(axis=1), ((0, 0), (1, 0)))
    table = HANDS[order], cumulative, np.count_nonzero(weights, axis=1), board, new_stream(seed)
    won, boards = np.zeros((BUCKETS, len(weights))), 0
    for _ in range(_MAX_ROUNDS):
        boards += sum(_sample(*table, bucket) for bucket in won)
        if np.count_nonzero(won.sum(axis=1)) < 2:
            raise InputError(f"{_BLOCKED}, or too few to sample")
        estimates = [Estimate.of_ratio(column, won.sum(axis=1)) for column in won.T]
        if max(estimate.margin for estimate in estimates) <= _WANTED_MARGIN:
            break
    return Equities(equities=[e.mean for e in estimates], ci95=[e.ci95 for e in estimates], exact=False, boards=boards)
