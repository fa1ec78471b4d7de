import numpy as np
import pytest
import torch

from sparring import flows
from sparring.agents.algorithms.alphazero.forest import NOISE_SHARE, halving_schedule
from sparring.agents.algorithms.alphazero.games import self_play
from sparring.agents.algorithms.alphazero.player import Zero
from sparring.agents.algorithms.alphazero.samples import relabelled
from sparring.agents.algorithms.alphazero.search import Searcher
from sparring.agents.learning import torch_tools
from sparring.dashboards.figures import training_charts
from sparring.engine import Position, make_env, make_game, outcome
from sparring.engine.conformance import check_agent
from sparring.engine.games.upset_downset import game as game_module
from sparring.infra import load_agent, query
from sparring.infra.checkpoints import CheckpointStore

GAME = make_game("upset_downset(nodes=8, green=0.4)")
TINY = "alphazero(games=48, width=8, layers=1, simulations=4, gate_starts=16, test_positions=4, batch=32, buffer=256{})"
PLAIN = "learn_proofs=false, proof_memory=0, lost_weight=1, optimiser=adamw"


SIMULATOR = make_env(GAME).simulator


@pytest.fixture
def short_test_searches(monkeypatch):
    """Test each checkpoint with few simulations. The usual 150 take far longer than a tiny learner's training."""
    monkeypatch.setattr("sparring.agents.algorithms.alphazero.learner.TESTED_SIMULATIONS", (8, 4, 0))


def indifferent(batch):
    return np.zeros(batch.legal.shape, np.float32), np.zeros(len(batch.seat), np.float32)


def starts(count, seed=0):
    states = SIMULATOR.deal(count, np.random.default_rng(seed))
    return states[states["to_move"] == 0]


def untrained(kind):
    network = Zero(network=kind, width=8, layers=2).new_network(GAME)
    torch_tools.randomise(network, np.random.default_rng(0))
    return network


@pytest.mark.parametrize("root", ["puct", "gumbel"])
def test_what_a_search_proves_is_true(root):
    states = starts(200)
    found = Searcher(SIMULATOR, indifferent, 300, root).search(states)
    assert found.proven.mean() > 0.5
    for record, move, value, proven in zip(states, found.chosen, found.best_value, found.proven, strict=True):
        state = GAME.state_class(GAME, record.copy())
        if proven:
            assert value == (1 if outcome(state.position) in ("next", "up") else -1)
            state.apply(move)
            assert value == (1 if outcome(state.position.only(state.view(0).nodes)) in ("previous", "up") else -1)


@pytest.mark.parametrize("seat", [0, 1])
def test_either_seat_takes_a_win_in_one(seat):
    record = GAME.state_at(Position.nim(5), seat).record
    assert Searcher(SIMULATOR, indifferent, 5).search(np.array([record])).chosen[0] == 4 * seat


def test_priors_are_over_legal_moves_and_noise_is_only_at_the_root_in_self_play():
    searcher = Searcher(SIMULATOR, indifferent, 10)
    states = starts(50)
    for rng in (None, np.random.default_rng(0)):
        forest = searcher.grow(states, rng).forest
        for game, tree in enumerate(forest.trees):
            for node in range(tree["nodes"]):
                edges = forest.edges[game, node, : forest.nodes[game, node]["size"]]
                priors = edges["prior"][edges["legal"]]
                assert (priors.sum(), edges["prior"].sum()) == pytest.approx((1, 1))
                assert (np.ptp(priors) > 1e-6) == (node == 0 and rng is not None and len(priors) > 1)
                assert priors.min() >= (1 - NOISE_SHARE) / len(priors) - 1e-6


def test_sequential_halving_spends_the_budget_on_ever_fewer_moves():
    assert list(halving_schedule(16)[4]) == [0] * 4 + [1] * 4 + [2, 2, 3, 3, 4, 4, 5, 5]


def test_a_batch_changes_no_search():
    searcher = Searcher(SIMULATOR, indifferent, 30)
    states = starts(20)
    alone = [searcher.search(states[game : game + 1]).policy[0] for game in range(len(states))]
    assert np.array_equal(searcher.search(states).policy, alone)


def test_a_position_and_its_negation_look_the_same_to_the_mover():
    position = GAME.new_state(1).position
    records = np.array([GAME.state_at(position, 0).record, GAME.state_at(-position, 1).record])
    roots = Searcher(SIMULATOR, indifferent, 0).search(records).roots
    assert np.array_equal(roots.observation[0], roots.observation[1])


@pytest.mark.parametrize("kind", ["census", "graph"])
def test_the_graph_network_ignores_labels_and_relabelling_keeps_the_targets(kind):
    network = untrained(kind)
    rng = np.random.default_rng(0)
    samples = self_play(Searcher(SIMULATOR, indifferent, 4, "gumbel"), starts(20), rng)
    answers = []
    for shown in (samples, relabelled(samples, rng)):
        logits, values = torch_tools.consult(network, shown._replace(observation=shown.observation.astype("f4")))
        assert not shown.policy[~shown.legal].any()
        answers.append([(logits * shown.policy).sum(axis=1), values])
    assert np.allclose(*answers, atol=1e-5)
    assert not np.array_equal(shown.observation, samples.observation)


@pytest.mark.parametrize("kind", ["census", "graph", "cnn"])
def test_padding_changes_nothing(kind):
    kinds = torch.tensor([[1, 3, 2, 3, 0, 0, 0]])
    relations = torch.tensor(np.random.default_rng(0).integers(2, size=(1, 7, 7))).float()
    padded, bare = (untrained(kind).on_graph(kinds[:, :n], relations[:, :n, :n], torch.ones(1)) for n in (7, 4))
    assert np.allclose(
        [*padded[0][0, :4].tolist(), padded[1].item()], [*bare[0][0].tolist(), bare[1].item()], atol=1e-5
    )


def test_with_chance_a_moves_value_is_the_mean_over_its_outcomes(tmp_path):
    """A gamble wins one time in four, a hedge three times in four, and the same seat then has a move that is moot."""
    (tmp_path / "dice.py").write_text("""
class Dice:
    seats = 2
    def start(self): return ()
    def to_move(self, state): return [0, "chance", 0, None][len(state)]
    def legal_actions(self, state): return ["shrug"] if state else ["gamble", "hedge"]
    def chances(self, state): return [(face, 1 / 4) for face in range(4)]
    def apply(self, state, action): return (*state, action)
    def returns(self, state): return (5, -5) if state[1] < (1 if state[0] == "gamble" else 3) else (-5, 5)
""")
    simulator = make_env(str(tmp_path / "dice.py")).simulator
    rng = np.random.default_rng(0)
    found = Searcher(simulator, indifferent, 400, "gumbel", return_scale=5).search(simulator.deal(30, rng), rng)
    assert found.values[:, :2].mean(axis=0) == pytest.approx([-0.5, 0.5], abs=0.12)
    assert ((found.chosen == 1).all(), found.proven.any()) == (True, False)


@pytest.mark.slow
def test_a_tiny_run_never_meets_an_empty_buffer():
    method = "alphazero(games=16, width=2, layers=1, simulations=1, test_positions=1, proof_memory=100)"
    result = flows.train("upset_downset(nodes=2)", method, steps=1, seeds=40, seed=0, record=False)
    assert all("value_loss" in figures for figures in result.trials["figures"])


@pytest.mark.slow
def test_it_keeps_the_agents_contract(monkeypatch):
    monkeypatch.setattr("sparring.engine.stated_probabilities.DRAWS", 20)  # its search draws nothing at random
    agent = Zero(network="graph", width=8, layers=2, simulations=5).with_weights(
        GAME, torch_tools.weights_of(untrained("graph"))
    )
    check_agent(GAME, agent, agent, deals=3)


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ("width=16, layers=1", 0.2),
        (f"{PLAIN}, network=graph, width=24, layers=2, root=gumbel, gate=true, reuse=4, learning_rate=0.004", 0.3),
        (f"{PLAIN}, network=cnn, width=16, layers=1, reuse=12, learning_rate=0.005", 0.85),
    ],
)
@pytest.mark.slow
@pytest.mark.usefixtures("short_test_searches")
def test_it_learns(settings, share):
    method = f"alphazero(games=1024, batch=64, simulations=16, test_positions=300, gate_starts=128, {settings})"
    result = flows.train("upset_downset(nodes=5)", method, steps=3, seed=1, record=False)
    first, *_, last = result.checkpoints["metrics"]
    assert last["errors/0"] < share * last["untrained/0"]
    assert last["value_loss"] < first["value_loss"]


@pytest.mark.slow
@pytest.mark.usefixtures("short_test_searches")
def test_steps_replay_exactly_across_workers_and_a_continuation_and_the_buffer_is_bounded(store, workspace):
    def train(**options):
        return store("train", game=GAME.spec, method=TINY.format(", gate=true"), seed=1, **options)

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
@pytest.mark.usefixtures("short_test_searches")
def test_nothing_that_is_learnt_depends_on_the_solvers_answers(store, monkeypatch):
    store("train", game=GAME.spec, method=TINY.format(""), seed=1, steps=2, name="truth")
    monkeypatch.setattr(game_module, "outcome", lambda position: "down")
    monkeypatch.setattr(game_module, "_outcome_test", game_module._outcome_test.__wrapped__)
    lied_to = store("train", game=GAME.spec, method=TINY.format(""), seed=1, steps=2, name="lies")
    assert lied_to.checkpoints[0].metrics["commonest"] == 0
    assert load_agent(GAME, "@truth").identity == load_agent(GAME, "@lies").identity


@pytest.mark.slow
@pytest.mark.usefixtures("short_test_searches")
def test_overlapped_training_promotes_a_step_late():
    result = flows.train(GAME.spec, TINY.format(", overlap=true"), steps=4, seed=1, record=False)
    assert (result.best, result.checkpoints["metrics"].iloc[-1]["games"]) == (3, 4 * 48)


@pytest.mark.slow
@pytest.mark.usefixtures("short_test_searches")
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
    table = training_charts(workspace, ["@pair_1", "@pair_2"])["outcome_accuracy"].table
    band = table.set_index("metric").loc["errors/0"]
    shared = report["settings"][0]["figures"]["errors/0"]["ci95"]
    assert [band["ci95_low"], band["ci95_high"]] == pytest.approx([max(shared[0], 0), min(shared[1], 100)], abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["schafkopf", "alphazero"], "perfect information"),
        (["upset_downset", "alphazero(network=lstm)"], "'graph', 'cnn' or 'mlp'"),
        (["upset_downset", "perfect"], "nothing to train"),
        (["upset_downset", "alphazero", "--steps", 0], "steps should be"),
    ],
)
def test_bad_input(refused, arguments, words):
    refused(["train", *arguments], words)
