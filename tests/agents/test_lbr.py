"""Local best response picks the paper's moves, and its score has the mean of real play."""

import itertools

import numpy as np
import pytest

from sparring.agents.games.holdem.lbr.choices import choose_move
from sparring.agents.games.holdem.lbr.response import HoldemResponse
from sparring.agents.games.holdem.lbr.scores import SeatScorer, ending_value
from sparring.agents.games.holdem.lbr.showdowns import showdown_edges
from sparring.agents.games.holdem.lbr.spots import Holding, Spot
from sparring.agents.games.holdem.lbr.variants import Variant, variants_to_try
from sparring.agents.games.holdem.stated_ranges import RangeStrategy, board_of
from sparring.engine import make_game
from sparring.engine.betting import CALL, FOLD
from sparring.engine.cards.deck import mask_of
from sparring.engine.cards.evaluator import score_of
from sparring.engine.cards.ranges import HAND_CARDS, HANDS
from sparring.infra import load_agent

HEIGHT = (HAND_CARDS % 13).sum(axis=1) / 24
NUMBERS = {hand: number for number, hand in enumerate(HANDS.tolist())}


def telling(state):
    """Mix all kinds of move, and bet more and fold less with high cards, so that the range matters."""
    view = state.view(state.to_move)
    rows = {CALL: np.ones(len(HANDS))}
    if view.to_call:
        rows[FOLD] = 8 * (1 - HEIGHT) ** 2 * view.to_call / view.pot
    if view.min_bet:
        rows[float(view.min_bet)] = 2 * HEIGHT**2
        rows[float(view.max_bet)] = 0.3 * HEIGHT**4
    weights = np.array(list(rows.values()))
    return RangeStrategy(np.array(list(rows)), weights / weights.sum(axis=0) * (HANDS & board_of(state) == 0))


class Telling:
    def new_range_policy(self, game):
        return telling


def first_spot(state, seat, seed=0):
    return Spot.first(Holding(state, seat, telling, np.random.default_rng(seed)), state)


def really_played(state, seat, variant, rng):
    """Yield each spot of a hand in which the target holds its real cards."""
    spot = first_spot(state, seat, rng.integers(2**31))
    hand = NUMBERS[int(state.record["hole"][1 - seat])]
    while spot.to_move is not None:
        yield spot
        if spot.to_move == seat:
            spot = spot.after(choose_move(spot, variant))
        else:
            moves, chances = spot.strategy
            drawn = np.searchsorted(chances[:-1, hand].cumsum(), rng.random())
            spot = spot.after(moves[drawn], chances[drawn])
    yield spot


def plain_edge(hole, other, board):
    rest = [1 << card for card in range(52) if not (hole | other | board) >> card & 1]
    boards = [board + sum(runout) for runout in itertools.combinations(rest, 5 - board.bit_count())]
    return np.mean([np.sign(score_of(hole | full) - score_of(other | full)) for full in boards])


def test_edges_are_exact_on_the_turn_and_unbiased_on_the_flop():
    hole = mask_of("Ah7h")
    other = mask_of("9c9d")
    flop = mask_of("Kh8h2c")
    rng = np.random.default_rng(1)
    turn = flop | mask_of("7s")
    assert showdown_edges(hole, turn, 1, rng)[NUMBERS[other]] == pytest.approx(plain_edge(hole, other, turn))
    samples = [showdown_edges(hole, flop, 1, rng)[NUMBERS[other]] for _ in range(300)]
    assert np.mean(samples) == pytest.approx(plain_edge(hole, other, flop), abs=0.015)


def papers_move(game, deal, state, seat):
    """Work out a river move among fold, call, pot and all-in, by the paper's formulas and from the history alone."""
    hole = int(state.record["hole"][seat])
    board = board_of(state)
    belief = (HANDS & (hole | board) == 0).astype(float)
    replay = game.new_state(1, deal)
    for move in state.history:
        if move.seat != seat:
            belief *= telling(replay).chance_of(replay.read_action(move.action), replay.view(move.seat))
        replay.apply(move.action)
    belief /= belief.sum()
    wins = np.zeros(len(HANDS))
    for number in np.flatnonzero(belief):
        wins[number] = (1 + np.sign(score_of(hole | board) - score_of(int(HANDS[number]) | board))) / 2
    view = state.view(seat)
    asked = view.to_call
    utilities = {FOLD: 0} if asked else {}
    utilities[CALL] = belief @ wins * view.pot - (1 - belief @ wins) * asked
    for total in [min(view.max_bet, max(view.bets) + view.pot + asked), view.max_bet] if view.max_bet else []:
        faced = state.copy()
        faced.apply(total)
        folds = telling(faced).chance_of(FOLD, faced.view(1 - seat))
        win = (belief * (1 - folds)) @ wins / (1 - belief @ folds)
        more = total - max(view.bets)
        called = win * (view.pot + more) - (1 - win) * (asked + more)
        utilities[total] = belief @ folds * view.pot + (1 - belief @ folds) * called
    return max(utilities, key=utilities.get)


def test_it_moves_by_the_papers_formulas():
    game = make_game("holdem(stack=80)")
    variant = Variant(street="river")
    rng = np.random.default_rng(1)
    kinds = set()
    for deal in range(50):
        seat = deal % 2
        for spot in really_played(game.new_state(1, deal), seat, variant, rng):
            if spot.to_move == seat:
                move = choose_move(spot, variant)
                assert move == (papers_move(game, deal, spot.state, seat) if spot.street == 3 else CALL)
                kinds.add(move if move < 0 else move == spot.state.view(seat).max_bet)
    assert kinds == {FOLD, CALL, True, False}


def test_the_score_has_the_mean_of_real_play_and_luck_has_none():
    game = make_game("holdem(stack=[13, 18], ante=1)")
    rng = np.random.default_rng(2)
    variant = Variant(street="turn")
    real = []
    for deal in range(2000):
        *_, end = really_played(game.new_state(2, deal), deal % 2, variant, rng)
        real.append(end.state.returns()[deal % 2])
    scores = HoldemResponse(game, Telling(), {"it": variant}).play(["it"], 3, range(300))[:, 0]
    errors = scores.std(axis=0) / np.sqrt(len(scores))
    assert (np.abs(scores.mean(axis=0))[1:] < 4 * errors[1:]).all()  # five tests at once
    steadied = scores[:, 0] - scores[:, 1:].sum(axis=1)
    error = np.sqrt(np.var(real) / len(real) + steadied.var() / len(steadied))
    assert steadied.mean() == pytest.approx(np.mean(real), abs=3 * error)
    assert steadied.std() < np.std(real) / 5


def whole_tree_value(spot, variant):
    if spot.to_move is None:
        return ending_value(spot)
    if spot.to_move == spot.holding.seat:
        return whole_tree_value(spot.after(choose_move(spot, variant)), variant)
    return sum(whole_tree_value(spot.after(move, row), variant) for move, row in zip(*spot.strategy, strict=True))


def test_drawing_the_targets_moves_has_the_mean_of_following_them_all():
    first = first_spot(make_game("holdem(stack=14)").new_state(5), 1)
    variant = Variant(street="turn")
    scores = np.array([SeatScorer(first).score(variant) for _ in range(1000)])
    winnings = scores[:, 0]
    assert winnings.std() > 0
    assert winnings.mean() == pytest.approx(whole_tree_value(first, variant), abs=3 * winnings.std() / np.sqrt(1000))


def test_the_targets_cards_change_nothing():
    game = make_game("holdem")
    for deal in range(5):
        state = game.new_state(4, deal)
        other = game.new_state(4, deal)
        other.record["hole"][1] = next(
            HANDS[HANDS & (state.record["boards"][3] | state.record["hole"].sum()) == 0].flat
        )
        scores = [SeatScorer(first_spot(each, 0)).score(Variant(bets="many")) for each in (state, other)]
        assert scores[0].tolist() == scores[1].tolist()


def test_the_target_is_not_asked_about_bets_that_no_variant_weighs():
    game = make_game("holdem")
    asked = []

    class Watched:
        def new_range_policy(self, game):
            return lambda state: asked.append(state) or telling(state)

    HoldemResponse(game, Watched(), {"it": Variant(street="river")}).play(["it"], 1, range(10))
    facing_bets = [state for state in asked if state.history and state.history[-1].action[:3] in ("bet", "rai")]
    assert {state.view(0).street for state in facing_bets} == {"river"}


@pytest.mark.parametrize("table", ["stack=1", "stack=[3, 50], blinds=[2, 4]", "stack=[40, 2], ante=2", "stack=9"])
def test_a_short_stack_bounds_every_ending(table):
    game = make_game(f"holdem({table})")
    response = HoldemResponse.against(game, load_agent(game, "all_in"), {})
    winnings = response.play(list(response.variants), 1, range(3))[:, :, 0]
    assert 0 < np.abs(winnings).max() <= min(game.stacks)


def test_a_key_that_is_left_out_takes_all_its_usual_values():
    assert len(variants_to_try({})) == 9
    assert [variant.bets for variant in variants_to_try({"street": "turn"})] == ["fc", "fcpa", "many"]
    (only,) = variants_to_try({"bets": "fine", "street": "preflop"})
    assert (only.spec, len(only.pot_shares)) == ("lbr(bets=fine, street=preflop)", 56)
