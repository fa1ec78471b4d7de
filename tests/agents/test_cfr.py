from collections import Counter, defaultdict

import numpy as np
import pytest
from scipy import stats

from sparring import flows
from sparring.agents.algorithms.cfr.analysis import Analysis
from sparring.agents.algorithms.cfr.solution import Solution
from sparring.agents.algorithms.cfr.strategy import Strategy
from sparring.engine import make_game
from sparring.engine.cards.deck import mask_of
from sparring.engine.cards.evaluator import score_of
from sparring.engine.conformance import check_agent
from sparring.engine.trees.nodes import CHANCE
from sparring.engine.trees.public_tree import Place

# The first player's equilibrium values, by sequence-form linear programming; Leduc's is OpenSpiel's.
VALUES = {
    "kuhn_poker": -0.055555556,
    "one_card_poker(cards=13)": -0.064102564,
    "leduc_poker": -0.085606424,
    "two_card_poker": -0.072109148,
    "two_card_poker(bets=[[2],[10]])": -0.072388846,
    "two_card_poker(bets=[[2]])": -0.075903384,
    "two_card_poker(bets=[[1,2],[8]])": -0.065254263,
    "two_card_poker(ante=2)": -0.117509619,
    "two_card_poker(range1='AA,KK,QQ,72o,62o', range2='JJ,TT,AKs')": 0.185185185,
    "river_poker(board='Ts3h2h5c9s', pot=100, stack=100, range1='AA,QQ', range2='KK', bets=[[100]])": 25.0,
}
# OpenSpiel's exploitabilities after 10, 100 and 1,000 iterations.
CURVES = {
    ("kuhn_poker", "cfr"): [0.0686987938, 0.0082259773, 0.0009376166],
    ("kuhn_poker", "cfr+"): [0.0326870907, 0.0011944041, 8.73653e-05],
    ("leduc_poker", "cfr"): [0.8885789832, 0.095716353, 0.0118178103],
    ("leduc_poker", "cfr+"): [0.6104389016, 0.013415995, 0.0002571516],
}
RIVER = "river_poker(board='Ts3h2h5c9s', range1='AhKh, TT, A4s:0.3, 9h8h', range2='AA:0.5, T9s, Ah4h, KhQh')"


def solve(game, **options):
    return flows.solve(game, record=False, seed=1, **options)


def random_strategy(tree):
    return tree.normalised(np.random.default_rng(0).random(tree.shape) ** 3)


@pytest.mark.parametrize("game", VALUES)
def test_every_known_value_is_reached_within_twice_the_exploitability(game):
    target = 5e-6 * make_game(game).public_tree.pot
    result = solve(game, target=target)
    assert abs(result.value - VALUES[game]) <= 2 * result.exploitability + 1e-9 <= 2.001 * target


@pytest.mark.parametrize(("game", "algorithm"), CURVES)
def test_cfr_and_cfr_plus_follow_openspiel(game, algorithm):
    curve = {
        m["iterations"]: m["exploitability"]
        for m in solve(game, algorithm=algorithm, iterations=1000).checkpoints["metrics"]
    }
    assert [curve[10], curve[100]] == pytest.approx(CURVES[game, algorithm][:2], rel=1e-6)
    assert curve[1000] == pytest.approx(CURVES[game, algorithm][2], rel=0.1)


@pytest.mark.parametrize(
    ("game", "algorithm", "iterations", "bound"),
    [
        ("kuhn_poker", "pcfr+", 200, 1e-5),
        ("leduc_poker", "dcfr", 1000, 2e-4),
        ("leduc_poker", "sampled", 300_000, 0.015),
        ("two_card_poker(range1='AA,KK,QQ,72o,62o', range2='JJ,TT,AKs')", "sampled", 300_000, 0.004),
    ],
)
def test_every_variant_converges(game, algorithm, iterations, bound):
    result = solve(game, algorithm=algorithm, iterations=iterations)
    assert abs(result.value - VALUES[game]) / 2 - 1e-9 <= result.exploitability < bound


@pytest.mark.parametrize(("game", "exact"), [("kuhn_poker", 0.458333333), ("leduc_poker", 2.373611111)])
def test_the_uniform_players_exploitability(game, exact):
    result = flows.exploit(game, "random", record=False)
    assert (result.exploitability, result.exact) == (pytest.approx(exact, abs=1e-8), True)


def after(state, action):
    twin = type(state)(state.game, state.record.copy())
    twin.apply(action)
    return twin


def starts(game):
    """Every deal, with its probability."""
    holdings = game.public_tree.holdings
    for board in range(len(holdings.boards) > 1, len(holdings.boards)):
        first = holdings.weights[0] * holdings.boards["count"][0] * holdings.boards["scale"][board]
        chances = first[:, None] * holdings.unblocked(board) * holdings.weights[1] / holdings.deal_weights.sum()
        for hands in np.argwhere(chances > 0):
            state = game.state_class(game, game.blank_record())
            state.record["hands"] = hands
            state.record["board"] = board
            yield state, float(chances[tuple(hands)])


def obvious_best_reply(game, states, seat, player):
    """By the game's own states and views, with no vectors and no card-removal trick."""
    total = 0.0
    groups = defaultdict(list)
    for state, weight in states:
        if state.to_move is None:
            total += weight * state.returns()[seat]
        else:
            groups[state.view(seat)].append((state, weight))
    for group in groups.values():
        mover = group[0][0].to_move
        actions = group[0][0].view(mover).legal_actions
        if mover == seat:
            total += max(obvious_best_reply(game, [(after(s, a), w) for s, w in group], seat, player) for a in actions)
        else:
            onward = [
                (after(s, a), w * p) for s, w in group for a, p in player.action_probabilities(s.view(mover)).items()
            ]
            total += obvious_best_reply(game, onward, seat, player)
    return total


@pytest.mark.parametrize("spec", ["leduc_poker", "two_card_poker(range1='AA,AKs,KQo:0.4', range2='AK,KK:2,QQ')", RIVER])
def test_best_replies_match_the_obvious_ones(spec):
    game = make_game(spec)
    agent = Strategy(game=game.spec).with_weights(game, {"strategy": random_strategy(game.public_tree)})
    for seat in (0, 1):
        obvious = obvious_best_reply(game, starts(game), seat, agent.new_player(game))
        assert agent.solution(game).best_response().returns[seat] == pytest.approx(obvious)


def test_a_rivers_deals_and_showdowns_are_holdems():
    game = make_game(RIVER)
    chances = {}
    for state, chance in starts(game):
        hands = tuple(state.view(seat).hand for seat in (0, 1))
        first, second = (score_of(mask_of(game.board + hand)) for hand in hands)
        assert mask_of(game.board + "".join(hands)).bit_count() == 9
        assert after(after(state, "check"), "check").returns()[0] == 50 * np.sign(first - second)
        chances[hands] = chance
    assert chances["As4s", "AhAd"] / chances["9h8h", "KhQh"] == pytest.approx(0.3 * 0.5)
    dealt = Counter(
        tuple(s.view(seat).hand for seat in (0, 1)) for s in (game.new_state(1, deal) for deal in range(6000))
    )
    assert set(dealt) <= set(chances)
    assert stats.chisquare([dealt[hands] for hands in chances], [6000 * c for c in chances.values()]).pvalue > 0.001


def test_merging_suits_changes_nothing():
    merged, apart = (
        solve(f"two_card_poker(range1='{text}')", iterations=30) for text in ("any", "any, 7c2d:0.999999999")
    )
    assert make_game(apart.game).public_tree.shape[1] == 1326
    assert (merged.value, merged.exploitability) == pytest.approx((apart.value, apart.exploitability), rel=1e-5)


def test_all_in_for_less_than_a_raise_is_in_the_tree():
    tree = make_game("river_poker(stack=500, bets=[[270], [540, 900]], range1='AA', range2='KK')").public_tree
    assert [tree.actions[child] for child in tree.children(tree.find("bet 270"))] == ["fold", "call", "raise 500"]


def test_different_bet_sizes_are_different_information_sets():
    game = make_game("two_card_poker(bets=[[1, 2], [8]])")
    views = [after(game.new_state(1), size).view(1) for size in (1, 2)]
    assert views[0].line != views[1].line


def test_an_unvisited_decision_is_uniform_and_its_hands_are_greyed():
    tree = make_game("kuhn_poker").public_tree
    weights = np.zeros(tree.shape)
    weights[tree.child(0, "bet"), 2] = weights[tree.child(0, "check"), :2] = 1
    analysis = Analysis(Solution.from_dense(tree, tree.normalised(weights)))
    calls = [cell for cell in analysis.cells(tree.place("check, bet")) if cell["action"] == "call"]
    assert [(c["hand"], c["reached"], c["frequency"]) for c in calls] == [
        ("K", False, 0.5),
        ("Q", True, 0.5),
        ("J", True, 0.5),
    ]
    assert [cell["ev"] for cell in calls] == pytest.approx([0.5, -0.5, -1.5])
    lines = {(row["own"], row["hand"]): row["frequency"] for row in analysis.lines(0, 18)}
    assert (lines["check-call", "Q"], lines["check-call", "K"], lines["bet", "K"]) == (0.5, 0, 1)


def slow_leduc_return(tree, strategy, node, cards, board=None):
    """Work out the first player's mean return from a node, for two of the cards 0 to 5. Card // 2 is its rank."""
    ranks = [card // 2 for card in cards]
    children = tree.children(node)
    if tree.player(node) == CHANCE:
        boards = [card // 2 for card in range(6) if card not in cards]
        return np.mean([slow_leduc_return(tree, strategy, children[rank], cards, rank) for rank in boards])
    if children:
        chances = strategy[children, ranks[tree.player(node)]]
        return chances @ [slow_leduc_return(tree, strategy, child, cards, board) for child in children]
    stakes = tree.nodes["stakes"][node]
    if tree.actions[node] == "fold":
        return min(stakes) * np.sign(stakes[0] - stakes[1])
    first, second = (rank + 3 * (rank == board) for rank in ranks)
    return stakes[0] * np.sign(first - second)


@pytest.mark.parametrize(("line", "board"), [("start", None), ("bet 2", None), ("bet 2, call, board Q, bet 4", 1)])
def test_each_actions_ev_agrees_with_a_sum_over_all_deals(line, board):
    tree = make_game("leduc_poker").public_tree
    strategy = tree.normalised(np.random.default_rng(0).random(tree.shape))
    node = tree.find(line)
    player = tree.player(node)

    def chance_of(cards):
        chance = 1 / 30
        for step in tree.path(node):
            mover = tree.player(tree.nodes["parent"][step])
            if mover == CHANCE:
                chance *= sum(card // 2 == board for card in range(6) if card not in cards) / 4
            else:
                chance *= strategy[step, cards[mover] // 2]
        return chance

    deals = [(first, second) for first in range(6) for second in range(6) if first != second]
    analysis = Analysis(Solution.from_dense(tree, strategy))
    assert analysis.share_of_deals(Place(node)) == pytest.approx(sum(map(chance_of, deals)))
    checks_or_folds = [strategy[tree.children(node)[0], cards[player] // 2] for cards in deals]
    frequency = np.average(checks_or_folds, weights=list(map(chance_of, deals)))
    assert next(iter(analysis.frequencies(Place(node)).values())) == pytest.approx(frequency)
    for cell in analysis.cells(Place(node)):
        held = [cards for cards in deals if "JQK"[cards[player] // 2] == cell["hand"]]
        for key, start in (("action_ev", tree.child(node, cell["action"])), ("ev", node)):
            returns = [slow_leduc_return(tree, strategy, start, cards, board) for cards in held]
            mean = np.average(returns, weights=list(map(chance_of, held)))
            assert cell[key] == pytest.approx(-mean if player else mean, abs=1e-6)


def test_a_locked_mistake_is_punished():
    """If the second player never calls with the queen, the jack always bluffs: 1/9 in place of -1/18."""
    result = solve("kuhn_poker", lock=["bet: call=K; fold"], target=1e-6)
    assert result.value == pytest.approx(1 / 9, abs=1e-5)
    opening = {cell["hand"]: cell["frequency"] for cell in result.opening if cell["action"] == "bet 1"}
    assert opening["J"] == pytest.approx(1, abs=1e-3)
    assert result.checkpoints["metrics"].iloc[-1]["unlocked_exploitability"] > 0.05


@pytest.mark.parametrize(
    "other",
    [
        "two_card_poker",
        "two_card_poker(ante=3, bets=[[1,5],[9],[30]])",
        "two_card_poker(bets=[[2]], range1='AsAh, 72o')",
    ],
)
def test_a_strategy_keeps_the_agents_contract_also_with_other_parameters(other):
    tree = make_game("two_card_poker").public_tree
    game = make_game(other)
    strategy = random_strategy(tree)
    agent = Strategy(game="two_card_poker").with_weights(game, {"strategy": strategy})
    check_agent(game, agent, agent)
    hand = game.public_tree.holdings.names[-1]
    checks = agent.table[1, game.public_tree.holdings.names.index(hand)]
    assert checks == pytest.approx(strategy[1, tree.holdings.names.index("AA")])
