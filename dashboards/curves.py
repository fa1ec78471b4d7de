"""Saved agents' stored curves, read to be drawn together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import pandas as pd

from ..agents.learning.metrics import COUNTERS_PANEL
from ..charts.axes import Axis
from ..charts.curve_points import measurements_of
from ..charts.lines import USUAL_STYLE, Line, LineStyle, lines_for
from ..charts.omissions import agents_text
from ..charts.style import Chart
from ..charts.training import PanelChart, learner_charts, panel_charts
from ..engine.errors import unknown
from ..infra.checkpoints import Checkpoint, CheckpointStore
from ..infra.library import find_checkpoint
from ..infra.stored_metrics import declared_rows
from ..infra.workspace import Workspace
from .stored_curves import read_curves


@dataclass(frozen=True)
class Overlay:
    """The curves of some saved agents, to be drawn together. Any other rows come from the first one's checkpoint."""

    lines: list[Line]
    curves: pd.DataFrame
    checkpoint: Checkpoint

    @classmethod
    def read(cls, workspace: Workspace, specs: Sequence[str], style: LineStyle = USUAL_STYLE) -> "Overlay":
        checkpoints = [find_checkpoint(workspace, spec) for spec in specs]
        names = dict.fromkeys(checkpoint.name for checkpoint in checkpoints)
        lines = lines_for([CheckpointStore(workspace, name) for name in names], cache(workspace.game), style)
        return cls(lines, read_curves(workspace, [line.names for line in lines]), checkpoints[0])

    def of_metrics(self, metrics: Sequence[str]) -> "Overlay":
        """Keep only these metrics, and the counters that place them."""
        known = set(measurements_of(self.curves)["metric"])
        for metric in metrics:
            if metric not in known:
                raise unknown("metric", metric, known)
        curves = declared_rows(self.curves)
        return replace(self, curves=curves[curves["metric"].isin(metrics) | (curves["panel"] == COUNTERS_PANEL)])

    def charts(self) -> dict[str, Chart]:
        """Draw every chart of these agents' training."""
        return learner_charts(self.curves, self.lines, self.checkpoint)

    def panels(self, axis: Axis) -> list[PanelChart]:
        """Draw each panel of metrics against this axis."""
        return panel_charts(self.curves, self.lines, axis)

    def left_off(self, axis: Axis) -> str:
        """Name, in a sentence, the agents whose curves have no place on this axis. It is empty if there are none."""
        places = measurements_of(self.curves).groupby("name")[axis.column].count()
        names = [name for line in self.lines for name in line.names if places.get(name) == 0]
        return f"Left out, with no count of {axis.name}: {agents_text(names)}." if names else ""
