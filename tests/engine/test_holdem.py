"""Rules that other engines have got wrong. Stacks are listed from the small blind."""

import io
import sys

import numpy as np
import pytest

from sparring import flows
from sparring.engine import IllegalActionError, InputError, make_game
from sparring.engine.cards.deck import DECK, mask_of

BOARD = "2c7d9hJs3s"


def table(stacks, *actions, blinds=(1, 2), holes=(), board=BOARD, options="all_in_equity=false"):
    state = make_game(f"holdem(players={len(stacks)}, stack={stacks}, blinds={list(blinds)}, {options})").new_state(0)
    if holes:
        state.record["hole"][: len(holes)] = [mask_of(hole) for hole in holes]
        state.record["boards"] = [mask_of(board[: 2 * size]) for size in (0, 3, 4, 5)]
        state.record["deck"] = DECK ^ mask_of("".join(holes))
    for action in actions:
        state.apply(action)
    return state


def turn(state):
    return state.view(state.to_move)


def check_down(state):
    while state.to_move is not None:
        state.apply("check")
    return list(state.view(0).stacks)


def test_a_short_all_in_does_not_reopen_betting():
    state = table([19, 200, 200, 200], 16, "call", 19, "call")
    assert (state.to_move, turn(state).legal_actions) == (2, ("fold", "call"))
    state.apply("call")
    assert (state.to_move, turn(state).legal_actions) == (3, ("fold", "call"))
    with pytest.raises(IllegalActionError, match="a short all-in does not reopen"):
        state.apply(100)


def test_a_short_all_in_does_not_reopen_betting_when_the_raiser_is_all_in():
    state = table([19, 200, 16, 200], 16, "call", 19, "call")
    assert (state.to_move, turn(state).legal_actions) == (3, ("fold", "call"))


def test_an_all_in_for_less_than_a_bet_does_not_reopen_for_a_checker():
    state = table([200, 3, 200], "call", "call", "check", "check", 1)
    assert turn(state).min_bet == 3
    state.apply("call")
    assert turn(state).legal_actions == ("fold", "call")


def test_short_all_ins_add_up():
    state = table([9000, 9000, 9000, 1302, 1702], *["call"] * 5, 500, 1000, "call", 1300, 1700, "call")
    assert (state.to_move, turn(state).min_bet) == (1, 2200)


def test_all_in_for_less_than_a_raise_is_legal():
    view = turn(table([502, 502], "call", "check", 270))
    assert (view.min_bet, view.max_bet) == (500, 500)


def test_heads_up_the_button_posts_the_small_blind_and_acts_first_then_last():
    state = table([200, 200])
    assert (turn(state).button, state.to_move, turn(state).bets) == (0, 0, (1, 2))
    assert table([200, 200], "call", "check").to_move == 1


@pytest.mark.parametrize(("loser", "big_blind"), [(0, 2), (1, 2), (2, 0)])
def test_heads_up_order_when_three_players_become_two(loser, big_blind):
    stacks, holes = [200] * 3, ["AcAd", "AhAs", "KcKd"]
    stacks[loser], holes[loser] = 10, "4d5c"
    state = table(stacks, holes=holes, options="freezeout=true")
    while turn(state).hand_number == 0:
        state.apply(10 if turn(state).max_bet and max(turn(state).bets) == 2 else "call")
    view = turn(state)
    assert (view.in_hand[loser], view.bets[big_blind]) == (False, 2)  # and nobody posts it twice running
    assert (view.button, view.bets[view.button]) == (state.to_move, 1)
    state.apply("call")
    state.apply("check")
    assert state.to_move == big_blind


def test_the_big_blind_has_an_option():
    state = table([200] * 4, "fold", "call", "fold")
    assert (state.to_move, turn(state).legal_actions) == (1, ("check", "raise"))


def test_a_shove_is_always_answered():
    assert turn(table([200] * 3, "fold", 200)).legal_actions == ("fold", "call")


def test_tied_side_pot():
    state = table([50, 100, 200, 200], 200, "call", "call", "call", holes=["AcAd", "KcKd", "KhKs", "QcQd"])
    assert check_down(state) == [200, 75, 275, 0]


def test_all_in_stays_eligible():
    state = table([100, 1000, 1000], 100, "call", "call", 200, "call", blinds=(25, 50), holes=["AcAd", "KcKd", "QcQd"])
    assert check_down(state) == [300, 1100, 700]


def test_an_uncalled_bet_comes_back():
    assert table([200, 200, 200], 150, "fold", "fold").returns() == (-1, -2, 3)
    assert table([200, 50], 200, "call", holes=["4d5c", "AcAd"]).returns() == (-50, 50)


def test_no_false_odd_chips():
    holes = ["4d5c", "4h5d", "AcKd", "AdKh", "AhKs"]
    state = table([10_000] * 5, 10_000, "call", "call", "fold", "fold", blinds=(100, 200), holes=holes)
    assert check_down(state) == [9900, 9800, 10_100, 10_100, 10_100]


def test_odd_chips_go_one_each_from_the_buttons_left():
    holes = ["4d5c", "AcKd", "AdKh", "AhKs"]
    assert check_down(table([200] * 4, "call", "call", "fold", "check", blinds=(2, 4), holes=holes)) == [
        198,
        201,
        201,
        200,
    ]


def test_a_bet_is_whole_chips():
    with pytest.raises(IllegalActionError, match="whole number"):
        table([200, 200], 6.5)


def test_an_all_in_on_the_turn_is_scored_by_its_exact_equity():
    state = table([200, 200], "call", *["check"] * 3, 198, "call", holes=["KcKd", "AcAd"], options="")
    assert state.returns()[0] == pytest.approx(400 * 2 / 44 - 200)


def test_equity_scoring_narrows_intervals_without_bias():
    scored, real = (
        flows.tournament(f"holdem(players=3, stack=[30,80,200], all_in_equity={on})", ["equity"], against="all_in",
                         deals=60_000, seed=1, record=False).standings.iloc[0]
        for on in (True, False)
    )  # fmt: skip
    assert real["ci95_low"] < scored["mean"] < real["ci95_high"]
    assert scored["ci95_high"] - scored["mean"] < 0.7 * (real["ci95_high"] - real["mean"])


def test_a_freeze_out_ends_with_one_stack_even_if_nobody_bets():
    game = make_game("holdem(players=4, freezeout=true, level_hands=5)")
    state, buttons = game.new_state(1), set()
    while state.to_move is not None:
        buttons.add(turn(state).button)
        state.apply(state.default_action())
    assert sorted(state.returns()) == [-200, -200, -200, 600]
    assert buttons == {0, 1, 2, 3}
    assert state.view(0).blinds[1] > 2


def test_bots_rank_as_expected():
    result = flows.tournament(
        "holdem", ["equity", "check_call", "check_fold", "all_in"], deals=3000, seed=1, record=False
    )
    pairs = result.pairs.set_index(["a", "b"])
    assert (pairs.loc["equity", "ci95_low"] > 0).all()
    assert pairs.loc[("check_fold", "all_in"), "mean"] == -1.5
    assert result.shown_scale == 50


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("players=10", "less than or equal to 9"),
        ("stack=[1, 2, 3]", "lists 3 stacks"),
        ("stack=[5, 0]", "whole chips"),
        ("blinds=[4, 2]", "larger than the big blind"),
    ],
)
def test_bad_parameters(arguments, words):
    with pytest.raises(InputError, match=words):
        make_game(f"holdem({arguments})")


def test_a_cash_game_carries_stacks_and_rebuys(sparring, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("fold\ncall\ncall\ncall\nquit\n"))
    out = sparring("play", "holdem", "all_in", "--seed", 1).out
    assert "You lose 1. Running total: -1 chips" in out
    assert "197 to call" in out  # of 199, with the big blind posted
    assert "A new stack for seat" in out


def test_sampling_keeps_the_board_and_changes_what_is_hidden():
    game, rng = make_game("holdem(players=3)"), np.random.default_rng(0)
    view = turn(table([200] * 3, "call", "call", "check", options=""))
    samples = [game.sample_state(view, rng).record for _ in range(50)]
    assert len({int(record["hole"][1]) for record in samples}) > 40
    for record in samples:
        assert (int(record["hole"].sum()) + int(record["boards"][3])).bit_count() == 11
