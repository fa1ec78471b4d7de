import math

import numpy as np
import pytest

from sparring import flows
from sparring.engine import IllegalActionError, make_game

AGENTS = ["broccoli", "carrot", "daikon", "eggplant", "ilama"]
# Each pair's mean in the order of itertools.combinations, by quasi-Monte Carlo integration, good to 0.0002.
EXACT = {
    0.001: [0.0125, 0.0937, -0.0657, -0.0196, 0.0625, 0.0624, -0.0188, -0.0625, -0.0708, 0.001],
    0.1: [0.0142, 0.0925, -0.0702, 0.0182, 0.06, 0.0562, 0.0127, -0.06, -0.0305, 0.0363],
}


def hand(*actions, strengths=(0.3, 0.7), ante=0.1):
    state = make_game(f"unit_war(ante={ante})").new_state(0)
    state.record["strength"] = strengths
    for action in actions:
        state.apply(action)
    return state


@pytest.mark.parametrize(
    ("actions", "leader_wins"),
    [((0.4, "fold"), 0.1), ((0.4, "call"), -0.4), ((0.4, 0.9, "fold"), -0.4), ((0.4, "raise to 0.9", "CALL"), -0.9)],
)
def test_each_ending_pays_its_stake(actions, leader_wins):
    assert hand(*actions).returns() == (leader_wins, -leader_wins)


def test_equal_strengths_pay_nothing():
    assert hand(1, "call", strengths=(0.5, 0.5)).returns() == (0, 0)


@pytest.mark.parametrize(
    ("actions", "rule"),
    [
        ((0.05,), "below the minimum of 0.1"),
        ((1.01,), "above the maximum of 1"),
        ((math.nan,), "not NaN"),
        ((-1,), "below the minimum"),
        (("fold",), "choose from bet 0.1 to 1"),
        ((0.4, 0.4), "below the minimum"),
        ((1, "raise"), "choose from fold, call"),
        ((0.4, 0.6, 0.8), "no bet or raise is allowed"),
        ((0.4, "call", "call"), "the game is over"),
    ],
)
def test_an_illegal_action_names_the_rule(actions, rule):
    with pytest.raises(IllegalActionError, match=rule):
        hand(*actions)


def test_only_a_showdown_shows_the_other_strength():
    assert hand(0.4, "call").view(0).opponent_strength == 0.7
    assert hand(0.4, "fold").view(0).opponent_strength is None


def test_random_picks_a_kind_then_a_size():
    game, rng = make_game("unit_war"), np.random.default_rng(0)
    actions = [game.random_action(hand(0.5, ante=0.001).view(1), rng).split() for _ in range(1500)]
    sizes = [float(action[1]) for action in actions if action[0] == "raise"]
    assert [sum(a[0] == kind for a in actions) for kind in ("fold", "call", "raise")] == pytest.approx(
        [500] * 3, abs=60
    )
    assert np.quantile(sizes, [0.1, 0.5, 0.9]) == pytest.approx([0.55, 0.75, 0.95], abs=0.03)


@pytest.mark.parametrize("ante", EXACT)
def test_the_fixed_agents_score_their_exact_values(ante):
    result = flows.tournament(f"unit_war(ante={ante})", AGENTS, deals=2_000_000, seed=1, record=False)
    pairs = result.pairs
    assert result.compiled
    assert (abs(pairs["mean"] - EXACT[ante]) < 0.0002 + 2 * (pairs["ci95_high"] - pairs["mean"])).all()
    assert ["broccoli", "carrot", "eggplant"] in result.cycles
    assert list(pairs["reward"]) == pytest.approx(list(pairs["mean"] * 4_000_000))
    assert list(pairs["performance"]) == pytest.approx(list((pairs["reward"] + 4_000_000) / 8_000_000))
    assert list(pairs["winner"]) == list(pairs["a"].where(pairs["mean"] > 0, pairs["b"]))
