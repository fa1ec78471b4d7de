"""What a solve shows, in words. The terminal and the dashboard say the same."""

from collections.abc import Mapping

from ..engine.capabilities import HasPublicTree, IsPublicTree
from ..engine.formatting import number_text, with_margin
from ..engine.game import Game
from .spec_text import game_text

NO_GUARANTEE = "CFR is only sure to find an equilibrium in zero-sum games for two."
ON_A_GRID = "These figures are for the game on a grid. `sparring exploit` measures the real one."
RIVERS_LEFT_OUT = (
    "The rivers were left out of what is saved, and are solved again when they are played or studied."
    " The exploitability was measured with the solve's own rivers, and does not hold for those."
)
BOUND_IN_EXPLOITABILITIES = 2
"""A game's value lies within this many exploitabilities of a strategy's, if it has one."""


def has_value(game: Game) -> bool:
    """Tell whether all of a game's equilibria pay the same, so that exploitability bounds the error of a value."""
    return game.seats <= 2 and game.zero_sum


def is_on_a_grid(game: Game) -> bool:
    """Tell whether the tree that is solved only stands in for the game."""
    return isinstance(game, HasPublicTree) and not isinstance(game, IsPublicTree)


def value_sentences(game: Game, figures: Mapping[str, float]) -> tuple[str, str]:
    """Say from a checkpoint's figures what the first player's value is, and then how far that can be trusted."""
    unit = game.unit
    exploitability = f"{number_text(figures['exploitability'] * unit.scale, 3)} {unit.shown}"
    if not has_value(game):
        value = number_text(figures["value"] * unit.scale, signed=True)
        return (
            f"In {game_text(game)} the first player makes {value} {unit.shown} when all play this strategy.",
            f"A best reply gains {exploitability}, averaged over the seats. {NO_GUARANTEE}"
            " Another equilibrium of this game may pay otherwise.",
        )
    bound = BOUND_IN_EXPLOITABILITIES * figures["exploitability"]
    value = with_margin(figures["value"], (-bound, bound), unit.scale)
    where = f"{game.spec} on a grid of strengths and amounts" if is_on_a_grid(game) else game_text(game)
    trust = f"The exploitability is {exploitability}, and the true value is sure to lie within twice that."
    if "unlocked_exploitability" in figures:
        where += ", with the locked decisions played as given,"
        unlocked = number_text(figures["unlocked_exploitability"] * unit.scale, 3)
        trust += f" Without the locks, the exploitability is {unlocked}."
    return f"In {where} the first player's value is {value} {unit.shown}.", trust
