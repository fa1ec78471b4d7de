"""A mixture draws one member for each game, and states the probabilities that follow from that."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from sparring import flows
from sparring.agents import toolkit
from sparring.agents.learning.exact import exact_game
from sparring.agents.learning.mixture import Mixture, population_weights
from sparring.engine import InputError, make_env, make_game
from sparring.engine.hints import hint_for
from sparring.engine.stated_probabilities import find_misstatement
from sparring.infra import load_agent

GAMES = Path(__file__).parents[2] / "examples" / "games"
SHARES = np.array([0.5, 0.3, 0.2])


def mixture_of_networks(spec, temperature=0):
    game = make_game(spec)
    env = make_env(game)
    networks = [toolkit.new_network(env, 8, np.random.default_rng(seed)) for seed in range(len(SHARES))]
    members = [{name: 4 * array for name, array in network.weights().items()} for network in networks]
    recipe = Mixture.of(toolkit.network_agent(env, 8, temperature), env.encoding.version)
    return game, recipe.with_weights(game, population_weights(members, SHARES))


@pytest.mark.parametrize("spec", ["leduc_poker", 'openspiel(name="kuhn_poker")'])
def test_a_mixed_policy_wins_the_mean_of_what_its_members_win(spec):
    exact = exact_game(make_game(spec), None, False)
    rng = np.random.default_rng(0)
    legal = exact.decisions.legal
    opponent, *members = (legal * rng.random(legal.shape) ** 4 for _ in range(4))
    members = [member / member.sum(axis=1, keepdims=True) for member in members]
    for seat in range(2):

        def won(policy, seat=seat):
            return exact.returns(np.where(exact.decisions.seat[:, None] == seat, policy, opponent))[seat]

        expected = SHARES @ [won(member) for member in members]
        assert won(exact.mix(members, SHARES)) == pytest.approx(expected, abs=1e-9)
        if seat == 0:  # it moves twice, so the plain mean of the policies is another one
            assert won(np.tensordot(SHARES, members, 1)) != pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("spec", ["leduc_poker", "holdem(stack=40)", "schafkopf", str(GAMES / "pig.py")])
def test_it_keeps_to_one_member_and_weighs_each_by_its_reach(spec):
    game, mixture = mixture_of_networks(spec, temperature=0 if spec in ("leduc_poker", "schafkopf") else 1)
    player = mixture.new_player(game)
    members = [member.new_player(game) for member in mixture.members]
    rng = np.random.default_rng(0)
    narrowed = 0
    for deal in range(8):
        state = game.new_state(1, deal)
        reach = SHARES.copy()
        while (seat := state.to_move) is not None and len(state.history) < 30:
            view = state.view(seat)
            if seat != deal % game.seats:
                state.apply(game.random_action(view, rng))
                continue
            stated = [member.action_probabilities(view) for member in members]
            expected = {action: reach @ [own[action] for own in stated] / reach.sum() for action in stated[0]}
            assert player.action_probabilities(view) == pytest.approx(expected, abs=1e-5)
            narrowed += not np.allclose(reach / reach.sum(), SHARES)
            action = player.act(view, rng)
            reach *= [own[action] for own in stated]
            assert reach.any()
            state.apply(action)
    assert narrowed


def test_members_are_drawn_by_their_shares():
    game, mixture = mixture_of_networks("holdem")
    player = mixture.new_player(game)
    rng = np.random.default_rng(0)
    states = (game.new_state(1, deal) for deal in range(100))
    views = (state.view(state.to_move) for state in states)
    view = next(view for view in views if max(player.action_probabilities(view).values()) < 0.9)
    played = Counter(player.act(view, rng) for _ in range(1000))
    for action, chance in player.action_probabilities(view).items():
        assert played[action] / 1000 == pytest.approx(chance, abs=0.06)


def test_it_plays_what_it_states_also_in_compiled_code_and_from_the_middle_of_a_game():
    game, mixture = mixture_of_networks("leduc_poker")
    assert mixture.new_policy(game)
    assert find_misstatement(game, mixture) is None


def test_in_a_large_plain_game_it_states_nothing_about_a_game_that_it_did_not_play():
    game, mixture = mixture_of_networks(str(GAMES / "pig.py"), temperature=1)
    rng = np.random.default_rng(0)
    state = game.new_state(1)
    for _ in range(8):
        state.apply(game.random_action(state.view(state.to_move), rng))
    with pytest.raises(InputError, match="only states probabilities while it plays"):
        mixture.new_player(game).action_probabilities(state.view(state.to_move))
    assert hint_for(game, state, mixture, rng).tries


@pytest.mark.parametrize("shares", [[0.5, 0.6], [1.5, -0.5], [1.0]])
def test_shares_that_are_no_distribution_are_refused(shares):
    with pytest.raises(ValueError, match="add up to one"):
        population_weights([{}, {}], shares)


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_saved_mixture_opens_continues_and_is_as_exploitable_as_was_reported(store, is_copy):
    method = f"{Path(toolkit.__file__).parent}/algorithms/psro.py:Psro" if is_copy else "psro"
    store("train", game="leduc_poker", method=f"{method}(responses=6)", steps=1, name="crowd", seed=1)
    report = store("train", game="leduc_poker", method=method, steps=1, name="crowd", continue_=True)
    figures = report.checkpoints[-1].metrics
    agent = load_agent(make_game("leduc_poker"), "@crowd")
    assert (figures["members"], figures["support"]) == (13, len(agent.members))
    exploited = flows.exploit("leduc_poker", "@crowd", record=False)
    assert exploited.exact
    assert not [note for note in exploited.notes if "does not play them" in note]
    assert exploited.exploitability == pytest.approx(figures["exploitability"], abs=1e-5)
