"""A hand's value and its equity, for hold'em bots. They take cards as a view has them.

A bot's process is new in each match, and a sandbox hides the cache of compiled kernels from it. So nothing here is
compiled, and every table is built on import: the first call is about as quick as any other.
"""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from .deck import DECK_SIZE, FULL_BOARD, HOLE_SIZE, RANK_COUNT, card_name, read_cards
from .hand_names import hand_name
from .score_tables import (
    CATEGORIES,
    CATEGORY_SHIFT,
    FIVE_OF_A_SUIT,
    FLUSH,
    HIGH_CODE,
    HIGH_SHIFT,
    HIGH_START,
    KEYS,
    LOW_CODE,
    LOW_PLACE,
    MAX_CARDS,
    ONE_SUIT,
    PLAIN,
    PLAIN_TABLES,
    SUIT_BIAS,
    SUIT_SHIFT,
)

Cards = Sequence[str] | str
"""Cards are names, as in `("As", "Kd")`, or one text, as in `"As Kd"`."""

MAX_OPPONENTS = 8
MAX_SAMPLES = 10**8
_BATCH = 2000
"""This many samples are dealt from one shuffle. Their arrays fit in the processor's cache."""

_NUMBERS = {card_name(card): card for card in range(DECK_SIZE)}
_KEYS = KEYS.tolist()
_MASKS = 1 << np.arange(DECK_SIZE)
_KEYS_AND_MASKS = np.array([KEYS, _MASKS])
_SUIT_PLACES = (np.arange(64) - SUIT_SHIFT) // 4 * RANK_COUNT
"""By the bit of a key that marks a flush, this is where that suit starts in a mask."""
# Python reads single numbers from a memoryview several times faster than from an array.
_LOW_PLACE = LOW_PLACE.data
_FLUSH = FLUSH.data
_PLAIN_TABLES = [(high_start.data, plain.data) for high_start, plain in PLAIN_TABLES]


class HandValue(int):
    """A hand's value is a number that is higher for a better hand, and equal for hands that split the pot."""

    __slots__ = ()

    @property
    def category(self) -> str:
        """The kind of hand: high_card, pair, two_pair, trips, straight, flush, full_house, quads or straight_flush."""
        return CATEGORIES[self >> CATEGORY_SHIFT]

    @property
    def name(self) -> str:
        """The hand in words, as in `two pair, kings and nines`."""
        return hand_name(self)


def _card_numbers(cards: Cards) -> list[int]:
    """Read cards. A view's own spelling is looked up, and any other takes the slower way that names what is wrong."""
    if isinstance(cards, str):
        return read_cards(cards)
    try:
        names = tuple(cards)
        return [_NUMBERS[name] for name in names]
    except KeyError:
        return read_cards(" ".join(map(str, names)))
    except TypeError:
        raise InputError(f"give cards as a view has them, such as ('As', 'Kd'), not {cards!r}") from None


def _key_and_mask(cards: list[int]) -> tuple[int, int]:
    key = SUIT_BIAS
    mask = 0
    for card in cards:
        key += _KEYS[card]
        mask |= 1 << card
    if mask.bit_count() < len(cards):
        raise InputError(f"a card is repeated in {' '.join(map(card_name, cards))}")
    return key, mask


def hand_value(cards: Cards) -> HandValue:
    """Value the best five of up to seven cards, as in `hand_value(view.hole + view.board)`."""
    numbers = _card_numbers(cards)
    if not 1 <= len(numbers) <= MAX_CARDS:
        raise InputError(f"a hand has from 1 to {MAX_CARDS} cards, not {len(numbers)}")
    key, mask = _key_and_mask(numbers)
    if flush := key & FIVE_OF_A_SUIT:
        suit = (flush.bit_length() - 1 - SUIT_SHIFT) // 4
        return HandValue(_FLUSH[mask >> RANK_COUNT * suit & ONE_SUIT])
    high_start, plain = _PLAIN_TABLES[len(numbers)]
    return HandValue(plain[_LOW_PLACE[key & LOW_CODE] + high_start[key >> HIGH_SHIFT & HIGH_CODE]])


def _dealing_plan(deck_size: int) -> np.ndarray:
    """Choose, by card dealt and by sample, the place in a shuffled deck that the card comes from.

    The deck is shuffled for each use, so one plan serves for ever and every deal is equally likely. Each choice of
    places is used in all of its turns round the deck, so that every card plays every part about equally often.
    """
    most_dealt = FULL_BOARD + HOLE_SIZE * MAX_OPPONENTS
    rng = np.random.default_rng(deck_size)
    choices = rng.random((deck_size, _BATCH // deck_size + 1)).argsort(axis=0)[:most_dealt]
    places = (choices[:, :, None] + np.arange(deck_size)) % deck_size
    return np.ascontiguousarray(places.reshape(most_dealt, -1)[:, :_BATCH])


_DEALING_PLANS = [_dealing_plan(DECK_SIZE - HOLE_SIZE - shown) for shown in range(FULL_BOARD + 1)]
"""These are by the number of cards on the board."""


def _scores(keys: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Score hands of seven cards."""
    scores: np.ndarray = PLAIN.take(LOW_PLACE.take(keys & LOW_CODE) + HIGH_START.take(keys >> HIGH_SHIFT & HIGH_CODE))
    suit_marks = keys & FIVE_OF_A_SUIT
    (flushes,) = suit_marks.astype(bool).nonzero()
    if len(flushes):
        shifts = _SUIT_PLACES.take(np.bitwise_count(suit_marks[flushes] - 1))
        scores[flushes] = FLUSH.take(masks[flushes] >> shifts & ONE_SUIT)
    return scores


def _pots_won(hole: np.ndarray, board: np.ndarray, dealt: np.ndarray, missing: int) -> float:
    """Add up the shares of a batch's pots that the hole cards win.

    Each array has keys in its first half and masks in its second. `dealt` is then by card and by sample: the `missing`
    cards of the board, and two for each opponent.
    """
    _, cards, samples = dealt.shape
    players = 1 + (cards - missing) // HOLE_SIZE
    hands = np.empty((2, players, samples), np.int64)
    hands[:, :1] = hole
    np.add(dealt[:, missing::2], dealt[:, missing + 1 :: 2], out=hands[:, 1:])
    hands += board + np.add.reduce(dealt[:, :missing], axis=1, keepdims=True)
    scores = _scores(hands[0].ravel(), hands[1].ravel()).reshape(players, samples)
    if players == 2:  # counting is quicker than sharing, and a tie is half a pot
        return int(np.count_nonzero(scores[0] > scores[1]) + np.count_nonzero(scores[0] >= scores[1])) / 2
    is_best = scores == scores.max(axis=0)
    return float((is_best[0] / is_best.sum(axis=0)).sum())


def _check_count(name: str, count: object, most: int) -> None:
    if not isinstance(count, (int, np.integer)) or not 1 <= count <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most:,}, not {count!r}")


def hand_equity(
    hole: Cards,
    board: Cards = (),
    opponents: int = 1,
    *,
    samples: int = 500,
    rng: np.random.Generator | None = None,
) -> float:
    """Estimate the share of the pot, from 0 to 1, that `hole` wins at a showdown against unknown hands.

    The standard error is about 0.5 / √samples at most. Without `rng`, the deals come from NumPy's global generator.
    """
    hole_cards = _card_numbers(hole)
    board_cards = _card_numbers(board)
    if len(hole_cards) != HOLE_SIZE:
        raise InputError(f"a player holds two cards, not {len(hole_cards)}")
    if len(board_cards) > FULL_BOARD:
        raise InputError(f"a board has at most five cards, not {len(board_cards)}")
    _check_count("opponents", opponents, MAX_OPPONENTS)
    _check_count("samples", samples, MAX_SAMPLES)
    seen_key, seen = _key_and_mask(hole_cards + board_cards)
    board_key, board_mask = _key_and_mask(board_cards)
    known = np.array([seen_key - board_key, seen - board_mask, board_key, board_mask]).reshape(2, 2, 1, 1)
    (unseen,) = (_MASKS & ~seen).nonzero()
    missing = FULL_BOARD - len(board_cards)
    plan = _DEALING_PLANS[len(board_cards)][: missing + HOLE_SIZE * opponents]
    shuffle = np.random.shuffle if rng is None else rng.shuffle
    won = 0.0
    for done in range(0, samples, _BATCH):
        shuffle(unseen)
        dealt = _KEYS_AND_MASKS.take(unseen, axis=1).take(plan[:, : samples - done], axis=1)
        won += _pots_won(known[0], known[1], dealt, missing)
    return won / int(samples)
