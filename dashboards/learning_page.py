"""Any learner's curves, a champion's style and the hall of fame."""

import itertools

import streamlit as st

from ..charts.axes import AXES, STEPS, TIME, Axis
from ..charts.cells import Rows
from ..charts.metric_text import figure_cell, figure_phrase, shown_figures, unit_text
from ..charts.population import score_meaning
from ..charts.progress_text import progress_sentence
from ..charts.wording import one_line
from ..engine.game import Game
from ..infra.checkpoints import Checkpoint, CheckpointStore
from ..infra.workspace import Workspace
from . import url_state
from .controls import choose, choose_agents, choose_number
from .curves import Overlay
from .data import Drawn, best_checkpoint, drawn, remembered, trained_names
from .figures import best_checkpoint_charts, hall_charts, roster_charts
from .widgets import heading, nothing_yet, plain, show_chart, show_table

_MOST_MEMBERS = 500
_MEMBERS_IN_SIGHT = 10


def learning() -> None:
    """Draw the Learning page."""
    finding = heading("Learning")
    trained = trained_names("train", "evolve")
    if not trained:
        nothing_yet("trained agent", 'sparring evolve "holdem(players=8)" --minutes 2 --name champ')
        return
    specs = choose_agents(list(trained), comparable=list(trained_names("solve")))
    best, game = best_checkpoint(specs[0])
    progress = _progress(best.name)
    standing = _finding(best, game)
    finding(f"{progress} {standing}" if progress else standing)

    panels, left_off = _panels(specs, _choose_axis())
    if left_off:
        st.warning(plain(left_off))
    for title, chart in panels:
        st.header(plain(title), anchor=False)
        show_chart(chart)
    _show_best(best, game)
    if style := drawn(best_checkpoint_charts, specs[0]).get("style"):
        st.header("Style", anchor=False)
        show_chart(style, "stretch")
    if "hall" in best.rows:
        _show_hall(best)


def _show_hall(best: Checkpoint) -> None:
    st.header("Hall of fame", anchor=False)
    charts = drawn(hall_charts, f"@{best.name}:{best.step}")
    if "nash_weights" in charts:
        st.subheader("Cross-table", anchor=False)
        epoch = choose_number("After epoch", best.step, 1, best.step, key="epoch", kind="slider")
        if roster := drawn(roster_charts, f"@{best.name}:{epoch}"):
            show_chart(roster["hall_cross_table"])
        else:
            st.info("The champion was then the roster's only member.")
        st.subheader("Nash weight", anchor=False)
        show_chart(charts["nash_weights"], "stretch")
    if "families" in charts:
        st.subheader("Families", anchor=False)
        show_chart(charts["families"], "stretch")
    st.subheader("Newest members", anchor=False)
    caption = f"The newest members of the hall of @{best.name}. A score is the {score_meaning(best)}."
    show_table("hall", _hall(best.name), caption, most_in_sight=_MEMBERS_IN_SIGHT)


def _choose_axis() -> Axis:
    """Ask for the axis. `?by_time=true` in the URL is another way to ask for time."""
    default = TIME if url_state.wanted_value("by_time").lower() == "true" else STEPS
    return AXES[choose("Draw against", list(AXES), default.name, key="x", kind="buttons", is_default_fixed=True)]


@remembered
def _panels(specs: tuple[str, ...], axis: Axis) -> tuple[list[tuple[str, Drawn]], str]:
    """Return each panel's title and chart, and the sentence about agents that cannot be drawn against this axis."""
    overlay = Overlay.read(Workspace.open(), specs)
    panels = [(panel.title, Drawn(panel.name, panel.chart)) for panel in overlay.panels(axis)]
    return panels, overlay.left_off(axis)


@remembered
def _hall(name: str) -> Rows:
    """List the members that entered an agent's hall of fame, the newest first."""
    store = CheckpointStore(Workspace.open(), name)
    latest_first = store.described(range(store.steps, 0, -1))
    epochs = itertools.takewhile(lambda checkpoint: "hall" in checkpoint.rows, latest_first)
    rows = (
        {
            "Epoch": checkpoint.step,
            "Place": member["place"],
            "Network": member["network"],
            "Family": member["family"],
            "Score": member["score"],
            "Games": member["games"],
            "Parents": ", ".join(map(str, member["parents"])),
        }
        for checkpoint in epochs
        for member in sorted(checkpoint.rows["hall"], key=lambda member: member["place"])
    )
    return list(itertools.islice(rows, _MOST_MEMBERS))


@remembered
def _progress(name: str) -> str | None:
    """Say whether it is still improving. That is told by its latest checkpoint, which need not be its best."""
    workspace = Workspace.open()
    latest = CheckpointStore(workspace, name).latest()
    if latest is None:
        return None
    game = workspace.game(latest.game)
    return progress_sentence(f"@{name}", latest.step, latest.figures, game.unit, is_zero_sum=game.zero_sum)


def _finding(best: Checkpoint, game: Game) -> str:
    """Sum up the tests' returns. With fewer than two, state one metric, by preference one with a direction."""
    intervals = [figure.ci95 for figure in best.figures.values() if figure.is_return and figure.ci95]
    if len(intervals) > 1:
        ahead = sum(low > 0 for low, _ in intervals)
        return (
            f"At checkpoint {best.step:,}, @{best.name} is significantly ahead at {ahead} of its {len(intervals)}"
            f" test tables in {best.game}."
        )
    about = f"For @{best.name} at checkpoint {best.step:,} in {best.game},"
    figures = shown_figures(best.figures)
    if not figures:
        return f"{about} nothing was measured."
    metric = min(figures, key=lambda metric: (figures[metric].better is None, figures[metric].ci95 is None))
    figure = figures[metric]
    return f"{about} {figure_phrase(figure, game.unit, text=figure_cell(metric, figure, game))}."


def _show_best(best: Checkpoint, game: Game) -> None:
    rows = [
        {
            "Metric": one_line(figure.title),
            "Value": figure_cell(metric, figure, game),
            "Unit": unit_text(figure.unit, game.unit),
            "Better": figure.better or "",
        }
        for metric, figure in shown_figures(best.figures).items()
    ]
    if rows:
        st.header("Its best checkpoint", anchor=False)
        caption = (
            f"@{best.name} at checkpoint {best.step:,}, with 95% intervals where it has them."
            " Returns are on fresh deals."
        )
        show_table("best_checkpoint", rows, caption)
