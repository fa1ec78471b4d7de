"""The evaluator and the equity that hold'em bots get."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from pokerkit import StandardHighHand

from sparring.engine import InputError, equities, hand_equity, hand_value
from sparring.engine.cards.deck import card_name, mask_of
from sparring.engine.cards.evaluator import score_of

DECK = [card_name(card) for card in range(52)]
DECKS = [DECK, [card for card in DECK if card[0] in "A2345"], DECK[:26]]  # the last two make rare hands common


def random_hands(sizes, each):
    rng = np.random.default_rng(0)
    return [tuple(rng.choice(deck, size, replace=False)) for size in sizes for deck in DECKS for _ in range(each)]


def test_seven_cards_have_the_referees_score():
    for hand in random_hands([7], 1000):
        assert hand_value(hand) == score_of(mask_of("".join(hand)))


def test_five_to_seven_cards_are_ordered_as_pokerkit_orders_them():
    hands = sorted(random_hands([5, 6, 7], 100), key=hand_value)
    judged = [(hand_value(hand), StandardHighHand.from_game("".join(hand))) for hand in hands]
    for (ours, theirs), (our_next, their_next) in itertools.pairwise(judged):
        assert theirs == their_next if ours == our_next else theirs < their_next


def test_fewer_than_five_cards_have_a_value_too():
    rising = ["7c", "7c 2d", "As Kd", "2c 2d", "2c 2d 3h", "As Ad", "3c 3d 2h 2s", "2c 2d 2h", "2c 2d 2h 2s"]
    values = [hand_value(hand) for hand in rising]
    assert values == sorted(set(values))


def test_a_value_names_its_hand_in_any_spelling():
    value = hand_value(("Kd", "9s", "Kh", "9c", "Th"))
    assert (value.category, value.name) == ("two_pair", "two pair, kings and nines")
    assert value == hand_value("kd 9s, KH 9c 10h") == hand_value(card for card in ["Kd", "9s", "kh", "9c", "10h"])
    assert json.loads(json.dumps(value)) == value


@pytest.mark.parametrize(("hole", "board"), [("AsKs", "Ts3s2h"), ("7h6h", "8h9cKh2d"), ("2c3d", "AsKsQsJs9h")])
def test_equity_meets_the_exact_figure(hole, board):
    exact = equities([hole, "any"], board)
    assert exact.exact
    sampled = hand_equity(hole, board, samples=250_000, rng=np.random.default_rng(1))
    assert sampled == pytest.approx(exact.equities[0], abs=0.004)


@pytest.mark.parametrize(("hole", "opponents"), [("AsAh", 1), ("7c2d", 1), ("JhTh", 3), ("AsAh", 6)])
def test_equity_before_the_flop_meets_the_other_sampler(hole, opponents, monkeypatch):
    monkeypatch.setattr("sparring.engine.cards.equity._MAX_ROUNDS", 3)  # a rougher figure will do
    expected = equities([hole, *["any"] * opponents]).equities[0]
    sampled = hand_equity(hole, opponents=opponents, samples=250_000, rng=np.random.default_rng(1))
    assert sampled == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("opponents", [1, 2, 8])
def test_a_board_that_plays_is_shared_by_all(opponents):
    assert hand_equity("2c3d", "AsKsQsJsTs", opponents, samples=2345) == pytest.approx(1 / (1 + opponents))


def test_small_samples_are_unbiased_and_within_the_stated_error():
    rng = np.random.default_rng(2)
    draws = [hand_equity(("As", "Ks"), ("Ts", "3h", "2h"), samples=64, rng=rng) for _ in range(2000)]
    assert np.mean(draws) == pytest.approx(equities(["AsKs", "any"], "Ts3h2h").equities[0], abs=0.005)
    assert 0 < np.std(draws) < 0.5 / 8


def test_the_generator_alone_decides_the_samples():
    first, again, other = (hand_equity("AsKs", rng=np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: hand_value(("As", "As")), "repeated"),
        (lambda: hand_value(("As", "Xx")), "'Xx'"),
        (lambda: hand_value(DECK[:8]), "not 8"),
        (lambda: hand_value([("As", "Kd"), ["2c"]]), "not a card"),
        (lambda: hand_value(None), "as a view has them"),
        (lambda: hand_equity(("As", "Kd"), ("As", "2c", "3c")), "repeated"),
        (lambda: hand_equity(("As",)), "two cards"),
        (lambda: hand_equity("AsKd", DECK[:6]), "at most five"),
        (lambda: hand_equity("AsKd", opponents=0), "from 1 to 8"),
        (lambda: hand_equity("AsKd", samples=0.5), "whole number"),
    ],
)
def test_bad_cards_and_counts_are_named(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_a_bot_needs_no_compiler_for_them():
    code = """if True:
        import sys
        from sparring.engine import hand_equity, hand_value
        from sparring.engine.games.holdem.view import HoldemView
        hand_equity("AsKs"), hand_value("AsKs").name
        view = object.__new__(HoldemView)
        object.__setattr__(view, "shown", {0: ("As", "Ad")})
        object.__setattr__(view, "board", ("Ks", "Kd", "2c", "5h", "9h"))
        print(view.category(0), {"numba", "scipy"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "two pair set()\n"
