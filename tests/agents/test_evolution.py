import numpy as np
import pytest

from sparring import flows
from sparring.agents import make_agent
from sparring.agents.algorithms.evolution.breeding import Nursery
from sparring.agents.algorithms.evolution.compiled_games import Branches, kernels_for, lay_tables
from sparring.agents.algorithms.evolution.network import Network, Shape
from sparring.engine import make_game
from sparring.engine.compiled.jit import kernel
from sparring.engine.compiled.layers import tanh_layer
from sparring.engine.conformance import check_agent
from sparring.infra import load_agent, query

GAME = make_game("holdem(players=8)")
SHAPE = Shape.of(GAME, 20)


def newcomers(count):
    return Nursery(1, SHAPE.scales, np.random.default_rng(0)).newcomers(count)


def positions(game, count):
    rng = np.random.default_rng(0)
    for deal in range(count):
        state = game.new_state(1, deal)
        while state.to_move is not None:
            yield state.record
            state.apply(rng.choice(["call", "call", game.random_action(state.view(state.to_move), rng)]))


@kernel
def layer(weights, inputs, outputs):
    tanh_layer(weights, inputs, 7, outputs, 5)


def test_a_layer_is_numpys():
    rng = np.random.default_rng(0)
    for scale in (0.1, 1, 10):
        weights = rng.normal(0, scale, 40).astype("f4")
        inputs = rng.normal(size=7).astype("f4")
        outputs = np.zeros(6, "f4")
        layer(weights, inputs, outputs)
        assert outputs == pytest.approx([*np.tanh(inputs @ weights[:35].reshape(7, 5) + weights[35:]), 0], abs=2e-4)


def test_no_input_is_constant_and_all_are_centred():
    rows = []
    for table, _ in GAME.training_tables():
        for record in positions(table, 10):
            rows.append(np.zeros(32, np.float32))
            SHAPE.controls.encode(record, SHAPE.encoding.memo, rows[-1])
    assert np.std(rows, axis=0).min() > 0.1
    assert np.abs(rows).max() <= 3


def test_fresh_networks_answer_to_their_inputs_and_size_their_raises():
    policies = [SHAPE.policy(weights) for weights in newcomers(40).weights]
    stream = GAME.new_state(0).record["chance"]
    moves = []
    for record in positions(GAME, 10):
        moves.append([policy.choose(record, policy.memory, stream) for policy in policies])
    moves = np.array(moves)
    assert np.mean([len(set(np.minimum(column, 0))) > 1 for column in moves.T]) > 0.85
    assert np.mean(moves[moves > 0] < 150) > 0.2


def test_a_child_is_a_mean_of_parents_from_one_family():
    stock = newcomers(12)._replace(families=np.arange(12) % 3)
    nursery = Nursery(2, SHAPE.scales, np.random.default_rng(0))
    parents = nursery.relatives(stock, 50, 4)
    assert (stock.families[parents] == stock.families[parents[:, :1]]).all()
    for child, row in zip(nursery.children(stock, parents, 0.0).weights, parents, strict=True):
        shares = np.linalg.lstsq(stock.weights[np.unique(row)].T, child)[0]
        assert (shares.sum(), shares.min() > 0) == (pytest.approx(1, abs=1e-4), True)


def test_the_shortcuts_of_a_trial_change_no_return():
    """Relatives share much of a deal, and strangers little."""
    networks = newcomers(9).weights
    kernels = kernels_for(GAME.rules, SHAPE)
    networks[1] = 0.9 * networks[0] + 0.1 * networks[1]
    opponents = [SHAPE.policy(weights) for weights in networks[3:]] + [make_agent(GAME, "random").new_policy(GAME)] * 2
    totals = np.zeros(3)
    expected = np.zeros(3)
    returns = np.zeros(8)
    tables = lay_tables([(GAME, opponents, 1.0)])
    branches = Branches.for_networks(3, GAME.rules, SHAPE)
    kernels.try_networks(tables, networks[:3], SHAPE.encoding.memo, branches, 5, 0, 80, totals)
    for number, deal in np.ndindex(3, 80):
        seated = [SHAPE.policy(networks[number]) if seat == deal % 8 else opponents[seat] for seat in range(8)]
        kernels.play_table(lay_tables([(GAME, seated, 1.0)]), 5, deal, returns)
        expected[number] += returns[deal % 8]
    assert totals == pytest.approx(expected)


@pytest.mark.parametrize(
    "spec", ["holdem", "holdem(players=9, ante=1)", "holdem(players=3, freezeout=true)", "unit_war"]
)
def test_a_network_keeps_the_agents_contract_at_any_table(spec):
    game = make_game(spec)
    weights = Nursery(1, Shape.of(game, 20).scales, np.random.default_rng(3)).newcomers(1).weights[0]
    check_agent(game, Network(hidden=20).with_weights(game, {"champion": weights}), make_agent(game, "random"))


@pytest.mark.slow
def test_holdem_champions_learn_by_trials(store):
    store(
        "evolve",
        game=GAME.spec,
        method="coevolution(scheme=trials, deals=600, test_deals=20)",
        population=200,
        epochs=12,
        name="c",
        seed=1,
    )
    for opponent in ("random", "check_call", "all_in", "@c:1"):
        result = flows.tournament(GAME.spec, ["@c"], against=opponent, deals=2000, seed=99, record=False)
        assert result.standings["ci95_low"][0] > 0, opponent


@pytest.mark.slow
@pytest.mark.parametrize(("scheme", "population", "epochs"), [("trials", 100, 15), ("challenge", 2000, 8)])
def test_evolution_learns_another_game(scheme, population, epochs):
    result = flows.evolve(
        "unit_war(ante=0.1)",
        "coevolution(test_deals=20000, bot_weight=4)",
        scheme=scheme,
        population=population,
        epochs=epochs,
        seed=1,
        record=False,
    )
    figures = result.to_dict()["trials"][0]["figures"]
    assert figures["bot/random"]["ci95"][0] > 0.05
    assert figures["bot/broccoli"]["ci95"][0] > 0  # which it never met
    assert figures["champion/first"]["ci95"][0] > 0


def test_the_original_scheme_inducts_every_winner_and_loses_none(store):
    report = store(
        "evolve",
        game=GAME.spec,
        method="coevolution(test_deals=10)",
        scheme="original",
        population=60,
        epochs=3,
        name="o",
    )
    hall = query("FROM hall ORDER BY step, place")
    assert len(hall) == hall["network"].nunique() == report.hall_of_fame
    assert hall["score"].min() >= 1
    assert set(np.concatenate(list(hall["parents"]))) <= set(hall["network"])
    assert load_agent(make_game("holdem"), "@o:2").identity.startswith("network(hidden=20)#")
