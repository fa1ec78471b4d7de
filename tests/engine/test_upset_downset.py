import itertools
import json
from collections import Counter
from functools import cache, reduce
from operator import xor

import numpy as np
import pytest
from scipy import stats

from sparring import flows
from sparring.engine import IllegalActionError, Position, compare, make_game, outcome
from sparring.engine.conformance import check_game
from sparring.engine.games.upset_downset import solver

GAME = make_game("upset_downset")


def positions(count, nodes, green=0.3):
    game = make_game(f"upset_downset(nodes={nodes}, green={green})")
    return [game.new_state(1, deal).position for deal in range(count)]


def obvious_outcome(position):
    nodes = range(len(position.colors))
    less = {(low, high) for low in nodes for high in nodes if position.above[low] >> high & 1}

    @cache
    def wins(left, up):
        return any(
            not wins(frozenset(n for n in left if n != node and ((node, n) if up else (n, node)) not in less), not up)
            for node in left
            if position.colors[node] in ("bg" if up else "rg")
        )

    return [["previous", "down"], ["up", "next"]][wins(frozenset(nodes), True)][wins(frozenset(nodes), False)]


def test_up_takes_what_is_above_and_down_what_is_below():
    state = GAME.state_at(Position.from_edges("rgbgg", [(0, 1), (1, 2), (3, 2), (3, 4)]))
    with pytest.raises(IllegalActionError, match="Up cannot take red"):
        state.apply(0)
    state.apply(1)
    assert (state.view(1).nodes, state.view(1).edges) == ((0, 3, 4), ((3, 4),))
    assert "level 2:  4 green above 3" in str(state.view(1))
    state.apply("4")
    assert state.returns() == (-1, 1)


@pytest.mark.parametrize(("nodes", "orders"), [(3, 19), (4, 219), (5, 4231)])
def test_random_orders_are_uniform_over_the_labelled_ones(nodes, orders):
    drawn = Counter(position.above for position in positions(15 * orders, nodes))
    assert len(drawn) == orders
    assert stats.chisquare(list(drawn.values())).pvalue > 0.001


@pytest.mark.parametrize(("nodes", "count", "mean", "error"), [(10, 8000, 22.46, 0.03), (18, 3000, 67.2, 0.2)])
def test_the_chain_is_long_enough(nodes, count, mean, error):
    relations = [sum(mask.bit_count() for mask in position.above) for position in positions(count, nodes)]
    assert abs(np.mean(relations) - mean) < error + 3 * stats.sem(relations)


def test_three_games_in_four_are_all_green():
    colours = [position.colors for position in positions(2000, 10, green=0.75)]
    mixed = Counter("".join(text for text in colours if text != "g" * 10))
    assert mixed.total() / 10 == pytest.approx(500, abs=60)
    assert stats.chisquare(list(mixed.values())).pvalue > 0.001


@pytest.mark.parametrize("nodes", [2, 4, 7, 11])
def test_the_solver_agrees_with_plain_search(nodes):
    sparse = [first + second for first, second in itertools.pairwise(positions(100, max(2, nodes // 2)))]
    for position in positions(300, nodes) + sparse:
        assert outcome(position) == obvious_outcome(position), position


def test_a_full_table_only_slows_the_solver(monkeypatch):
    monkeypatch.setattr(solver, "MAX_TABLE_BITS", 2)
    assert all(outcome(position) == obvious_outcome(position) for position in positions(60, 11))


def test_nims_xor_rule():
    for heaps in [*itertools.product(range(6), repeat=3), (7, 9, 14), (21, 21, 22), (32, 32)]:
        assert outcome(Position.nim(*heaps)) == ("next" if reduce(xor, heaps) else "previous")


def test_a_game_less_itself_is_a_loss_for_whoever_starts():
    assert {outcome(position - position) for position in positions(60, 8)} == {"previous"}


def test_negation_swaps_the_winners():
    swapped = {"up": "down", "down": "up", "next": "next", "previous": "previous"}
    assert all(outcome(-position) == swapped[outcome(position)] for position in positions(100, 9))


def test_comparisons_and_ordinal_sums():
    blue, green, zero = Position.from_edges("b"), Position.from_edges("g"), Position.from_edges("")
    assert [compare(blue, zero), compare(-blue, green), compare(green + green, zero), compare(green, zero)] == [
        ">",
        "<",
        "=",
        "||",
    ]
    assert green.beneath(Position.nim(2)) == Position.nim(3)
    assert Position.bipartite(2, 2).covers() == ((0, 2), (0, 3), (1, 2), (1, 3))


def test_all_64_nodes_can_be_played():
    check_game(make_game("upset_downset(nodes=64, green=0.5)"), deals=3)
    result = flows.tournament(
        "upset_downset(nodes=64)", ["ismcts(simulations=300, c=1)", "random"], deals=30, seed=1, record=False
    )
    assert result.pairs["ci95_low"][0] > 0


def test_known_outcomes(sparring, shared_data):
    path = shared_data / "upset-downset.jsonl"
    known = [json.loads(line)["outcome"] for line in path.read_text().splitlines()]
    assert sparring("outcome", path, "--json").json["outcomes"] == known
    assert sparring("outcome", path, "--agent", "perfect", "--json").json["outcomes"] == known
    assert sparring("outcome", path, "--agent", "random", "--json").json["outcomes"] != known


def test_the_example_positions(sparring, repository):
    found = sparring("outcome", repository / "examples" / "positions.jsonl", "--json").json["outcomes"]
    assert found == ["next", "previous", "up", "down"]


def test_perfect_tops_a_tournament_with_finite_elo():
    standings = flows.tournament(
        "upset_downset", ["random", "perfect", "ismcts(simulations=20, c=1)"], deals=300, seed=1, record=False
    ).standings
    assert list(standings["agent"].str[:6]) == ["perfec", "ismcts", "random"]
    assert standings["elo"].is_monotonic_decreasing
    assert np.isfinite(standings["elo_ci95_high"]).all()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ({"colors": "ggg", "edges": [[0, 1], [1, 2], [2, 0]]}, "line 2: the edges form a cycle"),
        ({"colors": "g", "edges": [[0, 0]]}, "line 2: the edges form a cycle: 0 < 0"),
        ({"colors": "gg", "edges": [[0, 2]]}, "line 2: the edge [0, 2] names a missing node"),
        ({"colors": "gy", "edges": []}, "line 2: unknown colour 'y'"),
        ({"colors": "g" * 65, "edges": []}, "line 2: a position has at most 64 nodes"),
        ({"colors": "gg", "edge": []}, "line 2: edges is required"),
    ],
)
def test_a_bad_position_names_its_line(refused, tmp_path, line, words):
    (tmp_path / "p.jsonl").write_text('{"colors": "G", "edges": []}\n' + json.dumps(line))
    refused(["outcome", tmp_path / "p.jsonl"], words)


def test_a_position_past_the_budget_stops_with_a_message(refused, tmp_path):
    (position,) = positions(1, 30, green=1)
    (tmp_path / "p.jsonl").write_text(json.dumps({"colors": position.colors, "edges": position.covers()}))
    refused(
        ["outcome", tmp_path / "p.jsonl", "--budget", 50], "line 1: this position is not solved within the budget of 50"
    )
