"""Figures that are known by hand, in the games where the usual ones mislead."""

import csv
import textwrap

import pytest

from sparring import flows
from sparring.infra import leaderboard, query
from sparring.infra.results import write_table
from sparring.infra.runs import list_runs

TWO_MOVES = """
    class Game:
        seats = 2
        zero_sum = {zero_sum}
        def start(self): return ()
        def to_move(self, state): return len(state) if len(state) < 2 else None
        def legal_actions(self, state): return {actions}
        def apply(self, state, action): return (*state, action)
        def observe(self, state, seat): return state[seat:]
        def returns(self, state): return {returns}
"""
HIDE_AND_SEEK = TWO_MOVES.format(
    zero_sum=True,
    actions=["under bed", "under table", "outside"],
    returns="(-2, 2) if len(set(state)) == 1 else (1, -1)",
)
SHARED_POT = TWO_MOVES.format(zero_sum=False, actions=[0, 1, 2], returns="[sum(state)] * 2")
PICKER = """
    class Bot:
        def __init__(self, share=0): self.share = share
        def act(self, view, rng): return view.legal_actions[int(self.share * len(view.legal_actions))]
"""
TIC_TAC_TOE = 'openspiel(name="tic_tac_toe")'


@pytest.fixture
def game(tmp_path):
    def write(source):
        (tmp_path / "game.py").write_text(textwrap.dedent(source))
        return str(tmp_path / "game.py")

    return write


def test_random_is_unexploitable_where_uniform_play_is_the_equilibrium(game):
    result = flows.exploit(game(HIDE_AND_SEEK), "random", record=False)
    assert (result.exploitability, result.exact, result.notes) == (pytest.approx(0, abs=1e-12), True, [])


def test_exploit_says_when_a_bot_does_not_play_what_it_states(game, bot):
    liar = bot(PICKER + "        def action_probabilities(self, view): return dict.fromkeys(view.legal_actions, 1 / 3)")
    (note,) = flows.exploit(game(HIDE_AND_SEEK), liar, record=False).notes
    assert "does not play them" in note


def test_a_game_that_is_not_zero_sum_is_ranked_by_return(game, bot, store, sparring):
    spec, field = game(SHARED_POT), [f"{name}={bot(PICKER)}(share={n / 3})" for n, name in enumerate("abc")]
    for report in (store(kind, game=spec, agents=field, deals=10) for kind in ("tournament", "league")):
        rows = [(row.rank, row.agent, row.rating, row.nash_weight) for row in report.standings]
        assert (rows, report.ranked_by) == ([(1, "c", 2.5, None), (2, "b", 2.0, None), (3, "a", 1.5, None)], "return")
        assert "not zero-sum, so agents are ranked by their own mean return" in sparring("resume", report.run_id).out
    assert list(leaderboard(spec)["rating"]) == [2.5, 2.0, 1.5]


def test_repeats_are_counted_once_and_give_no_certainty(bot, store, sparring):
    field = [f"first={bot(PICKER)}", f"middle={bot(PICKER)}(share=0.5)"]
    few, many = (store("tournament", game=TIC_TAC_TOE, agents=field, deals=n, seed=n) for n in (40, 600))
    for report in (few, many, store("league", game=TIC_TAC_TOE, agents=field, deals=40)):
        best, pair = report.standings[0], report.pairs[0]
        assert (best.mean, best.distinct_games, pair.distinct_games) == (1, 2, 2)
        assert best.ci95[0] == pytest.approx(1 - 2 * 0.975)  # one win in one try leaves a chance of 2.5%
        assert (best.tied_with_next, best.deals_to_separate, pair.is_decided) == (True, None, False)
        assert best.nash_weight < 0.9
    printed = sparring("resume", few.run_id).out
    assert "only 2 distinct games in 80" in printed
    assert "± 0.000" not in printed
    pooled = leaderboard(TIC_TAC_TOE).iloc[0]
    assert (pooled["games"], pooled["distinct_games"], pooled["ci95_low"] < 0) == (1280, 2, True)


def test_a_sweep_and_a_try_out_claim_no_certainty_from_repeats(bot, game, sparring):
    picker = bot(PICKER)
    swept = flows.sweep(TIC_TAC_TOE, picker, {"share": [0, 0.5]}, against=f"{picker}(share=0.5)", deals=9, record=False)
    assert (list(swept.cells["could_be_best"]), list(swept.cells["distinct_games"])) == ([True, True], [2, 2])
    assert "distinct" in swept.notes[0]
    forced = game(TWO_MOVES.format(zero_sum=False, actions=[1], returns="state"))
    low, high = sparring("check", forced, picker, "--json").json["ci95"]
    assert high - low > 2


def test_games_that_differ_keep_their_usual_interval(bot):
    result = flows.tournament(TIC_TAC_TOE, [bot(PICKER), "random"], deals=300, seed=1, record=False)
    row = result.standings.iloc[0]
    assert 100 < row["distinct_games"] < 600
    assert 0.02 < row["mean"] - row["ci95_low"] < 0.1


@pytest.mark.parametrize("game_spec", ["unit_war", "holdem(stack=100000000)"])
def test_agents_that_play_alike_share_a_rank(game_spec):
    twin, *others = {"unit_war": ["ilama", "carrot", "daikon", "broccoli"]}.get(
        game_spec, ["all_in", "check_call", "random"]
    )
    for seed in range(3):
        table = flows.tournament(game_spec, [twin, *others, twin], deals=200, seed=seed, record=False).standings
        ranks = table.set_index("agent")["rank"]
        assert ranks[twin] == ranks[f"{twin} #2"]
        assert ranks[twin] + 1 not in list(ranks)
        assert ranks.nunique() == len(others) + 1


def test_whatever_a_ranking_prints_is_stored(store, workspace):
    report = store("tournament", game="upset_downset(nodes=6)", agents=["perfect", "random"], deals=50, seed=1)
    printed, stored = flows.resume(report.run_id).standings, query("FROM standings ORDER BY rank")
    assert {"group", "elo_ci95_low", "elo_ci95_high"} <= set(printed)
    for column in printed.dropna(axis="columns"):
        assert list(stored[column]) == list(printed[column]), column
    pair = store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=50).pairs[0]
    assert query("SELECT (details->>'reward')::DOUBLE AS r FROM pairs WHERE a = 'carrot'")["r"][0] == pair.reward
    with pytest.raises(KeyError, match="no column novelty"):
        write_table(workspace, list_runs(workspace)[0], "standings", [{"novelty": 1}])


def exported(sparring, path, run_id):
    assert sparring("export", path, "--run", run_id).status == 0
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_an_export_keeps_its_columns_and_adds_the_unit_and_the_shown_values(store, sparring, tmp_path):
    report = store("tournament", game="holdem", agents=["check_fold", "all_in"], deals=10, seed=1)
    best = exported(sparring, tmp_path / "standings.csv", report.run_id)[0]
    released = (
        "agent rank group mean rating nash_weight games tied_with_next deals_to_separate elo faults peeks identity"
    )
    released += " ci95_low ci95_high rating_ci95_low rating_ci95_high elo_ci95_low elo_ci95_high"
    assert " ".join(best).startswith(released)
    assert (best["mean"], best["unit"], best["shown_mean"], best["shown_unit"]) == ("1.5", "chips", "75.0", "bb/100")
    assert float(best["shown_rating_ci95_low"]) == pytest.approx(37.5)

    solved = store("solve", game="kuhn_poker", iterations=1)
    curves = {row["metric"]: row for row in exported(sparring, tmp_path / "curves.csv", solved.run_id)}
    assert (curves["samples"]["unit"], curves["samples"]["shown_value"]) == ("", "")
    gain = curves["exploitability"]
    assert (gain["unit"], gain["shown_value"]) == ("chips", gain["value"])
    swept = store("sweep", game="unit_war", agent="daikon", grid={"bet": [0.1, 0.9]}, deals=10)
    for cell in exported(sparring, tmp_path / "cells.csv", swept.run_id):
        assert (cell["shown_behind"], cell["shown_unit"]) == (cell["behind"], "units a hand")
