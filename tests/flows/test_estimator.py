"""`--estimator` in tournaments, leagues and gates: reports, storage and pooling."""

import pytest

from sparring import flows
from sparring.agents.outside.referees import Referees
from sparring.flows.jobs.registry import make_job
from sparring.infra import query
from sparring.infra.gates import Decision
from sparring.infra.leaderboard import list_pools, pooled_ranking

HOUSE = "@house_kuhn_poker"
SILENT = """
    class Bot:
        def act(self, view, rng):
            return view.legal_actions[rng.integers(len(view.legal_actions))]
"""
STATING = """
    class Bot:
        def act(self, view, rng):
            return view.legal_actions[0]

        def action_probabilities(self, view):
            return dict.fromkeys(view.legal_actions, 0.5)
"""


def test_a_report_names_the_estimator_what_it_knew_and_the_hands_that_it_saved(sparring, bot):
    field = [HOUSE, f"silent={bot(SILENT)}", f"stating={bot(STATING, 'stating.py')}"]
    command = ["tournament", "kuhn_poker", *field, "--deals", 200, "--seed", 1, "--no-record"]
    plain = sparring(*command, "--json").json
    scored = sparring(*command, "--estimator", "aivat", "--json").json
    assert (plain["estimator"], plain["hands_saved"], plain["savings"]) == ("plain", None, [])
    assert (scored["estimator"], scored.keys()) == ("aivat", plain.keys())
    assert scored["probabilities"] == {HOUSE: "known", "silent": "unknown", "stating": "drawn"}
    (saving,) = [each for each in scored["savings"] if {each["a"], each["b"]} == {HOUSE, "silent"}]
    (before,) = [each for each in plain["pairs"] if (each["a"], each["b"]) == (HOUSE, "silent")]
    assert abs(saving["plain_mean"]) == pytest.approx(abs(before["mean"]))
    assert saving["hands_saved"] == round(400 * (saving["variance_ratio"] - 1)) > 400
    assert scored["hands_saved"] == sum(each["hands_saved"] or 0 for each in scored["savings"])
    printed = sparring(*command, "--estimator", "aivat").out
    for words in ("by AIVAT", "It saved about", "cannot correct for the moves of silent", "drew the moves of stating"):
        assert words in printed


def test_neither_workers_nor_a_referees_process_change_a_result(bot):
    options = {"agents": ["random", "check_call", "all_in"], "deals": 20, "seed": 2, "estimator": "aivat"}
    results = [flows.tournament("holdem", **options, workers=workers, record=False) for workers in (1, 3)]
    assert results[0].pairs.equals(results[1].pairs)
    (match,) = make_job("tournament", options | {"game": "kuhn_poker", "agents": ["random", bot(STATING)]}).matches
    with Referees() as referees:
        sent = referees.play(match, 0, 20, lambda _: None)
    here = match.play(0, 20)
    assert (sent.totals, sent.plain_totals, sent.drawn_moves) == (here.totals, here.plain_totals, here.drawn_moves)


@pytest.mark.parametrize(
    ("game", "agent", "words"),
    [
        ("unit_war", "random", "cannot score unit_war"),
        ("holdem(players=3)", "random", "with two players"),
        ("holdem(freezeout=true)", "random", "single hands"),
        ("kuhn_poker", "mcts(samples=0)", "sees hidden cards"),
    ],
)
@pytest.mark.parametrize("command", ["tournament", "league"])
def test_what_cannot_be_scored_is_refused(refused, command, game, agent, words):
    refused([command, game, agent, "other=random", "--estimator", "aivat"], words)


def test_the_same_games_count_once_whatever_their_estimator(store, workspace):
    options = {"game": "kuhn_poker", "agents": [HOUSE, "random"], "deals": 100}
    store("tournament", **options, seed=1)
    scored = store("tournament", **options, seed=1, estimator="aivat")
    (pool,) = list_pools(workspace)
    ranking = pooled_ranking(workspace, pool)
    assert (ranking.estimator, ranking.pairs[0].games) == ("aivat", 200)
    assert ranking.standings[0].mean == pytest.approx(scored.standings[0].mean)
    store("tournament", **options, seed=2)
    ranking = pooled_ranking(workspace, pool)
    assert (ranking.estimator, ranking.pairs[0].games) == ("mixed", 400)
    stored = query("SELECT estimator, count(*) AS n FROM pairs GROUP BY ALL ORDER BY ALL")
    assert stored.to_numpy().tolist() == [["aivat", 1], ["plain", 2]]
    assert query("FROM savings")["plain_mean"].tolist() == [scored.savings[0].plain_mean]


def test_a_bot_whose_moves_were_drawn_is_not_pooled_with_its_own_play(store, workspace, bot):
    options = {"game": "kuhn_poker", "agents": [HOUSE, f"bot={bot(STATING)}"], "deals": 20}
    store("tournament", **options, seed=1)
    store("tournament", **options, seed=2, estimator="aivat")
    ranking = pooled_ranking(workspace, *list_pools(workspace))
    assert sorted(row.games for row in ranking.standings) == [40, 40, 80]


def test_a_league_remembers_its_estimator_and_keeps_tables_apart_by_it(store, bot):
    options = {"game": "kuhn_poker", "agents": [HOUSE, bot(SILENT)], "deals": 40, "seed": 1}
    plain = store("league", **options)
    scored = store("league", **options, estimator="aivat")
    again = store("league", **options)
    back = store("league", **options, estimator="plain")
    rounds = [(each.estimator, each.replayed) for each in (plain, scored, again, back)]
    assert rounds == [("plain", 1), ("aivat", 1), ("aivat", 0), ("plain", 0)]
    assert (again.savings, again.pairs, back.pairs) == (scored.savings, scored.pairs, plain.pairs)
    assert scored.pairs != plain.pairs


def test_a_gate_decides_at_its_first_look_what_plain_deals_cannot(store):
    store("solve", game="kuhn_poker", name="gto", iterations=20)
    store("gate", agent="@gto", panel_deals=10)
    store("solve", game="kuhn_poker", name="gto", iterations=500, continue_=True)
    gate = store("gate", agent="@gto", estimator="aivat", seed=1)
    assert (gate.verdict, gate.deals, gate.estimator) == ("promoted", 256, "aivat")
    low, high = gate.savings[0].plain_ci95
    assert low < 0 < high
    assert "by AIVAT" in gate.finding()
    rows = query("FROM gates ORDER BY estimator").to_dict("records")
    stored = [Decision.of_row(row) for row in [*rows, rows[1] | {"estimator": None}]]
    assert [(each.estimator, each.hands_saved) for each in stored] == [("aivat", None), *[("plain", None)] * 2]
