import numpy as np
import pytest

from sparring import flows
from sparring.agents import make_agent
from sparring.agents.algorithms.ppo.environment import Decisions, Wave, options_of, retraced
from sparring.agents.algorithms.ppo.networks import consult
from sparring.agents.algorithms.ppo.player import PolicyAgent
from sparring.agents.learning.torch_tools import randomise, weights_of
from sparring.engine import InputError, make_game
from sparring.engine.compiled.streams import new_stream
from sparring.engine.conformance import check_agent
from sparring.infra import load_agent

GAMES = ["schafkopf", "schafkopf(contracts=all)", "holdem(players=3, stack=30)", "leduc_poker", "unit_war"]
TINY = "rounds=1, decisions=64, width=8, test_games=4"


def fresh(game, network="mlp", temperature=0):
    agent = PolicyAgent(network=network, width=16, temperature=temperature)
    randomise(built := agent.build(game), np.random.default_rng(1))
    return agent.with_weights(game, weights_of(built)), built


@pytest.mark.parametrize("spec", GAMES)
def test_the_batch_plays_the_real_game_and_shows_what_a_player_sees(spec):
    game, rng = make_game(spec), np.random.default_rng(0)
    wave, encoding = Wave(game, np.zeros((20, game.seats), np.int64), [], seed=5), options_of(game)
    states, moves = [game.new_state(5, deal) for deal in range(20)], [[] for _ in range(20)]

    def play(deal, option):
        moves[deal].append((states[deal].to_move, encoding.action(states[deal].record, option["move"])))
        assert moves[deal][-1][1] == option["action"]
        states[deal].apply_move(option["move"])  # refuses an illegal one

    def next_choice(deal):
        while states[deal].to_move is not None:
            decision, options = retraced(encoding, moves[deal], states[deal].record, game.seats)
            if len(options) > 1:
                return decision, options
            play(deal, options[0])
        return None

    while len(wave.games):
        decisions, options = zip(*map(next_choice, wave.games), strict=True)
        assert all(map(np.array_equal, wave.decisions, Decisions.join(decisions)))
        choices = rng.integers(wave.decisions.counts)
        for deal, offered, choice in zip(wave.games, options, choices, strict=True):
            play(deal, offered[choice])
        wave.step(choices)
    assert not any(map(next_choice, range(20)))
    assert wave.returns == pytest.approx(np.array([state.returns() for state in states]))


@pytest.mark.parametrize("spec", GAMES)
def test_the_compiled_network_is_torchs_and_sees_no_hidden_card(spec):
    game, rng = make_game(spec), np.random.default_rng(0)
    agent, _ = fresh(game)
    check_agent(game, agent, make_agent(game, "random"))
    policy, player = agent.new_policy(game), fresh(game, temperature=1)[0].new_player(game)
    for deal in range(5):
        state = game.new_state(1, deal)
        while state.to_move is not None:
            move = policy.choose(state.record, policy.memory, new_stream(1))
            chances = player.action_probabilities(state.view(state.to_move))
            assert chances[state.move_text(move)] == pytest.approx(max(chances.values()), abs=1e-6)
            state.apply(game.random_action(state.view(state.to_move), rng))


@pytest.mark.parametrize("network", ["lstm", "transformer"])
def test_sequence_networks_read_the_moves_but_not_the_padding(network):
    game = make_game("holdem(players=4)")
    _, built = fresh(game, network)
    wave = Wave(
        game,
        np.array([[0] * 4, [-1, -1, -1, 0], [-1, 0, -1, -1]]),
        [make_agent(game, "check_call").new_policy(game)],
        1,
    )
    together = consult(built, wave.decisions)[1]
    assert together == pytest.approx([consult(built, wave.decisions.pick([row]))[1][0] for row in range(3)], abs=1e-5)
    wave.decisions.history[2, 0, 1] = 4
    assert list(consult(built, wave.decisions)[1] != together) == [False, False, True]


@pytest.mark.parametrize("network", ["mlp", "lstm", "transformer"])
@pytest.mark.slow
def test_self_play_makes_kuhn_poker_far_less_exploitable(store, network):
    method = f"ppo(network={network}, width=32, rounds=30, decisions=1024, batch=256, entropy=0.2, test_games=4)"
    store("train", game="kuhn_poker", method=method, steps=1, seed=1, name="p")
    assert flows.exploit("kuhn_poker", "@p", record=False).exploitability < 0.25  # random's is 0.458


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
        (["upset_downset", "ppo"], "does not describe its moves"),
        (["holdem", "ppo(network=cnn)"], "'mlp', 'lstm' or 'transformer'"),
        (["holdem", "imitation", "--histories", "missing.phhs"], "cannot read"),
    ],
)
def test_bad_input(refused, arguments, words):
    refused(["train", *arguments], words)
