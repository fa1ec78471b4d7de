"""An agent's outcome accuracy, its training, and its opinion of one position."""

import pandas as pd
import streamlit as st

from ..agents.algorithms.alphazero.metrics import OUTCOMES_PANEL
from ..agents.algorithms.alphazero.player import Zero
from ..charts.metric_text import figure_phrase
from ..charts.outcomes import UNTRAINED
from ..engine.formatting import errors_text
from ..engine.game import Unit
from ..engine.games.upset_downset.game import MAX_TESTED_NODES, TEST_SEED, UpsetDownset
from ..engine.games.upset_downset.rules import UP
from ..engine.games.upset_downset.solver import outcome
from ..infra.library import Checkpoint, find_checkpoint, load_agent
from ..infra.workspace import Workspace
from .controls import choose_agents, choose_number
from .data import drawn, remembered, trained_names
from .figures import training_charts
from .pictures import show_picture
from .widgets import heading, nothing_yet, show, show_table


def outcomes() -> None:
    finding = heading("Outcome accuracy")
    if not (names := trained_names("train", "evolve", panel=OUTCOMES_PANEL)):
        return nothing_yet(
            "agent with an outcome test", "sparring train upset_downset alphazero --minutes 3 --name zero"
        )
    specs = choose_agents(list(names))
    best = find_checkpoint(Workspace.open(), specs[0])
    game = Workspace.open().game(best.game)
    charts = drawn(training_charts, specs)
    finding(_finding(best, game.unit))
    for name in ("outcome_accuracy", "confusions"):
        if name in charts:
            show(charts[name])
    if "training" in charts:
        st.header("Training")
        show(charts["training"])
    if "confusions" in charts and isinstance(game, UpsetDownset) and game.nodes <= MAX_TESTED_NODES:
        st.header("A position")
        deal = choose_number("Test position", 1, 1, 10_000, key="position", width=200) - 1
        left, right = st.columns([2, 1])
        with left:
            show_picture(game.draw(game.new_state(TEST_SEED, deal).view(UP), ["to move", "waiting"]))
        with right:
            show_table(
                "moves", _opinions(game, specs[0], deal).to_dict("records"), "Values run from -1, a sure loss, to +1."
            )


def _finding(best: Checkpoint, unit: Unit) -> str:
    figures = {name: figure for name, figure in best.figures.items() if figure.panel == OUTCOMES_PANEL}
    for errors, untrained in UNTRAINED.items():
        if errors in figures and untrained in figures:
            now = figures[errors]
            before = figures[untrained]
            return (
                f"At {now.title} @{best.name} misjudges {errors_text(now.value, now.ci95)} of 100 positions;"
                f" untrained, it misjudged {errors_text(before.value, before.ci95)}."
            )
    if not figures:
        return f"The outcomes of @{best.name} were not tested at its best checkpoint, {best.step:,}."
    return f"For @{best.name} at checkpoint {best.step:,}, {figure_phrase(next(iter(figures.values())), unit)}."


@remembered
def _opinions(game: UpsetDownset, spec: str, deal: int) -> pd.DataFrame:
    state, agent, rows = game.new_state(TEST_SEED, deal), load_agent(game, spec), []
    assert isinstance(agent, Zero)
    searcher = agent.searcher(game)
    for node in state.view(UP).legal_actions:
        _, after = state.suppose(float(node))
        value = (
            1.0 if after.to_move is None else -searcher.search(searcher.simulator.from_states([after])).best_value[0]
        )
        wins = outcome(state.position.only(after.view(UP).nodes)) in ("previous", "up")
        rows.append((node, f"{value:+.2f}", "wins" if wins else "loses"))
    return pd.DataFrame(rows, columns=["Up takes", "The agent's value", "The truth"])
