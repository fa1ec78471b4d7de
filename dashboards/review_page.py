"""A person's saved games, with each decision beside what an agent would have done."""

from functools import lru_cache

import streamlit as st

from ..charts.player_text import review_caption, review_row, review_sentence
from ..charts.spec_text import with_brief_specs
from ..charts.wording import minute_text
from ..infra.library import load_agent
from ..infra.opponents import other_table_notice, usual_adviser
from ..infra.reviews import GamesToReview, Review
from ..infra.runs import PLAY, Run, RunRecord, list_runs
from ..infra.workspace import Workspace, spec_of
from .controls import choose
from .data import fitting_agents
from .stored_games import WATCH_COLUMN, watch_link
from .widgets import heading, nothing_yet, show_table, warn

_REMEMBERED_REVIEWS = 8


@lru_cache(maxsize=_REMEMBERED_REVIEWS)
def _review(workspace: Workspace, run: Run, ended: object, spec: str) -> Review:
    """Review a sitting as it stood when its latest game `ended`."""
    played = GamesToReview(workspace, run)
    return played.review(spec, load_agent(played.game, spec))


def _name(record: RunRecord) -> str:
    game = with_brief_specs(spec_of(record.game))
    return f"{minute_text(record.started)}, {game}: {record.title} ({record.run_id})"


def review() -> None:
    """Draw the Review page."""
    finding = heading("Review")
    workspace = Workspace.open()
    sittings = {record.run_id: record for record in list_runs(workspace) if record.kind == PLAY}
    if not sittings:
        nothing_yet("game of yours", "sparring play kuhn_poker")
        return
    with st.container(horizontal=True):
        names = {run_id: _name(record) for run_id, record in sittings.items()}
        record = sittings[choose("Sitting", names, key="run", resets=("agent",))]
        game = workspace.game(record.game)
        spec = choose("Agent", fitting_agents(game), usual_adviser(game, record.spec["agents"]))
    with st.spinner("Asking the agent about each decision"):
        reviewed = _review(workspace, Run.find(workspace, record.run_id), record.ended, spec)
    finding(review_sentence(reviewed))
    if notice := other_table_notice(game, spec):
        warn(notice)
    rows = [
        {"Table": watch_link(record.run_id, decision.game, decision.seat, decision.move)}
        | review_row(reviewed, decision)
        for decision in reviewed.decisions
    ]
    if rows:
        show_table("decisions", rows, review_caption(reviewed), Table=WATCH_COLUMN)
