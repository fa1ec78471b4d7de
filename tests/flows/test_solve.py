import csv
import json

import pytest

from sparring import flows
from sparring.engine import make_game
from sparring.infra import load_agent
from sparring.infra.runs import Run
from sparring.infra.tracking import Tracker

TIGHT = """
    class Bot:
        def action_probabilities(self, view):
            return {view.legal_actions[-1 if view.hand == "K" else 0]: %s}
        def act(self, view, rng):
            return next(iter(self.action_probabilities(view)))
"""


def test_nobody_beats_the_solution_and_the_best_response_wins_what_it_says(store):
    store("solve", game="two_card_poker", target=1e-5, name="gto")
    store("solve", game="two_card_poker", iterations=3, name="rough")
    best = store("exploit", game="two_card_poker", agent="@rough", name="punisher")
    store("exploit", game="two_card_poker", agent="@gto", name="hunter")
    entrants = ["@gto", "@rough", "@punisher", "@hunter", "random"]
    result = flows.tournament("two_card_poker", entrants, deals=300_000, seed=1, record=False)
    pairs = result.pairs.set_index(["a", "b"])
    assert result.compiled
    assert (pairs.loc["@gto", "ci95_high"] > 0).all()
    assert pairs.loc[("@gto", "random"), "ci95_low"] > 0
    assert (
        pairs.loc[("@rough", "@punisher"), "ci95_low"]
        < -best.exploitability
        < pairs.loc[("@rough", "@punisher"), "ci95_high"]
    )


@pytest.mark.parametrize("algorithm", ["dcfr", "pcfr+", "sampled"])
def test_a_continued_solve_is_an_unbroken_one(store, algorithm):
    whole = store("solve", game="leduc_poker", algorithm=algorithm, iterations=100, name="whole", seed=1)
    store("solve", game="leduc_poker", algorithm=algorithm, iterations=37, name="parts", seed=1)
    parts = store("solve", game="leduc_poker", iterations=63, name="parts", continue_=True, seed=1)
    assert (parts.iterations, parts.exploitability) == (100, whole.exploitability)
    assert len({load_agent(make_game("leduc_poker"), spec).identity for spec in ("@whole", "@parts")}) == 1


def test_a_strategy_is_exported(store, sparring, tmp_path):
    store("solve", game="kuhn_poker", target=1e-7, algorithm="pcfr+", name="kuhn")
    for suffix in ("csv", "json"):
        assert sparring("export", tmp_path / f"out.{suffix}", "--agent", "@kuhn").status == 0
    assert json.loads((tmp_path / "out.json").read_text())["strategy"]["bet 1"]["Q"]["call"] == pytest.approx(
        1 / 3, abs=1e-4
    )
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert len(rows) == 24
    (row,) = [row for row in rows if (row["line"], row["hand"], row["action"]) == ("bet 1", "K", "call")]
    assert (float(row["probability"]), float(row["ev"])) == pytest.approx((1, 2), abs=1e-4)


def test_a_bot_that_states_its_probabilities_is_exploited_exactly(sparring, bot):
    result = sparring("exploit", "kuhn_poker", bot(TIGHT % 1), "--no-record", "--json").json
    assert result["by_seat"] == pytest.approx([1 / 6, 1 / 3])


def test_a_bot_that_cannot_state_them_is_refused(refused, bot):
    refused(["exploit", "kuhn_poker", bot(TIGHT % 0.5)], "not probabilities that add up to 1")
    refused(["exploit", "kuhn_poker", bot(TIGHT % "1/0")], "ZeroDivisionError")
    refused(
        ["exploit", "kuhn_poker", bot("class Bot:\n  def act(self, view, rng): ..."), "--method", "exact"],
        "needs a method action_probabilities",
    )


def test_a_study_solves_each_cell(sparring):
    grids = ["--grid", "bets=[[2]],[[2],[10]]", "--grid", "algorithm=cfr+,dcfr"]
    settings = sparring("solve", "two_card_poker", *grids, "--no-record", "--json").json["settings"]
    assert [s["figures"]["value"]["value"] for s in settings] == pytest.approx([-0.0759] * 2 + [-0.0724] * 2, abs=2e-4)


def test_the_terminal_prints_a_chart(sparring):
    out = sparring("solve", "two_card_poker(range1='AA, 72o', range2='KK')", "--no-record").out
    assert "\nA  100    ." in out


def test_a_recorded_solve_logs_its_curve_charts_and_files(served):
    result = flows.solve("kuhn_poker", iterations=10)
    client, run_id = Tracker(served)._client, Run.find(served, result.run_id).read().mlflow_run_id
    assert [metric.value for metric in client.get_metric_history(run_id, "iterations")] == [1, 2, 3, 5, 7, 10]
    files = {"convergence.svg", "decisions", "lines_of_player_1.svg", "strategy.csv", "strategy.json"}
    assert files <= {artifact.path for artifact in client.list_artifacts(run_id)}


HUGE = [list(range(10 * level + 1, 10 * level + 9)) for level in range(9)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["two_card_poker(range1='AA, XY')"], "unknown range token 'XY'"),
        (["two_card_poker(range1='')"], "is empty"),
        (["two_card_poker(range1='AsAh', range2='AsKd, AhKd')"], "block each other"),
        (["river_poker(board='AsAs2c3c4c')"], "As is repeated"),
        (["river_poker(board='As2c3c')"], "five cards"),
        (["river_poker(range1='TsTh')"], "repeats a card of the board"),
        (["two_card_poker(bets=[[8],[2]])"], "bets must rise"),
        (["two_card_poker(bets=[[2],[]])"], "from 1 to 30 sizes"),
        ([f"two_card_poker(bets={HUGE})"], "920,350,131 nodes"),
        (["holdem"], "no public tree"),
        (["kuhn_poker", "--algorithm", "magic"], "'dcfr'"),
        (["kuhn_poker", "--target", 0], "target should be"),
        (["kuhn_poker", "--lock", "raise: fold"], "Choose from: bet 1, check"),
        (["kuhn_poker", "--lock", "bet: call=K"], "end with an action for the rest"),
        (["kuhn_poker", "--lock", "bet: call=A; fold"], "unknown range token"),
        (["kuhn_poker", "--lock", "bet, call: fold"], "nobody is to move"),
    ],
)
def test_bad_input_names_the_cause(refused, arguments, words):
    refused(["solve", *arguments], words)


def test_a_tree_too_big_for_memory_is_refused_with_its_size(refused, monkeypatch):
    monkeypatch.setattr("os.sysconf", lambda name: 4096)
    refused(["solve", "river_poker(bets=[[10,20,30],[70,90],[200]])"], "and 1,081 hands, which need")
