"""Saved agents' stored curves, read to be drawn together."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from ..charts.axes import Axis
from ..charts.learning import measurements_of
from ..charts.omissions import agents_text
from ..charts.style import Chart
from ..charts.training import PanelChart, Rows, learner_charts, panel_charts
from ..engine.game import Unit
from ..infra.library import find_checkpoint
from ..infra.workspace import Workspace
from .stored_curves import read_curves


@dataclass(frozen=True)
class Overlay:
    """The curves of some saved agents. The unit and the rows of other tables are the first agent's."""

    names: list[str]
    curves: pd.DataFrame
    rows: Rows
    unit: Unit

    @classmethod
    def read(cls, workspace: Workspace, specs: Sequence[str]) -> "Overlay":
        checkpoints = [find_checkpoint(workspace, spec) for spec in specs]
        names = list(dict.fromkeys(checkpoint.name for checkpoint in checkpoints))
        curves = read_curves(workspace, [[name] for name in names])
        first = checkpoints[0]
        return cls(names, curves, first.rows, workspace.game(first.game).unit)

    def charts(self) -> dict[str, Chart]:
        return learner_charts(self.curves, self.rows, self.unit, self.names)

    def panels(self, axis: Axis) -> list[PanelChart]:
        return panel_charts(self.curves, self.unit, axis, self.names)

    def left_off(self, axis: Axis) -> str:
        """Name, in a sentence, the agents whose curves have no place on this axis. It is empty if there are none."""
        places = measurements_of(self.curves).groupby("name")[axis.column].count()
        names = [name for name in self.names if places.get(name) == 0]
        return f"Left out, with no count of {axis.name}: {agents_text(names)}." if names else ""
