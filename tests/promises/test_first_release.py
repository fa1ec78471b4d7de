"""What a released version stored must open in every later one."""

import shutil

import pytest

from sparring import flows
from sparring.flows.jobs.inputs import ResolvedInputs
from sparring.flows.jobs.registry import make_job
from sparring.flows.scheduling.firing import chain_of
from sparring.infra import leaderboard, query
from sparring.infra.library import find_checkpoint
from sparring.infra.runs import Run
from sparring.infra.schedules import ScheduleFolder


@pytest.fixture(autouse=True)
def format_1(repository, workspace):
    shutil.copytree(repository / "tests" / "data" / "format-1", workspace.root)


def test_runs_and_results_open():
    runs = query("FROM runs ORDER BY started")
    assert list(runs["kind"][:4]) == ["tournament", "solve", "evolve", "league"]
    reports = [flows.resume(run_id) for run_id in runs.query("status == 'completed'")["run_id"]]
    again = flows.tournament("unit_war", ["carrot", "ilama"], deals=8, seed=1, record=False)
    for standings in (reports[0].standings, leaderboard("unit_war"), again.standings):
        assert standings["mean"][0] == pytest.approx(0.055634112012943146)


@pytest.mark.slow
def test_saved_agents_play_as_they_did_and_can_be_continued(store):
    assert flows.exploit("kuhn_poker", "@kuhn", record=False).exploitability == pytest.approx(0.2583333)
    played = flows.tournament("holdem", ["@tiny", "check_call"], deals=50, seed=1, record=False)
    assert played.pairs["mean"][0] == pytest.approx(29.34)
    continued = store("solve", game="kuhn_poker", name="kuhn", continue_=True, iterations=3)
    unbroken = flows.solve("kuhn_poker", iterations=5, record=False)
    assert (continued.iterations, continued.exploitability) == (5, pytest.approx(unbroken.exploitability, rel=1e-12))
    evolved = store("evolve", game="holdem", name="tiny", continue_=True, epochs=1)
    assert (evolved.epochs, "challenge" in evolved.method, "encoding_version" in evolved.method) == (2, False, False)


@pytest.mark.parametrize(
    ("name", "mean"), [("fig", -0.028222778), ("policy", 0.05), ("zero", 0.475), ("bluff", 0.3625)]
)
@pytest.mark.slow
def test_every_kind_of_learner_plays_as_it_did_and_can_be_continued(store, workspace, name, mean):
    saved = find_checkpoint(workspace, f"@{name}")
    game = f"{workspace.games}/{saved.game}" if ".py" in saved.game else saved.game
    played = flows.tournament(game, [f"@{name}"], against="random", deals=40, seed=1, record=False)
    assert played.standings["mean"][0] == pytest.approx(mean, abs=1e-6)
    job = (
        {"kind": "solve", "iterations": 1} if name == "bluff" else {"kind": "train", "method": saved.method, "steps": 1}
    )
    assert store(**job, game=game, name=name, continue_=True).checkpoints[-1].step == saved.step + 1


def test_leagues_schedules_and_unfinished_runs_go_on(store, sparring, workspace):
    (snapshot,) = workspace.bots.iterdir()
    shutil.unpack_archive(snapshot, workspace.root)
    again = store("league", game="unit_war", name="term", agents=[f"{workspace.root}/cautious.py", "carrot"])
    assert (again.round, again.replayed, again.deals) == (2, 0, 8)
    assert "failed: an example" in sparring("schedule", "list").out
    run = Run.find(workspace, query("FROM runs WHERE status = 'interrupted'")["run_id"][0])
    inputs = ResolvedInputs.model_validate_json(run.inputs.read_bytes()).model_copy(
        update={"folder": workspace.root / "gone"}
    )
    assert make_job(run.read().kind, run.read().spec, inputs).title == "@bluff, random"


def test_a_schedules_learner_keeps_the_settings_that_it_left_out(sparring, workspace, tmp_path):
    folder = ScheduleFolder(workspace, "nightly")
    released = folder.read().model_copy(update={"jobs": [{"kind": "evolve", "game": "holdem"}]})
    assert chain_of(workspace, released).changed({}).build(0).title == "coevolution"
    (tmp_path / "nightly.toml").write_text('kind = "evolve"\ngame = "holdem"\nschedule = { cron = "0 2 * * *" }')
    assert sparring("schedule", "add", tmp_path / "nightly.toml", "--replace").status == 0
    assert "challenge" in chain_of(workspace, folder.read()).build(0).title
