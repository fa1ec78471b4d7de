"""What a sweep shows, in words. The terminal, the dashboard and a notification say the same."""

from collections.abc import Sequence

from ..engine.formatting import with_margin
from ..engine.game import Unit
from ..engine.ratings.cells import Cell
from .headlines import PEEKS
from .wording import listed, setting_text

_MOST_NAMED_VALUES = 12
"""The sentence counts the settings that tie instead of naming them, if they would take more values than this."""


def cell_name(cell: Cell) -> str:
    """Name a cell by its setting, and mark one that sees all hands."""
    setting = setting_text(cell.parameters)
    return f"{setting} {PEEKS}" if cell.peeks else setting


def best_first(cells: Sequence[Cell]) -> list[Cell]:
    return sorted(cells, key=lambda cell: -cell.mean)


def sweep_sentence(cells: Sequence[Cell], unit: Unit, fair_contenders: Sequence[str] | None = None) -> str:
    """Name the best cell and those that tie with it. If it peeks, the ties are those of the best that does not.

    `fair_contenders` has the agents that could be the best among those that do not peek, where that is known.
    """
    ranked = best_first(cells)
    best = ranked[0]
    fair = [cell for cell in ranked if not cell.peeks]
    sentences = [f"The best is {_with_result(best, unit)}."]
    if not fair:
        sentences.append("Every setting here sees all hands.")
    if not (best.peeks and fair):
        rivals = [cell for cell in ranked[1:] if cell.could_be_best]
        if len(ranked) > 1:
            sentences.append(_ties(best, rivals) or "Every other setting is significantly beaten.")
        return " ".join(sentences)

    sentences.append(f"It sees all hands. The best that plays fair is {_with_result(fair[0], unit)}.")
    if fair_contenders is not None and len(fair) > 1:
        rivals = [cell for cell in fair[1:] if cell.agent in fair_contenders]
        sentences.append(_ties(fair[0], rivals) or "Every other fair setting is significantly beaten.")
    if fair[0].could_be_best:
        sentences.append("The lead of the one that peeks is not significant.")
    return " ".join(sentences)


def _with_result(cell: Cell, unit: Unit) -> str:
    return f"{cell_name(cell)}, at {with_margin(cell.mean, cell.ci95, unit.scale)} {unit.shown}"


def _ties(best: Cell, rivals: Sequence[Cell]) -> str | None:
    """Say which cells cannot be told from the best, and which of them all takes the least time for a move."""
    if not rivals:
        return None
    keys = len(best.parameters)
    names = [cell_name(cell) for cell in rivals]
    if keys * len(rivals) > _MOST_NAMED_VALUES:
        named = f"{len(rivals):,} more"
    elif keys > 1:
        named = "; or from ".join(names)
    else:
        named = listed(names, "or")
    cheapest = min([best, *rivals], key=lambda cell: cell.seconds_per_move)
    return f"These deals do not tell it from {named}. The cheapest of them all is {cell_name(cheapest)}."
