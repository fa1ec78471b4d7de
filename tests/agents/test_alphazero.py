import numpy as np
import pytest

from sparring import flows
from sparring.agents.algorithms.alphazero import networks
from sparring.agents.algorithms.alphazero.apprentice import relabelled
from sparring.agents.algorithms.alphazero.forest import NOISE_SHARE, halving_schedule
from sparring.agents.algorithms.alphazero.games import fresh_games, self_play
from sparring.agents.algorithms.alphazero.player import Zero, searcher_for
from sparring.agents.algorithms.alphazero.search import Searcher
from sparring.agents.learning import torch_tools
from sparring.charts.learning import lines_with_bands
from sparring.engine import Position, make_game, outcome
from sparring.engine.conformance import check_agent
from sparring.engine.games.upset_downset import game as game_module
from sparring.infra import load_agent, query
from sparring.infra.library import CheckpointStore

GAME = make_game("upset_downset(nodes=8, green=0.4)")
TINY = "alphazero(games=48, width=8, layers=1, simulations=4, gate_starts=16, test_positions=4, batch=32, buffer=256{})"


def indifferent(leaves):
    return np.zeros(leaves.kinds.shape, np.float32), np.zeros(len(leaves.sizes), np.float32)


def starts(count, seed=0):
    states = fresh_games(GAME, count, np.random.default_rng(seed))
    return states[states["to_move"] == 0]


def untrained(kind):
    network = Zero(network=kind, width=8, layers=2).build(GAME)
    torch_tools.randomise(network, np.random.default_rng(0))
    return network


@pytest.mark.parametrize("root", ["puct", "gumbel"])
def test_what_a_search_proves_is_true(root):
    states = starts(200)
    found = Searcher(GAME, indifferent, 300, root).search(states)
    assert found.proven.mean() > 0.5
    for record, move, value, proven in zip(states, found.played, found.best_value, found.proven, strict=True):
        state = GAME.state_class(GAME, record.copy())
        if proven:
            assert value == (1 if outcome(state.position) in ("next", "up") else -1)
            state.apply(move)
            assert value == (1 if outcome(state.position.only(state.view(0).nodes)) in ("previous", "up") else -1)


@pytest.mark.parametrize("seat", [0, 1])
def test_either_seat_takes_a_win_in_one(seat):
    record = GAME.state_at(Position.nim(5), seat).record
    assert Searcher(GAME, indifferent, 5).search(np.array([record])).played[0] == 4 * seat


def test_priors_are_over_legal_moves_and_noise_is_only_at_the_root_in_self_play():
    searcher, states = Searcher(GAME, indifferent, 10), starts(50)
    for rng in (None, np.random.default_rng(0)):
        forest, _ = searcher._grow(states, rng)
        for game, tree in enumerate(forest.trees):
            for node in range(tree["nodes"]):
                edges = forest.edges[game, node, : forest.nodes[game, node]["size"]]
                priors = edges["prior"][edges["move"] >= 0]
                assert (priors.sum(), edges["prior"].sum()) == pytest.approx((1, 1))
                assert (np.ptp(priors) > 1e-6) == (node == 0 and rng is not None and len(priors) > 1)
                assert priors.min() >= (1 - NOISE_SHARE) / len(priors) - 1e-6


def test_sequential_halving_spends_the_budget_on_ever_fewer_moves():
    assert list(halving_schedule(16)[4]) == [0] * 4 + [1] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]


def test_a_batch_changes_no_search():
    searcher, states = Searcher(GAME, indifferent, 30), starts(20)
    alone = [searcher.search(states[game : game + 1]).policy[0] for game in range(len(states))]
    assert np.array_equal(searcher.search(states).policy, alone)


def test_a_position_and_its_negation_look_the_same_to_the_mover():
    position = GAME.new_state(1).position
    records = np.array([GAME.state_at(position, 0).record, GAME.state_at(-position, 1).record])
    roots = Searcher(GAME, indifferent, 0).search(records).roots
    assert np.array_equal(roots.kinds[0], roots.kinds[1])
    assert np.array_equal(roots.relations[0], roots.relations[1])


def test_the_graph_network_ignores_labels_and_relabelling_keeps_the_targets():
    network, rng = untrained("graph"), np.random.default_rng(0)
    samples = self_play(searcher_for(GAME, network, 4, "gumbel"), 20, rng)
    answers = []
    for shown in (samples, relabelled(samples, rng)):
        logits, values = networks.answer(network, shown.kinds, shown.relations, np.zeros(len(shown.value)))
        assert not shown.policy[~shown.legal].any()
        answers.append([(logits.detach().numpy() * shown.policy).sum(axis=1), values.detach().numpy()])
    assert np.allclose(*answers, atol=1e-5)
    assert not np.array_equal(shown.kinds, samples.kinds)


@pytest.mark.parametrize("kind", ["graph", "cnn"])
def test_padding_changes_nothing(kind):
    kinds, relations = np.zeros((1, 7), np.uint8), np.random.default_rng(0).integers(2, size=(1, 7, 7), dtype=np.uint8)
    kinds[0, :4] = [1, 3, 2, 3]
    padded, bare = (networks.answer(untrained(kind), kinds[:, :n], relations[:, :n, :n], np.ones(1)) for n in (7, 4))
    assert np.allclose(
        [*padded[0][0, :4].tolist(), padded[1].item()], [*bare[0][0].tolist(), bare[1].item()], atol=1e-5
    )


def test_it_keeps_the_agents_contract():
    agent = Zero(network="graph", width=8, layers=2, simulations=5).with_weights(
        GAME, torch_tools.weights_of(untrained("graph"))
    )
    check_agent(GAME, agent, agent, deals=3)


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ("width=24, layers=2", 0.3),
        ("network=cnn, width=16, layers=1, root=puct, gate=false, reuse=12, learning_rate=0.005", 0.85),
    ],
)
@pytest.mark.slow
def test_it_learns(settings, share):
    method = f"alphazero(games=1024, batch=64, simulations=16, test_positions=300, gate_starts=128, {settings})"
    result = flows.train("upset_downset(nodes=5)", method, steps=3, seed=1, record=False)
    first, *_, last = result.checkpoints["metrics"]
    assert last["errors/0"] < share * last["untrained/0"]
    assert last["value_loss"] < first["value_loss"]


@pytest.mark.slow
def test_steps_replay_exactly_across_workers_and_a_continuation_and_the_buffer_is_bounded(store, workspace):
    def train(**options):
        return store("train", game=GAME.spec, method=TINY.format(""), seed=1, **options)

    whole = train(name="whole", steps=4, workers=2)
    train(name="halves", steps=2, workers=1)
    halves = train(name="halves", steps=2, workers=1, continue_=True)
    assert load_agent(GAME, "@whole:4").identity == load_agent(GAME, "@halves:4").identity
    assert [point.metrics for point in whole.checkpoints] == [point.metrics for point in halves.checkpoints]
    assert len(CheckpointStore(workspace, "whole").tensors(4, "state")["buffer/value"]) == 256
    promoted = [point.step for point in whole.checkpoints if point.metrics.get("match_share", 1) > 0.55]
    assert (whole.best, whole.checkpoints[-1].metrics["promotions"]) == (promoted[-1], len(promoted))
    assert list(query("SELECT sum(positions) AS n FROM confusions GROUP BY name, step, simulations")["n"]) == [4] * 24


@pytest.mark.slow
def test_nothing_that_is_learnt_depends_on_the_solvers_answers(store, monkeypatch):
    store("train", game=GAME.spec, method=TINY.format(""), seed=1, steps=2, name="truth")
    monkeypatch.setattr(game_module, "outcome", lambda position: "down")
    monkeypatch.setattr(game_module, "_outcome_test", game_module._outcome_test.__wrapped__)
    lied_to = store("train", game=GAME.spec, method=TINY.format(""), seed=1, steps=2, name="lies")
    assert lied_to.checkpoints[0].metrics["commonest"] == 0
    assert load_agent(GAME, "@truth").identity == load_agent(GAME, "@lies").identity


@pytest.mark.slow
def test_overlapped_training_promotes_a_step_late():
    result = flows.train(GAME.spec, TINY.format(", overlap=true, gate=false"), steps=4, seed=1, record=False)
    assert (result.best, result.checkpoints["metrics"].iloc[-1]["games"]) == (3, 4 * 48)


@pytest.mark.slow
def test_a_saved_agent_predicts_outcomes_at_any_size(store, sparring, repository):
    store("train", game=GAME.spec, method=TINY.format(""), steps=1, name="zero")
    path = repository / "examples" / "positions.jsonl"
    assert sparring("outcome", path, "--agent", "@zero(simulations=500)", "--json").json["outcomes"] == [
        "next",
        "previous",
        "up",
        "down",
    ]
    assert (
        sparring(
            "tournament", "upset_downset(nodes=12)", "@zero(simulations=2)", "random", "--deals", 2, "--no-record"
        ).status
        == 0
    )


@pytest.mark.slow
def test_seeds_that_agree_on_a_shared_test_keep_its_error_bar(store, workspace):
    report = store("train", game=GAME.spec, method=TINY.format(""), steps=1, seeds=2, seed=1, name="pair").model_dump()
    own = report["trials"][0]["figures"]["commonest"]["ci95"]
    assert own[0] < own[1]
    assert report["settings"][0]["figures"]["commonest"]["ci95"] == pytest.approx(own)
    band = lines_with_bands(query("SELECT * FROM curves WHERE metric = 'commonest'"))
    assert band[["ci95_low", "ci95_high"]].values.tolist() == [pytest.approx(own)]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["schafkopf", "alphazero"], "perfect information"),
        (["upset_downset", "alphazero(network=mlp)"], "'graph' or 'cnn'"),
        (["upset_downset", "perfect"], "nothing to train"),
        (["upset_downset", "alphazero", "--steps", 0], "steps should be"),
    ],
)
def test_bad_input(refused, arguments, words):
    refused(["train", *arguments], words)
