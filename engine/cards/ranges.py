"""Ranges of two-card hands, such as `TT+, AQs+, AsKd, 76s:0.5`."""

import itertools
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..formatting import number_text
from .deck import DECK_SIZE, RANK_COUNT, RANKS, SUITS, card_names, mask_of
from .range_text import Token, read_tokens

HAND_CARDS = np.array(list(itertools.combinations(range(DECK_SIZE), 2)))
HANDS = (1 << HAND_CARDS).sum(axis=1)
"""These are the 1,326 hands as masks. A range has a weight for each."""

_ACE = RANKS.index("A")
_HIGH = (HAND_CARDS % RANK_COUNT).max(axis=1)
_LOW = (HAND_CARDS % RANK_COUNT).min(axis=1)
_SUITED = HAND_CARDS[:, 0] // RANK_COUNT == HAND_CARDS[:, 1] // RANK_COUNT
_CHART_ROWS = _ACE - np.where(_SUITED, _HIGH, _LOW)
_CHART_COLUMNS = _ACE - np.where(_SUITED, _LOW, _HIGH)
CHART_CELLS = RANK_COUNT * _CHART_ROWS + _CHART_COLUMNS
"""This is each hand's cell of the 13 × 13 chart, row by row. Aces come first, and suited hands above the diagonal."""

_CLASS = re.compile(f"([{RANKS}])([{RANKS}])([SO]?)")
_ONE_HAND = re.compile(2 * f"([{RANKS}])([{SUITS.upper()}])")
_ALL_HANDS = ("ANY", "RANDOM")
_PERCENT = 100
_NOTED_DECIMALS = 7
_WRITTEN_DECIMALS = 4
_WRITTEN_ORDER = np.lexsort((-HANDS, ~_SUITED, -_LOW, -_HIGH, _HIGH != _LOW))
"""Pairs come first, and then the other hands by their high card."""


def cell_name(cell: int) -> str:
    """Name a cell of the chart, as in `QQ`, `AKs` or `AKo`."""
    row, column = divmod(cell, RANK_COUNT)
    ranks = RANKS[_ACE - min(row, column)] + RANKS[_ACE - max(row, column)]
    if row == column:
        return ranks
    return ranks + ("s" if row < column else "o")


def read_range(
    text: str, members: Callable[[str, str], np.ndarray] | None = None, size: int = len(HANDS)
) -> np.ndarray:
    """Read a range as a weight for each hand. Where its tokens overlap, the later one's weight counts.

    A game with other hands than hold'em's gives their number as `size`, and says which `members` a token has.
    """
    weights = np.zeros(size)
    for token in read_tokens(text):
        if token.hands in _ALL_HANDS:
            weights[:] = token.weight
        else:
            weights[(members or _members)(token.hands, token.text)] = token.weight
    if not weights.any():
        raise InputError(f"the range {text!r} is empty")
    return weights


def read_ranges_on(board: int, ranges: Iterable[str]) -> np.ndarray:
    """Read a row of weights for each range, with zero for the hands that hold a card of the board."""
    texts = list(ranges)
    weights = np.array([read_range(text) * (HANDS & board == 0) for text in texts])
    for text, row in zip(texts, weights, strict=True):
        if not row.any():
            raise InputError(f"every hand of {text!r} repeats a card of the board")
    return weights


def range_doubts(*ranges: str) -> list[str]:
    """Give a note, once, for each thing in these valid ranges of two-card hands that was probably meant otherwise."""
    doubts = []
    for text in ranges:
        tokens = list(read_tokens(text))
        doubts += [_doubt_about_plus(token) for token in tokens]
        doubts.append(_doubt_about_percentages(tokens))
    return [doubt for doubt in dict.fromkeys(doubts) if doubt]


def _doubt_about_plus(token: Token) -> str | None:
    """Some tools read `98s+` as all higher connectors. No tool can mean more by `AKs+` or `AA+`, so those pass."""
    shape = _read_shape(token.hands[:-1]) if token.hands.endswith("+") else None
    if not shape or shape.gap != 1 or shape.high == _ACE:
        return None
    highest = _Shape(_ACE, _ACE - 1, shape.suits)
    return (
        f"The + in {shape.name}+ adds nothing, since it raises only the kicker. For all connectors from there up, "
        f"write {highest.name}-{shape.name}; for that hand alone, write {shape.name}."
    )


def _doubt_about_percentages(tokens: Iterable[Token]) -> str | None:
    """Percentages that are all below 1, and have no % sign, were probably meant as shares."""
    largest = max((token.weight for token in tokens if token.is_percentage and "%" not in token.text), default=0)
    if not 0 < largest < 1 / _PERCENT:
        return None
    written = _PERCENT * largest
    number = number_text(written, _NOTED_DECIMALS)
    return (
        f"A weight after @ or in brackets is a percentage, so {number} is only {number}%. "
        f"If you meant a share of {number}, write {number_text(_PERCENT * written, _NOTED_DECIMALS)}."
    )


class _Shape(NamedTuple):
    """A class of hands such as `AKs`, or one hand such as `AhKd`. Ranks are places in RANKS."""

    high: int
    low: int
    suits: str
    """This is `s`, `o`, nothing for both, or the suits of the high and of the low card."""

    @property
    def gap(self) -> int:
        return self.high - self.low

    @property
    def is_one_hand(self) -> bool:
        return len(self.suits) == 2

    @property
    def name(self) -> str:
        if self.is_one_hand:
            return RANKS[self.high] + self.suits[0] + RANKS[self.low] + self.suits[1]
        return RANKS[self.high] + RANKS[self.low] + self.suits

    def members(self) -> np.ndarray:
        """Tell for each of the 1,326 hands whether it has this shape."""
        if self.is_one_hand:
            return np.asarray(mask_of(self.name) == HANDS)
        chosen = (self.high == _HIGH) & (self.low == _LOW)
        if self.suits:
            chosen &= (self.suits == "s") == _SUITED
        return np.asarray(chosen)


def _read_shape(hands: str) -> _Shape | None:
    if found := _ONE_HAND.fullmatch(hands):
        cards = [(RANKS.index(rank), suit.lower()) for rank, suit in (found.group(1, 2), found.group(3, 4))]
        (low, low_suit), (high, high_suit) = sorted(cards)
        return _Shape(high, low, high_suit + low_suit)
    found = _CLASS.fullmatch(hands)
    if not found or (found[1] == found[2] and found[3]):
        return None
    low, high = sorted(map(RANKS.index, found.group(1, 2)))
    return _Shape(high, low, found[3].lower())


def _ends(hands: str, token: str) -> tuple[_Shape, _Shape]:
    """Read the two ends of a span. A token that is no span has the same shape at both."""
    start = _read_shape(hands[:-1]) if hands.endswith("+") else None
    if start:  # + raises a pair, or else only the kicker
        if start.gap:
            return start, start._replace(low=start.high - 1)
        return start, start._replace(high=_ACE, low=_ACE)
    first, dash, last = hands.partition("-")
    start = _read_shape(first)
    end = _read_shape(last) if dash else start
    if start and end:
        return start, end
    if hands.endswith("%"):
        raise InputError(f"{token!r} names no hands, and tools disagree on which are the best; list the hands instead")
    raise InputError(f"unknown range token {token!r}; write hands like QQ, AKs, AKo, AsAh, TT+, A9s-A6s or any")


def _members(hands: str, token: str) -> np.ndarray:
    """Tell for each of the 1,326 hands whether a token names it."""
    bottom, top = sorted(_ends(hands, token), key=lambda end: end.low)
    same_gap = bottom.gap == top.gap
    same_top = bottom.high == top.high and top.gap > 0
    if not (same_gap or same_top) or bottom.suits != top.suits:
        raise InputError(f"the ends of {token!r} must be alike in their suits, and share their top card or their gap")
    chosen = np.full(len(HANDS), False)
    for low in range(bottom.low, top.low + 1):
        chosen |= _Shape(low + top.gap if same_gap else top.high, low, top.suits).members()
    return chosen


def weighted_text(hands: Iterable[tuple[str, float]]) -> str:
    """Write names with weights from 0 to 1, as in `QQ,AsKd:0.53`. A weight that rounds to zero is left out."""
    tokens = []
    for name, weight in hands:
        rounded = round(float(weight), _WRITTEN_DECIMALS)
        if rounded == 1:
            tokens.append(name)
        elif rounded > 0:
            tokens.append(f"{name}:{number_text(rounded, _WRITTEN_DECIMALS)}")
    return ",".join(tokens)


def write_range(weights: np.ndarray, board: int = 0) -> str:
    """Write a weight for each of the 1,326 hands as text that `read_range` and other poker tools read.

    A class such as `AKs` stands for its combinations where all that the board leaves have the same weight.
    """
    rounded = weights.round(_WRITTEN_DECIMALS)
    possible = _WRITTEN_ORDER[HANDS[_WRITTEN_ORDER] & board == 0]
    named: list[tuple[str, float]] = []
    for cell, members in itertools.groupby(possible, key=lambda hand: int(CHART_CELLS[hand])):
        hands = list(members)
        if len(set(rounded[hands])) == 1:
            named.append((cell_name(cell), rounded[hands[0]]))
        else:
            named += [("".join(card_names(int(HANDS[hand]))), rounded[hand]) for hand in hands]
    return weighted_text(named)
