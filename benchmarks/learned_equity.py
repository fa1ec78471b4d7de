"""The accuracy and the speed of the equity network."""

from functools import partial

import numpy as np

from sparring.engine.cards.deck import DECK, DECK_SIZE
from sparring.engine.cards.equity_network import EQUITIES, learned_equities
from sparring.engine.cards.evaluator import draw_cards
from sparring.engine.cards.strength import MEMO, equity_of, sampled_equity
from sparring.engine.compiled.jit import kernel
from sparring.engine.compiled.pointers import scratch
from sparring.engine.compiled.streams import new_stream

from .measure import race, show

STREETS = {"flop": 3, "turn": 4, "river": 5}
TRUE_SHUFFLES = 200
"""The true equity is sampled from so many shuffles. It is within about 0.4 points, which both errors include."""
ACCURACY_HANDS = 2000
SPEED_HANDS = 400_000
"""These are too many for the sample's memory to help, as the hands of different deals are."""


def random_hands(count: int, board_sizes: list[int]) -> np.ndarray:
    """Return rows of a hole and a board, from a seed that fitting never used."""
    hands = np.zeros((count, 2), np.int64)
    _deal(new_stream(2027), np.array(board_sizes), hands)
    return hands


@kernel
def _deal(stream, board_sizes, hands):
    for row in range(len(hands)):
        hands[row, 0] = draw_cards(stream, DECK, DECK_SIZE, 2)[0]
        hands[row, 1] = draw_cards(stream, DECK ^ hands[row, 0], DECK_SIZE - 2, board_sizes[row % len(board_sizes)])[0]


@kernel
def by_network(hands, opponents, results):
    """Write each hand's equity by the network, and count them."""
    equities = scratch(EQUITIES, np.float32)
    for row in range(len(hands)):
        learned_equities(hands[row, 0], hands[row, 1], equities)
        results[row] = equities[opponents - 1]
    return len(hands)


@kernel
def by_sample(hands, opponents, memo, results):
    """Write each hand's equity by the sample, and count them."""
    for row in range(len(hands)):
        results[row] = equity_of(hands[row, 0], hands[row, 1], opponents, memo)
    return len(hands)


def errors_on(board_size: int, opponents: int) -> np.ndarray:
    """Return the root mean square errors of the network and of the sample, in points."""
    hands = random_hands(ACCURACY_HANDS, [board_size])
    stream = new_stream(1)
    truth = [sampled_equity(hole, board, opponents, TRUE_SHUFFLES, stream) for hole, board in hands.tolist()]
    results = np.zeros((2, len(hands)))
    learned, sampled = results
    by_network(hands, opponents, learned)
    by_sample(hands, opponents, MEMO, sampled)
    return 100 * np.sqrt(np.square(results - truth).mean(axis=1))


def learned_equity() -> None:
    """The equity network against the sample that it stands in for, after the flop."""
    for opponents in (1, 2, 7):
        errors = np.array([errors_on(board_size, opponents) for board_size in STREETS.values()])
        for street, (learned, sampled) in zip(STREETS, errors, strict=True):
            show(f"Error against {opponents} on the {street}, where the sample's is {sampled:.2f}", learned, " points")
        learned, sampled = np.sqrt(np.square(errors).mean(axis=0))
        show(f"Error against {opponents} on all three", learned, " points", at_most=round(sampled, 2))
    hands = random_hands(SPEED_HANDS, list(STREETS.values()))
    results = np.zeros(len(hands))
    for opponents in (1, 2):
        race(
            f"Equities against {opponents}",
            partial(by_network, hands, opponents, results),
            partial(by_sample, hands, opponents, MEMO, results),
            target=3,
            rounds=3,
        )


BENCHMARKS = [learned_equity]
