"""What the second release stored must open whole, play the same and continue in every later one."""

import json
import shutil
from pathlib import Path

import pytest

from sparring import flows
from sparring.dashboards.app import PAGES
from sparring.infra import leaderboard, query
from sparring.infra.library import find_checkpoint

FROZEN = json.loads((Path(__file__).parents[1] / "data" / "format-1-release-2.json").read_text())
"""This is what the second release itself found in the workspace."""
CANNOT_CONTINUE = ("turn_only", "exploiter")
ONE_MORE = {"train": {"steps": 1}, "evolve": {"epochs": 1}, "solve": {"iterations": 1}}

# A damaged file only draws a warning, and so would one that is no longer understood.
pytestmark = [
    pytest.mark.usefixtures("second_release"),
    pytest.mark.filterwarnings("error::UserWarning:sparring.infra.damage"),
]


def run_of(kind, status="completed"):
    return query("FROM runs WHERE kind = ? AND status = ? ORDER BY started", [kind, status])["run_id"][0]


def test_every_table_has_its_rows():
    counts = ", ".join(f"(SELECT count(*) FROM {table}) AS {table}" for table in FROZEN["rows"])
    assert query(f"SELECT {counts}").iloc[0].to_dict() == FROZEN["rows"]
    assert list(leaderboard("unit_war")["agent"].sort_values()) == ["carrot", "daikon", "ilama"]


def test_every_finished_run_gives_its_report(sparring, workspace):
    runs = query("FROM runs WHERE status = 'completed'")["run_id"]
    assert len(runs) == FROZEN["rows"]["runs"] - 1
    for run_id in runs:
        stored = json.loads((workspace.runs / run_id / "report.json").read_text())
        printed = sparring("resume", run_id, "--json").json
        assert contains(printed, stored), run_id


def contains(printed, stored):
    """Tell whether some JSON has all that another has. It may have more keys."""
    if isinstance(stored, dict):
        return all(key in printed and contains(printed[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(printed) == len(stored) and all(map(contains, printed, stored))
    return printed == stored


@pytest.mark.slow
def test_every_page_opens(page):
    links = [(title, {}) for title in PAGES]
    links += [("Watch", {"run": run_of(kind)}) for kind in ("import", "sample", "play", "table")]
    for title, url in links:
        app = page(title, **url)
        assert [error.value for error in app.error] == [], title
        assert [note.value for note in app.info if "This workspace has no" in note.value] == [], title


@pytest.mark.slow
@pytest.mark.parametrize("name", FROZEN["agents"])
def test_a_saved_agent_plays_as_it_did_and_can_be_continued(store, workspace, name):
    game = FROZEN["agents"][name]["game"]
    played = flows.tournament(game, [f"@{name}"], against="random", deals=40, seed=1, record=False)
    assert played.standings["mean"][0] == pytest.approx(FROZEN["agents"][name]["mean"], abs=1e-6)
    if name in CANNOT_CONTINUE:
        return
    before = find_checkpoint(workspace, f"@{name}")
    job = ONE_MORE[before.command] | {"game": game, "name": name, "continue_": True, "workers": 1}
    if before.command == "train":
        job["method"] = f"{workspace.agents / name}/{before.method}" if before.code else before.method
    store(before.command, **job)
    after = find_checkpoint(workspace, f"@{name}:{FROZEN['agents'][name]['steps'] + 1}")
    assert (after.method, after.encoding_version) == (before.method, before.encoding_version)


@pytest.mark.parametrize(("name", "bits"), [("turn", 32), ("turn_16", 16)])
def test_a_continued_spot_is_an_unbroken_one(store, name, bits):
    game = FROZEN["agents"][name]["game"]
    continued = store("solve", game=game, name=name, continue_=True, iterations=3)
    unbroken = flows.solve(game, iterations=7, bits=bits, record=False)
    assert (continued.iterations, continued.exploitability) == (7, pytest.approx(unbroken.exploitability, rel=1e-3))


def test_the_gate_knows_its_champion_and_its_history(store):
    gated = store("gate", agent="@gated", seed=2)
    assert (gated.verdict, gated.measured, gated.panel_deals, len(gated.history)) == ("unchanged", [], 20, 2)


def test_the_league_keeps_its_secret_its_settings_and_its_tables(store, workspace, tmp_path):
    (tmp_path / "class").mkdir()
    pins = json.loads((workspace.runs / run_of("league") / "pins.json").read_text())
    (digest,) = set(pins["bots"].values())
    shutil.unpack_archive(workspace.bots / f"{digest}.zip", tmp_path / "class")
    agents = ["carrot", f"Team Aces={tmp_path}/class/student00.py"]
    again = store("league", game="unit_war", name="spring", agents=agents)
    assert (again.round, again.replayed, again.deals) == (2, 0, 4)
    assert (again.fresh_deals, again.ranked_by) == (True, "matches")


def test_the_schedule_is_listed_with_its_firing(sparring):
    (schedule,) = sparring("schedule", "list", "--json").json["schedules"]
    assert (schedule["name"], schedule["paused"], schedule["notifies_on"]) == ("often", True, ["failure"])
    assert [firing["status"] for firing in schedule["firings"]] == ["completed"]


@pytest.mark.slow
def test_the_killed_run_ends_as_an_unbroken_one(migrated):
    standings = flows.resume(run_of("tournament", "interrupted")).standings
    assert dict(zip(standings["agent"], standings["mean"], strict=True)) == pytest.approx(FROZEN["unfinished"])
