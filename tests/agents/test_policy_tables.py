"""Any agent's policy in a small game, as a file and as a policy of OpenSpiel's."""

import json
import zlib

import pandas as pd
import pyspiel
import pytest
from open_spiel.python.algorithms.exploitability import exploitability

from sparring.agents import make_agent, openspiel_policy
from sparring.agents.algorithms.cfr.trees import tree_of
from sparring.engine import InputError, make_game
from sparring.infra import load_agent

SPIEL_KUHN = 'openspiel(name="kuhn_poker")'
SMALL_PPO = "ppo(rounds=1, decisions=512, test_games=10)"
NEVER_FOLDS = """
    class Bot:
        def action_probabilities(self, view):
            chances = {"check": 0.75, "bet 1": 0.25} if view.hand == "K" else {"check": 1}
            return {"call": 1} if view.to_call else chances

        def act(self, view, rng):
            chances = self.action_probabilities(view)
            return list(chances)[rng.choice(len(chances), p=list(chances.values()))]
"""


class Quirky:
    """It plays each information set in a way of its own, so that any mistaken row changes its exploitability."""

    def new_player(self, game):
        return self

    def action_probabilities(self, view):
        weights = {
            action: 1 + zlib.crc32(f"{view} {view.history} {action}".encode()) % 9 for action in view.legal_actions
        }
        return {action: weight / sum(weights.values()) for action, weight in weights.items()}


def our_exploitability(game, agent):
    tree = tree_of(game)
    return tree.best_response(tree.stated_strategy(agent)).exploitability


def check_against_openspiel(spec, agent):
    game = make_game(spec)
    if isinstance(agent, str):
        agent = load_agent(game, agent)
    policy = openspiel_policy(game, agent)
    table = pyspiel.TabularPolicy(policy.to_dict())
    assert pyspiel.exploitability(policy.game, table) == pytest.approx(our_exploitability(game, agent), rel=1e-6)
    return policy


@pytest.mark.parametrize("spec", ["kuhn_poker", "leduc_poker", SPIEL_KUHN])
def test_openspiel_finds_the_same_exploitability_for_a_solved_strategy_and_any_other(spec, store):
    store("solve", game=spec, iterations=20, name="solved")
    check_against_openspiel(spec, "@solved")
    check_against_openspiel(spec, Quirky())


@pytest.mark.slow
def test_openspiel_finds_a_networks_reported_exploitability(store):
    report = store("train", game="leduc_poker", method=SMALL_PPO, steps=1, name="net", seed=1)
    policy = check_against_openspiel("leduc_poker", "@net")
    assert exploitability(policy.game, policy) == pytest.approx(report.trials[0].figures["exploitability"].value, 1e-4)


def test_leduc_keeps_its_suits_in_openspiel():
    game = make_game("leduc_poker")
    policy = openspiel_policy(game, load_agent(game, "@house_leduc_poker"))
    assert (str(policy.game), len(policy.states)) == ("leduc_poker()", 936)


@pytest.mark.parametrize("spec", ["one_card_poker(cards=3)", "two_card_poker", "holdem"])
def test_a_game_that_openspiel_lacks_is_refused(spec):
    game = make_game(spec)
    with pytest.raises(InputError, match="OpenSpiel has no game with the rules of"):
        openspiel_policy(game, make_agent(game, "random"))


def test_a_table_by_observations_takes_only_an_agent_that_needs_no_more():
    game = make_game('openspiel(name="pig(winscore=3,horizon=5,piglet=true)")')
    assert openspiel_policy(game, make_agent(game, "random")).action_probability_array.sum(axis=1) == pytest.approx(1)
    with pytest.raises(InputError, match="plays them differently after different moves"):
        openspiel_policy(game, Quirky())


def test_a_bots_policy_is_exported_as_it_states_it(sparring, bot, tmp_path):
    options = ["--agent", bot(NEVER_FOLDS), "--game", "kuhn_poker"]
    assert sparring("export", tmp_path / "bot.csv", *options).status == 0
    rows = pd.read_csv(tmp_path / "bot.csv").set_index(["line", "hand", "action"])
    assert rows.loc[("start", "K", "bet 1")].tolist() == [1, 1, 0.25, 2]  # a king that bets is always called
    assert rows.loc[("check, bet 1", "K", "call"), "reach"] == 0.75

    assert sparring("export", tmp_path / "bot.json", *options, "--openspiel").status == 0
    file = json.loads((tmp_path / "bot.json").read_text())
    assert file["policy"]["2"] == [[0, 0.75], [1, 0.25]]
    theirs = pyspiel.exploitability(pyspiel.load_game(file["game"]), pyspiel.TabularPolicy(file["policy"]))
    game = make_game("kuhn_poker")
    assert theirs == pytest.approx(our_exploitability(game, make_agent(game, options[1])))


def test_a_plain_games_policy_is_exported_with_what_each_player_sees(sparring, store, repository, tmp_path):
    store("solve", game=f"{repository}/examples/games/bluff.py:Bluff", target=1e-4, name="solved")
    for suffix in ("csv", "json"):
        assert sparring("export", tmp_path / f"out.{suffix}", "--agent", "@solved").status == 0
    strategy = json.loads((tmp_path / "out.json").read_text())["strategy"]
    calls_with_the_middle_card = strategy["2"]["start"]['{"card":1,"moves":["bet"]}']["call"]
    assert calls_with_the_middle_card == pytest.approx(1 / 3, abs=0.01)  # as in every equilibrium of Kuhn poker
    rows = pd.read_csv(tmp_path / "out.csv")
    assert len(rows) == 24
    checks_with_the_best_card = strategy["1"]["start"]['{"card":2,"moves":[]}']["check"]
    facing_a_bet = rows[rows["observation"] == '{"card":2,"moves":["check","bet"]}']
    assert facing_a_bet[["line", "reach"]].values.tolist() == [["check", checks_with_the_best_card]] * 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--agent", "random"], "say with --game which game"),
        (["--agent", "random", "--game", "holdem"], "the decisions of holdem cannot be listed"),
        (["--agent", "carrot", "--game", "unit_war"], "the decisions of unit_war cannot be listed"),
        (["--agent", "mcts", "--game", "kuhn_poker"], "cannot state its probabilities"),
        (["--agent", "@house_two_card_poker", "--openspiel"], "OpenSpiel has no game"),
        (["--game", "kuhn_poker"], "go with --agent"),
    ],
)
def test_a_policy_that_cannot_be_listed_is_refused(refused, tmp_path, options, words):
    refused(["export", tmp_path / "out.json", *options], words)
    assert not (tmp_path / "out.json").exists()
