"""Whatever goes wrong, nothing is lost or counted twice."""

import errno
import itertools
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time

import httpx
import pytest

from sparring import flows
from sparring.flows.jobs.registry import make_job
from sparring.flows.jobs.runner import Watcher
from sparring.flows.launch import run_recorded
from sparring.infra import query
from sparring.infra.runs import Run, list_runs
from sparring.infra.servers.prefect_api import password_file, prefect_server
from sparring.infra.tracking import Tracker

JOBS = {
    "tournament": ["schafkopf", "expert(playouts=60)", "rules", "--deals", 1200],
    "league": ["schafkopf", "expert(playouts=60)", "rules", "--deals", 1200],
    "sweep": ["schafkopf", "ismcts", "--grid", "simulations=20,40", "--deals", 2000],
    "solve": ["leduc_poker", "--iterations", 10_000],
    "evolve": ["unit_war", "--population", 100, "--epochs", 5],
    "train": ["unit_war", "fig(cycles=50, test_deals=100)", "--against", "carrot", "--steps", 8],
}


def outcome(printed):
    """Without what depends on the clock."""
    cells = [cell["mean"] for cell in printed.get("cells", [])]
    curve = [point["metrics"] for point in printed.get("checkpoints", [])]
    return printed.get("standings"), printed.get("replayed"), cells, curve


@pytest.mark.parametrize("kind", JOBS)
def test_killed_at_a_random_moment_and_resumed(served, fork, sparring, eventually, kind):
    command = [kind, *JOBS[kind], "--seed", 1, "--json"]
    unbroken = sparring(*command, "--no-record").json
    delay = random.Random(kind).uniform(0.2, 0.9) * unbroken["seconds"]
    for attempt in range(3):  # on a machine whose load changes, the job may be over before the kill
        process = fork(*command, *(["--name", f"killed_{attempt}"] if kind == "league" else []))
        run = Run(served.runs / next(line for line in process.stderr if line.startswith("Run ")).split()[1])
        eventually(lambda run=run: run.stored().prefect_flow_run_id)
        time.sleep(delay / 3**attempt)
        process.send_signal(signal.SIGKILL)
        process.wait()
        if not run.report.exists():
            break
    assert (process.returncode, run.read().status, run.report.exists()) == (-signal.SIGKILL, "interrupted", False)
    assert outcome(sparring("resume", run.run_id, "--json").json) == outcome(unbroken)
    for table, key in (("curves", "step, metric"), ("standings", "agent"), ("cells", "agent")):
        assert query(f"SELECT {key} FROM {table} WHERE run_id = ? GROUP BY ALL HAVING count(*) > 1", [run.run_id]).empty


@pytest.mark.parametrize("writes", [4, 7, 12, 18])
def test_a_disk_that_fills_up(served, sparring, monkeypatch, writes):
    command = ["solve", "kuhn_poker", "--iterations", 5, "--seed", 1, "--json"]
    counter, fsync = itertools.count(), os.fsync

    def filling(file):
        if next(counter) >= writes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(file)

    with monkeypatch.context() as full:
        full.setattr(os, "fsync", filling)
        ended = sparring(*command)
    assert (ended.status, "No space left on device" in ended.err, "Traceback" in ended.err) == (1, True, False)
    record = list_runs(served)[0]
    assert record.status == "interrupted"
    assert outcome(sparring("resume", record.run_id, "--json").json) == outcome(sparring(*command, "--no-record").json)
    assert len(query("FROM curves WHERE run_id = ? AND metric = 'value'", [record.run_id])) == 4


def test_shared_servers_are_used_and_mlflows_death_loses_nothing(
    served, empty_databases, quick_starts, tmp_path, monkeypatch, eventually, prefect
):
    from sparring.infra.workspace import Workspace

    flows.solve("kuhn_poker", iterations=1)  # so that the served workspace's Prefect can stand in for a lab's
    shutil.copy(empty_databases / "mlflow.db", tmp_path / "lab.db")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        url = f"http://127.0.0.1:{probe.getsockname()[1]}"

    def answers():
        try:
            return httpx.get(f"{url}/health").is_success
        except httpx.TransportError:
            return False

    def start_mlflow():
        command = [sys.executable, "-m", "mlflow", "server", "--workers=1", "--host=127.0.0.1", f"--port={url[17:]}"]
        environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_TRACKING_URI": ""}
        command.append(f"--backend-store-uri=sqlite:///{tmp_path}/lab.db")
        servers.append(subprocess.Popen(command, cwd=tmp_path, env=environment, start_new_session=True))
        eventually(answers)

    def kill_mlflow():
        while servers:
            os.killpg(servers[0].pid, signal.SIGKILL)
            servers.pop().wait()

    class Saboteur(Watcher):
        steps = itertools.count()

        def progress(self, fraction):
            if next(self.steps) == 6:
                kill_mlflow()

    profile = f'PREFECT_API_URL = "{prefect_server(served).address}/api"\n'
    profile += f'PREFECT_API_AUTH_STRING = "{password_file(served).read_text()}"'
    (tmp_path / "profiles.toml").write_text(f'active = "lab"\n[profiles.lab]\n{profile}')
    monkeypatch.setenv("MLFLOW_TRACKING_URI", url)
    monkeypatch.setenv("SPARRING_WORKSPACE", str(tmp_path / "member"))
    member, servers = Workspace.open(), []
    try:
        start_mlflow()
        report = run_recorded(make_job("solve", {"game": "kuhn_poker", "iterations": 100}), member, Saboteur())
        record = Run.find(member, report.run_id).read()
        assert (record.status, Tracker(member).is_behind, prefect_server(member).is_alive) == ("completed", True, False)
        assert prefect(served, "GET", f"/flow_runs/{record.prefect_flow_run_id}")["state_type"] == "COMPLETED"
        with pytest.raises(ValueError, match="MLFLOW_TRACKING_URI names"):
            flows.solve("kuhn_poker")
        start_mlflow()
        flows.solve("kuhn_poker", iterations=1)
        client = Tracker(member)._client
        assert [point.step for point in client.get_metric_history(record.mlflow_run_id, "value")] == list(range(1, 12))
        assert client.get_run(record.mlflow_run_id).info.status == "FINISHED"
        assert not (member.mlflow / "mlflow.db").exists()
    finally:
        kill_mlflow()


def test_deleting_a_run_spares_agents_in_use(store, sparring):
    solved = store("solve", game="kuhn_poker", iterations=2, name="k")
    spare = store("solve", game="kuhn_poker", iterations=2, name="spare")
    played = store("tournament", game="kuhn_poker", agents=["@k", "random"], deals=10)
    assert f"Kept @k: run {played.run_id} uses it" in sparring("runs", "delete", solved.run_id, "--with-agents").out
    assert "Deleted @spare" in sparring("runs", "delete", spare.run_id, "--with-agents").out
    assert sparring("runs", "delete", played.run_id).status == 0
    assert [agent["name"] for agent in sparring("list", "--json").json["saved_agents"]] == ["k"]
    assert all(query(f"FROM {table}").empty for table in ("runs", "seats", "curves"))
