import itertools
import json
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

from sparring import flows
from sparring.agents import make_agent
from sparring.agents.algorithms.search import plain
from sparring.agents.algorithms.search.inspection import search_tree
from sparring.agents.games.schafkopf.expert import distinct_cards, solve_ending
from sparring.engine import IllegalActionError, make_game
from sparring.engine.compiled.streams import below, new_stream
from sparring.engine.game import Game, Move, State, Unit
from sparring.engine.games.schafkopf.cards import read_card
from sparring.engine.games.schafkopf.rules import forget_voids, legal_cards, redeal
from sparring.engine.masks import bits_of
from sparring.engine.match import Match

GAME = make_game("schafkopf")


def position(deal, moves):
    state = GAME.new_state(1, deal)
    rng = np.random.default_rng(deal)
    for _ in range(moves):
        state.apply(GAME.random_action(state.view(state.to_move), rng))
    return state


@pytest.mark.parametrize(
    "spec", ["ismcts(simulations=150)", "ismcts(simulations=150, c=3, voids=false)", "MCTS_1_150_200", "mcts-off-150-5"]
)
@pytest.mark.parametrize("moves", [0, 13, 23])
def test_the_compiled_search_grows_the_same_tree_as_its_plain_twin(spec, moves, monkeypatch):
    state = position(moves, moves)
    agent = make_agent(GAME, spec)
    stream = new_stream(7)
    budget = agent.budget

    def redealt(world, again):
        world = world.copy()
        if budget.blind:
            forget_voids(world.record)
        if again:
            redeal(world.record, world.to_move, stream)
        return world

    world = redealt(state, budget.redeals_each_tree)
    root = plain.grow(
        lambda: redealt(world, budget.redeals_each_simulation),
        budget,
        lambda actions: sorted(actions, key=read_card)[below(stream, len(actions))],
    )

    def flat(node, path=()):
        for action, child in node.children.items():
            yield (*path, action), (child.mover, child.visits, child.mean)
            yield from flat(child, (*path, action))

    paths = {0: ()}
    compiled = {}
    for branch in search_tree(state, agent, seed=7)[1:]:
        paths[branch.id] = (*paths[branch.parent], branch.move)
        compiled[paths[branch.id]] = (branch.seat, branch.visits, branch.mean)
    assert compiled == dict(flat(root))


def test_a_low_c_searches_deep_and_a_high_one_wide():
    deep, wide = (search_tree(position(0, 0), make_agent(GAME, f"MCTS_1_1000_{c}")) for c in (1, 1000))
    assert max(branch.depth for branch in deep) > 1.5 * max(branch.depth for branch in wide)
    assert deep[1].visits > 3 * wide[1].visits


def obvious_ending(state):
    if state.to_move is None:
        return state.returns()
    results = [obvious_ending(state.suppose(float(card))[1]) for card in bits_of(legal_cards(state.record))]
    return max(results, key=lambda returns: returns[state.to_move])


def test_endings_are_solved_as_by_plain_recursion():
    returns = np.zeros(4)
    pruned = 0
    for deal in range(150):
        state = position(deal, 20 + deal % 9)
        solve_ending(state.record, returns)
        assert tuple(returns) == obvious_ending(state)
        pruned += distinct_cards(state.record) != legal_cards(state.record)
    assert pruned > 0


@pytest.mark.parametrize("spec", ["MCTS_OFF_400_20", "mcts(samples=0, playouts=400, rollouts=rules)"])
def test_with_open_hands_a_search_finds_the_last_choice_that_matters(spec):
    """Whoever takes a trick leads again, so the same seat often moves twice running here."""
    policy = make_agent(GAME, spec).new_policy(GAME)
    checked = 0
    for deal in range(300):
        state = position(deal, 27)
        values = {
            c: obvious_ending(state.suppose(float(c))[1])[state.to_move] for c in bits_of(legal_cards(state.record))
        }
        assert values[policy.choose(state.record, policy.memory, new_stream(deal))] == max(values.values())
        checked += len(set(values.values())) > 1
    assert checked > 20


def test_blind_sampling_ignores_voids_and_peeking_is_marked():
    state = next(s for s in (position(deal, 20) for deal in range(50)) if np.count_nonzero(s.record["voids"]) > 2)
    voids = state.record["voids"].copy()
    stream = new_stream(0)
    broken = [0, 0]
    for blind, _ in itertools.product((False, True), range(100)):
        world = state.copy()
        if blind:
            forget_voids(world.record)
        redeal(world.record, world.to_move, stream)
        broken[blind] += bool((world.record["hands"] & voids).any())
    assert broken[0] == 0 < broken[1]
    result = flows.tournament("schafkopf", ["MCTS_OFF_10_50", "MCTS_2_5_50"], deals=4, record=False)
    assert dict(zip(result.standings["agent"], result.standings["peeks"], strict=True)) == {
        "MCTS_OFF_10_50": True,
        "MCTS_2_5_50": False,
    }


def test_both_spellings_are_one_agent():
    assert (
        make_agent(GAME, "MCTS_20_50_200").identity == make_agent(GAME, "mcts(samples=20, playouts=50, c=200)").identity
    )


def test_search_beats_random_and_the_expert_beats_rules():
    def lower_bound(agent, against):
        return flows.tournament("schafkopf", [agent], against=against, deals=400, seed=1, record=False).standings[
            "ci95_low"
        ][0]

    assert lower_bound("ismcts(simulations=200)", "random") > 5
    assert lower_bound("expert(playouts=100)", "rules") > 1.5


def test_in_leduc_the_board_splits_the_tree_and_the_nuts_never_fold():
    game = make_game("leduc_poker")
    agent = make_agent(game, "ismcts(simulations=500, c=4)")
    tree = search_tree(game.new_state(1), agent)
    assert max(sum(b.parent == parent.id and b.move == "a card" for b in tree) for parent in tree) == 3
    view = game.view_at(game.public_tree.find("check, check, board K, bet"), 1, 2)
    assert agent.new_player(game).act(view, np.random.default_rng(0)) != "fold"


# A plain Python game: take one or two stones, and whoever takes the last wins. Leaving five earns another turn.
@dataclass(frozen=True)
class PileView:
    seat: int
    stones: int
    legal_actions: tuple


class PileState(State):
    def __init__(self, stones, seat):
        self.stones = stones
        self.seat = seat
        self.history = []

    @property
    def to_move(self):
        return self.seat if self.stones else None

    def view(self, seat):
        return PileView(seat, self.stones, ("1", "2")[: self.stones] if seat == self.to_move else ())

    def apply(self, action):
        if action not in self.view(self.seat).legal_actions:
            raise IllegalActionError(action)
        self.history.append(Move(self.seat, action))
        self.stones -= int(action)
        self.seat = self.seat if self.stones in (0, 5) else 1 - self.seat

    def returns(self):
        return (1.0, -1.0) if self.seat == 0 else (-1.0, 1.0)


class Pile(Game):
    name: ClassVar[str] = "pile"
    seats: ClassVar[int] = 2
    unit: ClassVar[Unit] = Unit("wins", "wins")

    def new_state(self, seed, deal=0):
        return PileState(8 + deal % 3, 0)

    def check_sampling(self):
        """Nothing is hidden."""

    def sample_state(self, view, rng):
        return PileState(view.stones, view.seat)


@pytest.mark.parametrize("spec", ["ismcts(simulations=300, c=1)", "mcts(samples=2, playouts=300, c=1)"])
@pytest.mark.parametrize("seat", [0, 1])
@pytest.mark.parametrize(
    ("stones", "best"),
    [
        pytest.param(2, "2", id="win in one"),
        pytest.param(4, "1", id="avoid a loss"),
        pytest.param(6, "1", id="move twice"),
    ],
)
def test_either_seat_finds_the_right_move_in_a_game_that_is_not_compiled(spec, seat, stones, best):
    player = make_agent(Pile(), spec).new_player(Pile())
    assert player.act(PileState(stones, seat).view(seat), np.random.default_rng(0)) == best


def test_the_plain_search_plays_matches():
    agents = [make_agent(Pile(), spec) for spec in ("ismcts(simulations=50, c=1)", "random")]
    played = Match(Pile(), agents, seed=1).play(0, 20)
    assert (sum(played.totals[0]) > 20, played.faults) == (True, [0, 0])


def test_a_stored_games_search_is_written_as_dot_and_json(store, sparring, tmp_path):
    store("tournament", game="schafkopf", agents=["rules", "random"], deals=2)
    command = [
        "search",
        sparring("runs", "--json").json["runs"][0]["run_id"],
        "ismcts(simulations=40)",
        "--game",
        3,
        "--move",
        5,
    ]
    for suffix in ("dot", "json"):
        assert "41 nodes" in sparring(*command, "--out", tmp_path / f"tree.{suffix}").out
    nodes = json.loads((tmp_path / "tree.json").read_text())["nodes"]
    assert sum(node["visits"] for node in nodes if node["depth"] == 1) == 40
    assert (tmp_path / "tree.dot").read_text().count("->") == 40
    assert "moves 1 to 32" in sparring(*command[:-1], 33).err
