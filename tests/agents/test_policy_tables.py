"""Any agent's policy in a small game, as a file and as a policy of OpenSpiel's."""

import pyspiel
import pytest
from open_spiel.python.algorithms.exploitability import exploitability

from sparring.agents import make_agent, openspiel_policy
from sparring.agents.algorithms.cfr.trees import tree_of
from sparring.engine import InputError, make_game
from sparring.infra import load_agent

SPIEL_KUHN = 'openspiel(name="kuhn_poker")'
SMALL_PPO = "ppo"
QUIRKY_BOT = """
    import zlib

    class Bot:
        def action_probabilities(self, view):
            weights = {action: 1 + zlib.crc32(f"{view} {action}".encode()) % 9 for action in view.legal_actions}
            return {action: weight / sum(weights.values()) for action, weight in weights.items()}

        def act(self, view, rng):
            chances = self.action_probabilities(view)
            return list(chances)[rng.choice(len(chances), p=list(chances.values()))]
"""
"""It plays each information set in a way of its own, so that any mistaken row changes its exploitability."""


def our_exploitability(game, agent):
    tree = tree_of(game)
    return tree.best_response(tree.stated_strategy(agent)).exploitability


def check_against_openspiel(spec, agent_spec):
    game = make_game(spec)
    agent = load_agent(game, agent_spec)
    policy = openspiel_policy(game, agent)
    table = pyspiel.TabularPolicy(policy.to_dict())
    assert pyspiel.exploitability(policy.game, table) == pytest.approx(our_exploitability(game, agent), rel=1e-6)
    return policy


@pytest.mark.parametrize("spec", ["kuhn_poker", "leduc_poker", SPIEL_KUHN])
def test_openspiel_finds_the_same_exploitability_for_a_solved_strategy_and_a_bot(spec, store, bot):
    store("solve", game=spec, iterations=20, name="solved")
    check_against_openspiel(spec, "@solved")
    check_against_openspiel(spec, bot(QUIRKY_BOT))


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


def test_a_table_by_observations_takes_only_an_agent_that_needs_no_more(bot):
    game = make_game('openspiel(name="pig(winscore=3,horizon=5,piglet=true)")')
    assert openspiel_policy(game, make_agent(game, "random")).action_probability_array.sum(axis=1) == pytest.approx(1)
    with pytest.raises(InputError, match="plays them differently after different moves"):
        openspiel_policy(game, make_agent(game, bot(QUIRKY_BOT)))
