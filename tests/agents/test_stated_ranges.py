"""An agent's probabilities for all hands at once agree with how it plays each of them."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from sparring.agents import make_agent, range_probabilities
from sparring.agents.games.holdem.stated_ranges import range_policy
from sparring.agents.learning.policy_agent import PolicyAgent
from sparring.engine import InputError, make_game
from sparring.engine.errors import NoExactAnswerError
from sparring.infra import load_agent

GAME = make_game("holdem")
LINES = [[], ["raise 7"], ["raise 5", "call", "bet 4"], ["call", "check", "check", "check", "bet 2", "call"]]
PAIRS_RAISE = """
class Bot:
    def action_probabilities(self, view):
        if view.hole[0][0] == view.hole[1][0]:
            return {"raise": 0.25, view.min_bet: 0.25, view.max_bet: 0.5}
        return {"call": 1}

    def act(self, view, rng):
        return "call"
"""


def state_after(line, game=GAME):
    state = game.new_state(3)
    for action in line:
        state.apply(action)
    return state


def view_after(line, game=GAME):
    state = state_after(line, game)
    return state.view(state.to_move)


def untrained(network):
    from sparring.agents.learning.policy_network import PolicyNetwork

    agent = PolicyAgent(network=network, width=16, temperature=0.2)
    return agent.with_weights(GAME, PolicyNetwork(agent.network_shape(GAME)).weights())


def some_hands(stated, view):
    possible = [number for number, hand in enumerate(stated.hands) if not {hand[:2], hand[2:]} & set(view.board)]
    assert np.flatnonzero(stated.probabilities.any(axis=1)).tolist() == possible
    assert stated.probabilities[possible].sum(axis=1) == pytest.approx(1)
    for number in possible[::97]:
        hand = stated.hands[number]
        row = dict(zip(stated.actions, stated.probabilities[number], strict=True))
        yield replace(view, hole=(hand[:2], hand[2:])), row


@pytest.mark.parametrize("spec", ["check_call", "check_fold", "all_in", "equity", "@house_holdem"])
def test_an_agent_that_draws_nothing_states_its_move(spec):
    agent = load_agent(GAME, spec)
    player = agent.new_player(GAME)
    for view in map(view_after, LINES):
        for seen, row in some_hands(range_probabilities(GAME, agent, view), view):
            assert row[player.act(seen, np.random.default_rng(0))] == 1


@pytest.mark.parametrize("network", ["mlp", "lstm"])
def test_a_network_states_what_it_would_for_each_hand_alone(network):
    agent = untrained(network)
    player = agent.new_player(GAME)
    for view in map(view_after, LINES):
        for seen, row in some_hands(range_probabilities(GAME, agent, view), view):
            assert row == pytest.approx(player.action_probabilities(seen), abs=1e-5)


def test_random_spreads_its_raises_over_all_sizes():
    game = make_game("holdem(stack=7)")
    agent = make_agent(game, "random")
    state = state_after([], game)
    view = state.view(0)
    assert range_probabilities(game, agent, view).actions == ("fold", "call", "raise")
    rng = np.random.default_rng(0)
    played = Counter(agent.new_player(game).act(view, rng) for _ in range(3000))
    strategy = range_policy(game, agent)(state)
    assert len(played) == 6
    for action, count in played.items():
        assert strategy.chance_of(state.read_action(action), view)[0] == pytest.approx(count / 3000, abs=0.03)


def test_a_users_bot_is_asked_hand_by_hand(bot):
    stated = range_probabilities(GAME, make_agent(GAME, bot(PAIRS_RAISE)), view_after([]))
    totals = dict(zip(stated.actions, stated.probabilities.sum(axis=0), strict=True))
    assert totals == {"call": 1326 - 78, "raise 4": 39, "raise 200": 39}


def test_what_cannot_be_stated_is_refused(bot):
    with pytest.raises(NoExactAnswerError, match="needs a method action_probabilities"):
        range_policy(GAME, make_agent(GAME, bot(PAIRS_RAISE.replace("action_probabilities", "other"))))
    with pytest.raises(InputError, match=r"with 3c2c at 'start': \[0.9\] are not probabilities"):
        range_probabilities(GAME, make_agent(GAME, bot(PAIRS_RAISE.replace(": 1}", ": 0.9}"))), view_after([]))
    with pytest.raises(InputError, match="the view of the seat to move"):
        range_probabilities(GAME, make_agent(GAME, "equity"), state_after([]).view(1))
