"""An agent's outcome accuracy, the test positions that it gets wrong, and its training."""

from collections.abc import Sequence

import streamlit as st

from ..agents.algorithms.alphazero.accuracy import move_values
from ..agents.algorithms.alphazero.metrics import MAX_TEST_POSITIONS, OUTCOMES_PANEL, search_title
from ..charts.cells import Number, Rows
from ..charts.metric_text import figure_phrase
from ..charts.outcomes import UNTRAINED
from ..charts.wording import counted
from ..engine.capabilities import ShowsOutcomes
from ..engine.formatting import errors_text
from ..engine.game import Unit
from ..infra.checkpoints import Checkpoint
from ..infra.workspace import Workspace
from . import url_state
from .controls import choose, choose_agents, choose_number
from .data import best_checkpoint, drawn, remembered, trained_names
from .figures import training_charts
from .mistakes import can_search, mistake_counts, mistakes_of, searcher_of, tested_positions
from .pictures import show_picture
from .widgets import heading, nothing_yet, plain, show_chart, show_table

_ACCURACY = "Accuracy"
_MISTAKES = "Wrong positions"
_POSITION = "position"
_ROWS_IN_SIGHT = 6
_MOVES_IN_SIGHT = 12


def outcomes() -> None:
    """Draw the Outcomes page."""
    finding = heading("Outcome accuracy")
    names = trained_names("train", "evolve", panel=OUTCOMES_PANEL)
    if not names:
        nothing_yet("agent with an outcome test", "sparring train upset_downset alphazero --minutes 3 --name zero")
        return
    specs = choose_agents(list(names))
    best, game = best_checkpoint(specs[0])
    finding(_finding(best, game.unit))
    view = _ACCURACY
    if best.rows.get("confusions"):
        default = _MISTAKES if url_state.wanted(_POSITION) else _ACCURACY
        view = choose("View", [_ACCURACY, _MISTAKES], default, kind="buttons")
    if view == _MISTAKES:
        _show_mistakes(specs[0])
    else:
        _show_accuracy(specs, best)


def _show_accuracy(specs: tuple[str, ...], best: Checkpoint) -> None:
    charts = drawn(training_charts, specs)
    if "outcome_accuracy" in charts:
        show_chart(charts["outcome_accuracy"])
    if "confusions" in charts:
        st.header(plain(f"@{best.name} at checkpoint {best.step:,}"), anchor=False)
        show_chart(charts["confusions"])
    if "errors_by_size" in charts:
        st.header("By the size of the position", anchor=False)
        show_chart(charts["errors_by_size"])
    if "training" in charts:
        st.header("Training", anchor=False)
        show_chart(charts["training"])


def _finding(best: Checkpoint, unit: Unit) -> str:
    """Compare the agent's errors with the untrained network's, at the largest search that has both."""
    figures = {name: figure for name, figure in best.figures.items() if figure.panel == OUTCOMES_PANEL}
    for errors, untrained in UNTRAINED.items():
        if errors in figures and untrained in figures:
            now = figures[errors]
            before = figures[untrained]
            return (
                f"At {now.title} and checkpoint {best.step:,}, @{best.name} misjudges"
                f" {errors_text(now.value, now.ci95)} of 100 positions;"
                f" untrained, it misjudged {errors_text(before.value, before.ci95)}."
            )
    if not figures:
        return f"The outcomes of @{best.name} were not tested at its best checkpoint, {best.step:,}."
    return f"For @{best.name} at checkpoint {best.step:,}, {figure_phrase(next(iter(figures.values())), unit)}."


def _show_mistakes(spec: str) -> None:
    """List the wrong positions of the search that the reader picks, and show one position."""
    best, game = best_checkpoint(spec)
    counts = mistake_counts(best)
    titles = {str(count): f"{search_title(count)}: {wrong:,} wrong" for count, wrong in counts.items()}
    largest_with_mistakes = next((str(count) for count, wrong in counts.items() if wrong), None)
    search = choose("Search", titles, largest_with_mistakes, key="simulations", resets=[_POSITION], kind="buttons")
    simulations = int(search)
    rows = _mistake_rows(spec, simulations)
    about = f"@{best.name} at checkpoint {best.step:,}, with {search_title(simulations)},"
    tested = counted(tested_positions(best), "test position")
    if rows is None:
        st.info(
            "This checkpoint stored only how many positions it got wrong, and they cannot be worked out again here."
            " Checkpoints that `--continue` adds store the positions too."
        )
    elif rows:
        caption = f"{about} is wrong about {len(rows):,} of {tested}."
        if isinstance(game, ShowsOutcomes):
            caption += f" {game.outcome_key}"
        show_table("wrong_positions", rows, caption, most_in_sight=_ROWS_IN_SIGHT)
    else:
        st.markdown(plain(f"{about} is wrong about none of {tested}."))
    if isinstance(game, ShowsOutcomes) and can_search(best):
        _show_position(spec, simulations, rows or [])


@remembered
def _mistake_rows(spec: str, simulations: int) -> Rows | None:
    best, game = best_checkpoint(spec)
    with st.spinner("Finding the wrong positions"):
        found = mistakes_of(Workspace.open(), game, best, simulations)
    if found is None:
        return None
    return [
        {"Position": row["position"], "True outcome": row["truth"], "Predicted outcome": row["prediction"]}
        for row in found
    ]


def _show_position(spec: str, simulations: int, mistakes: Rows) -> None:
    by_number = {int(str(row["Position"])): row for row in mistakes}
    number = _choose_position(list(by_number))
    if mistake := by_number.get(number):
        verdict = f'is "{mistake["True outcome"]}", and {spec} predicts "{mistake["Predicted outcome"]}"'
        st.markdown(plain(f"The outcome of position {number:,} {verdict}."))
    elif by_number:
        st.markdown(f"Position {number:,} is not in the list.")
    views = _position(spec, simulations, number)
    left, right = st.columns([2, 1])
    with right:
        starter = choose("Starter", list(views), kind="buttons", is_default_fixed=True)
    picture, moves = views[starter]
    with left:
        show_picture(picture)
    with right:
        if moves:
            caption = f"Values with {search_title(simulations)} run from -1, a sure loss, to +1."
            show_table("moves", moves, caption, most_in_sight=_MOVES_IN_SIGHT)
        else:
            st.markdown(plain(f"{starter} has no move."))


def _choose_position(wrong: Sequence[int]) -> int:
    """Ask for any test position, with buttons that step through the wrong ones. The first of those is the default."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        default = wrong[0] if wrong else 1
        number = choose_number("Test position", default, 1, MAX_TEST_POSITIONS, key=_POSITION, width=160)
        before = max((other for other in wrong if other < number), default=None)
        after = min((other for other in wrong if other > number), default=None)
        for label, target in (("Previous wrong one", before), ("Next wrong one", after)):
            st.button(label, disabled=target is None, on_click=url_state.change, args=(_POSITION, [str(target)]))
    return number


@remembered
def _position(spec: str, simulations: int, number: int) -> dict[str, tuple[str, Rows]]:
    """Draw a test position for each side that may start, and set the agent's value of each move beside the truth."""
    best, game = best_checkpoint(spec)
    searcher = searcher_of(Workspace.open(), game, best, simulations)
    assert isinstance(game, ShowsOutcomes)
    views: dict[str, tuple[str, Rows]] = {}
    for seat, (side, start) in enumerate(game.test_starts(number - 1).items()):
        names = ["to move" if other == seat else "waiting" for other in range(game.seats)]
        moves = [
            {
                f"{side} takes": move.action,
                "The agent's value": Number(f"{move.value:+z.2f}", move.value),
                "The truth": "wins" if game.winner(move.after) == seat else "loses",
            }
            for move in move_values(searcher, start)
        ]
        views[side] = game.draw(start.view(seat), names), moves
    return views
