"""What AlphaZero is taught: proofs, their memory, the curriculum and the census."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch

from sparring.agents.algorithms.alphazero.census import census
from sparring.agents.algorithms.alphazero.games import openings, self_play
from sparring.agents.algorithms.alphazero.losses import draw_pool
from sparring.agents.algorithms.alphazero.muon import orthogonalised
from sparring.agents.algorithms.alphazero.proofs import add_entries, keys_of, new_memory, recall
from sparring.agents.algorithms.alphazero.samples import Samples
from sparring.agents.algorithms.alphazero.search import Searcher
from sparring.engine import Position, make_env, make_game, outcome
from sparring.infra import load_agent
from sparring.infra.checkpoints import CheckpointStore
from sparring.infra.library import find_checkpoint

GAME = make_game("upset_downset(nodes=8, green=0.5)")
SIMULATOR = make_env(GAME).simulator
TINY = "alphazero(games=16, width=4, layers=1, simulations=8, test_positions=1{})"
PIG = 'openspiel(name="pig")'


def indifferent(batch):
    return np.zeros(batch.legal.shape, np.float32), np.zeros(len(batch.seat), np.float32)


def starts(count, seed=0):
    states = SIMULATOR.deal(count, np.random.default_rng(seed))
    return states[states["to_move"] == 0]


def as_up(observation):
    """The position that an observation shows, in which the mover is Up."""
    graph = SIMULATOR.encoding.split(observation)
    colors = "".join(" brg"[int(kind)] for kind in graph["kinds"] if kind)
    return Position.from_edges(colors, np.argwhere(graph["relation"]).tolist())


def keys(positions):
    game = make_game(f"upset_downset(nodes={len(positions[0].colors)})")
    records = np.array([game.state_at(position).record for position in positions])
    return keys_of(make_env(game).simulator.observe(records))


@pytest.mark.parametrize(("root", "places"), [("puct", 0), ("puct", 100_000), ("gumbel", 100_000), ("puct", 50)])
def test_the_labels_of_proved_positions_are_exact(root, places):
    searcher = Searcher(SIMULATOR, indifferent, 40, root, memory=new_memory(places))
    rng = np.random.default_rng(0)
    samples = Samples.join([Samples.proved_in(searcher.grow(starts(15, seed), rng), SIMULATOR) for seed in range(3)])
    assert min((samples.value == 1).sum(), (samples.value == -1).sum()) > 10
    assert samples.graph_sizes.max() in (6, 7)  # the roots are not among them
    for observation, legal, _, policy, move_values, value in zip(*samples, strict=True):
        position = as_up(observation)
        assert value == (1 if outcome(position) in ("next", "up") else -1)
        assert policy.sum() == pytest.approx(max(value, 0))
        assert (move_values[policy > 0] == 1).all()
        for node in np.flatnonzero(~np.isnan(move_values)).tolist():
            left = [
                other for other in range(len(position.colors)) if not (position.above[node] | 1 << node) >> other & 1
            ]
            assert legal[node]
            assert move_values[node] == (1 if outcome(position.only(left)) in ("previous", "up") else -1)


def test_proved_draws_are_exact_too():
    simulator = make_env('openspiel(name="tic_tac_toe")').simulator
    rng = np.random.default_rng(0)

    def minimax(state):
        if state.to_move is None:
            return state.returns()[0]
        children = [state.copy() for _ in state.legal_actions()]
        for child, action in zip(children, state.legal_actions(), strict=True):
            child.apply(action)
        return (min if state.to_move else max)(map(minimax, children))

    late = [state for state in openings(simulator, 30, 5, rng) if len(state.legal_actions()) <= 5]
    grown = Searcher(simulator, indifferent, 60).grow(simulator.from_states(late), rng)
    inner = grown.forest.nodes[:, 1:]
    samples = Samples.proved_in(grown, simulator)
    truths = [minimax(state) * (1 - 2 * state.to_move) for state in grown.states[inner["state"][inner["proven"]]]]
    assert samples.value.tolist() == truths
    assert set(truths) == {-1, 0, 1}


def test_remembered_proofs_are_true_and_spare_the_network():
    asked = []

    def counting(batch):
        asked.append(len(batch.seat))
        return indifferent(batch)

    forgetful = Searcher(SIMULATOR, counting, 20)
    searcher = replace(forgetful, memory=new_memory(100_000))
    rng = np.random.default_rng(0)
    self_play(searcher, starts(200), rng)
    fresh = starts(50, seed=1)
    asked.clear()
    without = forgetful.search(fresh)
    asked_without = sum(asked)
    asked.clear()
    found = searcher.search(fresh)
    assert found.proven.mean() > max(0.9, 1.5 * without.proven.mean())
    assert sum(asked) < asked_without / 4

    truths = np.array([1 if outcome(as_up(row)) in ("next", "up") else -1 for row in found.roots.observation])
    assert np.array_equal(found.best_value[found.proven], truths[found.proven])
    moved = new_memory(300_007)
    add_entries(moved, searcher.memory[searcher.memory != 0])
    recalled = recall(moved, keys_of(found.roots))
    known = ~np.isnan(recalled)
    assert known.mean() > 0.8
    assert np.array_equal(recalled[known], truths[known])


def test_positions_share_a_key_only_if_they_differ_by_labels_alone():
    game = make_game("upset_downset(nodes=4, green=0.3)")
    dealt = (game.new_state(1, deal).position for deal in range(600))
    positions = [position for position in dealt if set(position.colors) != {"r"}]
    orders = list(itertools.permutations(range(4)))
    shapes = [min((copy.colors, copy.above) for copy in map(position.only, orders)) for position in positions]
    pairs = set(zip(keys(positions).tolist(), shapes, strict=True))
    assert len(pairs) == len({key for key, _ in pairs})
    assert len(pairs) < 1.02 * len(set(shapes))


def test_a_key_sees_every_node_of_the_largest_graph_and_not_its_label():
    fences = [Position.from_edges("g" * 64, [(node, node + 1)]) for node in (0, 40, 62)]
    chains = [Position.nim(length, 64 - length) for length in range(1, 33)]
    assert len(set(keys(fences))) == 1
    assert len(set(keys(chains))) == 32


def test_the_census_agrees_with_counting_one_by_one():
    batch = SIMULATOR.observe(SIMULATOR.apply(starts(6), SIMULATOR.observe(starts(6)).legal.argmax(1)))
    graphs = SIMULATOR.encoding.split(batch.observation)
    counts = census(torch.tensor(graphs["relation"]), torch.tensor(graphs["kinds"] > 0).unsqueeze(2).float())

    def totals(nodes, edges):
        edges = [edge for edge in edges if set(edge) <= nodes]
        lows = {low for low, _ in edges}
        highs = {high for _, high in edges}
        return [*map(len, (nodes, nodes - lows - highs, lows - highs, highs - lows, lows & highs)), len(edges) % 2]

    assert counts[:, :, 2][graphs["kinds"] > 0].any()
    for kinds, relation, found in zip(graphs["kinds"], graphs["relation"], counts, strict=True):
        nodes = set(np.flatnonzero(kinds))
        edges = np.argwhere(relation).tolist()
        near = {node: (set(np.flatnonzero(relation[node])), set(np.flatnonzero(relation[:, node]))) for node in nodes}
        for node, (above, below) in near.items():
            own = [len(above), len(below), list(near.values()).count((above, below)) - 1]
            parts = (nodes - above - {node}, nodes - below - {node}, nodes)
            assert found[node].tolist() == own + [count for part in parts for count in totals(part, edges)]


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muons_step_keeps_the_singular_vectors_and_evens_out_their_values(shape):
    matrices = torch.tensor(np.random.default_rng(0).normal(size=(2, *shape)) * [[[1e-3]], [[50]]])
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    in_their_basis = left.mT @ orthogonalised(matrices) @ right.mT
    values = in_their_basis.diagonal(dim1=1, dim2=2)
    assert torch.allclose(in_their_basis, values.diag_embed(), atol=1e-6)
    assert 0.65 < values.min() <= values.max() < 1.25


def test_a_temperature_of_two_takes_the_root_of_the_priors():
    def rising(batch):
        logits, values = indifferent(batch)
        return logits + np.log(np.arange(1, 9, dtype=np.float32) ** 2), values

    roots = starts(4)
    forest = Searcher(SIMULATOR, rising, 1, prior_temperature=2).grow(roots, None).forest
    weights = SIMULATOR.observe(roots).legal * np.arange(1, 9)
    assert forest.edges["prior"][:, 0] == pytest.approx(weights / weights.sum(axis=1, keepdims=True))


def test_lost_positions_are_drawn_more_often():
    samples = Samples.none(SIMULATOR.encoding)._replace(value=np.array([1, -1, 0.3, -0.5]))
    assert np.bincount(draw_pool(samples, 3)).tolist() == [1, 3, 1, 3]


@pytest.mark.slow
def test_a_curriculum_grows_to_the_games_size(store, workspace):
    largest = []
    for _ in range(3):
        method = TINY.format(", curriculum=2")
        last = store("train", game=GAME.spec, method=method, steps=1, seed=1, name="z", continue_=True).checkpoints[-1]
        observations = CheckpointStore(workspace, "z").tensors(last.step, "state")["buffer/observation"]
        largest.append(np.count_nonzero(observations[:, :8], axis=1).max())
    assert largest == [4, 6, 8]


@pytest.mark.slow
def test_a_new_run_writes_its_teaching_out_and_keeps_its_proofs(store, workspace):
    store("train", game=GAME.spec, method=TINY.format(""), steps=2, seed=1, name="z")
    method = find_checkpoint(workspace, "@z").method
    assert all(setting in method for setting in ('network="census"', "learn_proofs=true", "proof_memory=4000000"))
    assert load_agent(GAME, "@z").searcher(GAME).prior_temperature == 2
    first, second = (CheckpointStore(workspace, "z").tensors(step, "state") for step in (1, 2))
    assert set() < set(first["proofs"]) < set(second["proofs"])

    store("train", game=GAME.spec, method=TINY.format(", learn_proofs=false"), steps=1, seed=1, name="roots")
    assert len(CheckpointStore(workspace, "roots").tensors(1, "state")["buffer/value"]) < len(first["buffer/value"])


@pytest.mark.parametrize(
    ("game", "settings", "words"),
    [
        (PIG, "curriculum=3", "use curriculum=0"),
        (PIG, "learn_proofs=true", "has chance"),
        ('openspiel(name="tic_tac_toe")', "proof_memory=1000", "use proof_memory=0"),
        (PIG, "network=census", "network=census is for a game whose observation is a graph"),
    ],
)
def test_teaching_that_does_not_fit_the_game_is_refused(refused, game, settings, words):
    refused(["train", game, f"alphazero({settings})"], words)
