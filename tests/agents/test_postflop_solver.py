import io
import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from sparring import flows
from sparring.agents.algorithms.cfr.iterations import Options
from sparring.agents.algorithms.cfr.layout import Layout
from sparring.agents.algorithms.cfr.postflop_form import PostflopForm
from sparring.agents.algorithms.cfr.solution import Solution
from sparring.agents.algorithms.cfr.walker import ONE_THREAD, Threads
from sparring.engine import make_game
from sparring.engine.cards.deck import mask_of
from sparring.engine.cards.evaluator import score_of
from sparring.engine.compiled.lanes import SHORT, as_floats, as_stored
from sparring.engine.conformance import check_agent
from sparring.engine.errors import InputError
from sparring.engine.specs import format_spec
from sparring.engine.trees.nodes import CHANCE, FOLDED
from sparring.engine.trees.public_tree import Place
from sparring.flows.jobs.runner import Runner, Watcher

SPOTS = json.loads((Path(__file__).parents[1] / "data" / "postflop.json").read_text())
RANGES = {"range1": "AA,KQs:0.6,77,65s", "range2": "QQ,AKs,88:0.3,T9s,65s"}


def spot(board, **settings):
    return make_game(format_spec("postflop", {"board": board, "pot": 100, "stack": 300} | RANGES | settings))


def solved(game, iterations, threads=ONE_THREAD, **options):
    updates = PostflopForm(game).iterations(Options("dcfr4", **options), 0, threads)
    updates.run(0, iterations)
    return updates


def agent_of(game, weights, locks=()):
    return PostflopForm(game).agent(locks).with_weights(game, weights)


@pytest.mark.parametrize(("name", "bits"), [("turn", 32), ("turn", 16), ("small_flop", 32)])
def test_a_real_spots_value_lies_in_its_bracket(name, bits):
    truth = SPOTS[name]
    target = truth["peer"]["target"]
    result = flows.solve(format_spec("postflop", truth["game"]), bits=bits, target=target, record=False)
    low, high = truth["value_between"]
    assert result.exploitability <= target
    assert low - 2 * result.exploitability <= result.value <= high + 2 * result.exploitability
    assert result.iterations <= truth["peer"]["iterations"]


def obvious_values(game, solution, player, responds, place=None, reach=None):
    """Walk every card with a matrix over both players' hands. No suits are merged, and nothing is swept."""
    tree = game.public_tree
    place = place or Place(0)
    reach = tree.holdings.weights[1 - player] if reach is None else reach
    masks = np.array([mask_of(name) for name in tree.holdings.names])
    board = mask_of(game.board) | sum(1 << card for card in place.cards)
    node = tree.nodes[place.node]
    children = tree.children(place.node)

    def below(child, reach, *card):
        return obvious_values(game, solution, player, responds, Place(child, place.cards + card), reach)

    if node["kind"] == CHANCE:
        cards = [card for card in range(52) if not board >> card & 1]
        return sum(below(children[0], reach, card) for card in cards) / (len(cards) - 4)
    if children:
        strategy = solution.strategy_at(place)
        if node["kind"] != player:
            return sum(below(child, reach * chances) for child, chances in zip(children, strategy, strict=True))
        values = np.array([below(child, reach) for child in children])
        return values.max(axis=0) if responds else (strategy * values).sum(axis=0)
    is_live = masks & board == 0
    can_meet = (masks[:, None] & masks == 0) & is_live & is_live[:, None]
    if node["kind"] == FOLDED:
        share = float(node["stakes"][player] > node["stakes"][1 - player])
    else:
        scores = np.array([cached_score(board | mask) if not board & mask else 0 for mask in masks.tolist()])
        share = (1 + np.sign(scores[:, None] - scores)) / 2
    pot = 2 * node["stakes"].min()
    return (can_meet * (share * (pot - min(game.rake * pot, game.rake_cap or np.inf)) - pot / 2)) @ reach


cached_score = cache(score_of)


def obvious_return(game, solution, player, responds):
    holdings = game.public_tree.holdings
    return holdings.weights[player] @ obvious_values(game, solution, player, responds) / holdings.deal_weights.sum()


@pytest.mark.parametrize(
    ("game", "bits"),
    [
        (spot("Qh7h6h2h", range1="AA,65s", range2="KK,T9s:0.5,65s", river="allin", raises="none"), 32),
        (spot("Qs8h6h5s", range1="AhKh,99", range2="AhAs,T9s,99", stack=80, rake=0.05, rake_cap=11), 16),
        (spot("Qs8h6h5s2c", river="33%, 75%, 150%, allin", raises="2.5x", rake=0.1), 32),
    ],
    ids=["merged suits", "rake in 16 bits", "river"],
)
def test_returns_and_exploitability_are_those_of_the_obvious_walk(game, bits):
    updates = solved(game, 7, bits=bits)
    solution = agent_of(game, updates.weights()).solution(game)
    own = np.array([obvious_return(game, solution, player, responds=False) for player in (0, 1)])
    best = np.array([obvious_return(game, solution, player, responds=True) for player in (0, 1)])
    assert [updates.figures()[f"ev/{player}"] for player in (1, 2)] == pytest.approx(own + 50, abs=1e-3)
    assert solution.best_response().returns == pytest.approx(best, abs=1e-3)
    assert updates.exploitability() == pytest.approx((best - own).mean(), abs=1e-3)


@pytest.mark.parametrize(
    "line", ["check, check, board 3d, bet", "bet, call, board 3s, check, check, board 9d", "bet, call, board As, bet"]
)
def test_values_deep_in_a_merged_tree_are_for_the_real_suits(line):
    game = spot("Qh7h6h", range1="AA,65s", range2="KK,T9s:0.5,65s", river="none", river1="allin", raises="none")
    solution = agent_of(game, solved(game, 3).weights()).solution(game)
    place = game.public_tree.place(line)
    for player, weights in enumerate(game.public_tree.holdings.weights):
        obvious = obvious_values(game, solution, player, False, place, solution.reach_at(place)[1 - player])
        assert solution.values_at(place, player) == pytest.approx(obvious * (weights > 0), abs=1e-3)


def unmerged(solution):
    """Write a solution out for every card."""
    layout = Layout(solution.tree)
    table = np.zeros(layout.cells, np.float32)
    for board, runout in enumerate(layout.runouts.boards):
        for node in layout.decisions_on(len(runout.cards)):
            hands = layout.hands[solution.tree.player(node)]
            table[layout.cell_numbers(board, node)] = solution.strategy_at(Place(node, runout.cards))[:, hands]
    return Solution(layout, table)


@pytest.mark.parametrize(
    ("board", "range1", "symmetries"),
    [
        ("KhKd5c", "AA,KQs:0.6,77", 2),
        ("7h7d7c", "AA,KQs:0.6,66", 6),
        ("Qh7h6h", "AA,KQs:0.6,77", 6),
        ("Qs7h6d", "AA,KQs:0.6,77", 1),
        ("Qh7h6h", "AA,KQs:0.6,AsKs", 2),
        ("Qh7h6h", "AA,KsQs,KdQd:0.5", 1),
        ("Qh7h6s2s", "AA,KQs,AcKd,AdKc", 2),
    ],
)
def test_merging_suits_changes_no_value(board, range1, symmetries):
    game = spot(board, range1=range1, stack=100, turn="none", river="none", river2="allin", raises="none")
    merged, apart = (solved(game, 60, merge_suits=merges) for merges in (True, False))
    assert len(merged.weights()["symmetries"]) == symmetries
    assert (merged.cost < apart.cost) == (symmetries > 1)
    gap = abs(merged.figures()["value"] - apart.figures()["value"])
    assert gap <= 2 * (merged.exploitability() + apart.exploitability()) < 1
    on_every_card = unmerged(agent_of(game, merged.weights()).solution(game))
    assert on_every_card.best_response().exploitability == pytest.approx(merged.exploitability(), abs=1e-4)
    assert on_every_card.returns()[0] == pytest.approx(merged.figures()["value"], abs=1e-4)


@pytest.mark.parametrize("board", ["Qh7h6s", "Qh7h6s2d"])
def test_the_number_of_threads_changes_no_bit(board):
    alone = solved(spot(board), 5)
    for count, pool in ((2, 2), (5, 5), (3, 1)):
        runner = Runner(pool, Watcher())
        together = solved(spot(board), 5, Threads(count, runner.parallel))
        assert together.exploitability() == alone.exploitability()
        assert all(np.array_equal(together.state()[name], table) for name, table in alone.state().items())
        runner.stop()


def test_a_river_has_the_value_that_river_poker_gives_it():
    ours = flows.solve(spot("Qs8h6h5s2c", river="50%, 100%").spec, target=0.005, record=False)
    settings = {"board": "Qs8h6h5s2c", "pot": 100, "stack": 300, "bets": [[50, 100], [300]]} | RANGES
    theirs = flows.solve(format_spec("river_poker", settings), target=0.005, record=False)
    assert ours.value == pytest.approx(theirs.value, abs=0.02)


def test_short_floats_keep_three_digits_and_their_sign():
    rng = np.random.default_rng(0)
    numbers = rng.choice([-1, 1], 1001) * 2 ** rng.uniform(-25, 4.9, 1001)
    assert as_floats(as_stored(numbers, SHORT)) == pytest.approx(numbers, rel=2**-11, abs=0)
    assert as_floats(as_stored(np.array([0, 1e-9, 1, -1e6]), SHORT)) == pytest.approx([0, 0, 1, -32], rel=1e-3, abs=0)


def test_a_long_solve_in_16_bits_is_not_stalled_by_rounding():
    game = spot("Qh7h6s2d", turn="50%, 100%", river="33%, 100%")
    assert solved(game, 3000, bits=16).exploitability() < 0.02


def test_locks_hold_on_their_cards_and_hands_and_are_punished():
    game = spot("Qh7h6h2h")
    locks = ("check, check, board any, bet: fold", "check, check, board 3s, bet: call=AsKs, QQ:0.25; fold")
    updates = solved(game, 150, locks=locks)
    solution = agent_of(game, updates.weights()).solution(game)

    def calls(card, hand):
        place = game.public_tree.place(f"check, check, board {card}, bet")
        return solution.strategy_at(place)[1, game.public_tree.holdings.names.index(hand)]

    assert [calls("3s", hand) for hand in ("AsKs", "AdKd", "QsQd")] == [1, 0, 0.25]
    assert [calls(card, "AsKs") for card in ("3d", "3c", "9h")] == [0, 0, 0]
    assert len(solution.layout.runouts.symmetries) == 2
    assert updates.exploitability() < 0.3 < 2 < updates.figures()["unlocked_exploitability"]


@pytest.mark.parametrize("options", [{"algorithm": "pcfr+"}, {"algorithm": "dcfr+", "bits": 16}])
def test_a_loaded_state_goes_on_as_an_unbroken_solve(options):
    form = PostflopForm(spot("Qh7h6s2d"))
    whole, first, second = (form.iterations(Options(**options), 0, ONE_THREAD) for _ in range(3))
    whole.run(0, 200)
    first.run(0, 13)
    second.load({name: table.copy() for name, table in first.state().items()}, 13)
    second.run(13, 200)
    assert second.exploitability() == whole.exploitability() < first.exploitability() / 10


def test_rivers_that_were_left_out_are_solved_again_and_earlier_values_stay_exact():
    game = spot("Qh7h6s2s")
    lock = ("check, check, board any: bet=77; check",)
    updates = solved(game, 300, locks=lock)
    whole, small = (agent_of(game, kept, locks=lock) for kept in (updates.weights(), updates.interim_weights()))
    assert small.weights["strategy"].size < whole.weights["strategy"].size / 20
    whole = whole.solution(game)
    small = small.solution(game)
    assert (whole.has_rivers, small.has_rivers) == (True, False)
    turn, river = (game.public_tree.place(line) for line in ("check, bet", "check, check, board Kd"))
    assert np.array_equal(small.action_values_at(turn), whole.action_values_at(turn))
    is_dealt = small.reach_at(river)[0] > 0
    assert np.array_equal(small.strategy_at(river)[:, is_dealt], whole.strategy_at(river)[:, is_dealt])
    assert small.returns() == pytest.approx(whole.returns(), abs=0.5)
    later = game.public_tree.place("bet, call, board Kd, check")
    assert np.array_equal(small.strategy_at(later), small.whole().strategy_at(later))


@pytest.mark.parametrize("bits", [32, 16])
def test_a_solution_and_its_best_response_win_in_play_what_the_walk_says(store, bits):
    game = spot("Qh7h6h", stack=150)
    store("solve", game=game.spec, iterations=8, bits=bits, name="rough")
    best = store("exploit", game=game.spec, agent="@rough", name="punisher")
    result = flows.tournament(game.spec, ["@punisher", "@rough"], deals=200_000, seed=1, record=False)
    pair = result.pairs.set_index(["a", "b"]).loc["@punisher", "@rough"]
    assert result.compiled
    assert pair["ci95_low"] < best.exploitability < pair["ci95_high"] < 1.2 * best.exploitability


def test_a_solution_gives_the_hints_in_its_own_spot(store, sparring, monkeypatch):
    store("solve", game=spot("Qh7h6h2h").spec, iterations=3, name="spot")
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\nquit\n"))
    printed = sparring("play", "postflop", "@spot", "--seed", 1).out
    assert "Board: Qh7h6h2h" in printed
    assert "@spot would play" in printed


def test_a_solution_keeps_the_agents_contract_in_its_own_spot_only():
    game = spot("Qh7h6h2h")
    weights = solved(game, 3).interim_weights()
    check_agent(game, agent_of(game, weights), agent_of(game, weights))
    with pytest.raises(InputError, match="only the spot that it was solved for"):
        agent_of(game, weights).with_weights(spot("Qh7h6h3h"), weights)


def test_any_agent_is_exploited_exactly_where_it_can_be_asked(refused):
    game = spot("Qs8h6h5s", range1="AhKh,99", range2="AhAs,Tc9c", stack=50)

    class Even:
        def strategy_at(self, place):
            actions = len(game.public_tree.children(place.node))
            return np.full((actions, len(game.public_tree.holdings.names)), 1 / actions)

    result = flows.exploit(game.spec, "random", record=False)
    assert result.by_seat == pytest.approx([obvious_return(game, Even(), seat, True) for seat in (0, 1)], abs=1e-3)
    refused(["exploit", format_spec("postflop", SPOTS["small_flop"]["game"]), "random", "--method", "exact"], "learned")


def test_a_tree_too_large_for_memory_is_refused_with_what_to_trim(refused, monkeypatch):
    monkeypatch.setattr("os.sysconf", lambda name: 2**15)
    refused(["solve", format_spec("postflop", SPOTS["three_bet_pot"]["game"])], "With --bits 16 it needs")


def test_the_footprint_is_what_the_tables_take():
    game = spot("Qh7h6s")
    for options in (Options(), Options("pcfr+", bits=16)):
        footprint = PostflopForm(game).footprint(options, threads=1)
        updates = PostflopForm(game).iterations(options, 0, ONE_THREAD)
        for part in ("state", "weights", "interim_weights"):
            size = sum(table.nbytes for table in getattr(updates, part)().values())
            assert getattr(footprint, part) == pytest.approx(size, abs=100)
