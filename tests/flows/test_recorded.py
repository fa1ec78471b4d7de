"""Recorded runs, on a real Prefect server."""

import gc
import json
import shutil
import signal
import sqlite3
import stat
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from sparring import flows
from sparring.engine import InputError
from sparring.infra import query
from sparring.infra.runs import Run
from sparring.infra.servers.control import stop_all
from sparring.infra.servers.prefect_api import password_file, prefect_server
from sparring.infra.tracking import Tracker
from sparring.infra.workspace import Workspace

# It waits at one strength in a late deal while a file exists, so a test can stop the run at a known point.
GATED = """
    import pathlib, time
    from sparring.engine import make_game
    GATE = pathlib.Path(TMP_PATH, "gate")
    LATE = make_game("unit_war").new_state(7, 4_300).view(0).strength
    class Bot:
        def act(self, view, rng):
            if view.strength == LATE and GATE.exists():
                GATE.with_name("waiting").touch()
                while GATE.exists():
                    time.sleep(0.02)
            return rng.choice(view.legal_actions)
"""


PATIENT = ["--move-seconds", 600, "--json"]


def mlflow(workspace):
    return Tracker(workspace)._client


def small_run(**options):
    return flows.tournament("unit_war(ante=0.2)", ["carrot", "a/b (c)=daikon(bet=0.8)"], deals=500, seed=4, **options)


def test_prefect_mlflow_and_the_rows_carry_each_others_ids(served, eventually, prefect):
    result = small_run()
    rows = query("FROM standings WHERE run_id = ? ORDER BY rank", [result.run_id])
    assert list(rows["mean"]) == list(result.standings["mean"]) == list(small_run(record=False).standings["mean"])
    mlflow_id, prefect_id = rows["mlflow_run_id"][0], rows["prefect_flow_run_id"][0]

    flow_run = prefect(served, "GET", f"/flow_runs/{prefect_id}")
    assert (flow_run["state_type"], flow_run["parameters"]["spec"]["deals"]) == ("COMPLETED", 500)
    assert set(flow_run["tags"]) == {f"run:{result.run_id}", f"mlflow:{mlflow_id}"}
    done = {"flow_runs": {"id": {"any_": [prefect_id]}}, "task_runs": {"state": {"type": {"any_": ["COMPLETED"]}}}}
    eventually(lambda: prefect(served, "POST", "/task_runs/count", json=done) == 4, seconds=30)
    tasks = prefect(served, "POST", "/task_runs/filter", json=done)
    names = {"play table 0, deals 0 to 500", "rank 2 entrants", "store the results", "publish to MLflow"}
    assert {task["name"] for task in tasks} == names
    assert [task["tags"] for task in tasks] == [[]] * 4  # or each would call the server

    of_run = {"flow_run_id": {"any_": [prefect_id]}}
    shown = {
        row["key"]: row["data"] for row in prefect(served, "POST", "/artifacts/filter", json={"artifacts": of_run})
    }
    assert shown["tournament-progress"] == 100
    assert result.standings["agent"][0] in shown["tournament-finding"]
    assert [row["Agent"] for row in json.loads(shown["tournament-standings"])] == list(rows["agent"])
    assert f"/runs/{mlflow_id})" in shown["tournament-links"]
    logs = {"logs": of_run}
    eventually(lambda: any(" beat" in row["message"] for row in prefect(served, "POST", "/logs/filter", json=logs)), 30)

    client = mlflow(served)
    run = client.get_run(mlflow_id)
    assert run.info.status == "FINISHED"
    assert client.get_experiment(run.info.experiment_id).name == "unit_war-tournament"
    assert (run.data.tags["sparring.run_id"], run.data.tags["prefect.flow_run_id"]) == (result.run_id, prefect_id)
    assert {"game.ante": "0.2", "seed": "4", "deals": "500"}.items() <= run.data.params.items()
    assert "version.sparring" in run.data.params
    assert run.data.metrics["mean/carrot"] == rows.set_index("agent")["mean"]["carrot"]
    assert {a.path for a in client.list_artifacts(mlflow_id)} == {
        "ratings.svg",
        "cross_table.svg",
        "report.json",
        "inputs",
    }
    assert run.info.run_name == flow_run["name"] == f"carrot, a/b (c) ({result.run_id})"


def test_stored_games_replay_and_faults_are_kept_up_to_a_cap(served, bot):
    from sparring.engine import make_game

    spec = bot("class Bot:\n    def act(self, view, rng):\n        return 'EO'")
    result = flows.tournament("schafkopf", [f"bad={spec}"], against="rules", deals=40, seed=2)
    games = query("FROM games WHERE run_id = ?", [result.run_id])
    assert 8 <= len(games) <= 13
    for game in games.itertuples():
        state = make_game("schafkopf").new_state(game.seed, game.deal)
        for move in game.moves:
            state.apply(move)
        assert state.returns() == tuple(game.returns)
    assert set(query("FROM faults WHERE run_id = ?", [result.run_id])["agent"]) == {"bad"}


def test_the_api_needs_the_owners_password_and_refuses_web_pages(served):
    small_run()
    url = f"{prefect_server(served).address}/api/flow_runs/count"
    login = tuple(password_file(served).read_text().split(":"))
    assert stat.S_IMODE(password_file(served).stat().st_mode) == 0o600
    assert url.startswith("http://127.0.0.1:")
    assert httpx.post(url, auth=login).status_code == 200
    assert httpx.post(url).status_code == 401
    assert httpx.post(url, auth=login, headers={"Origin": "https://example.org"}).status_code == 403
    assert httpx.post(url, auth=login, headers={"Host": "example.org"}).status_code == 403


def test_writes_that_meet_are_each_stored_once(served, prefect):
    small_run()
    flow = prefect(served, "POST", "/flows/", json={"name": "crowd"})["id"]
    names = [str(number) for number in range(24)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: prefect(served, "POST", "/flow_runs/", json={"flow_id": flow, "name": name}), names))
    stored = prefect(served, "POST", "/flow_runs/filter", json={"flows": {"id": {"any_": [flow]}}})
    assert sorted(run["name"] for run in stored) == sorted(names)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_stopped_run_resumes_to_the_very_same_table(
    served, spawn, fork, sparring, bot, tmp_path, eventually, prefect, how
):
    command = ["tournament", "unit_war", f"bot={bot(GATED)}", "ilama", "--deals", 4_400, "--seed", 7, *PATIENT]
    unbroken = sparring(*command, "--no-record").json
    (tmp_path / "gate").touch()
    start = spawn if how == signal.SIGINT else fork  # one of them shows that no import takes the signals over
    process = start(*command)
    run = Run(served.runs / process.stderr.readline().split()[1])
    eventually(lambda: (tmp_path / "waiting").exists() and list(run.scratch.glob("*.json")))
    assert run.read().status == "running"
    with pytest.raises(InputError, match="still running"):
        flows.resume(run.run_id)

    process.send_signal(how)
    out, err = process.communicate(timeout=30)  # although the bot never returns
    assert (process.returncode, out) == (-9 if how == signal.SIGKILL else 130, "")
    assert "Traceback" not in err
    assert how == signal.SIGKILL or f"sparring resume {run.run_id}" in err
    listed = {row["run_id"]: row for row in sparring("runs", "--json").json["runs"]}[run.run_id]
    assert listed["status"] == "interrupted"

    bot("raise RuntimeError('edited since')")
    (tmp_path / "gate").unlink()
    resumed = sparring("resume", run.run_id[:6], "--workers", 1, "--json").json
    assert (resumed["standings"], resumed["pairs"]) == (unbroken["standings"], unbroken["pairs"])
    assert sparring("resume", run.run_id, "--json").json == resumed
    assert query("SELECT count(*) AS n FROM standings WHERE run_id = ?", [run.run_id])["n"][0] == 2
    assert run.read().mlflow_run_id == listed["mlflow_run_id"]
    assert mlflow(served).get_run(listed["mlflow_run_id"]).info.status == "FINISHED"
    assert prefect(served, "GET", f"/flow_runs/{listed['prefect_flow_run_id']}")["state_type"] in (
        "CANCELLED",
        "CRASHED",
    )


def test_a_failed_run_says_why_and_resumes_without_repeating_its_chunks(served, sparring, monkeypatch):
    from sparring.engine.match import Match
    from sparring.flows import recorded

    with monkeypatch.context() as broken:
        broken.setattr(recorded, "write_table", lambda *_: (_ for _ in ()).throw(OSError("No space left on device")))
        ended = sparring("tournament", "unit_war", "carrot", "ilama")
    assert ended.status == 1
    assert "No space left on device" in ended.err
    failed = sparring("runs", "--json").json["runs"][0]
    assert failed["status"] == mlflow(served).get_run(failed["mlflow_run_id"]).info.status.lower() == "failed"
    monkeypatch.setattr(Match, "play", None)
    assert flows.resume(failed["run_id"]).deals == 10_000


@pytest.mark.slow
def test_two_first_commands_share_one_server_which_stops_when_idle(workspace, spawn, eventually):
    jobs = [
        spawn("tournament", "unit_war", "carrot", a, "--json", SPARRING_IDLE_MINUTES="0.1") for a in ("ilama", "daikon")
    ]
    while any(job.poll() is None for job in jobs):
        query("FROM standings")  # a reader, as the dashboard is
        time.sleep(1)
    run_ids = {json.loads(job.communicate()[0])["run_id"] for job in jobs}
    assert set(query("FROM standings")["run_id"]) == run_ids
    eventually(lambda: not prefect_server(workspace).is_alive, seconds=60)
    with closing(sqlite3.connect(workspace.prefect / "prefect.db")) as database:
        assert database.execute("SELECT state_type FROM flow_run").fetchall() == [("COMPLETED",)] * 2


def test_a_copy_leaves_the_original_alone_and_down_spares_a_running_job(
    served, fork, empty_databases, bot, tmp_path, eventually
):
    before = small_run().run_id
    copy = Workspace(tmp_path / "copy")
    shutil.copytree(served.root, copy.root, ignore=shutil.ignore_patterns("prefect.db*", "ui"))
    shutil.copy(empty_databases / "prefect.db", copy.prefect)
    files = sorted((served.mlflow / "artifacts").rglob("*"))
    assert prefect_server(copy).address is None

    (tmp_path / "gate").touch()
    command = ["tournament", "unit_war", bot(GATED), "ilama", "--deals", 4_400, "--seed", 7, *PATIENT]
    job = fork(*command, SPARRING_WORKSPACE=str(copy.root))
    try:
        eventually((tmp_path / "waiting").exists)
        assert prefect_server(copy).address != prefect_server(served).address
        assert fork("down", SPARRING_WORKSPACE=str(copy.root)).communicate()[0] == "Stopped: prefect.\n"
        assert not prefect_server(copy).is_alive
        (tmp_path / "gate").unlink()
        out, err = job.communicate(timeout=75)
    finally:
        stop_all(copy)
    assert job.returncode == 0, err
    assert err.splitlines()[-2:] == [
        "Recording",
        "Prefect did not answer. The results are stored, and the next job tells it so.",
    ]
    assert {before, json.loads(out)["run_id"]} <= set(query("FROM standings", workspace=copy.root)["run_id"])
    assert sorted((served.mlflow / "artifacts").rglob("*")) == files
    assert prefect_server(served).is_alive


def test_self_play_chunks_are_tasks_even_with_one_worker(served, eventually, prefect):
    method = "alphazero(games=1024, width=4, layers=1, simulations=1, test_positions=2, reuse=0.1)"
    run = Run.find(served, flows.train("upset_downset(nodes=4)", method, steps=1, workers=1).run_id).read()
    of_run = {"flow_runs": {"id": {"any_": [run.prefect_flow_run_id]}}}
    expected = {f"train @run_{run.run_id}, step 1", "self-play-1-1", "self-play-1-2"}
    eventually(
        lambda: {task["name"] for task in prefect(served, "POST", "/task_runs/filter", json=of_run)} >= expected,
        seconds=30,
    )
    assert "outcome_accuracy.svg" in {artifact.path for artifact in mlflow(served).list_artifacts(run.mlflow_run_id)}


def test_a_flow_does_not_keep_its_tasks_results(served, monkeypatch):
    from sparring.agents.learning.trainer import Trainer

    results, alive, step = [], [], Trainer.step

    def watched(self, number):
        gc.collect()
        alive.append(sum(result() is not None for result in results))
        results.append(weakref.ref(progress := step(self, number)))
        return progress

    monkeypatch.setattr(Trainer, "step", watched)
    flows.solve("kuhn_poker", iterations=100)
    assert (len(alive), max(alive)) == (11, 0)


@pytest.fixture
def failing(monkeypatch):
    """Make a method fail after it has done its work, so many times. Gives a list of the calls."""

    def patch(owner, name, error, times, first=1):
        calls, method = [], getattr(owner, name)

        def flaky(*arguments):
            calls.append(arguments[1:])
            result = method(*arguments)
            if first <= len(calls) < first + times:
                raise error
            return result

        monkeypatch.setattr(owner, name, flaky)
        return calls

    return patch


def test_a_failure_that_passes_is_retried_to_the_same_result(served, failing):
    from sparring.agents.learning.trainer import Trainer
    from sparring.engine.match import Match

    options = {"population": 8, "epochs": 3, "seed": 1}
    unbroken = small_run(record=False), flows.evolve("unit_war", record=False, **options)
    steps = failing(Trainer, "step", MemoryError(), times=1, first=2)
    assert list(flows.evolve("unit_war", **options).checkpoints["metrics"]) == list(unbroken[1].checkpoints["metrics"])
    assert steps == [(1,), (2,), (2,), (3,)]
    failing(Match, "play", ConnectionResetError(), times=1, first=2)  # the first call only compiles
    assert small_run().to_dict()["standings"] == unbroken[0].to_dict()["standings"]


@pytest.mark.parametrize(("error", "tries"), [(TimeoutError("the real cause"), 3), (KeyError("the real cause"), 1)])
def test_a_failure_that_stays_is_the_one_that_is_reported(served, sparring, failing, error, tries):
    from sparring.agents.learning.trainer import Trainer

    steps = failing(Trainer, "step", error, times=9)
    ended = sparring("solve", "kuhn_poker", "--iterations", 2)
    assert (ended.status, len(steps)) == (1, tries)
    assert f"failed with {type(error).__name__}: {error}" in ended.err


def test_a_job_that_no_worker_started_can_be_cancelled_in_prefect(served, fork, eventually, prefect):
    process = fork("solve", "leduc_poker", "--iterations", 10**9, "--seeds", 2)
    run = Run(served.runs / next(line for line in process.stderr if line.startswith("Run ")).split()[1])
    flow_run = eventually(lambda: run.stored().prefect_flow_run_id)
    prefect(served, "POST", f"/flow_runs/{flow_run}/set_state", json={"state": {"type": "CANCELLING"}, "force": True})
    assert process.wait(timeout=60) == 130
    assert (run.read().status, prefect(served, "GET", f"/flow_runs/{flow_run}")["state_type"]) == (
        "interrupted",
        "CANCELLED",
    )
