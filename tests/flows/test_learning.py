"""What all learners share, on the quickest one."""

import io
import json
import signal
import sys

import pytest

from sparring import flows
from sparring.engine import InputError, make_game
from sparring.infra import load_agent, query
from sparring.infra.checkpoints import CheckpointStore
from sparring.infra.runs import Run
from sparring.infra.tracking import Tracker

SMALL = "coevolution(deals=100, population=40, test_deals=50)"
GAME = make_game("unit_war")


@pytest.fixture
def evolve(store):
    return lambda **options: store("evolve", **{"game": "unit_war", "method": SMALL, "seed": 1, "epochs": 2} | options)


def identity(spec, game=GAME):
    return load_agent(game, spec).identity


def test_the_same_seed_and_steps_give_the_same_weights_continued_or_not(evolve, workspace):
    evolve(name="whole", epochs=4, workers=3)
    evolve(name="halves", workers=1)
    report = evolve(name="halves", method=None, continue_=True)
    assert identity("@whole") == identity("@Halves") == identity("@halves:4") != identity("@halves:1")
    assert [point.step for point in report.checkpoints] == [1, 2, 3, 4]
    assert list(
        query("SELECT step FROM curves WHERE name = 'halves' AND metric = 'bot/carrot' ORDER BY 1")["step"]
    ) == [1, 2, 3, 4]
    assert len(list((workspace.agents / "halves").glob("*.state.*"))) == 2
    assert len(list((workspace.agents / "halves").glob("*.weights.*"))) == 4


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "never overwritten"),
        ({"continue_": True, "method": "coevolution(hidden=3)"}, "hidden=16, which cannot change"),
        ({"continue_": True, "game": "unit_war(ante=0.5)"}, "can only be continued so"),
    ],
)
def test_an_existing_name_is_protected(evolve, options, words):
    evolve(name="a")
    before = identity("@a")
    with pytest.raises(InputError, match=words):
        evolve(name="a", **options)
    assert identity("@a") == before


def test_one_run_at_a_time_trains_a_name(evolve, workspace):
    evolve(name="a")
    with CheckpointStore(workspace, "a").claimed(), pytest.raises(InputError, match="being trained"):
        evolve(name="a", continue_=True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["holdem", "--name", "a", "--no-record"], "cannot be used with --name"),
        (["holdem", "--continue"], "needs the --name"),
        (["holdem", "--name", "../a"], "cannot name an agent"),
        (["holdem", "--population", 1], "population should be"),
        (["holdem", "--minutes", 0], "minutes should be"),
        (["holdem", "--grid", "mutaton=1,2"], "Did you mean mutation"),
        (["holdem", "--grid", "mutation=1,"], "no empty value"),
        (["holdem", "--grid", "mutation=1,x"], "valid number"),
        (["holdem", "--grid", "hidden=1,2,3,4,5,6", "--seeds", 100], "more than the limit"),
        (["holdem", "alphazero"], "unknown method"),
    ],
)
def test_bad_input(refused, arguments, words):
    refused(["evolve", *arguments], words)


def test_saved_agents_are_listed_and_checked(evolve, sparring, workspace):
    evolve(name="a")
    (saved,) = sparring("list", "--json").json["saved_agents"]
    assert (saved["name"], saved["checkpoints"], saved["game"]) == ("a", 2, "unit_war")

    def tried(spec, game="unit_war"):
        return sparring("tournament", game, spec, "random", "--deals", 10, "--no-record")

    assert "Note: @a was trained on unit_war." in tried("@a", "unit_war(ante=0.2)").out
    weights, description = (workspace.agents / "a" / f"000001.{part}" for part in ("weights.safetensors", "json"))
    weights.write_bytes(weights.read_bytes()[:-4] + b"oops")
    problems = [tried("@a", "holdem"), tried("@b"), tried("@a:3"), tried("@a(hidden=3)"), tried("@a:1")]
    description.write_text(json.dumps(json.loads(description.read_text()) | {"format": 2}))
    problems.append(tried("@a:1"))
    description.write_text("{")
    problems.append(tried("@a:1"))
    causes = [
        "not holdem",
        "Choose from: @a",
        "1 to 2",
        "fixed by training",
        "checksum",
        "newer Sparring",
        "is damaged",
    ]
    assert [(ended.status, cause in ended.err) for ended, cause in zip(problems, causes, strict=True)] == [
        (2, True)
    ] * 7


def test_play_is_at_the_table_that_the_agent_was_trained_on(evolve, sparring, monkeypatch):
    evolve(name="a", game="holdem(players=5)", epochs=1)
    monkeypatch.setattr(sys, "stdin", io.StringIO("call\n" * 50))
    out = sparring("play", "holdem", "@a", "--games", 2).out
    assert "From seat 0: you, A: @a, B: @a, C: @a, D: @a\n" in out
    assert "Games played: 2" in out


def test_minutes_are_a_budget_for_this_run(evolve, workspace):
    saved = CheckpointStore(workspace, "a")
    steps = evolve(name="a", epochs=None, minutes=0.005).epochs
    assert saved.describe(steps - 1).elapsed < 0.3 <= saved.describe(steps).elapsed
    assert saved.describe(evolve(name="a", epochs=None, minutes=0.005, continue_=True).epochs).elapsed >= 0.6


def test_a_grid_trains_child_runs_and_compares_across_seeds(served):
    result = flows.evolve(
        "unit_war", SMALL, epochs=2, grid={"mutation": [0.1, 0.5]}, seeds=3, name="grid", seed=1
    ).to_dict()
    assert [(t["parameters"]["mutation"], t["seed"]) for t in result["trials"]] == [
        (m, s) for m in (0.1, 0.5) for s in (1, 2, 3)
    ]
    values = [trial["figures"]["bot/carrot"]["value"] for trial in result["trials"][:3]]
    across = result["settings"][0]["figures"]["bot/carrot"]
    mean = sum(values) / 3
    assert across["ci95"][1] == pytest.approx(
        mean + 4.3027 * (sum((v - mean) ** 2 for v in values) / 6) ** 0.5, rel=1e-4
    )
    client = Tracker(served)._client
    child = client.get_run(CheckpointStore(served, "grid_4").describe(2).mlflow_run_id)
    assert (child.data.params["mutation"], child.data.params["seed"], child.info.status) == ("0.5", "1", "FINISHED")
    assert child.data.tags["mlflow.parentRunId"] == Run.find(served, result["run_id"]).read().mlflow_run_id


def test_a_killed_run_resumes_to_the_same_weights_on_one_curve(served, fork, eventually):
    epochs = 40
    process = fork("evolve", "unit_war", SMALL, "--epochs", epochs, "--seed", 3, "--name", "killed")
    run_id = process.stderr.readline().split()[1]
    eventually(lambda: CheckpointStore(served, "killed").steps >= 3)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert CheckpointStore(served, "killed").steps < epochs
    resumed = flows.resume(run_id)
    unbroken = flows.evolve("unit_war", SMALL, epochs=epochs, seed=3, record=False)
    assert list(resumed.checkpoints["metrics"]) == list(unbroken.checkpoints["metrics"])
    steps = query("SELECT step FROM curves WHERE name = 'killed' AND metric = 'hall_of_fame' ORDER BY 1")["step"]
    logged = Tracker(served)._client.get_metric_history(Run.find(served, run_id).read().mlflow_run_id, "hall_of_fame")
    assert list(steps) == sorted(metric.step for metric in logged) == list(range(1, epochs + 1))
    assert len(query("FROM hall WHERE name = 'killed'")) == resumed.hall_of_fame
