"""How one hand fares at a showdown against each of the 1,326.

That is given as an *edge*: the chance of winning less that of losing. So a showdown is worth the stake times the edge.
"""

import numpy as np

from .....engine.cards.deck import DECK_SIZE, FULL_BOARD
from .....engine.cards.evaluator import HAND_KEYS, key_of, score
from .....engine.cards.ranges import HANDS
from .....engine.compiled.jit import kernel

_CARDS = 1 << np.arange(DECK_SIZE)


@kernel
def _add_showdowns(
    hole: int, boards: np.ndarray, hands: np.ndarray, keys: np.ndarray, leads: np.ndarray, counts: np.ndarray
) -> None:
    """Add up, for each of `hands`, the boards that it can meet and how many more of them `hole` wins than loses."""
    for board in boards:
        board_key = key_of(board)
        own = score(board_key + key_of(hole), board | hole)
        taken = board | hole
        for hand in range(len(hands)):
            if not hands[hand] & taken:
                other = score(board_key + keys[hand], board | hands[hand])
                leads[hand] += int(own > other) - int(own < other)
                counts[hand] += 1


def _full_boards(hole: int, board: int, shuffles: int, rng: np.random.Generator) -> np.ndarray:
    """Complete a board in every way if it lacks at most one card, and else from each place of some shuffled decks.

    Every card then comes equally often, which makes the sample far steadier than as many separate deals.
    """
    missing = FULL_BOARD - board.bit_count()
    if not missing:
        return np.array([board])
    deck = _CARDS[_CARDS & (hole | board) == 0]
    if missing == 1:
        return np.asarray(deck | board)
    decks = np.array([rng.permutation(deck) for _ in range(shuffles)])
    rings = np.concatenate([decks, decks[:, :missing]], axis=1)
    runouts = sum(rings[:, place : place + len(deck)] for place in range(missing))
    return np.ravel(runouts | board)


def showdown_edges(hole: int, board: int, shuffles: int, rng: np.random.Generator) -> np.ndarray:
    """Return the edge of `hole` over each hand, or zero where they cannot meet.

    It is exact from the turn on. Earlier it is an unbiased estimate, from about fifty boards for each shuffle.
    """
    leads = np.zeros(len(HANDS), np.int32)
    counts = np.zeros(len(HANDS), np.int32)
    _add_showdowns(hole, _full_boards(hole, board, shuffles, rng), HANDS, HAND_KEYS, leads, counts)
    return np.asarray(leads / np.maximum(counts, 1))
