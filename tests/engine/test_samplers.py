"""What a plain game's view gives away, and which of OpenSpiel's samplers are used."""

import dataclasses
from collections import Counter

import numpy as np
import pyspiel
import pytest

from sparring import flows
from sparring.engine import InputError, make_game

THREE_PLAYER_POKER = "universal_poker(numPlayers=3,blind=100 100 100,stack=1200 1200 1200)"


def spiel(name):
    return f'openspiel(name="{name}")'


def test_a_view_holds_nothing_that_is_hidden(repository):
    for game in map(make_game, (f"{repository}/examples/games/bluff.py", spiel("kuhn_poker"))):
        contents = {}
        for deal in range(30):
            view = game.new_state(1, deal).view(0)
            fields = [str(getattr(view, field.name)) for field in dataclasses.fields(view)]
            assert contents.setdefault(str(view), fields) == fields
        assert len(contents) == 3


def test_a_small_game_is_sampled_by_its_true_chances():
    """With suits merged, one card in five pairs our own. OpenSpiel's sampler gets that wrong."""
    game, rng = make_game(spiel("leduc_poker(suit_isomorphism=true)")), np.random.default_rng(0)
    state = game.new_state(1)
    view, own = state.view(0), state.position.history()[0]
    theirs = Counter(game.sample_state(view, rng).position.history()[1] for _ in range(3000))
    assert {card: count / 3000 for card, count in theirs.items()} == pytest.approx(
        {card: 0.2 if card == own else 0.4 for card in range(3)}, abs=0.03
    )


@pytest.mark.parametrize(
    ("name", "agent", "words"),
    [
        ("hearts", "openspiel_bot", "needs a sampler that works"),
        ("hearts", "ismcts", "has no legal action"),
        (THREE_PLAYER_POKER, "ismcts", "it crashes (Segmentation fault)"),
        ("leduc_poker(suit_isomorphism=true)", "openspiel_bot(bot=ismcts)", "other chances than true deals"),
    ],
)
def test_a_sampler_that_fails_its_trial_is_refused_with_the_reason(refused, name, agent, words):
    refused(["tournament", spiel(name), agent, "random"], words)


def test_a_large_game_whose_sampler_passes_is_searched():
    field = ["ismcts(simulations=2)", "openspiel_bot(simulations=2)", "openspiel_bot(bot=random)", "random"]
    result = flows.tournament(spiel("euchre"), field, deals=2, seed=1, record=False)
    assert (len(result.standings), result.faults.empty) == (4, True)


def test_a_sampler_that_fails_later_ends_the_job_and_ranks_nobody(monkeypatch):
    def fails(*_):
        raise pyspiel.SpielError("no")

    monkeypatch.setattr(pyspiel.State, "resample_from_infostate", fails)
    with pytest.raises(InputError, match="sampler failed in a position of euchre"):
        flows.tournament(spiel("euchre"), ["ismcts(simulations=2)", "random"], deals=2, record=False)
