"""Unit War's policy graphs, for any built-in or saved agent."""

import streamlit as st

from ..charts.policies import policy_charts
from ..engine.games.unit_war.game import UnitWar
from ..infra.library import load_agent
from .widgets import agent_choices, choose, plain


def policies() -> None:
    st.title("Policies")
    with st.container(horizontal=True):
        spec = choose("Agent", {spec: spec for spec in agent_choices(UnitWar)})
        game = UnitWar(ante=st.number_input("Ante", 0.0, 0.99, 0.1, format="%g", key="ante", bind="query-params"))
        noise = st.slider("Noise input", 0.0, 1.0, 0.5, key="noise", bind="query-params")
    st.markdown(f"What **{plain(spec)}** does in Unit War with each strength, when its random draws are {noise:g}.")
    for column, chart in zip(st.columns(2), policy_charts(game, load_agent(game, spec), noise).values(), strict=True):
        column.altair_chart(chart, width="content")
