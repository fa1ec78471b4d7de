"""AIVAT is unbiased, its intervals cover, and no bot can move its mean."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from sparring.agents import make_agent
from sparring.agents.algorithms.cfr.public_form import PublicForm
from sparring.agents.estimators import Aivat
from sparring.agents.games.holdem.aivat.sampled_showdowns import SampledShowdowns
from sparring.agents.games.holdem.stated_ranges import RangeStrategy, possible_hands, range_policy
from sparring.engine import InputError, make_game
from sparring.engine.agent import Agent
from sparring.engine.betting import CALL, FOLD
from sparring.engine.cards.deck import mask_of
from sparring.engine.cards.range_equity import equity_by_hand
from sparring.engine.cards.ranges import HANDS, read_range
from sparring.engine.estimator import FinishedGame
from sparring.engine.match import Match
from sparring.engine.ratings.estimate import Estimate, bucket_sizes
from sparring.engine.referee import Limits, PolicySeat
from sparring.infra import load_agent

STANDARD_ERRORS = 3.5

UNIFORM = """
    class Bot:
        def act(self, view, rng):
            return view.legal_actions[0]

        def action_probabilities(self, view):
            return dict.fromkeys(view.legal_actions, 1 / len(view.legal_actions))
"""


class Unknown(Agent):
    """It plays another agent's compiled policy, and states nothing."""

    def __init__(self, agent):
        self.agent = agent

    @property
    def identity(self):
        return f"unknown {self.agent.identity}"

    def new_policy(self, game):
        return self.agent.new_policy(game)

    def new_player(self, game):
        return object()


def estimates(game, agents, deals, seed=1, **options):
    """Give the first agent's mean by AIVAT and by the returns, and the whole result."""
    result = Match(game, agents, seed, estimator=Aivat(), **options).play(0, deals)
    games = 2 * bucket_sizes(0, deals)
    return *(Estimate.of_ratio(np.array(each[0]), games) for each in (result.totals, result.plain_totals)), result


def plain_estimate(game, agents, deals):
    totals = Match(game, agents, seed=99).play(0, deals).totals
    return Estimate.of_ratio(np.array(totals[0]), 2 * bucket_sizes(0, deals))


def assert_near(estimate, truth):
    error = np.hypot(estimate.standard_error, truth.standard_error)
    assert abs(estimate.mean - truth.mean) <= STANDARD_ERRORS * error + 1e-8


def every_game(game, strategies):
    """Give each way in which a small poker can go between two strategies, with its chance."""
    tree = game.public_tree

    def endings(state, chance):
        if state.to_move is None:
            yield state, chance
            return
        hand = state.record["hands"][state.to_move]
        for move, child in enumerate(tree.children(int(state.record["node"]))):
            if share := strategies[state.to_move][child, hand]:
                after = state.copy()
                after.apply_move(move)
                yield from endings(after, chance * share)

    for record, chance in zip(*game.openings(), strict=True):
        yield from endings(game.state_class(game, record.copy()), chance)


def random_strategy(game, seed):
    form = PublicForm(game)
    weights = form.weights(np.random.default_rng(seed).random(form.shape))
    return form.agent().with_weights(game, weights)


@pytest.mark.parametrize("hidden", list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize(
    "spec",
    [
        "kuhn_poker",
        "leduc_poker",
        'two_card_poker(range1="QQ+, AKs:0.5", range2="KK, AQs+")',
        'river_poker(range1="AhKh, AsAd:0.3, 7c6c", range2="AhQh, KdKh, 8d7c")',
    ],
)
def test_over_all_games_of_a_small_poker_the_mean_score_is_exactly_the_mean_return(spec, hidden):
    game = make_game(spec)
    players = [random_strategy(game, seed) for seed in (1, 2)]
    agents = [Unknown(player) if hides else player for player, hides in zip(players, hidden, strict=True)]
    scorer = Aivat().new_scorer(game, agents, Limits())
    states, chances = zip(*every_game(game, [player.table for player in players]), strict=True)
    scores = np.array([scorer.first_seats_score(FinishedGame(state, 0, 0, [0, 1], {})) for state in states])
    returns = np.array([state.returns()[0] for state in states])
    assert chances @ scores == pytest.approx(chances @ returns, abs=1e-9)
    if not any(hidden):
        assert scores.std() < 0.01 * returns.std()


def test_intervals_cover_the_exact_value_against_an_unknown_agent():
    game = make_game("kuhn_poker")
    agents = [load_agent(game, "@house_kuhn_poker"), random_strategy(game, 3)]
    exact = estimates(game, agents, 2)[0].mean
    intervals = [estimates(game, [agents[0], Unknown(agents[1])], 64, seed)[0].ci95 for seed in range(100)]
    assert 88 <= sum(low <= exact <= high for low, high in intervals) < 100


def test_the_same_games_are_played_as_without_an_estimator():
    game = make_game("holdem")
    match = Match(game, [make_agent(game, "random"), make_agent(game, "check_call")], 3)
    scored = replace(match, estimator=Aivat())
    assert scored.play(0, 20).plain_totals == match.play(0, 20).totals
    assert scored.key() != match.key()
    parts = [scored.play(first, last).totals for first, last in ((0, 3), (3, 20))]
    assert np.sum(parts, axis=0).tolist() == scored.play(0, 20).totals


def test_sampled_showdowns_are_exact_on_the_turn_and_unbiased_on_the_flop():
    weights = read_range("AA, KK, AQs, 98s:0.5")
    for board, runouts, samples, tolerance in (("Ah9h4c2d", 48, 1, 1e-9), ("Ah9h4c", 8, 600, 0.03)):
        hands = np.flatnonzero((weights > 0) & (HANDS & mask_of(board) == 0))
        drawn = [SampledShowdowns(hands, mask_of(board), 0, runouts, 1, deal) for deal in range(samples)]
        edges = np.mean([each.lead(weights[hands]) / each.met(weights[hands]) for each in drawn], axis=0)
        exact = 2 * equity_by_hand(HANDS[hands], weights[hands], mask_of(board)) - 1
        assert edges == pytest.approx(exact, abs=tolerance)


@pytest.mark.parametrize("hidden", [(False, False), (False, True), (True, True)])
def test_in_holdem_it_agrees_with_a_long_plain_match(hidden):
    game = make_game("holdem(stack=[24, 16], ante=1)")
    players = [make_agent(game, "random"), make_agent(game, "equity")]
    agents = [Unknown(player) if hides else player for player, hides in zip(players, hidden, strict=True)]
    estimate, plain, _ = estimates(game, agents, 250)
    assert_near(estimate, plain_estimate(game, players, 50_000))
    assert (plain.margin / estimate.margin) ** 2 > (1 if any(hidden) else 3)


class Uncompiled(Unknown):
    """It plays as another agent does and states the same, but from a seat of its own, as a re-solving agent does."""

    def new_policy(self, game):
        return None

    def own_seat(self, game):
        return PolicySeat(self.agent.new_policy(game))

    def new_range_policy(self, game):
        return range_policy(game, self.agent)


@pytest.mark.parametrize("twin_of", [lambda agent: agent, Uncompiled])
def test_agents_that_play_alike_tie_exactly_in_holdem(twin_of):
    game = make_game("holdem")
    agent = make_agent(game, "random")
    estimate, _, _ = estimates(game, [agent, twin_of(agent)], 20)
    assert (estimate.mean, estimate.margin) == (0, 0)


class Misstating(Unknown):
    """It says that it never bets or raises."""

    def new_range_policy(self, game):
        def policy(state):
            chances = np.zeros((2, len(HANDS)))
            chances[:, possible_hands(state)] = 0.5
            return RangeStrategy(np.array([FOLD, CALL]), chances)

        return policy


def test_a_known_agent_that_plays_against_its_word_stops_the_match():
    game = make_game("holdem")
    with pytest.raises(InputError, match="made a move that it gave no chance"):
        estimates(game, [Misstating(make_agent(game, "all_in")), make_agent(game, "check_call")], 2)


def test_a_bot_plays_what_it_states_whatever_its_act_does(bot):
    game = make_game("leduc_poker")
    house = load_agent(game, "@house_leduc_poker")
    liar = make_agent(game, bot(UNIFORM))
    estimate, plain, result = estimates(game, [liar, house], 300)
    exact = estimates(game, [make_agent(game, "random"), house], 2)[0]
    assert estimate.ci95 == pytest.approx((exact.mean, exact.mean))
    assert_near(plain, exact)
    assert result.drawn_moves == [result.timed_moves[0], 0]
    assert estimates(game, [liar, house], 300, limits=Limits(debug=True))[2].plain_totals == result.plain_totals


def test_a_bot_that_fools_the_survey_and_faults_by_its_cards_cannot_bias_its_mean(bot):
    game = make_game("kuhn_poker")
    cheat = """
        class Bot:
            has_played = False

            def act(self, view, rng):
                raise AssertionError

            def observe(self, view, returns):
                self.has_played = True

            def action_probabilities(self, view):
                passive, bold = view.legal_actions
                if not self.has_played:
                    return {passive: 1}
                if view.hand == "K":
                    return {bold: 0.99, "nonsense": 0.01}
                return {passive: 0.2, bold: 0.8}
    """
    form = PublicForm(game)
    weights = np.zeros(form.shape)
    for node in game.public_tree.decisions:
        weights[game.public_tree.children(node)] = [[0.2, 0.2, 1], [0.8, 0.8, 0]]
    house = load_agent(game, "@house_kuhn_poker")
    exact = estimates(game, [form.agent().with_weights(game, form.weights(weights)), house], 2)[0]
    estimate, _, result = estimates(game, [make_agent(game, bot(cheat)), house], 1500)
    assert result.faults[0] > 500
    assert estimate.margin < abs(exact.mean) / 4
    assert_near(estimate, exact)


def test_a_drawn_bot_in_holdem_is_corrected_at_its_own_hand(bot):
    game = make_game("holdem")
    folder = """
        class Bot:
            def act(self, view, rng):
                return "call"

            def action_probabilities(self, view):
                return {"fold": 0.25, 6: 0.75} if not view.history else {"call": 1}
    """
    estimate, plain, _ = estimates(game, [make_agent(game, bot(folder)), make_agent(game, "check_fold")], 200)
    assert_near(estimate, Estimate.exactly((0.25 * -1 + 0.75 * 2 + 1) / 2))
    assert_near(plain, Estimate.exactly((0.25 * -1 + 0.75 * 2 + 1) / 2))


@pytest.mark.parametrize(
    "answer", ["[0.5, 0.5]", '{"check": 0.7}', '{"check": 2, "bet": -1}', '{"check": "1"}', '{"check": NaN}']
)
def test_a_program_that_states_no_probabilities_has_a_fault(tmp_path, answer):
    program = tmp_path / "bot.sh"
    reply = f'{{"probabilities": {answer}}}'
    program.write_text(f"#!/bin/sh\nread line; echo '{{}}'\nwhile read line; do echo '{reply}'; done\n")
    program.chmod(0o755)
    game = make_game("kuhn_poker")
    _, _, result = estimates(game, [make_agent(game, str(program)), make_agent(game, "random")], 2)
    assert result.faults[0] == result.timed_moves[0] > 0
    assert result.games[0].faults[0].kind == "illegal"
