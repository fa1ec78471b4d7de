"""Saved agents' stored curves, read to be drawn together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd

from ..charts.axes import Axis
from ..charts.learning import measurements_of
from ..charts.lines import Line, lines_for
from ..charts.omissions import agents_text
from ..charts.style import Chart
from ..charts.training import PanelChart, learner_charts, panel_charts
from ..infra.library import Checkpoint, CheckpointStore, find_checkpoint
from ..infra.workspace import Workspace
from .stored_curves import read_curves


@dataclass(frozen=True)
class Overlay:
    """The curves of some saved agents. The rows of other tables are those of the first one's checkpoint."""

    lines: list[Line]
    curves: pd.DataFrame
    checkpoint: Checkpoint

    @classmethod
    def read(cls, workspace: Workspace, specs: Sequence[str]) -> "Overlay":
        checkpoints = [find_checkpoint(workspace, spec) for spec in specs]
        names = dict.fromkeys(checkpoint.name for checkpoint in checkpoints)
        lines = lines_for([CheckpointStore(workspace, name) for name in names], cache(workspace.game))
        return cls(lines, read_curves(workspace, [line.names for line in lines]), checkpoints[0])

    def charts(self) -> dict[str, Chart]:
        return learner_charts(self.curves, self.lines, self.checkpoint)

    def panels(self, axis: Axis) -> list[PanelChart]:
        return panel_charts(self.curves, self.lines, axis)

    def left_off(self, axis: Axis) -> str:
        """Name, in a sentence, the agents whose curves have no place on this axis. It is empty if there are none."""
        places = measurements_of(self.curves).groupby("name")[axis.column].count()
        names = [name for line in self.lines for name in line.names if places.get(name) == 0]
        return f"Left out, with no count of {axis.name}: {agents_text(names)}." if names else ""
