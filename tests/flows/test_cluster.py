"""A real Dask scheduler and workers on loopback, whose workspace does not exist."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from sparring import flows
from sparring.engine import InputError, make_game
from sparring.engine.errors import StoppedError
from sparring.flows.bundles.comparing import differences
from sparring.flows.cluster import DaskCluster, joined
from sparring.infra import load_agent


@pytest.fixture
def cluster(tmp_path, eventually, quick_starts):
    dask, about = str(Path(sys.executable).with_name("dask")), tmp_path / "scheduler.json"
    options = {"env": os.environ | {"SPARRING_WORKSPACE": "/nonexistent"}, "cwd": "/", "stderr": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", about]
    processes = [subprocess.Popen([dask, "scheduler", "--port", "0", *local], **options)]
    processes += [subprocess.Popen([dask, "worker", "--nthreads", "1", "--no-nanny", *local], **options) for _ in "ab"]
    try:
        yield json.loads(eventually(lambda: about.exists() and about.read_text()))["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_are_the_local_ones_even_when_a_worker_is_killed(
    served, cluster, bot, tmp_path, fork, eventually, repository
):
    address, workers = cluster
    settings = {"method": "coevolution(deals=20, test_deals=20)", "population": 12, "epochs": 3, "seed": 1, "seeds": 2}
    flows.evolve("unit_war", name="afar", cluster=address, **settings)
    flows.evolve("unit_war", name="near", **settings)
    game = make_game("unit_war")
    assert [load_agent(game, f"@afar_{n}").identity for n in (1, 2)] == [
        load_agent(game, f"@near_{n}").identity for n in (1, 2)
    ]
    own = {"method": f"{repository}/examples/learners/q_learning.py(moves=5)", "steps": 2, "seed": 1}
    afar = flows.train("kuhn_poker", cluster=address, **own)
    assert list(afar.checkpoints["metrics"]) == list(
        flows.train("kuhn_poker", record=False, **own).checkpoints["metrics"]
    )

    spec = bot("""
        import pathlib, psutil, time
        class Bot:
            def act(self, view, rng):
                if (gate := pathlib.Path(TMP_PATH, "gate")).exists():
                    for ancestor in psutil.Process().parents():
                        gate.with_name(f"worker-{ancestor.pid}").touch()
                    time.sleep(0.05)
                return rng.choice(view.legal_actions)
    """)
    field = [spec, "@afar_1", "ilama"]
    local = flows.tournament("unit_war", field, deals=3000, seed=3, record=False).to_dict()
    (tmp_path / "gate").touch()
    job = fork("tournament", "unit_war", *field, "--deals", 3000, "--seed", 3, "--cluster", address, "--json")
    busy = eventually(lambda: [worker for worker in workers if (tmp_path / f"worker-{worker.pid}").exists()])
    Path(spec.removesuffix(":Bot")).unlink()
    busy[0].kill()
    (tmp_path / "gate").unlink()
    out, err = job.communicate(timeout=200)
    assert job.returncode == 0, err
    assert json.loads(out)["standings"] == local["standings"]


def check_large_work_is_done_alone(machines, folder, eventually):
    """Both workers are on one machine. The first work would never end, if it were not given up."""
    started, given_up = str(folder / "started"), threading.Event()

    def endless(check):
        Path(started).touch()
        while True:
            check()
            time.sleep(0.01)

    def check():
        if given_up.is_set():
            raise StoppedError

    def call(cluster, work, check=lambda: None, memory=1):
        with cluster.call_alone(lambda: work, memory, check) as result:
            return result

    with ThreadPoolExecutor() as pool:
        first = pool.submit(call, machines, endless, check)
        eventually(Path(started).exists)
        of_this_job = pool.submit(call, machines, lambda check: 1)
        of_another_job = pool.submit(call, DaskCluster(machines.client), lambda check: 2)
        ended, _ = wait([of_this_job, of_another_job], timeout=1)
        given_up.set()
        assert not ended
        assert isinstance(first.exception(), StoppedError)
        assert (of_this_job.result(), of_another_job.result()) == (1, 2)
    with pytest.raises(InputError, match="raise its --memory-limit"):
        call(machines, endless, memory=10**15)


def test_studies_and_large_solves_have_the_local_results(served, cluster, repository, tmp_path, eventually):
    learner = f"{repository}/examples/learners/q_learning.py(moves=5)"
    studies = [
        (learner, {"learning_rate": "0.01..1:log"}, {"steps": 2}),
        (learner, {"moves": [2.5, 5]}, {"steps": 1, "trials": 2}),  # a fraction fails within a step, on a worker
        ("ismcts(simulations=5)", {"c": "0.1..10"}, {"deals": 20}),
    ]
    for agent, space, own in studies:
        options = {"trials": 6, "fresh_seeds": 2, "seed": 1} | own
        near = flows.tune("kuhn_poker", agent, space, record=False, **options).to_dict()
        afar = flows.tune("kuhn_poker", agent, space, cluster=cluster[0], **options).to_dict()
        assert list(differences(1, near, afar)) == []

    grid = {"grid": {"board": ["Td9d6hQc", "9d8d2c3s"]}, "iterations": 40, "seed": 1}
    near = flows.solve("postflop", record=False, **grid).to_dict()
    afar = flows.solve("postflop", cluster=cluster[0], name="spots_afar", no_rivers=False, **grid).to_dict()
    assert afar["spots"] == near["spots"]
    assert [point["metrics"] for point in afar["checkpoints"]] == [point["metrics"] for point in near["checkpoints"]]
    more = {"cluster": cluster[0], "name": "spots_afar_2", "continue_": True, "no_rivers": True, "iterations": 70}
    continued = flows.solve('postflop(board="9d8d2c3s")', **more)
    assert continued.value == flows.solve('postflop(board="9d8d2c3s")', iterations=110, record=False).value
    assert not list((served.agents / "spots_afar_2").glob("*.state.safetensors"))

    with joined(cluster[0]) as machines:
        check_large_work_is_done_alone(machines, tmp_path, eventually)


def test_a_cluster_needs_a_recorded_job_and_the_extra(refused, monkeypatch):
    refused(["tournament", "unit_war", "carrot", "ilama", "--cluster", "x", "--no-record"], "for recorded jobs")
    monkeypatch.setitem(sys.modules, "prefect_dask.client", None)
    with pytest.raises(InputError, match=r"pip install '\.\[dask\]'"):
        flows.tournament("unit_war", ["carrot", "ilama"], cluster="x")
