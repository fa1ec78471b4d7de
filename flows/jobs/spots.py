"""Post-flop solves as one table, with a row for each spot."""

from collections.abc import Sequence
from typing import Any, Self

from pydantic import BaseModel

from ...charts.cells import PERCENT, Number, share_cell
from ...charts.spec_text import board_text, brief
from ...engine.formatting import number_text
from ...engine.game import Unit
from ...engine.trees.public_tree import PublicTree
from .learning_reports import SettingReport

_FREQUENCY = "frequency/"
_MOST_IN_A_CELL = 30
_EXPLOITABILITY_DIGITS = 3


class SpotRow(BaseModel):
    """The solution of one spot, at its first decision."""

    board: str
    pot: float
    parameters: dict[str, Any]
    """This is its cell of the grid."""
    frequencies: dict[str, float]
    """For each first action, this has the share of the first player's range that takes it."""
    ev1: float
    ev2: float
    """Each EV is what a player takes from the pot, less what they put in from here on, so that a fold is 0."""
    exploitability: float
    iterations: int

    @classmethod
    def of(cls, tree: PublicTree, setting: SettingReport) -> Self:
        figures = {name: figure.value for name, figure in setting.figures.items()}
        shares = {name: share for name, share in figures.items() if name.startswith(_FREQUENCY)}
        return cls(
            board=board_text(tree),
            pot=tree.pot,
            parameters=setting.parameters,
            frequencies={name.removeprefix(_FREQUENCY): share for name, share in shares.items()},
            ev1=figures["ev/1"],
            ev2=figures["ev/2"],
            exploitability=figures["exploitability"],
            iterations=round(figures["iterations"]),
        )

    @property
    def pot_percent_text(self) -> str:
        """This is the exploitability as a percentage of the pot."""
        return f"{number_text(100 * self.exploitability / self.pot, 2)}%"


def _setting_columns(spots: Sequence[SpotRow]) -> list[dict[str, str]]:
    """Write what tells the spots apart: the board, and the grid's other keys."""
    rows = []
    for spot in spots:
        others = {key: value for key, value in spot.parameters.items() if key != "board"}
        cells = {key.capitalize(): brief(str(value), _MOST_IN_A_CELL) for key, value in others.items()}
        rows.append({"Board": spot.board} | cells)
    return rows


def _first_actions(spots: Sequence[SpotRow]) -> list[str]:
    """List the actions of all spots: the check, and then the bets by their size."""

    def size(action: str) -> float:
        amounts = [float(word) for word in action.split() if word[0].isdecimal()]
        return amounts[0] if amounts else 0.0

    return sorted(dict.fromkeys(action for spot in spots for action in spot.frequencies), key=size)


def spot_table(spots: Sequence[SpotRow], unit: Unit) -> list[dict[str, str]]:
    """Write a row for each spot. An action that a spot lacks has an empty cell."""

    def ev_cell(ev: float) -> Number:
        return Number(f"{ev * unit.scale:z,.2f}", ev * unit.scale, unit=unit.shown)

    actions = _first_actions(spots)
    rows = _setting_columns(spots)
    for row, spot in zip(rows, spots, strict=True):
        for action in actions:
            row[action.capitalize()] = share_cell(spot.frequencies[action], 1) if action in spot.frequencies else ""
        exploitability = spot.exploitability * unit.scale
        row["EV 1"] = ev_cell(spot.ev1)
        row["EV 2"] = ev_cell(spot.ev2)
        row["Exploitability"] = Number(
            number_text(exploitability, _EXPLOITABILITY_DIGITS), exploitability, unit=unit.shown
        )
        row["Of the pot"] = Number(spot.pot_percent_text, 100 * spot.exploitability / spot.pot, unit=PERCENT)
    return rows
