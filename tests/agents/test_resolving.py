"""Re-solving is safe, improves on the blueprint, and knows the opponent's real bet."""

import pickle

import numpy as np
import pytest

from sparring.agents.algorithms.cfr.safe_resolving import reply_returns, resolve_safely
from sparring.agents.games.holdem.blueprint.menu import street_sizes
from sparring.agents.games.holdem.blueprint.subgames import played_by, subgame_layout
from sparring.agents.games.holdem.stated_ranges import board_of, range_policy
from sparring.engine import make_game
from sparring.engine.betting import CALL, FOLD
from sparring.engine.cards.range_equity import equity_by_hand
from sparring.engine.cards.ranges import HANDS
from sparring.engine.match import Match
from sparring.engine.stated_probabilities import find_misstatement
from sparring.engine.trees.public_tree import Place
from sparring.infra import load_agent

GAME = make_game("holdem")
TO_THE_TURN = ["raise 5", "call", "check", "bet 3", "call"]
TO_THE_RIVER = [*TO_THE_TURN, "check", "check"]
SIZES = street_sizes("33%, 75%, 150%", "75%")


@pytest.fixture(scope="module")
def blueprint():
    return load_agent(GAME, "@house_headsup")


@pytest.fixture(scope="module")
def resolver():
    return load_agent(GAME, "@house_headsup(resolve=river)")


def state_after(line, deal=0, game=GAME):
    state = game.new_state(2, deal)
    for action in line:
        state.apply(action)
    return state


def test_a_wrong_belief_is_exploitable_unless_the_solve_is_safe(blueprint):
    """The player is told that the opponent holds only weak hands."""
    state = state_after(TO_THE_RIVER)
    is_possible = HANDS & board_of(state) == 0
    is_weak = equity_by_hand(HANDS, np.ones(len(HANDS)), board_of(state)) < 0.4
    layout = subgame_layout(state, is_possible * np.array([is_possible, 1e-4 + is_weak]), (SIZES,), max_raises=2)
    before = reply_returns(played_by(range_policy(GAME, blueprint), layout, state, 0), Place(0), 1)
    unsafe = resolve_safely(layout, 0, before, iterations=300, caution=0)
    safe = resolve_safely(layout, 0, before, iterations=300)
    pot = layout.tree.pot
    assert (reply_returns(unsafe, Place(0), 1) - before)[is_possible].max() > 0.5 * pot
    assert (reply_returns(safe, Place(0), 1) - before)[is_possible].max() < 0.03 * pot


@pytest.mark.parametrize("deal", range(3))
@pytest.mark.parametrize("player", [0, 1])
def test_a_best_response_wins_less_on_the_river(blueprint, resolver, deal, player):
    state = state_after(TO_THE_RIVER, deal)
    stated = range_policy(GAME, blueprint)
    ranges = np.ones((2, len(HANDS))) * (HANDS & board_of(state) == 0)
    for moves, action in enumerate(TO_THE_RIVER):
        before = state_after(TO_THE_RIVER[:moves], deal)
        view = before.view(before.to_move)
        ranges[int(view.seat == view.button)] *= stated(before).chance_of(before.read_action(action), view)
    layout = subgame_layout(state, ranges, (SIZES,), max_raises=2)
    plain, resolved = (
        played_by(range_policy(GAME, agent), layout, state, player).best_response().returns[1 - player]
        for agent in (blueprint, resolver)
    )
    assert resolved < plain - 0.02 * layout.tree.pot


def test_it_answers_the_size_that_was_really_bet(resolver):
    """Its raise is by 75% of the real pot, and it folds more as the bet grows between two sizes of the menu."""
    folds = []
    for bet in (25, 60, 150):
        moves, chances = range_policy(GAME, resolver)(state_after([*TO_THE_RIVER, bet]))
        assert moves.tolist() == [FOLD, CALL, *([bet + round(0.75 * (16 + 2 * bet))] if bet == 25 else []), 192]
        folds.append(chances[0].sum())
    assert folds == sorted(set(folds))


def test_a_turn_is_solved_with_its_rivers_and_each_river_again():
    game = make_game("holdem(stack=[24, 40])")
    plain, solved = (range_policy(game, load_agent(game, f"@house_headsup{how}")) for how in ("", "(resolve=turn)"))
    turn = state_after(TO_THE_TURN, game=game)
    layout = subgame_layout(turn, np.ones((2, 1)) * (HANDS & board_of(turn) == 0), (SIZES, SIZES), max_raises=2)
    follows = played_by(plain, layout, turn, 0)
    assert follows.reply_values_at(Place(0), 1).sum() == pytest.approx(
        follows.best_response().returns[1] * 1128 * 1035, rel=1e-3
    )
    before = reply_returns(follows, Place(0), 1)
    gains = (reply_returns(resolve_safely(layout, 0, before, iterations=60), Place(0), 1) - before)[layout.hands[1]]
    assert gains.max() < 0.03 * layout.tree.pot
    assert gains.mean() < -0.03 * layout.tree.pot
    for action in ["check", "bet 3", "call", "bet 2", "raise 7", "call"]:
        moves, chances = solved(turn)
        assert all(game.rules.is_legal(turn.record, move) for move in moves)
        assert chances.sum(axis=0) == pytest.approx(1.0 * (HANDS & board_of(turn) == 0))
        assert not np.array_equal(chances, plain(turn).chances)
        turn.apply(action)


def test_it_plays_as_the_blueprint_until_the_river(blueprint, resolver):
    plain, solved = (Match(GAME, [agent, blueprint], 4, kept_deals=20).play(0, 20) for agent in (blueprint, resolver))
    differing = 0
    for one, other in zip(plain.games, solved.games, strict=True):
        state = GAME.new_state(one.seed, one.deal)
        for move, other_move in zip(one.moves, other.moves, strict=False):
            if move != other_move:
                assert state.view(0).street == "river"
                differing += 1
                break
            state.apply(move)
    assert differing
    assert solved.faults == [0, 0]


def test_it_plays_what_it_states_also_in_another_process(resolver):
    copy = pickle.loads(pickle.dumps(resolver))  # noqa: S301
    state = state_after([*TO_THE_RIVER, "check"])
    assert np.array_equal(range_policy(GAME, copy)(state).chances, range_policy(GAME, resolver)(state).chances)
    assert find_misstatement(GAME, copy, seconds=1) is None


def test_only_the_turn_and_the_river_can_be_solved(refused):
    refused(["tournament", "holdem", "@house_headsup(resolve=flop)", "equity"], "'river' or 'turn'")
