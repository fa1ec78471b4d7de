"""Night after night, on the worker of `sparring up`, with everything killed at some time."""

import re

import psutil
import pytest

from sparring import flows
from sparring.flows.scheduling.scheduler import queue_job
from sparring.infra import query
from sparring.infra.runs import Run, list_runs
from sparring.infra.schedules import ScheduleFolder
from sparring.infra.servers.mlflow_ui import mlflow_server
from sparring.infra.tracking import Tracker

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("migrated")]

GATED = """
    import pathlib, time
    GATE = pathlib.Path(TMP_PATH, "gate")
    class Bot:
        def act(self, view, rng):
            while GATE.exists():
                GATE.with_name("waiting").touch()
                time.sleep(0.02)
            return view.legal_actions[0]
"""


def kill(victims):
    assert victims
    for victim in victims:
        victim.kill()
    psutil.wait_procs(victims, timeout=1)


def start_servers(workspace, spawn):
    """Run `sparring up` with a stand-in for MLflow's UI, which takes seconds to start and which no job uses."""
    mlflow_server(workspace).launch("idle_mlflow_ui")
    assert spawn("up", "--no-dashboard").wait() == 0


def test_the_example_trains_gates_and_tells_through_a_kill_and_a_restart(
    workspace, repository, tmp_path, sparring, spawn, eventually, webhook, processes, prefect
):
    text = (repository / "examples" / "nightly.toml").read_text().replace("holdem(players=8)", "unit_war")
    text = re.sub(r"cron = .*", 'interval = "10 s"', text).replace("minutes = 10", "epochs = 3\npopulation = 60")
    (tmp_path / "nightly.toml").write_text(text.replace("equity", "carrot"))
    assert sparring("schedule", "add", tmp_path / "nightly.toml", "--notify", webhook.address).status == 0
    folder = ScheduleFolder(workspace, "nightly")

    def completed():
        return [firing for firing in folder.firings() if firing.status == "completed"]

    start_servers(workspace, spawn)
    eventually(completed)
    victim = eventually(
        lambda: [run for run in list_runs(workspace) if run.status == "running" and run.prefect_flow_run_id]
    )[0]
    kill(processes(workspace, "prefect.engine"))
    eventually(lambda: any("failure" in notice["title"] for notice in webhook.notices))
    assert sparring("down").status == 0
    eventually(lambda: not processes(workspace), seconds=20)
    before = len(completed())
    start_servers(workspace, spawn)
    eventually(lambda: len(completed()) > before, seconds=300)
    sparring("schedule", "pause", "nightly")
    eventually(lambda: not processes(workspace, "prefect.engine") and not folder.firings()[0].undelivered)

    client, firings = Tracker(workspace)._client, folder.firings()
    assert sum(firing.was_killed for firing in firings) == 1
    assert "running" not in {run.stored().status for run in Run.all(workspace)}
    if Run.find(workspace, victim.run_id).read().status != "completed":  # or else the kill met the next job
        assert client.get_run(victim.mlflow_run_id).info.status == "KILLED"
        assert prefect(workspace, "GET", f"/flow_runs/{victim.prefect_flow_run_id}")["state_type"] == "CRASHED"

    gates = query("SELECT gates.* FROM gates JOIN runs USING (run_id) WHERE status = 'completed' ORDER BY started")
    assert gates["verdict"][0] == "first"
    newsworthy = [
        f for f in firings if f.was_killed or set(f.run_ids) & set(gates.query("promoted or regression")["run_id"])
    ]
    assert len(webhook.notices) == len(newsworthy)
    history = flows.history("@nightly", record=False).history
    champion = client.get_model_version_by_alias("nightly", "champion").tags["sparring.checkpoint"]
    assert champion == f"@nightly:{history.query('champion')['step'].max()}"
    assert {1, *gates["challenger"]} <= set(history["step"])
    assert "history.svg" in {file.path for file in client.list_artifacts(gates["mlflow_run_id"][1])}
    files = [path for path in workspace.root.rglob("*") if path.is_file() and "ui" not in path.parts]
    assert [path.name for path in files if webhook.secret.encode() in path.read_bytes()] == ["notify.json"]


def test_queued_jobs_wait_their_turn_outlive_the_servers_and_can_be_cancelled(
    workspace, bot, tmp_path, eventually, processes, prefect
):
    (tmp_path / "gate").touch()
    job = {"kind": "tournament", "game": "unit_war", "agents": [bot(GATED), "ilama"], "deals": 20, "move_seconds": 600}
    for seed in (1, 2):
        queue_job(workspace, job | {"seed": seed})
    assert [row["name"] for row in prefect(workspace, "POST", "/deployments/filter")] == ["tournament"]

    def queued():
        of_deployment = {"deployments": {"name": {"any_": ["tournament"]}}, "sort": "EXPECTED_START_TIME_ASC"}
        return prefect(workspace, "POST", "/flow_runs/filter", json=of_deployment)

    eventually((tmp_path / "waiting").exists)
    assert [run["state_type"] for run in queued()] == ["RUNNING", "SCHEDULED"]
    prefect(workspace, "POST", f"/flow_runs/{queued()[0]['id']}/set_state", json={"state": {"type": "CANCELLING"}})
    (cancelled,) = eventually(lambda: [run for run in list_runs(workspace) if run.status == "interrupted"])
    eventually(lambda: queued()[0]["state_type"] == "CANCELLED")
    kill(processes(workspace, "prefect.engine")[:1])  # its bot never returns, so the worker would in half a minute
    eventually(lambda: len(list_runs(workspace)) == 2 and list_runs(workspace)[0].prefect_flow_run_id)
    assert queued()[0]["state_type"] == "CANCELLED"
    assert prefect(workspace, "GET", f"/flow_runs/{cancelled.prefect_flow_run_id}")["state_type"] == "CANCELLED"

    kill(processes(workspace, "scheduler") + processes(workspace, "prefect_api"))
    (tmp_path / "gate").unlink()
    eventually(lambda: list_runs(workspace)[0].status == "completed")
    eventually(Run.find(workspace, list_runs(workspace)[0].run_id).unsettled.exists)
    assert flows.resume(cancelled.run_id).seed == 1
    assert (
        prefect(workspace, "GET", f"/flow_runs/{list_runs(workspace)[0].prefect_flow_run_id}")["state_type"]
        == "COMPLETED"
    )
