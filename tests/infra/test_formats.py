"""What a released version stored must open in every later one."""

import shutil

import pytest

from sparring import flows
from sparring.infra import leaderboard, query


@pytest.fixture(autouse=True)
def format_1(repository, workspace):
    shutil.copytree(repository / "tests" / "data" / "format-1", workspace.root)


def test_runs_and_results_open():
    runs = query("FROM runs ORDER BY started")
    assert list(runs["kind"]) == ["tournament", "solve", "evolve"]
    reports = [flows.resume(run_id) for run_id in runs["run_id"]]
    again = flows.tournament("unit_war", ["carrot", "ilama"], deals=8, seed=1, record=False)
    for standings in (reports[0].standings, leaderboard("unit_war"), again.standings):
        assert standings["mean"][0] == pytest.approx(0.055634112012943146)


def test_saved_agents_play_as_they_did_and_can_be_continued(store):
    assert flows.exploit("kuhn_poker", "@kuhn", record=False).exploitability == pytest.approx(0.2583333)
    played = flows.tournament("holdem", ["@tiny", "check_call"], deals=50, seed=1, record=False)
    assert played.pairs["mean"][0] == pytest.approx(28.92)
    assert store("solve", game="kuhn_poker", name="kuhn", continue_=True, iterations=3).iterations == 5
    assert store("evolve", game="holdem", name="tiny", continue_=True, epochs=1).epochs == 2
