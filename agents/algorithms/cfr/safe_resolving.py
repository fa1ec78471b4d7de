"""Solving a part of a game again for one player, without opening it to an opponent whose range is not as believed.

The opponent arrives with the range that is believed, and beside it may bring any hand at all. For each hand they choose
between playing on and an *alternative*: what the hand could have won against the earlier strategy. So the new
strategy pays for every hand that it leaves better off than before, and within those bounds does its best against the
believed range.
"""

import numpy as np

from ....engine.trees.public_tree import Place
from .layout import Layout
from .solution import Solution
from .updates import iteration_walks, new_tables
from .variants import POSTFLOP_VARIANT, VARIANTS
from .walker import Walker

CAUTION = 10.0
"""The hands that the opponent may bring weigh this many times as much as the believed range, in all."""
_LEAST_MASS = 1e-9


def reply_returns(solution: Solution, place: Place, opponent: int) -> np.ndarray:
    """Return what each of the opponent's hands can win from a place on, in chips for the whole hand."""
    mass = solution.opponent_mass(place, opponent)
    return np.asarray(solution.reply_values_at(place, opponent) / np.maximum(mass, _LEAST_MASS))


def resolve_safely(
    layout: Layout, player: int, alternatives: np.ndarray, iterations: int, caution: float = CAUTION
) -> Solution:
    """Solve a tree for `player`, so that no hand of the opponent gains much over its entry in `alternatives`.

    Every hand that the opponent could hold must have some weight in the tree. `alternatives` are in chips, by hand.
    """
    opponent = 1 - player
    holdings = layout.tree.holdings
    hands = layout.hands[opponent]
    believed = holdings.weights[opponent, hands]
    optional = caution * believed.mean()
    mass = holdings.mass_against(holdings.weights[player])[hands]
    alternative_values = alternatives[hands] * mass

    variant = VARIANTS[POSTFLOP_VARIANT]
    walker = Walker(layout)
    tables = new_tables(layout, variant, layout.number_type, slice(0, layout.cells))
    playing_regrets = np.zeros(len(hands))
    leaving_regrets = np.zeros(len(hands))
    playing = np.full(len(hands), 0.5)
    all_walks = iteration_walks(walker, variant, 0, iterations)
    for walks in all_walks.take([player, opponent], axis=1):  # the opponent's is last, so that its values can be read
        walker.set_range(opponent, (believed + optional * playing) / (1 + caution))
        walker.run(tables, walks)

        # Each hand's choice between playing on and its alternative is learnt by regret matching too.
        gains = walker.values_at(0, opponent) - alternative_values
        playing_regrets = np.maximum(0, playing_regrets + (1 - playing) * gains)
        leaving_regrets = np.maximum(0, leaving_regrets - playing * gains)
        totals = playing_regrets + leaving_regrets
        np.divide(playing_regrets, totals, out=playing, where=totals > 0)
    return Solution(layout, tables.average)
