"""AlphaZero's outcome accuracy, its training, and its opinion of one position."""

import numpy as np
import pandas as pd
import streamlit as st

from ..agents.algorithms.alphazero.player import Zero
from ..engine.formatting import errors_text
from ..engine.games.upset_downset.game import MAX_TESTED_NODES, TEST_SEED, UpsetDownset
from ..engine.games.upset_downset.rules import UP
from ..engine.games.upset_downset.solver import outcome
from ..infra.library import find_checkpoint, load_agent
from ..infra.workspace import Workspace
from .data import drawn, remembered, trained_names
from .figures import training_charts
from .widgets import choose_agents, heading, nothing_yet, show, show_picture, show_table


def outcomes() -> None:
    finding = heading("Outcome accuracy")
    if not (names := trained_names("metric = 'promotions'")):
        return nothing_yet("AlphaZero agent", "sparring train upset_downset alphazero --minutes 3 --name zero")
    specs = choose_agents(list(names))
    best, charts = find_checkpoint(Workspace.open(), specs[0]), drawn(training_charts, specs)
    if "errors/150" in best.figures:
        trained, untrained = (
            errors_text(f.value, f.ci95) for f in (best.figures[f"{w}/150"] for w in ("errors", "untrained"))
        )
        finding(
            f"At 150 simulations {specs[0]} misjudges {trained} of 100 positions; untrained, it misjudged {untrained}."
        )
        show(charts["outcome_accuracy"])
        show(charts["confusions"])
    else:
        finding(f"The positions of {best.game} are too large to solve, so only the training of {specs[0]} is shown.")
    st.header("Training")
    show(charts["training"])
    game = Workspace.open().game(best.game)
    if isinstance(game, UpsetDownset) and game.nodes <= MAX_TESTED_NODES:
        st.header("A position")
        deal = st.number_input("Test position", 1, 10_000, key="position", bind="query-params", width=200) - 1
        left, right = st.columns([2, 1])
        with left:
            show_picture(game.draw(game.new_state(TEST_SEED, deal).view(UP), ["to move", "waiting"]))
        with right:
            show_table("moves", _opinions(game, specs[0], deal), caption="Values run from -1, a sure loss, to +1.")


@remembered
def _opinions(game: UpsetDownset, spec: str, deal: int) -> pd.DataFrame:
    state, agent, rows = game.new_state(TEST_SEED, deal), load_agent(game, spec), []
    assert isinstance(agent, Zero)
    searcher = agent.searcher(game)
    for node in state.view(UP).legal_actions:
        _, after = state.suppose(float(node))
        value = 1.0 if after.to_move is None else -searcher.search(np.array([after.record])).best_value[0]
        wins = outcome(state.position.only(after.view(UP).nodes)) in ("previous", "up")
        rows.append((node, f"{value:+.2f}", "wins" if wins else "loses"))
    return pd.DataFrame(rows, columns=["Up takes", "The agent's value", "The truth"])
