import signal

import numpy as np
import pytest

from sparring import flows
from sparring.engine.ratings.estimate import BUCKETS, Estimate, could_be_best
from sparring.infra import query
from sparring.infra.runs import Run
from sparring.infra.tracking import Tracker


def test_each_cell_plays_the_same_deals_as_a_tournament_would():
    result = flows.sweep(
        "unit_war", "daikon", {"bet": [0.2, 0.5, 0.5001]}, against="carrot", deals=200_000, seed=1, record=False
    )
    cells = result.cells
    alone = flows.tournament("unit_war", ["daikon"], against="carrot", deals=200_000, seed=1, record=False)
    assert cells["mean"][1] == pytest.approx(alone.standings["mean"][0], abs=1e-12)
    assert list(cells["parameters"]) == [{"bet": 0.2}, {"bet": 0.5}, {"bet": 0.5001}]
    assert list(cells["could_be_best"]) == [False, False, True]
    assert cells["ci95_high"][1] > cells["mean"][2]  # only pairing can tell those two apart


def test_equal_cells_tie_and_more_work_costs_more():
    grid = {"simulations": [10, 300], "voids": [True, False]}
    cells = flows.sweep("kuhn_poker", "ismcts(c=2)", grid, deals=200, seed=1, record=False).cells
    assert list(cells["agent"])[1] == "ismcts(c=2, simulations=10, voids=false)"
    assert (cells["mean"][0], cells["could_be_best"][0]) == (cells["mean"][1], cells["could_be_best"][1])
    assert cells["seconds_per_move"].min() > 0


def test_the_truly_best_of_many_equal_cells_is_kept_95_percent_of_the_time():
    rng, kept, dropped = np.random.default_rng(0), 0, 0
    for _ in range(600):
        luck = 10 * rng.normal(size=BUCKETS)  # shared deals, which pairing removes
        samples = luck + rng.normal(size=(21, BUCKETS)) - (np.arange(21) == 20)[:, None]
        verdicts = could_be_best([Estimate.of_ratio(row, np.ones(BUCKETS)) for row in samples])
        kept, dropped = kept + verdicts[0], dropped + (not verdicts[20])
    assert 0.945 <= kept / 600 < 0.995
    assert dropped == 600


def test_a_setting_that_peeks_is_marked_wherever_it_is_named(store, sparring):
    grid = {"samples": [0, 9], "voids": [True, False]}
    report = store("sweep", game="kuhn_poker", agent="mcts(c=2)", grid=grid, deals=2000, seed=1)
    fair = [cell for cell in report.cells if not cell.peeks]
    assert not any(cell.could_be_best for cell in fair)
    assert report.fair_contenders == [cell.agent for cell in fair]
    printed = " ".join(sparring("resume", report.run_id).out.split())
    assert "The best is samples=0, voids=True (peeks), at" in printed
    assert "The best that plays fair is samples=9, voids=True, at" in printed
    assert "do not tell it from samples=9, voids=False." in printed
    assert ["(peeks)" in row["Setting"] for row in report.table()] == [True, True, False, False]


def test_a_users_bot_can_be_swept(bot, sparring):
    spec = bot("""
        class Bot:
            def __init__(self, Size, other): self.size = Size
            def act(self, view, rng): return self.size if view.bet is None else "fold"
    """)
    ended = sparring("sweep", "unit_war", spec + "(other=1)", "--grid", "Size=0.5,2", "--deals", 20, "--no-record")
    assert "Size=2, other=1) had 20 faults" in ended.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["schafkopf", "ismcts"], "grid is required"),
        (["schafkopf", "ismcts", "--grid", "simulation=1,2"], "Did you mean simulations"),
        (["schafkopf", "ismcts", "--grid", "c="], "no empty value"),
        (["schafkopf", "ismcts", "--grid", "c=1,1"], "each once"),
        (["schafkopf", "ismcts", "--grid", "simulations=10,1.5"], "valid integer"),
        (["holdem", "ismcts", "--grid", "c=1,2"], "needs a game with discrete moves"),
        (["kuhn_poker", "mcts", "--grid", "rollouts=random,rules"], "no rules player"),
        (
            ["schafkopf", "mcts", *(f"--grid={key}=1,2,3,4,5,6,7,8" for key in ("c", "samples", "playouts"))],
            "512 cells",
        ),
    ],
)
def test_bad_input_is_refused_before_any_cell_runs(refused, arguments, words):
    refused(["sweep", *arguments], words)


def test_a_killed_sweep_resumes_and_its_cells_are_child_runs(served, fork, sparring, eventually):
    command = [
        "sweep",
        "schafkopf",
        "ismcts(simulations=100)",
        "--grid",
        "c=2,20,200",
        "--deals",
        1200,
        "--seed",
        1,
        "--json",
    ]
    process = fork(*command, "--workers", 1)
    run = Run(served.runs / process.stderr.readline().split()[1])
    eventually(lambda: list(run.scratch.glob("*.json")))
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert run.read().status == "interrupted"
    resumed, unbroken = sparring("resume", run.run_id, "--json").json, sparring(*command, "--no-record").json
    assert [cell["ci95"] for cell in resumed["cells"]] == [cell["ci95"] for cell in unbroken["cells"]]
    rows = query("FROM cells WHERE run_id = ? ORDER BY table_id", [run.run_id])
    children = [Tracker(served)._client.get_run(child).data for child in rows["mlflow_run_id"]]
    assert [(child.params["agent.c"], child.metrics["mean"]) for child in children] == list(
        zip(["2", "20", "200"], rows["mean"], strict=True)
    )
    assert {child.tags["mlflow.parentRunId"] for child in children} == {run.read().mlflow_run_id}
