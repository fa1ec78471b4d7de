"""Unit War's networks, its professional and the best replies to any agent."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from sparring import flows
from sparring.agents import make_agent
from sparring.agents.games.unit_war import best_reply
from sparring.agents.games.unit_war.portrait import portrait, reply_shares
from sparring.agents.games.unit_war.probe import probing
from sparring.agents.games.unit_war.side_network import SideNetwork
from sparring.agents.games.unit_war.training import TrainingHands
from sparring.agents.learning.registry import method_class
from sparring.engine import InputError, make_env, make_game
from sparring.engine.compiled.streams import load_dice, new_stream, uniform
from sparring.infra import load_agent
from sparring.infra.checkpoints import CheckpointStore

SPEC = "unit_war(ante=0.1)"
GAME = make_game(SPEC)
NETWORKS = ["artichoke", "fig", "grape", "habanero"]
FIXED = ["broccoli", "carrot", "daikon", "eggplant", "ilama"]
CARROT = """
    class Bot:
        def act(self, view, rng):
            amount = max(view.ante, view.strength)
            if view.bet is None or (amount > view.bet and "raise" in view.legal_actions):
                return amount
            return "call" if amount >= view.bet else "fold"
"""


@pytest.fixture(autouse=True)
def quicker_replies(monkeypatch):
    monkeypatch.setattr(best_reply, "FINE", best_reply.Resolution(256, 200, 512, 64, 2_000_000))
    monkeypatch.setattr(best_reply, "BLACK_BOX", best_reply.Resolution(32, 20, 16, 4, 5000))


def test_loaded_dice_give_the_point():
    stream = new_stream(1)
    for point in (0.0, 0.123456789, 0.5, 1.0):
        load_dice(stream, point)
        assert uniform(stream) == pytest.approx(point, abs=1e-15)


@pytest.mark.parametrize("name", NETWORKS)
def test_the_compiled_networks_are_the_plain_formula(name):
    agent = make_agent(GAME, f"{name}(hidden=5, seed=3)")
    rng = np.random.default_rng(0)
    weights = agent.pair.fresh_weights(np.random.default_rng(3))

    def network(side, inputs):
        inputs = 2 * inputs - 1 if name in ("grape", "habanero") else inputs
        first, second = np.split(weights[side], [(inputs.shape[1] + 1) * 5])
        summed = np.c_[inputs, np.ones(len(inputs))] @ first.reshape(-1, 5)
        hidden = expit(summed) if name == "habanero" else np.maximum(summed, 0)
        return expit(np.c_[hidden, np.ones(len(inputs))] @ second.reshape(6, -1))

    hands = rng.random((200, 3))
    bets = rng.uniform(0.1, 1, (200, 1))
    bet, limit = network("leader", hands[:, :2]).T
    follows = np.maximum(0.1, network("follower", np.c_[hands[:, 0], bets, hands[:, 1]]))
    with probing(GAME, agent, 0) as probe:
        assert probe.bets(hands) == pytest.approx(np.maximum(0.1, bet), abs=1e-3)
        assert probe.replies(hands, bets) == pytest.approx(np.where(follows < bets, -1, follows), abs=1e-3)
        clear = limit > bet + 0.01
        assert (probe.calls(hands, np.c_[limit - 0.002, limit + 0.002])[clear] == [True, False]).all()


@pytest.mark.parametrize("name", NETWORKS)
def test_training_sees_the_network_that_plays(name):
    agent = make_agent(GAME, f"{name}(hidden=5, seed=3)")
    weights = agent.pair.fresh_weights(np.random.default_rng(3))
    hands = np.random.default_rng(0).random((50, 3))
    bets = SideNetwork(agent.pair, "leader", {"weights": weights["leader"]}).outputs(hands[:, :2])[:, 0]
    with probing(GAME, agent, 0) as probe:
        assert probe.bets(hands) == pytest.approx(np.maximum(0.1, bets), abs=1e-3)


def test_a_step_climbs_and_stores_the_moments_of_the_returns_gradient():
    pair = make_agent(GAME, "grape(hidden=3)").pair
    start = pair.fresh_weights(np.random.default_rng(0))["follower"]
    network = SideNetwork(pair, "follower", {"weights": start})
    network.improve(np.random.default_rng(1).random((10, 3)), np.ones_like, rate=0.25)
    stored = network.tensors()
    assert stored["moments"].shape == (2, len(start))
    assert stored["moments"][:, -1] == pytest.approx([0.1, 0.01])  # the last weight is the logit's bias
    assert stored["weights"][-1] - start[-1] == pytest.approx(0.25)


@pytest.mark.parametrize("name", NETWORKS)
def test_each_variants_method_survives_a_pickle(name):
    method = pickle.loads(pickle.dumps(method_class(name, GAME).from_arguments({"hidden": 3})))  # noqa: S301
    assert method.create().agent(make_env(GAME)) == make_agent(GAME, f"{name}(hidden=3)").pair


def test_trainings_returns_are_the_games():
    draws = np.random.default_rng(1).random((400_000, 5))
    with probing(GAME, make_agent(GAME, "eggplant"), 0) as probe:
        as_carrot = [
            TrainingHands(side, probe, 0.1, draws).returns(draws[:, :1, None].repeat(2, 2))
            for side in ("leader", "follower")
        ]
    assert np.mean(as_carrot) == pytest.approx(0.0562, abs=0.002)


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.slow
def test_each_network_learns_to_punish_broccoli(name):
    result = flows.train(SPEC, name, against=["broccoli"], steps=1, seed=1, record=False)
    assert result.to_dict()["checkpoints"][-1]["metrics"]["bot/broccoli"] > 0.3


def test_one_network_learns_to_beat_all_five():
    figures = flows.train(SPEC, "grape(cycles=300)", steps=1, seed=1, record=False).to_dict()["trials"][0]["figures"]
    del figures["samples"]
    assert {name: figure["ci95"][0] > 0 for name, figure in figures.items()} == {f"bot/{n}": True for n in FIXED}


@pytest.mark.slow
def test_a_network_learns_against_a_users_bot(bot):
    result = flows.train(SPEC, "grape(cycles=100)", against=[f"c={bot(CARROT)}"], steps=1, seed=1, record=False)
    assert result.to_dict()["trials"][0]["figures"]["bot/c"]["ci95"][0] > 0.05


def test_training_goes_on_from_a_saved_agent(store, workspace):
    quick = {"game": SPEC, "method": "fig(cycles=5, hidden=4, test_deals=10)", "seed": 2}
    store("train", **quick, against=["carrot"], steps=2, name="whole")
    store("train", **quick, against=["carrot"], steps=1, name="parts")
    assert store("train", game=SPEC, method="fig", seed=2, steps=1, name="parts", continue_=True).against == ["carrot"]
    assert load_agent(GAME, "@whole:2").identity == load_agent(GAME, "@parts:2").identity

    assert "hidden=4" in store("train", game=SPEC, method="@whole:2", steps=1, name="heir").method
    old, new = (CheckpointStore(workspace, name).tensors(step)["leader"] for name, step in (("whole", 2), ("heir", 1)))
    assert 0 < np.abs(old - new).max() < 0.3
    with pytest.raises(InputError, match=r"but grape.* trains a"):
        store("train", game=SPEC, method="grape", start="@whole")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["unit_war", "carrot"], "nothing to train"),
        (["unit_war", "grape", "--against", "equity"], "equity does not play unit_war"),
        (["holdem", "grape"], "grape plays unit_war"),
        (["unit_war", "grap"], "Did you mean grape"),
        (["upset_downset", "alphazero", "--against", "random"], "takes no --against"),
        (["unit_war", "grape", "--start", "carrot"], "takes a saved agent"),
    ],
)
def test_bad_training_is_refused(refused, arguments, words):
    refused(["train", *arguments], words)


@pytest.mark.parametrize(("ante", "best"), [(0.1, 0.351), (0.001, 0.32)])
def test_the_best_reply_to_broccoli_has_the_known_value(ante, best):
    result = flows.exploit(f"unit_war(ante={ante})", "broccoli", seed=1, record=False)
    assert (result.exploitability, np.mean(result.by_seat)) == pytest.approx((best, best), abs=0.002)
    assert (result.exact, result.lower_bound) == (False, False)


@pytest.mark.slow
def test_a_black_box_gives_a_lower_bound_near_the_truth(bot):
    sampled, known = (flows.exploit(SPEC, agent, seed=1, record=False) for agent in (bot(CARROT), "carrot"))
    assert sampled.lower_bound
    assert known.exploitability - 0.02 < sampled.exploitability < known.exploitability + 0.01


@pytest.mark.slow
def test_the_professional_can_hardly_be_exploited_even_off_its_grid(store):
    store("solve", game=SPEC, target=5e-4, name="pro")
    reply = store("exploit", game=SPEC, agent="@pro", name="reply", seed=1)
    assert max(reply.ci95[1], np.mean(reply.by_seat)) < 0.005
    for game in (SPEC, "unit_war(ante=0.3)", "unit_war(ante=0)", "unit_war(ante=1)"):  # every move must be legal
        result = flows.tournament(
            game, [*FIXED, "random", "@reply"], against="@pro", deals=100_000, seed=1, record=False
        )
        assert game != SPEC or (result.standings["ci95_low"] < 0.001).all()


@pytest.mark.parametrize("ante", [0, 0.99, 1])
def test_extreme_antes_can_be_solved(ante):
    assert flows.solve(f"unit_war(ante={ante})", iterations=30, record=False).value == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("name", "exact"),
    [
        ("random", (1 / 3, 1 / 3, 1 / 3)),
        ("broccoli", (0.55, 0, 0.45)),  # it raises when its draw is above the bet, whose mean is 0.55
        ("ilama", (1 - 0.6 * 0.45, 0, 0.6 * 0.45)),
        ("eggplant", (0.55 - 0.125 / 0.9, 0.125 / 0.9, 0.45)),
    ],
)
def test_reply_shares_are_over_all_random_draws(name, exact):
    assert reply_shares(GAME, make_agent(GAME, name))[:3] == pytest.approx(exact, abs=0.003)


def test_a_bot_that_draws_for_itself_is_sampled(bot):
    spec = bot("""
        class Bot:
            def act(self, view, rng): return "call" if rng.random() < 0.25 else "fold"
    """)
    assert reply_shares(GAME, make_agent(GAME, spec))[:3] == pytest.approx((0.75, 0.25, 0), abs=0.03)


def test_a_portrait_shows_the_rule():
    leading, following = map(pd.DataFrame, portrait(GAME, make_agent(GAME, "eggplant")))
    assert list(leading["bet"]) == pytest.approx(list(leading["strength"].clip(0.1)))
    assert list(leading["call_limit"] == 1) == list(leading["strength"] > 0.5)
    assert set(following.query("strength_from >= 0.5 and bet_from > strength_to")["action"]) == {"call"}
    assert {row["bet"] for row in portrait(GAME, make_agent(GAME, "broccoli"), noise=0.75).leading} == {0.75}
