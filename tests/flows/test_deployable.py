"""The flows in other hands: a user's own flow, and Prefect's and MLflow's own servers and worker."""

import asyncio
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import threading
from pathlib import Path

import httpx
import pytest

from sparring import flows
from sparring.engine import InputError
from sparring.infra.prefect_settings import import_prefect, talking_to
from sparring.infra.privacy import private_settings
from sparring.infra.runs import list_runs
from sparring.infra.servers.prefect_api import prefect_server, use_prefect

PREFECT = str(Path(sys.executable).with_name("prefect"))
SPEC = {"kind": "tournament", "game": "unit_war", "agents": ["carrot", "ilama"], "deals": 50, "seed": 1}


def test_a_users_flow_calls_jobs_as_subflows(served, prefect, bot, tmp_path):
    served.create()
    bot("class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]")
    with use_prefect(served) as connection, talking_to(connection()):
        from prefect import flow
        from prefect.runtime import flow_run

        from sparring.flows import deployable

        @flow
        def study():
            solved = deployable.solve({"game": "kuhn_poker", "iterations": 2, "name": "studied", "continue": True})
            field = {"game": "kuhn_poker", "agents": [f"@{solved.name}", "bot.py"], "deals": 10}
            chained = deployable.chain({"jobs": [field | {"kind": "tournament"}]}, folder=str(tmp_path))
            return flow_run.id, deployable.tournament(SPEC), chained, flows.exploit("kuhn_poker", "@studied")

        own_id, played, chained, _ = study()
        before = len(list_runs(served))
        with pytest.raises(InputError, match="Did you mean deals"):
            deployable.tournament(SPEC | {"deal": 5})
    assert len(list_runs(served)) == before
    unrecorded = flows.tournament(**{key: SPEC[key] for key in SPEC if key != "kind"}, record=False)
    assert played.to_dict()["standings"] == unrecorded.to_dict()["standings"]
    assert set(chained.standings["agent"]) == {"@studied", "bot.py"}
    below = {"flow_runs": {"parent_flow_run_id": {"any_": [own_id]}}}
    assert [run["state_type"] for run in prefect(served, "POST", "/flow_runs/filter", json=below)] == ["COMPLETED"] * 4


@pytest.mark.slow
def test_every_kind_of_job_has_a_flow_whose_form_has_a_spec_files_keys():
    import_prefect()
    from sparring.flows import deployable
    from sparring.flows.jobs.registry import JOBS

    for kind, job in JOBS.items():
        schema = getattr(deployable, kind).parameters.definitions[job.spec_model.__name__]
        assert set(schema["properties"]) == {key.rstrip("_") for key in job.spec_model.model_fields}


@pytest.mark.slow
def test_a_served_flow_is_found_again_by_its_entry_point():
    import_prefect()
    from prefect.flows import load_flow_from_entrypoint

    from sparring.flows import deployable

    served = deployable.sweep.to_deployment("weekly").entrypoint
    assert served.endswith("deployable.py:sweep")
    for entry_point in (served, "sparring.flows.deployable.sweep"):
        found = load_flow_from_entrypoint(entry_point, use_placeholder_flow=False)
        assert (found.name, found.description) == ("sweep", "Try an agent with each setting of a grid.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def lab(tmp_path, empty_databases, quick_starts):
    """Start a program in a folder and an environment of the lab's."""
    (tmp_path / "lab").mkdir()
    shutil.copy(empty_databases / "prefect.db", tmp_path / "lab")
    shutil.copy(empty_databases / "mlflow.db", tmp_path / "lab" / "lab.db")
    started = []
    own = {"PREFECT_HOME": str(tmp_path / "lab"), "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}

    def start(*command, **environment):
        variables = os.environ | private_settings() | own | environment
        options = {"cwd": tmp_path / "lab", "env": variables, "start_new_session": True, "stdin": subprocess.DEVNULL}
        started.append(subprocess.Popen(list(map(str, command)), **options))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture
def behind_tls(tmp_path):
    """Put a front with a self-signed certificate before a port, and give the front's URL."""
    certificate, key = tmp_path / "lab.pem", tmp_path / "lab.key"
    request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=lab -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    def front(port):
        async def relay(reader, writer):
            back_reader, back_writer = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(pipe(reader, back_writer), pipe(back_reader, writer), return_exceptions=True)

        listening = asyncio.start_server(relay, "127.0.0.1", 0, ssl=context)
        server = asyncio.run_coroutine_threadsafe(listening, loop).result()
        return f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}"

    front.certificate = str(certificate)
    yield front
    loop.call_soon_threadsafe(loop.stop)


@pytest.mark.slow
def test_a_stock_worker_on_a_labs_servers(lab, behind_tls, workspace, repository, tmp_path, spawn, eventually):
    prefect_port, mlflow_port = free_port(), free_port()
    api, tracking = f"http://127.0.0.1:{prefect_port}/api", f"http://127.0.0.1:{mlflow_port}"
    lab(PREFECT, "server", "start", "--host", "127.0.0.1", "--port", prefect_port, "--no-ui")
    mlflow = ["-m", "mlflow", "server", "--workers=1", "--host=127.0.0.1", "--backend-store-uri=sqlite:///lab.db"]
    lab(sys.executable, *mlflow, f"--port={mlflow_port}")
    eventually(lambda: answers(f"{api}/health") and answers(f"{tracking}/health"))

    servers = {"PREFECT_API_URL": api, "MLFLOW_TRACKING_URI": tracking, "PREFECT_WORKER_QUERY_SECONDS": "1"}
    shutil.copy(repository / "examples" / "prefect.yaml", tmp_path / "lab")
    assert lab(PREFECT, "work-pool", "create", "lab", "--type", "process", **servers).wait() == 0
    assert lab(PREFECT, "--no-prompt", "deploy", "--all", **servers).wait() == 0
    lab(PREFECT, "worker", "start", "--pool", "lab", **servers)

    def call(path, **body):
        """A stock server answers 503 while its SQLite file is locked, and Prefect's own client then asks again."""

        def answer():
            response = httpx.post(f"{api}{path}", json=body, trust_env=False)
            return None if response.status_code == httpx.codes.SERVICE_UNAVAILABLE else response

        return eventually(answer).raise_for_status().json()

    def state_of(flow_run):
        return call("/flow_runs/filter", flow_runs={"id": {"any_": [flow_run]}})[0]["state_type"]

    deployments = {row["name"]: row["id"] for row in call("/deployments/filter")}

    def start(name, spec=None):
        return call(f"/deployments/{deployments[name]}/create_flow_run", parameters={"spec": spec} if spec else {})[
            "id"
        ]

    evolution = {"game": "unit_war", "name": "shared", "continue": True, "population": 8, "epochs": 2}
    started = [start("unit-war"), start("champion", evolution), start("unit-war", SPEC | {"agents": ["lama", "ilama"]})]
    eventually(lambda: {state_of(each) for each in started} <= {"COMPLETED", "FAILED", "CRASHED"})
    assert [state_of(each) for each in started] == ["COMPLETED", "COMPLETED", "FAILED"]
    runs = list_runs(workspace)
    assert sorted((run.kind, run.status) for run in runs) == [
        ("evolve", "completed"),
        ("tournament", "completed"),
        ("tournament", "failed"),
    ]
    assert {run.prefect_flow_run_id for run in runs if run.status == "completed"} == set(started[:2])

    endless = start("champion", evolution | {"epochs": 10**6, "name": "endless"})
    eventually(lambda: list_runs(workspace)[0].prefect_flow_run_id == endless)
    call(f"/flow_runs/{endless}/set_state", state={"type": "CANCELLING"})
    eventually(lambda: state_of(endless) != "CANCELLING" and list_runs(workspace)[0].status != "running")
    assert (state_of(endless), list_runs(workspace)[0].status) == ("CANCELLED", "interrupted")

    # A colleague has only the servers, behind the lab's own certificate, and names Prefect's in a profile.
    profile = f'active = "lab"\n[profiles.lab]\nPREFECT_API_URL = "{behind_tls(prefect_port)}/api"\n'
    own = {"SPARRING_WORKSPACE": str(tmp_path / "colleague"), "MLFLOW_TRACKING_URI": behind_tls(mlflow_port)}
    own["MLFLOW_TRACKING_SERVER_CERT_PATH"] = behind_tls.certificate
    command = ["tournament", "unit_war", "models:/shared@champion", "carrot", "--deals", 50, "--seed", 1, "--json"]
    (tmp_path / "profiles.toml").write_text(profile)
    assert "certificate verify failed" in spawn(*command, **own).communicate()[1]
    (tmp_path / "profiles.toml").write_text(f'{profile}PREFECT_API_SSL_CERT_FILE = "{behind_tls.certificate}"')
    out, err = spawn(*command, **own).communicate()
    at_home = flows.tournament("unit_war", ["@shared", "carrot"], deals=50, seed=1, record=False)
    assert json.loads(out)["pairs"][0]["mean"] == at_home.pairs["mean"][0], err
    assert "did not" not in err
    assert not prefect_server(workspace).file("log").exists()
    assert not (tmp_path / "colleague" / "servers" / "prefect.log").exists()
