"""A form that starts a tournament or a training run, which a Prefect worker then runs."""

from typing import Any

import streamlit as st
import tomli_w

from ..agents.learning.interface import attribute
from ..agents.learning.registry import command_for, learners_for
from ..agents.registry import agents_for
from ..engine.errors import InputError
from ..engine.game import Game
from ..flows.jobs.registry import make_job
from ..flows.scheduling.scheduler import queue_job
from ..infra.workspace import Workspace
from .data import agent_choices
from .forms import choose_game, spec_form
from .widgets import choose, heading, plain


def _tournament(game: Game) -> dict[str, Any]:
    built_in, choices = agents_for(type(game)), agent_choices(type(game))
    first = [name for name, agent in built_in.items() if agent.is_yardstick]
    agents = st.multiselect("Agents", choices, first if len(first) > 1 else choices[:2], key=f"agents of {game.name}")
    for place, name in enumerate(agents):
        if name in built_in and built_in[name].model_fields:
            with st.expander(f"Settings of {plain(name)}"):
                agents[place] = spec_form(built_in[name])
    return {"kind": "tournament", "agents": agents, "deals": st.number_input("Deals", 2, 10**9, 10_000, width=200)}


def _training(game: Game) -> dict[str, Any]:
    """A learner that needs a file is left out, since no page takes one."""
    learners = {
        name: found
        for name, found in learners_for(game).items()
        if isinstance(found, tuple) and command_for(name) != "solve"
        if "histories" not in attribute(found[0].learner_class, "takes")
    }
    if not learners:
        raise InputError(f"no learner plays {game.name}")
    name = choose("Learner", list(learners))
    kind, suitable = learners[name]
    with st.expander("Its settings"):
        values: dict[str, Any] = {"kind": command_for(name), "method": spec_form(kind, "train.", suitable)}
    if "against" in attribute(kind.learner_class, "takes"):
        values["against"] = st.multiselect("Against", agent_choices(type(game)), placeholder="Its usual opponents")
    with st.container(horizontal=True):
        values["minutes"] = st.number_input("Minutes", 0.1, 10_000.0, 2.0, 1.0, format="%g", width=200)
        values["name"] = st.text_input("Save it as", placeholder="Named after the run", width=300).strip() or None
    return values


def start() -> None:
    heading("Start a job")("It runs as a Prefect flow, and goes on if you close this page.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        job = choose("Job", {"tournament": "A tournament", "training": "A training run"})
        game = choose_game(stored=False)
    values = {"game": game.spec} | (_tournament if job == "tournament" else _training)(game)
    with st.expander("As a spec file"):
        st.code(tomli_w.dumps({key: value for key, value in values.items() if value}), language="toml")
    if st.button("Start", type="primary"):
        make_job(values["kind"], {key: value for key, value in values.items() if key != "kind"})
        with st.spinner("Handing it to Prefect"):
            queue_job(Workspace.open(), values)
        st.success("Started. It will appear under [Runs](runs) in a few seconds, or when those before it have ended.")
