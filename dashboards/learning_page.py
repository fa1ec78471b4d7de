"""Any learner's curves, a champion's style and the hall of fame."""

import pandas as pd
import streamlit as st

from ..charts.axes import AXES, STEPS, TIME, Axis
from ..charts.metric_text import figure_phrase, figure_text, one_line, shown_figures, unit_text
from ..charts.training import checkpoint_charts
from ..engine.game import Unit
from ..infra.library import Checkpoint, find_checkpoint
from ..infra.workspace import Workspace
from . import url_state
from .controls import choose, choose_agents
from .curves import Overlay
from .data import Drawn, ask, drawn, remembered, trained_names
from .figures import Charts
from .widgets import heading, nothing_yet, plain, show, show_table

_HALL = """
    SELECT step AS epoch, place, network, family, score, games, parents FROM hall WHERE name = ?
    ORDER BY step DESC, place LIMIT 500
"""


def learning() -> None:
    finding = heading("Learning")
    if not (trained := trained_names("train", "evolve")):
        return nothing_yet("trained agent", 'sparring evolve "holdem(players=8)" --minutes 2 --name champ')
    solved = trained_names("solve")
    specs = choose_agents(list(trained), comparable=list(solved))
    best = find_checkpoint(Workspace.open(), specs[0])
    unit = Workspace.open().game(best.game).unit
    games = trained | solved
    if len({games[spec] for spec in specs}) > 1:
        st.warning("These agents were trained on different games, so their curves may be in different units.")
    finding(_finding(best, unit))

    panels, left_off = _panels(specs, _choose_axis())
    if left_off:
        st.warning(plain(left_off))
    for title, chart in panels:
        st.header(plain(title), anchor=False)
        show(chart)
    _show_best(best, unit)
    if style := drawn(_checkpoint_charts, specs[0]).get("style"):
        st.header("Style")
        show(style, "stretch")
    if not (hall := ask(_HALL, best.name)).empty:
        st.header("Hall of fame")
        caption = "The newest members. A score is the weighted return in that epoch's play-off, or the tables won."
        show_table("hall", hall.rename(columns=str.capitalize).to_dict("records"), caption)


def _choose_axis() -> Axis:
    """Ask for the axis. `?by_time=true` in the URL is another way to ask for time."""
    default = TIME if url_state.wanted("by_time") in (["true"], ["True"]) else STEPS
    return AXES[choose("Draw against", list(AXES), default.name, key="x", kind="buttons", is_default_fixed=True)]


@remembered
def _panels(specs: tuple[str, ...], axis: Axis) -> tuple[list[tuple[str, Drawn]], str]:
    """Give each panel's title and chart, and the sentence about agents that cannot be drawn against this axis."""
    overlay = Overlay.read(Workspace.open(), specs)
    panels = [(panel.title, Drawn(panel.name, panel.chart)) for panel in overlay.panels(axis)]
    return panels, overlay.left_off(axis)


def _checkpoint_charts(workspace: Workspace, spec: str) -> Charts:
    return checkpoint_charts(find_checkpoint(workspace, spec).rows)


def _finding(best: Checkpoint, unit: Unit) -> str:
    """Sum up the tests' returns. With fewer than two, give one metric, by preference one with a direction."""
    intervals = [figure.ci95 for figure in best.figures.values() if figure.is_return and figure.ci95]
    if len(intervals) > 1:
        ahead = sum(low > 0 for low, _ in intervals)
        return (
            f"At checkpoint {best.step:,}, @{best.name} is significantly ahead at {ahead} of its {len(intervals)}"
            f" test tables in {best.game}."
        )
    about = f"For @{best.name} at checkpoint {best.step:,} in {best.game},"
    figures = shown_figures(best.figures).values()
    if not figures:
        return f"{about} nothing was measured."
    leading = min(figures, key=lambda figure: (figure.better is None, figure.ci95 is None))
    return f"{about} {figure_phrase(leading, unit)}."


def _show_best(best: Checkpoint, unit: Unit) -> None:
    rows = [
        (one_line(figure.title), figure_text(figure, unit), unit_text(figure.unit, unit), figure.better or "")
        for figure in shown_figures(best.figures).values()
    ]
    if rows:
        st.header("Its best checkpoint")
        table = pd.DataFrame(rows, columns=["Metric", "Value", "Unit", "Better"])
        show_table(
            "best_checkpoint",
            table.to_dict("records"),
            "With 95% intervals where it has them. Returns are on fresh deals.",
        )
