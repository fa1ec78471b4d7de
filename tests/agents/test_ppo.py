import numpy as np
import pytest

from sparring import flows
from sparring.agents import make_agent
from sparring.agents.learning.policy_agent import PolicyAgent
from sparring.agents.learning.policy_network import PolicyNetwork
from sparring.agents.learning.torch_tools import consult, randomise, weights_of
from sparring.engine import InputError, make_env, make_game
from sparring.engine.compiled.streams import new_stream
from sparring.engine.conformance import check_agent
from sparring.infra import load_agent

GAMES = ["schafkopf", "schafkopf(contracts=all)", "holdem(players=3, stack=30)", "leduc_poker", "unit_war"]
TINY = "rounds=1, decisions=64, width=8, test_games=4"


def fresh(game, network="mlp", temperature=0):
    agent = PolicyAgent(network=network, width=16, temperature=temperature, encoding_version=game.encodings[-1].version)
    built = PolicyNetwork(agent.network_shape(game))
    randomise(built, np.random.default_rng(1))
    return agent.with_weights(game, weights_of(built)), built


@pytest.mark.parametrize("spec", GAMES)
def test_the_compiled_network_is_torchs_and_sees_no_hidden_card(spec):
    game = make_game(spec)
    rng = np.random.default_rng(0)
    agent, built = fresh(game)
    check_agent(game, agent, make_agent(game, "random"))
    policy = agent.new_policy(game)
    player = fresh(game, temperature=1)[0].new_player(game)
    for deal in range(5):
        state = game.new_state(1, deal)
        while state.to_move is not None:
            move = policy.choose(state.record, policy.memory, new_stream(1))
            chances = player.action_probabilities(state.view(state.to_move))
            assert chances[state.move_text(move)] == pytest.approx(max(chances.values()), abs=1e-6)
            batch = agent.encoding(game).batch_of([state], game.seats)
            assert list(chances.values()) == pytest.approx(np.exp(consult(built, batch)[0])[batch.legal], abs=1e-5)
            state.apply(game.random_action(state.view(state.to_move), rng))


@pytest.mark.parametrize("network", ["lstm", "transformer"])
def test_sequence_networks_read_the_moves_but_not_the_padding(network):
    game = make_game("holdem(players=4)")
    _, built = fresh(game, network)
    caller = make_agent(game, "check_call")
    lineups = [[None] * 4, [caller, caller, caller, None], [caller, None, caller, caller]]
    env = make_env(game, size=3, seed=1, players=lineups, history=True)
    batch = env.reset()
    together = consult(built, batch)[1]
    assert together == pytest.approx([consult(built, batch.pick([row]))[1][0] for row in range(3)], abs=1e-5)
    env.split(batch.observation)["history"][2, 0, 1] = 4
    assert list(consult(built, batch)[1] != together) == [False, False, True]


def test_the_divergence_and_the_clipped_share_grow_with_the_learning_rate():
    def metrics(rate):
        method = f"ppo(rounds=1, decisions=512, batch=64, width=8, test_games=4, learning_rate={rate})"
        return flows.train("kuhn_poker", method, steps=1, seed=1, record=False).checkpoints["metrics"][0]

    still = metrics(1e-9)
    hasty = metrics(0.1)
    assert (still["kl_divergence"], still["clipped_share"]) == pytest.approx((0, 0), abs=1e-6)
    assert hasty["kl_divergence"] > 0.01
    assert 0.1 < hasty["clipped_share"] < 1


@pytest.mark.slow
def test_it_trains_against_a_users_bot(bot):
    rival = bot("class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]")
    method = "ppo(rounds=10, decisions=256, batch=64, width=8, learning_rate=0.02, test_games=200)"
    result = flows.train("kuhn_poker", method, against=[f"meek={rival}"], steps=1, seed=1, record=False)
    assert result.checkpoints["metrics"][0]["bot/meek"] > 0.6  # always betting wins 1, and random play 0.5


@pytest.mark.parametrize("network", ["mlp", "lstm", "transformer"])
@pytest.mark.slow
def test_self_play_makes_kuhn_poker_far_less_exploitable(store, network):
    method = f"ppo(network={network}, width=32, rounds=30, decisions=1024, batch=256, entropy=0.2, test_games=4)"
    logged = store("train", game="kuhn_poker", method=method, steps=1, seed=1, name="p").checkpoints[0].metrics
    assert logged["exploitability"] == pytest.approx(flows.exploit("kuhn_poker", "@p", record=False).exploitability)
    assert logged["exploitability"] < 0.25  # random's is 0.458


@pytest.mark.slow
def test_it_learns_ramsch_without_ever_meeting_random(store):
    store(
        "train",
        game="schafkopf",
        method="ppo(width=32, rounds=8, decisions=8192, batch=512)",
        steps=1,
        seed=1,
        name="p",
    )
    assert (
        flows.tournament("schafkopf", ["@p"], against="random", deals=1000, seed=9, record=False).standings["ci95_low"][
            0
        ]
        > 3
    )
    with pytest.raises(InputError, match="weights are not those"):
        load_agent(make_game("schafkopf(contracts=all)"), "@p")


@pytest.mark.slow
def test_continuing_and_workers_change_no_weight(store):
    options = {"game": "holdem", "method": f"ppo({TINY})", "against": ["all_in"], "seed": 1}
    store("train", **options, steps=3, name="whole", workers=1)
    for steps in (2, 1):
        store("train", **options, steps=steps, name="parts", continue_=True, workers=2)
    assert len({load_agent(make_game("holdem"), f"@{name}:3").identity for name in ("whole", "parts")}) == 1


@pytest.mark.slow
def test_imitation_learns_a_bots_hands_and_ppo_starts_from_it(store, sparring, tmp_path):
    run = store("tournament", game="holdem(players=3)", agents=["equity", "equity"], deals=600, keep_deals=600, seed=1)
    sparring("export", tmp_path / "all.phhs", "--run", run.run_id)
    hands = (tmp_path / "all.phhs").read_text().split("\n\n")[::3]  # the rotations of a deal are the same hand
    (tmp_path / "bot.phhs").write_text("\n\n".join(hands))
    report = store(
        "train",
        game="holdem",
        method="imitation(width=32)",
        histories=str(tmp_path / "bot.phhs"),
        steps=8,
        seed=1,
        name="copy",
    )
    figures = report.trials[0].figures
    assert figures["accuracy"].ci95[0] > figures["commonest_action"].ci95[1] + 15
    assert (
        "width=32"
        in store(
            "train", game="holdem", method="ppo(rounds=1, decisions=64, test_games=4)", start="@copy", steps=1
        ).method
    )


@pytest.mark.slow
def test_imitation_beats_the_commonest_action_on_real_hands(shared_data):
    result = flows.train(
        "holdem", "imitation", histories=str(shared_data / "pluribus.phhs"), steps=2, seed=1, record=False
    )
    metrics = result.to_dict()["checkpoints"][-1]["metrics"]
    assert metrics["accuracy"] > metrics["commonest_action"] + 20


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["holdem", "imitation"], "needs --histories"),
        (["schafkopf", "imitation"], "no recorded games"),
        (["holdem", "ppo(network=cnn)"], "'mlp', 'lstm' or 'transformer'"),
        (["holdem", "imitation", "--histories", "missing.phhs"], "cannot read"),
    ],
)
def test_bad_input(refused, arguments, words):
    refused(["train", *arguments], words)
