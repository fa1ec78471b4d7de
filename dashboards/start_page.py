"""A form that starts a tournament or a training run, which a Prefect worker then runs."""

import threading
from typing import Any

import streamlit as st
import tomli_w

from ..agents.learning.interface import attribute
from ..agents.learning.registry import command_for, learners_for
from ..agents.registry import agents_for
from ..charts.wording import counted
from ..engine.errors import InputError
from ..engine.game import Game
from ..flows.jobs.registry import make_job
from ..flows.jobs.tournament import TournamentSpec
from ..flows.scheduling.scheduler import queue_job
from ..infra.workspace import Workspace
from .controls import choose, choose_many, choose_number, choose_text
from .data import agent_choices
from .forms import game_form, spec_form
from .widgets import heading, plain

_SUBMISSION = "submission"
_MOST_DEALS = 10**9
_USUAL_MINUTES = 2.0
_LEAST_MINUTES = 0.1
_MOST_MINUTES = 10_000.0


class _Submission:
    """One job, which is queued once however many redraws ask. A double click starts two redraws that overlap."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        self._lock = threading.Lock()
        self._jobs_ahead: int | None = None

    def queue(self) -> int:
        """Check the job and queue it, unless that has been done. Return the number of jobs ahead of it."""
        with self._lock:
            if self._jobs_ahead is None:
                make_job(self.values["kind"], {key: value for key, value in self.values.items() if key != "kind"})
                self._jobs_ahead = queue_job(Workspace.open(), self.values)
            return self._jobs_ahead


def _tournament_form(game: Game) -> dict[str, Any]:
    """Ask for a tournament's keys. An agent with invalid settings is returned as its error."""
    built_in = agents_for(type(game))
    choices = agent_choices(type(game))
    yardsticks = [name for name, agent in built_in.items() if agent.is_yardstick]
    agents: list[str | InputError] = []
    default = yardsticks if len(yardsticks) > 1 else choices[:2]
    for name in choose_many("Agents", choices, default):
        if name in built_in and built_in[name].model_fields:
            with st.expander(f"Settings of {plain(name)}"):
                agents.append(spec_form(built_in[name]))
        else:
            agents.append(name)
    usual_deals = TournamentSpec.model_fields["deals"].default
    deals = choose_number("Deals", usual_deals, least=2, most=_MOST_DEALS, width=200)
    return {"kind": "tournament", "agents": agents, "deals": deals}


def _training_form(game: Game) -> dict[str, Any]:
    """Ask for a training run's keys. A learner that needs a file is left out, since no page takes one."""
    learners = {}
    for name, found in learners_for(game).items():
        if isinstance(found, InputError) or command_for(name) == "solve":
            continue
        kind, _ = found
        if "histories" not in attribute(kind.learner_class, "takes"):
            learners[name] = found
    if not learners:
        raise InputError(f"no learner plays {game.name}")
    name = choose("Learner", list(learners))
    kind, suitable = learners[name]
    with st.expander("Its settings"):
        values: dict[str, Any] = {"kind": command_for(name), "method": spec_form(kind, "train.", suitable)}
    if "against" in attribute(kind.learner_class, "takes"):
        values["against"] = choose_many("Against", agent_choices(type(game)), placeholder="Its usual opponents")
    with st.container(horizontal=True):
        values["minutes"] = choose_number("Minutes", _USUAL_MINUTES, _LEAST_MINUTES, _MOST_MINUTES, step=1.0, width=200)
        saved_as = choose_text("Save it as", key="name", placeholder="Named after the run", width=300)
    return values | {"name": saved_as.strip() or None}


def _start_button(values: dict[str, Any]) -> None:
    """Offer to queue the job. Once it is queued, it takes another button, so a double click cannot queue two."""
    submission: _Submission | None = st.session_state.get(_SUBMISSION)
    place = st.empty()
    if not submission or submission.values != values:
        if not place.button("Start", type="primary"):
            return
        submission = _Submission(values)
        st.session_state[_SUBMISSION] = submission
    try:
        with place, st.spinner("Handing it to Prefect"):
            jobs_ahead = submission.queue()
    except (InputError, OSError) as error:
        del st.session_state[_SUBMISSION]
        place.button("Clear this message")
        raise InputError(f"Nothing was started: {error}") from None
    if jobs_ahead:
        ahead = counted(jobs_ahead, f"other {values['kind']} job")
        place.info(f"Queued behind {ahead}. It will appear under [Runs](runs) when its turn comes.")
    else:
        place.success("Started. It will appear under [Runs](runs) in a few seconds.")
    st.button("Start the same job again", on_click=_submit_again, args=(submission,))


def _submit_again(earlier: _Submission) -> None:
    if st.session_state.get(_SUBMISSION) is earlier:
        st.session_state[_SUBMISSION] = _Submission(earlier.values)


def start() -> None:
    """Draw the Start page."""
    heading("Start a job")("It runs as a Prefect flow, and goes on if you close this page.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        job = choose("Job", {"tournament": "A tournament", "training": "A training run"})
        game, game_error = game_form(stored=False, resets=("agents", "against"))
    form = _tournament_form if job == "tournament" else _training_form
    values = {"game": game.spec} | form(game)
    specs = [game_error, values.get("method"), *values.get("agents", [])]
    errors = [spec for spec in specs if isinstance(spec, InputError)]
    if errors:
        for error in errors:
            st.error(plain(str(error)))
        st.button("Start", type="primary", disabled=True)
        return
    with st.expander("As a spec file"):
        st.code(tomli_w.dumps({key: value for key, value in values.items() if value}), language="toml")
    _start_button(values)
