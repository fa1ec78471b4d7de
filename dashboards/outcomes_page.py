"""AlphaZero's outcome accuracy, its training, and its opinion of one position."""

import numpy as np
import pandas as pd
import streamlit as st

from ..agents.alphazero.player import Zero
from ..charts.findings import errors_text
from ..charts.outcomes import accuracy_chart, confusion_chart, hasse_chart, training_chart
from ..engine.compiled.tokens import ILLEGAL
from ..engine.games.registry import make_game
from ..engine.games.upset_downset.game import MAX_TESTED_NODES, TEST_SEED, UpsetDownset
from ..engine.games.upset_downset.rules import UP
from ..engine.games.upset_downset.solver import outcome
from ..infra.library import Checkpoint, find_checkpoint, open_checkpoint
from ..infra.results import query
from ..infra.workspace import Workspace
from .widgets import choose, names_with, nothing_yet, plain


def outcomes() -> None:
    st.title("Outcome accuracy")
    workspace = Workspace.open()
    if not (names := names_with(workspace, "policy_loss")):
        return nothing_yet("AlphaZero agent", "sparring train upset_downset alphazero --minutes 3 --name zero")
    name = choose("Agent", {f"@{name}": name for name in names})
    others = st.multiselect("Compare with", [other for other in names if other != name], format_func="@{}".format)
    best, curves = (
        find_checkpoint(workspace, f"@{name}"),
        query("FROM curves WHERE list_contains(?, name)", [[name, *others]]),
    )
    if "errors/150" in best.figures:
        trained, untrained = (best.figures[f"{which}/150"] for which in ("errors", "untrained"))
        st.markdown(
            f"At 150 simulations **{plain('@' + name)}** (checkpoint {best.step}) misjudges"
            f" {errors_text(trained.value, trained.ci95)} of 100 positions of {plain(best.game)}. Untrained, it"
            f" misjudged {errors_text(untrained.value, untrained.ci95)}."
        )
        st.altair_chart(accuracy_chart(curves), width="content")
        st.caption(
            "Bands are 95% intervals: over the test positions, or across seeds for agents with the same settings."
        )
        st.altair_chart(confusion_chart(pd.DataFrame(best.rows["confusions"])), width="content")
    st.header("Training")
    st.altair_chart(training_chart(curves), width="content")
    _position(workspace, best)


def _position(workspace: Workspace, checkpoint: Checkpoint) -> None:
    game = make_game(checkpoint.game)
    if not isinstance(game, UpsetDownset) or game.nodes > MAX_TESTED_NODES:
        return
    st.header("A position")
    state = game.new_state(TEST_SEED, st.number_input("Test position", 1, 10_000) - 1)
    left, right = st.columns(2)
    left.altair_chart(hasse_chart(state.view(UP)), width="content")
    if state.to_move is None:
        right.markdown("Up has no move here.")
        return
    agent = open_checkpoint(workspace, game, checkpoint, {})
    assert isinstance(agent, Zero)
    searcher = agent.searcher(game)
    found = searcher.search(np.array([state.record]))
    rows = []
    for token in np.flatnonzero(found.moves[0] != ILLEGAL):
        _, after = state.suppose(float(found.moves[0, token]))
        value = 1.0 if after.to_move is None else -searcher.search(np.array([after.record])).best_value[0]
        wins = outcome(state.position.only(after.view(UP).nodes)) in ("previous", "up")
        rows.append(
            {
                "Up takes": found.moves[0, token],
                "The agent's value": f"{value:+.2f}",
                "The truth": "wins" if wins else "loses",
            }
        )
    right.markdown(f"Up starts, and the agent takes **{found.played[0]}**. Values run from -1 (a sure loss) to +1.")
    right.dataframe(pd.DataFrame(rows), hide_index=True)
