"""The built-in learners on games that they were not written for."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest
import torch

from sparring import flows
from sparring.agents import make_agent, torch_network
from sparring.agents.algorithms.alphazero.networks import BoardNetwork
from sparring.agents.learning.context import LocalHost
from sparring.agents.learning.playing import _play_in_batches
from sparring.agents.learning.policy_agent import PolicyAgent
from sparring.agents.learning.registry import learner_names, method_class
from sparring.agents.learning.torch_tools import Optimiser, randomise, weights_of
from sparring.agents.learning.trained import TrainedAgent
from sparring.agents.saved import TRAINED
from sparring.engine import InputError, make_env, make_game
from sparring.engine.conformance import check_agent
from sparring.flows.jobs.inputs import ResolvedInputs
from sparring.flows.jobs.registry import make_job
from sparring.infra import load_agent

GAMES = Path(__file__).parents[2] / "examples" / "games"
PIG = f"{GAMES}/pig.py"
SHORT_PIG = f"{PIG}:Pig(goal=10)"
TIC_TAC_TOE = 'openspiel(name="tic_tac_toe")'
TINY_PPO = "ppo(rounds=1, decisions=64, width=8, test_games=4)"
TINY_EVOLUTION = "coevolution(population=8, deals=10, hidden=4, test_deals=4)"
TINY_ZERO = "alphazero(games=16, width=4, layers=1, simulations=2, test_deals=2)"


def against_random(game, spec, deals=200):
    standings = flows.tournament(game, [spec], against="random", deals=deals, seed=99, record=False).standings
    assert standings["faults"].sum() == 0
    return standings["ci95_low"][0]


@pytest.mark.parametrize(
    ("game", "method", "steps"),
    [
        (PIG, "ppo(rounds=5, decisions=2048, width=32, test_games=4)", 1),
        (TIC_TAC_TOE, "ppo(rounds=8, decisions=4096, width=32, test_games=4)", 1),
        (SHORT_PIG, "coevolution(scheme=trials, test_deals=4, deals=10)", 3),
        (TIC_TAC_TOE, "coevolution(test_deals=4)", 4),
        (SHORT_PIG, "alphazero(games=256, width=8, layers=1, simulations=12, test_deals=2)", 4),
        ("schafkopf", "coevolution(test_deals=4)", 1),
    ],
    ids=lambda value: str(value).rpartition("/")[2][:22],
)
@pytest.mark.slow
def test_it_beats_random(store, game, method, steps):
    store("train", game=game, method=method, steps=steps, seed=1, name="a")
    agent = "@a(simulations=0)" if "zero" in method else "@a"
    assert against_random(game, agent, deals=2000 if game == "schafkopf" else 200) > 0.05


@pytest.mark.slow
def test_alphazero_never_loses_tic_tac_toe(store):
    """Every line of the opponent's is tried, from both seats."""
    method = "alphazero(games=768, width=16, layers=1, test_deals=2)"
    report = store("train", game=TIC_TAC_TOE, method=method, steps=2, seed=1, name="zero")
    game = make_game(TIC_TAC_TOE)
    searcher = load_agent(game, "@zero").searcher(game)
    simulator = searcher.simulator
    rng = np.random.default_rng(0)
    for seat in (0, 1):
        states = simulator.deal(1, rng)
        while len(states):
            batch = simulator.observe(states)
            assert batch.returns[:, seat].min() >= 0
            rows, actions = np.nonzero(batch.legal)
            if (batch.seat == seat).any():
                rows = np.flatnonzero(~batch.done)
                actions = searcher.best_actions(states[rows])
            states = simulator.apply(states[rows], actions, rng)
    assert 'network="cnn"' in report.method


@pytest.mark.parametrize(
    ("game", "method"),
    [
        (f"{GAMES}/bluff.py", "ppo(rounds=1, decisions=64, width=8, test_games=4, network=lstm)"),
        ('openspiel(name="kuhn_poker(players=3)")', TINY_PPO),
        ("upset_downset(nodes=5)", TINY_PPO),
        ("leduc_poker", TINY_EVOLUTION),
        (PIG, "coevolution(population=8, scheme=original, test_deals=4)"),
        (PIG, "alphazero(games=16, width=4, layers=1, simulations=2, test_deals=2, gate=true, gate_starts=8)"),
        ("kuhn_poker", "ppo(rounds=1, decisions=64, width=8, test_games=4, encoding_version=1)"),
    ],
    ids=lambda value: value.rpartition("/")[2][:22],
)
@pytest.mark.slow
def test_built_in_learners_pass_the_check_that_users_get(sparring, game, method):
    ended = sparring("check", game, method, "--deals", 2, "--json")
    assert json.loads(ended.out)["problems"] == []


@pytest.mark.parametrize("method", [TINY_PPO, TINY_EVOLUTION, TINY_ZERO])
@pytest.mark.slow
def test_a_saved_agent_keeps_the_contract_and_enters_only_its_own_game(store, method):
    store("train", game='openspiel(name="hex(board_size=3)")', method=method, steps=1, name="a")
    game = make_game('openspiel(name="hex(board_size=3)")')
    agent = load_agent(game, "@a(simulations=1)" if "zero" in method else "@a")
    check_agent(game, agent, make_agent(game, "random"), deals=2)
    network = torch_network(game, agent)
    logits, values = network.module(*network.inputs(network.make_env(size=3).reset()))
    assert (logits.shape, values.shape) == ((3, 9), (3,))
    for other, words in (("tic_tac_toe", "it plays openspiel"), ("hex(board_size=4)", "other features")):
        with pytest.raises(InputError, match=words):
            load_agent(make_game(f'openspiel(name="{other}")'), "@a")


def test_a_solved_openspiel_game_does_not_enter_another(store):
    store("solve", game='openspiel(name="kuhn_poker")', iterations=2, name="kuhn")
    with pytest.raises(InputError, match=r"it plays .*kuhn_poker.*, not .*leduc_poker"):
        load_agent(make_game('openspiel(name="leduc_poker")'), "@kuhn")


def test_an_evolved_networks_module_moves_as_it_does():
    game = make_game("holdem(players=6)")
    agent = load_agent(game, "@house_holdem")
    network = torch_network(game, agent)
    policy = agent.new_policy(game)
    decode = game.encodings[-1].controls.decode
    for deal in range(30):
        state = game.new_state(1, deal)
        outputs = network.module(*network.inputs(state.view(state.to_move)))[0].detach().numpy()
        assert decode(state.record, outputs) == policy.choose(state.record, policy.memory, state.record["chance"])
    with pytest.raises(InputError, match="no torch module"):
        torch_network(make_game("kuhn_poker"), load_agent(make_game("kuhn_poker"), "@house_kuhn_poker"))


def test_list_shows_the_learners_that_fit_and_why_the_others_do_not(sparring):
    (board,) = sparring("list", TIC_TAC_TOE, "--json").json["games"]
    learners = {learner["name"]: learner for learner in board["learners"]}
    assert list(learners) == ["coevolution", "alphazero", "ppo", "dqn", "nfsp", "deep_cfr", "mmd", "psro", "cfr"]
    assert learners["alphazero"]["parameters"]["network"]["default"] == "cnn"
    (cards,) = sparring("list", "holdem", "--json").json["games"]
    assert list(cards["other_learners"]) == ["alphazero", "cfr"]
    assert "perfect information" in cards["other_learners"]["alphazero"]
    assert "gae_lambda" in sparring("list", "unit_war").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([PIG, "alphazero(network=cnn)"], "give the game an encode"),
        ([TIC_TAC_TOE, "alphazero(network=graph)"], "use cnn for a board"),
        (['openspiel(name="pig(players=3)")', "alphazero"], "a game for two"),
        ([PIG, "fig"], "fig plays unit_war"),
        (["kuhn_poker", "cfr"], "sparring solve"),
        (["kuhn_poker", "ppo(trace=0.5, gae_lambda=0.6)"], "given twice"),
        (["kuhn_poker", "coevolution", "--against", "random"], "takes no --against"),
    ],
)
def test_a_refusal_says_the_way_out(refused, arguments, words):
    refused(["train", *arguments], words)


def subclasses_of(kind):
    for subclass in kind.__subclasses__():
        yield subclass
        yield from subclasses_of(subclass)


def test_every_kind_of_agent_that_a_built_in_learner_brings_can_be_opened_again():
    for game in map(make_game, ("holdem", "unit_war")):
        for name in learner_names(game):
            method_class(name, game)  # which imports the learner, and with it its kind of agent
    kinds = [kind for kind in subclasses_of(TrainedAgent) if kind.__module__.startswith("sparring.agents.")]
    assert {kind.name: kind for kind in kinds if "name" in vars(kind)} == TRAINED


def test_a_renamed_setting_keeps_its_old_spelling():
    assert make_job("train", {"game": "holdem", "method": "ppo(trace=0.5)"}).title == "ppo(gae_lambda=0.5)"
    job = make_job("train", {"game": "holdem", "method": "ppo", "grid": {"trace": [0.5, 0.9]}})
    assert [trial.plan.method.settings["gae_lambda"] for trial in job.trials] == [0.5, 0.9]


def test_a_new_run_writes_its_encoding_out_and_a_released_one_keeps_the_first():
    spec = {"game": "leduc_poker", "method": "ppo"}
    new = make_job("train", spec)
    stored = new.inputs.model_dump()
    assert new.title == make_job("train", spec, ResolvedInputs(**stored)).title == "ppo(encoding_version=2)"
    del stored["defaults"]
    assert make_job("train", spec, ResolvedInputs(**stored)).title == "ppo"
    assert make_job("train", spec | {"game": "two_card_poker"}).title == "ppo"


def test_a_grid_over_algorithms_is_titled_with_them_all():
    job = make_job("solve", {"game": "kuhn_poker", "grid": {"algorithm": ["cfr", "cfr+"]}})
    assert (job.title, job.parameters()["algorithm"]) == ("cfr over algorithm=cfr,cfr+, 2 trials", "cfr, cfr+")


def test_a_solve_counts_its_samples():
    result = flows.solve("kuhn_poker", iterations=5, record=False)
    assert [metrics["samples"] for metrics in result.checkpoints["metrics"]] == [12, 24, 36, 60]


def test_the_optimiser_takes_torchs_own_steps_through_convolutions():
    """Their gradients come in another memory layout than their weights."""
    ours = BoardNetwork((2, 3, 3), actions=4, width=4, layers=1)
    randomise(ours, np.random.default_rng(1))
    theirs = copy.deepcopy(ours)
    boards = torch.linspace(-1, 1, 5 * 18).view(5, 18).sin()

    def losses(network):
        logits, values = network(boards, None, torch.zeros(5))
        return (logits.square().mean() + values.mean()) / 100, {}

    Optimiser(ours, LocalHost()).descend(losses, [ours], learning_rate=0.01)
    losses(theirs)[0].backward()
    torch.optim.AdamW(theirs.parameters(), lr=0.01).step()
    for name, weights in weights_of(theirs).items():
        assert weights_of(ours)[name] == pytest.approx(weights, abs=1e-5)


def test_games_that_differ_only_in_the_opponents_moves_are_distinct():
    """The agent always takes the first column that is free, so its own moves hardly ever differ."""
    game = make_game('openspiel(name="connect_four")')
    env = make_env(game)
    agent = PolicyAgent(network="mlp", width=4, temperature=0, **PolicyAgent.fields_for(env.encoding))
    shape = agent.network_shape(game)
    weights = shape.unflatten(np.zeros(sum((inputs + 1) * outputs for inputs, outputs in shape.layers.values()), "f"))
    weights["policy.bias"] -= np.arange(7)
    first_column = agent.with_weights(game, weights)
    _, distinct = _play_in_batches(game, first_column, make_agent(game, "random"), 100, 1, lambda: None)
    assert 160 < distinct <= 200
