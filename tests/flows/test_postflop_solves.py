"""The job that solves post-flop spots. The default spot is a turn between narrow ranges, which takes milliseconds."""

import csv
import json
import shutil
import signal
import tracemalloc
from pathlib import Path

import pytest

from sparring import flows
from sparring.engine import InputError, make_game
from sparring.flows.jobs.grid import read_values
from sparring.flows.jobs.registry import make_job
from sparring.flows.jobs.runner import Watcher
from sparring.flows.jobs.spec_files import read_spec_file
from sparring.flows.jobs.training import Training
from sparring.flows.launch import run_unrecorded
from sparring.infra import load_agent
from sparring.infra.checkpoints import CheckpointStore
from sparring.infra.runs import Run
from sparring.infra.tracking import Tracker

FLOP = 'postflop(board="QsJh2h", range1="AA,JJ,AKs", range2="QQ,KQs", turn="allin", river="allin")'
BOARDS = ["9d8d2c3s", "AsKd7c7h"]


def states(workspace, name):
    return [path.name for path in (workspace.agents / name).glob("*.state.safetensors")]


def test_a_target_can_be_a_share_of_each_pot(sparring):
    arguments = ["solve", "postflop", "--no-record", "--json", "--grid", "pot=20,200", "--target"]
    shares = sparring(*arguments, "0.5%").json["spots"]
    assert [0.002 < spot["exploitability"] / spot["pot"] <= 0.005 for spot in shares] == [True, True]
    assert sparring(*arguments, "1").json["spots"][1] == shares[1]
    assert 0.001 < flows.solve("kuhn_poker", target="0.1%", record=False).exploitability <= 0.002


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["postflop", "--target", "half"], "a share of the pot such as 0.5%, not 'half'"),
        (["postflop", "--target", "0%"], "above 0% and at most 100%"),
        (["postflop", "--target", "nan%"], "above 0% and at most 100%"),
        (["postflop", "--target", "inf"], "finite"),
        (["postflop", "--bits", 8], "32 or 16"),
        (["kuhn_poker", "--no-rivers"], "--no-rivers is for postflop"),
    ],
)
def test_bad_input_names_the_cause(refused, arguments, words):
    refused(["solve", *arguments], words)


def test_a_game_without_a_pot_has_no_share_of_it(refused, repository):
    refused(["solve", repository / "examples" / "games" / "bluff.py", "--target", "1%"], "has no pot")


def test_the_memory_is_told_before_the_work(monkeypatch):
    events = []
    watcher = Watcher()
    watcher.note = events.append
    run = Training.run

    def watched_run(*arguments, **options):
        events.append("work")
        run(*arguments, **options)

    monkeypatch.setattr(Training, "run", watched_run)
    run_unrecorded(make_job("solve", {"game": "postflop", "iterations": 1}), watcher)
    assert [event.split()[-3:] for event in events] == [["MB", "of", "memory."], ["work"]]


def test_a_solve_that_would_fill_the_disk_is_refused(refused, sparring, monkeypatch):
    usage = shutil.disk_usage("/")._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    refused(["solve", "postflop"], "has 0.1 MB free. Make room, or save less with --no-rivers, or halve the tables")
    unrecorded = sparring("solve", "postflop", "--no-record", "--json")
    assert unrecorded.json["iterations"]
    assert "MB of memory" in unrecorded.err


@pytest.mark.parametrize("bits", [32, 16])
def test_a_continued_solve_is_an_unbroken_one(store, workspace, bits):
    whole = store("solve", game=FLOP, bits=bits, iterations=35, name="whole")
    store("solve", game=FLOP, bits=bits, iterations=12, name="parts")
    parts = store("solve", game=FLOP, iterations=23, name="parts", continue_=True)
    assert parts.spots == whole.spots
    assert load_agent(make_game(FLOP), "@parts").identity == load_agent(make_game(FLOP), "@whole").identity
    saved = CheckpointStore(workspace, "parts")
    assert [saved.describe(step).is_interim for step in (1, 2, 3)] == [False, True, False]
    assert states(workspace, "parts") == ["000003.state.safetensors"]


def test_a_solve_without_rivers_is_small_and_cannot_be_continued(store, workspace):
    whole = store("solve", game=FLOP, iterations=35, name="whole")
    small = store("solve", game=FLOP, iterations=35, name="small", no_rivers=True)
    assert (small.spots, small.opening) == (whole.spots, whole.opening)
    assert ["rivers were left out" in " ".join(report.notes) for report in (whole, small)] == [False, True]
    assert 5 * CheckpointStore(workspace, "small").size_of(2) < CheckpointStore(workspace, "whole").size_of(2)
    assert states(workspace, "small") == []
    with pytest.raises(InputError, match="@small was saved without its rivers and its state"):
        store("solve", game=FLOP, iterations=5, name="small", continue_=True)


def test_a_solve_that_runs_out_of_minutes_keeps_its_rivers(store, workspace):
    report = store("solve", game="postflop", minutes=1e-6, name="brief")
    last = CheckpointStore(workspace, "brief").latest()
    assert (report.iterations, last.finished, last.is_interim) == (30, False, False)


def test_a_grid_leaves_out_its_rivers_unless_it_is_told_to_keep_them(store, workspace):
    options = {"game": "postflop", "grid": {"board": BOARDS}, "iterations": 3}
    assert "--keep-rivers keeps them" in make_job("solve", options).check_resources(is_recorded=True)
    store("solve", name="small", **options)
    store("solve", name="whole", no_rivers=False, **options)
    store("solve", name="whole", continue_=True, **options)
    assert [states(workspace, name) for name in ("small_2", "whole_2")] == [[], ["000002.state.safetensors"]]


def test_a_grids_table_is_exported(store, sparring, tmp_path):
    result = store("solve", game="postflop", grid={"board": BOARDS}, iterations=3, name="spots")
    for name in ("spots.csv", "spots.md"):
        assert sparring("export", tmp_path / name, "--run", result.run_id).status == 0
    rows = list(csv.DictReader((tmp_path / "spots.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["board"], float(row["ev_1"])) for row in rows] == [(spot.board, spot.ev1) for spot in result.spots]
    assert "a fold's EV is 0" in (tmp_path / "spots.md").read_text()


def test_a_grid_that_is_not_recorded_holds_one_tree_at_a_time():
    game = 'postflop(board="QsJh2h", range1="99+,AQs+", range2="JJ-77,KTs+")'
    job = make_job("solve", {"game": game, "grid": {"pot": [100, 101, 102]}, "iterations": 1, "workers": 1})
    job.warm_up()
    tracemalloc.start()
    try:
        run_unrecorded(job, Watcher())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert 0.9 < peak / job.trials[0].footprint.memory < 1.2


def test_a_grid_over_boards_is_one_table(sparring):
    grids = ["--grid", f"board={','.join(BOARDS)}", "--grid", "turn=33%,75%"]
    lines = sparring("solve", "postflop", *grids, "--iterations", 20, "--no-record").out.splitlines()
    assert lines[0] == "postflop (pot 100, stack 200), in chips a hand"
    assert " ".join(lines[2].split()).startswith("Board Turn Check Bet 33 Bet 75 EV 1 EV 2 Exploitability")
    assert [line.split()[:2] for line in lines[4:8]] == [[board, size] for board in BOARDS for size in ("33%", "75%")]

    alone = flows.solve(f'postflop(board="{BOARDS[1]}", turn="75%")', iterations=20, record=False)
    (spot,) = alone.to_dict()["spots"]
    assert (spot["ev1"], spot["ev2"]) == pytest.approx((50 + alone.value, 50 - alone.value), abs=1e-3)
    shares = [f"{spot['frequencies'][action]:.1%}" for action in ("check", "bet 75")]
    assert lines[7].split()[2:6] == [*shares, f"{spot['ev1']:.2f}", f"{spot['ev2']:.2f}"]


def test_values_of_a_grid_need_no_quotes():
    assert read_values("9d8d2c, QsJh2h,33%,2.5x,cfr+,1e3") == ["9d8d2c", "QsJh2h", "33%", "2.5x", "cfr+", 1000]
    assert read_values("""'AA,22+,KK',"33%, 50%, allin",75%""") == ["AA,22+,KK", "33%, 50%, allin", "75%"]


def test_the_report_claims_no_true_value_under_rake(sparring):
    outs = [sparring("solve", game, "--no-record").out for game in ("postflop", 'postflop(rake="5%")')]
    assert ["within twice the exploitability" in out for out in outs] == [True, False]
    assert ["after the rake" in out for out in outs] == [False, True]


def test_the_example_is_the_reference_spot(repository):
    spot = json.loads((repository / "tests" / "data" / "postflop.json").read_text())["three_bet_pot"]
    chain, _ = read_spec_file(repository / "examples" / "three_bet_pot.toml")
    plan = chain.build(0).trials[0].plan
    assert plan.game.spec == make_game("postflop").changed(spot["game"]).spec
    assert plan.goal.exploitability == pytest.approx(spot["peer"]["target"])


def test_a_killed_grid_resumes_to_the_same_table(served, fork, eventually, tmp_path):
    padding = "0" * 40
    long_range = ",".join([f"AA:0.5{padding},QQ,AKs,87s"] * 120)
    game = f'postflop(range1="{long_range}")'
    arguments = ["--grid", f"board={','.join(BOARDS)}", "--iterations", 200, "--workers", 1]
    job = fork("solve", game, *arguments, "--name", "killed_spots")
    eventually(lambda: CheckpointStore(served, "killed_spots_1").steps or job.poll() is not None)
    job.kill()
    said = job.communicate()[1].splitlines()
    assert job.returncode == -signal.SIGKILL, said
    assert "of disk" in said[0]
    run = Run.find(served, said[1].removeprefix("Run "))
    assert run.read().status == "interrupted"

    resumed = flows.resume(run.run_id).to_dict()
    unbroken = flows.solve(game, grid={"board": BOARDS}, iterations=200, workers=1, record=False).to_dict()
    assert resumed["spots"] == unbroken["spots"]
    left = {path.suffixes[-2] for path in served.agents.glob("killed_spots_*/*.*.*")}
    assert left == {".weights"}

    client, mlflow_run_id = Tracker(served)._client, run.read().mlflow_run_id
    assert len(run.read().game) > max(map(len, client.get_run(mlflow_run_id).data.tags.values())) == 5000
    with Path(client.download_artifacts(mlflow_run_id, "spots.csv", tmp_path)).open(encoding="utf-8-sig") as file:
        rows = [(row["board"], float(row["ev_1"])) for row in csv.DictReader(file)]
    assert rows == [(spot["board"], spot["ev1"]) for spot in resumed["spots"]]
