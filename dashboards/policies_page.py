"""Unit War's policy graphs, for any built-in or saved agent."""

import streamlit as st

from ..charts.policies import policy_charts
from ..engine.games.unit_war.game import UnitWar
from ..infra.library import load_agent
from ..infra.workspace import Workspace
from .controls import choose, choose_number
from .data import agent_choices, drawn
from .figures import Charts
from .widgets import heading, show


def _charts(workspace: Workspace, ante: float, spec: str, noise: float) -> Charts:
    return policy_charts(game := UnitWar(ante=ante), load_agent(game, spec), noise)


def policies() -> None:
    finding = heading("Policies")
    with st.container(horizontal=True, gap="medium"):
        spec = choose("Agent", agent_choices(UnitWar))
        ante = choose_number("Ante", 0.1, 0.0, 0.99)
        noise = choose_number("Noise input", 0.5, 0.0, 1.0, key="noise", kind="slider")
    charts = drawn(_charts, ante, spec, noise)
    shares = charts["following"].chart.table["action"].value_counts(normalize=True)
    mix = ", ".join(f"{action}s {shares.get(action, 0):.0%}" for action in ("fold", "call", "raise"))
    finding(f"Following in Unit War, over all strengths and bets, {spec} {mix}.")
    for column, chart in zip(st.columns(2), charts.values(), strict=True):
        with column:
            show(chart)
