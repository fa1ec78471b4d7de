"""A real Dask scheduler and workers on loopback, whose workspace does not exist."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from sparring import flows
from sparring.engine import InputError, make_game
from sparring.flows.bundles.comparing import differences
from sparring.infra import load_agent


@pytest.fixture
def cluster(tmp_path, eventually):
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
    served, cluster, bot, tmp_path, spawn, eventually, repository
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
    job = spawn("tournament", "unit_war", *field, "--deals", 3000, "--seed", 3, "--cluster", address, "--json")
    busy = eventually(lambda: [worker for worker in workers if (tmp_path / f"worker-{worker.pid}").exists()])
    Path(spec.removesuffix(":Bot")).unlink()
    busy[0].kill()
    (tmp_path / "gate").unlink()
    out, err = job.communicate(timeout=200)
    assert job.returncode == 0, err
    assert json.loads(out)["standings"] == local["standings"]


def test_a_study_has_the_local_trials(served, cluster, repository):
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


def test_a_cluster_needs_a_recorded_job_and_the_extra(refused, monkeypatch):
    refused(["tournament", "unit_war", "carrot", "ilama", "--cluster", "x", "--no-record"], "for recorded jobs")
    monkeypatch.setitem(sys.modules, "prefect_dask.client", None)
    with pytest.raises(InputError, match=r"pip install '\.\[dask\]'"):
        flows.tournament("unit_war", ["carrot", "ilama"], cluster="x")
