"""What makes views and moves quick in Python must never show in them."""

import copy
import dataclasses
import pickle

import numpy as np
import pytest

from sparring.engine import make_game
from sparring.engine.compiled.jit import field_reader, new_record, record_from, record_type
from sparring.engine.game import view_json
from sparring.engine.trees import public_tree

LAYOUT = record_type(flag=np.int8, count=np.int64, skipped=np.int64, shares=(np.float64, 2))


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))  # noqa: S301


def views_of_random_games(game, deals):
    rng = np.random.default_rng(1)
    views = []
    for deal in range(deals):
        state = game.new_state(1, deal)
        while state.to_move is not None:
            state.apply(game.random_action(state.view(state.to_move), rng))
            views += [state.view(seat) for seat in range(game.seats)]
    return views


def test_a_reader_gives_the_named_fields_flat():
    record = new_record(LAYOUT, flag=1, count=-2, skipped=3, shares=(0.25, 0.75))
    assert field_reader(LAYOUT, "count", "shares")(record) == (-2, 0.25, 0.75)
    with pytest.raises(ValueError, match="order"):
        field_reader(LAYOUT, "shares", "count")


def test_records_from_the_same_bytes_are_separate():
    data = new_record(LAYOUT, count=5).tobytes()
    record_from(LAYOUT, data)["count"] = 6
    assert record_from(LAYOUT, data)["count"] == 5


def test_a_full_cache_stays_small_and_changes_no_view(monkeypatch):
    expected = views_of_random_games(make_game("leduc_poker"), 30)
    monkeypatch.setattr(public_tree, "MAX_CACHED", 3)
    game = make_game("leduc_poker")
    assert views_of_random_games(game, 30) == expected
    assert len(game.public_tree.views) <= 3


def test_a_view_follows_what_is_written_to_the_record():
    state = make_game("kuhn_poker").new_state(1)
    state.apply("check")
    state.record["hands"] = (0, 1)
    before = state.view(0)
    state.record["hands"] = (0, 2)
    assert state.view(0) is before  # not even a view's identity tells the opponent's hand
    state.apply("check")
    assert state.view(0).opponent_hand == "K"
    state.record["hands"] = (0, 1)
    assert state.view(0).opponent_hand == "Q"


def test_a_changed_copy_of_a_game_deals_with_its_own_parameters():
    game = make_game("holdem")
    game.new_state(1)
    assert game == make_game("holdem")
    assert game.model_copy(update={"stack": 50}).new_state(1).view(0).starting_stacks == (50, 50)


def test_a_holdem_view_is_what_its_constructor_would_make():
    for view in views_of_random_games(make_game("holdem(players=3, stack=9, freezeout=true)"), 2):
        built = dataclasses.replace(view)
        assert pickled(view) == view == built
        assert view_json(view) == view_json(built)
        with pytest.raises(dataclasses.FrozenInstanceError):
            view.pot = 0


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])
def test_a_copy_of_a_holdem_hand_shows_its_later_moves(duplicate):
    state = make_game("holdem").new_state(1)
    twin = duplicate(state)
    twin.apply("call")
    assert state.to_move == 0
    state.apply("call")
    assert twin.view(1) == state.view(1)


def test_a_state_plays_on_from_an_unpickled_record():
    game = make_game("leduc_poker")
    state = game.state_class(game, pickled(game.new_state(1).record))
    state.apply("check")
    assert state.to_move == 1
