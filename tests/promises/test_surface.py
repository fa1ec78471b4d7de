"""A program that was written against a release keeps working: today's surface contains every released one.

To freeze a new release's surface, run this file with FREEZE_SURFACE=release-N. Never change a frozen one.
"""

import json
import os
from pathlib import Path

import pytest
from streamlit import navigation
from streamlit.testing.v1 import AppTest

from sparring.dashboards import url_state
from sparring.dashboards.app import PAGES
from sparring.dashboards.server import ENTRY_SCRIPT
from sparring.infra import query

from . import surface
from .surface import EXAMPLES, PRESENT, REQUIRED, breaks

SURFACES = Path(__file__).parents[1] / "data" / "surfaces"
LINKS = {
    "Learning": [{"agent": "@tiny"}, {"agent": "@challenger"}],
    "Solves": [{"agent": "@kuhn", "view": "Lines"}, {"agent": "@kuhn"}, {"agent": "@turn"}],
    "Policies": [{"agent": "carrot"}],
    "Outcomes": [{"agent": "@zero", "position": "2"}],
    "Play": [{"game": "holdem", "holdem.players": "3", "opponent": "equity"}],
    "Start": [{"game": "unit_war"}, {"job": "training", "game": "unit_war", "learner": "grape"}],
}
"""These pages read some of their parameters only once others are given. Any other page is drawn without any."""


def latest_run(kind):
    return query("SELECT run_id FROM runs WHERE kind = ? ORDER BY started DESC", [kind])["run_id"][0]


def commands_that_are_no_jobs():
    return {
        "runs": ["runs"],
        "list": ["list"],
        "list GAME": ["list", "kuhn_poker"],
        "sql": ["sql", "SELECT 1 AS one"],
        "schedule list": ["schedule", "list"],
        "check GAME": ["check", EXAMPLES / "games" / "pig.py", "--deals", 2],
        "replay schafkopf": ["replay", EXAMPLES / "ramsch.jsonl"],
        "replay holdem": ["replay", SURFACES / "hand.phh"],
        "equity": ["equity", "AsKs", "QQ", "--board", "Ts3h2h5c"],
        "outcome": ["outcome", EXAMPLES / "positions.jsonl"],
        "search": ["search", latest_run("sweep"), "ismcts(simulations=4)"],
        "stats": ["stats", latest_run("import")],
        "decisions": ["decisions", EXAMPLES / "ramsch.jsonl"],
        "review": ["review", latest_run("play")],
    }


def urls(page, monkeypatch):
    """Describe each page's path, and the parameters that it reads from its URL."""
    paths = {}

    def note_paths(sections, **options):
        current = navigation(sections, **options)  # this gives the first page its empty path
        paths.update({each.title: each.url_path for pages in sections.values() for each in pages})
        return current

    monkeypatch.setattr("streamlit.navigation", note_paths)
    AppTest.from_file(str(ENTRY_SCRIPT), default_timeout=60).run()

    asked = set()
    wanted = url_state.wanted
    monkeypatch.setattr(url_state, "wanted", lambda key: asked.add(key) or wanted(key))
    things = {}
    for title in PAGES:
        asked.clear()
        for link in LINKS.get(title, [{}]):
            page(title, **link)
        things[f"/{paths[title]}"] = dict.fromkeys(sorted(asked), PRESENT)
    return things


@pytest.mark.slow
def test_todays_surface_contains_every_released_one(released, second_release, sparring, page, tmp_path, monkeypatch):
    today = {
        "commands": surface.commands(),
        "job keys": surface.job_keys(),
        "game and agent keys": surface.game_and_agent_keys(sparring),
        "learner keys": surface.learner_keys(),
        "python": surface.python_names(),
        "tables": surface.tables(sparring),
        "urls": urls(page, monkeypatch),
        "bot protocol": surface.bot_protocol(sparring, tmp_path),
        "json": surface.report_keys() | surface.printed_keys(sparring, commands_that_are_no_jobs()),
    }
    if name := os.environ.get("FREEZE_SURFACE"):
        surface.freeze(today, SURFACES / f"{name}.json")
    broken = {path.stem: breaks(json.loads(path.read_text()), today) for path in SURFACES.glob("*.json")}
    assert {"release-1", "release-2"} <= set(broken)
    assert [f"{release}: {each}" for release, found in broken.items() for each in found] == []


@pytest.mark.parametrize(
    ("today", "found"),
    [
        ({"solve": {"game": REQUIRED, "seeds": 1, "bits": 32}, "tune": {"space": REQUIRED}}, []),
        ({"solve": {"game": "kuhn_poker", "seeds": 1}}, []),
        ({}, ["keys: solve is gone"]),
        ({"solve": {"game": REQUIRED}}, ["keys: solve: seeds is gone"]),
        ({"solve": {"game": REQUIRED, "seeds": 3}}, ["keys: solve: seeds was 1, and is 3"]),
        ({"solve": {"game": REQUIRED, "seeds": REQUIRED}}, ["keys: solve: seeds was 1, and is '(required)'"]),
        ({"solve": {"game": REQUIRED, "seeds": 1, "bits": REQUIRED}}, ["keys: solve: bits is new, and required"]),
    ],
)
def test_a_surface_may_only_grow(today, found):
    assert breaks({"keys": {"solve": {"game": REQUIRED, "seeds": 1}}}, {"keys": today}) == found
