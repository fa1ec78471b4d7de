"""Recorded runs that meet damage, a crash or a tight limit, on a real Prefect server."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sparring import flows
from sparring.flows import recorded
from sparring.infra import query
from sparring.infra.databases import open_database
from sparring.infra.runs import Run, list_runs
from sparring.infra.servers.control import stop_all
from sparring.infra.servers.prefect_api import password_file
from sparring.infra.tracking import Tracker
from sparring.infra.workspace import Workspace

FIRST = "class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]"

pytestmark = pytest.mark.filterwarnings("always::sparring.infra.damage.DamageWarning")


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.fixture
def failed(served, sparring, monkeypatch):
    """Run a job that fails just before it stores its tables, and give its run."""

    def full(*_):
        raise OSError("No space left on device")

    def run(*command):
        with monkeypatch.context() as broken:
            broken.setattr(recorded.RecordingRunner, "_record_outcome", full)
            assert sparring(*command).status == 1
        return Run.find(served, list_runs(served)[0].run_id)

    return run


def test_a_renamed_entrant_resumes_under_its_new_name(failed, sparring, bot, tmp_path):
    bot(FIRST + " # renamed", "class/cy.py.txt")
    league = ["league", "unit_war", "carrot", "ilama", "--entrants", tmp_path / "class", "--name", "renamed"]
    first = sparring(*league, "--deals", 8, "--json").json
    assert [entry["status"] for entry in first["entries"]] == ["entered", "not entered", "entered"]
    (tmp_path / "class" / "cy.py.txt").rename(tmp_path / "class" / "cy.py")
    run = failed(*league)
    unbroken = sparring(*league[:-2], "--deals", 8, "--seed", first["seed"], "--no-record", "--json").json
    shutil.rmtree(tmp_path / "class")
    resumed = sparring("resume", run.run_id, "--json").json
    assert (resumed["standings"], len(resumed["standings"]), resumed["replayed"]) == (unbroken["standings"], 3, 2)


def test_a_damaged_chunk_archive_and_game_are_made_again(served, failed, sparring, bot, tmp_path, repository):
    game = shutil.copy(repository / "examples" / "games" / "bluff.py", tmp_path)
    command = ["tournament", game, bot(FIRST + " # archived"), "random", "--deals", 30, "--seed", 1, "--json"]
    unbroken, run = sparring(*command, "--no-record").json, failed(*command)
    (digest,) = json.loads(run.inputs.read_text())["bots"].values()
    files = [*run.scratch.iterdir(), served.bots / f"{digest}.zip", served.games / unbroken["game"].partition(":")[0]]
    for file in files:
        cut(file)

    bot("# edited")
    refusal = sparring("resume", run.run_id)
    assert (refusal.status, f"Error: {files[-2]} is damaged" in refusal.err) == (2, True)
    bot(FIRST + " # archived")
    resumed = sparring("resume", run.run_id, "--json")
    assert resumed.json["standings"] == unbroken["standings"]
    assert [file for file in files if f"Warning: {file} is damaged" not in resumed.err] == []


def test_a_damaged_last_checkpoint_is_trained_again(served, failed, sparring):
    command = ["solve", "kuhn_poker", "--iterations", 10, "--json"]
    run = failed(*command)
    cut(max((served.agents / f"run_{run.run_id}").glob("*.state.safetensors")))
    resumed = sparring("resume", run.run_id, "--json")
    assert resumed.json["opening"] == sparring(*command, "--no-record").json["opening"]
    assert "state.safetensors is damaged" in resumed.err


def test_resume_writes_a_finished_runs_damaged_files_again(served, sparring):
    played = flows.tournament("unit_war", ["carrot", "ilama"], deals=50).run_id
    solved = flows.solve("kuhn_poker", iterations=5).run_id
    for run_id, table, path in (
        (played, "standings", served.runs / played / "report.json"),
        (played, "standings", served.results / "standings" / f"{played}-all.parquet"),
        (solved, "curves", next((served.results / "curves").glob(f"{solved}-*"))),
    ):
        rows = f"SELECT * EXCLUDE (prefect_flow_run_id) FROM {table} WHERE run_id = '{run_id}'"
        before = query(rows)
        cut(path)
        assert "worked out again" in sparring("resume", run_id).err
        assert query(rows).equals(before)
        assert sparring("resume", run_id).err == ""


def test_a_running_server_mends_the_files_that_lead_to_it(served, eventually):
    flows.solve("kuhn_poker", iterations=1)
    for path in (password_file(served), served.servers / "prefect.ready"):
        whole = path.read_bytes()
        cut(path)
        eventually(lambda path=path, whole=whole: path.read_bytes() == whole, seconds=10)


def test_jobs_go_on_after_the_servers_files_are_damaged(served, fork, tmp_path):
    flows.solve("kuhn_poker", iterations=1)
    with open_database(served.prefect / "prefect.db") as database:  # it is used, although its path has a ? in it
        assert database.execute("SELECT count(*) FROM flow_run").fetchone() != (0,)
    copy = Workspace(tmp_path / "a copy, 100%?")  # its servers make their databases from nothing
    shutil.copytree(served.root, copy.root, ignore=shutil.ignore_patterns("ui", "*-wal", "*-shm", "runs", "results"))
    (outbox := Tracker(copy)._outbox.folder).mkdir(parents=True)
    (outbox / "1-1.json").write_text('["tag", "a", "b", "c"]')
    for path in (*copy.prefect.iterdir(), *copy.mlflow.iterdir(), *copy.servers.iterdir(), *outbox.iterdir()):
        if path.is_file():
            cut(path)
    try:
        job = fork("solve", "kuhn_poker", "--iterations", 1, SPARRING_WORKSPACE=str(copy.root))
        _, err = job.communicate()
    finally:
        stop_all(copy)
    assert job.returncode == 0, err
    assert [name for name in ("mlflow.db", "prefect.db", "1-1.json") if f"{name} is damaged" not in err] == []
    assert len(password_file(copy).read_text()) == len(password_file(served).read_text())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_a_result_does_not_depend_on_its_pictures(served, tmp_path):
    def limited(*arguments):
        command = ["sh", "-c", 'ulimit -v 8000000; exec "$@"', "sh", Path(sys.executable).with_name("sparring")]
        return subprocess.run([*command, *arguments], capture_output=True, text=True, check=False)

    flows.solve("kuhn_poker", iterations=1)  # so that the shared server does not start under the limit
    job = limited("tournament", "unit_war", "carrot", "ilama", "--workers", "2", "--json")
    assert (job.returncode, "ulimit -v" in job.stderr) == (0, True), job.stderr
    run_id = json.loads(job.stdout)["run_id"]
    assert Run.find(served, run_id).read().status == "completed"
    page = limited("export", tmp_path / "page.html", "--run", run_id)
    assert (page.returncode, "carrot" in (tmp_path / "page.html").read_text()) == (0, True)
    plot = limited("plot", run_id, "--out", tmp_path / "ratings.svg")
    assert (plot.returncode, plot.stderr.startswith("Error: the chart renderer failed")) == (1, True)


def test_a_crash_in_native_code_is_told_and_the_run_resumes(served, spawn, sparring, tmp_path, repository):
    crash = '        if os.environ.get("CRASH") and threading.current_thread() is not threading.main_thread():\n'
    crash += "            ctypes.string_at(0)\n"
    source = (repository / "examples" / "games" / "pig.py").read_text()
    start = "    def start(self):\n"
    (tmp_path / "pig.py").write_text("import ctypes, os, threading\n" + source.replace(start, start + crash))
    job = spawn("tournament", tmp_path / "pig.py", "random", "random", "--deals", 4, CRASH="1", PYTHONFAULTHANDLER="")
    _, err = job.communicate()
    record = list_runs(served)[0]
    assert "Error: native code crashed (Segmentation fault), called from string_at" in err
    assert f"sparring resume {record.run_id}" in err
    assert (record.status, record.error.startswith("native code crashed")) == ("failed", True)
    assert sparring("resume", record.run_id).status == 0
