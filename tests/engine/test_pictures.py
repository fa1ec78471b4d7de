"""What the games' pictures say, and whether it can be read."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from sparring.engine import make_game
from sparring.engine.drawing import text_picture
from sparring.engine.files import TextFile
from sparring.engine.games.registry import GAMES

from .replaying import replay_file

SPECS = [*GAMES, "holdem(players=9)", "schafkopf(contracts=all)", "upset_downset(nodes=40)"]
PHONE_PIXELS = 358
OVERBET = """
variant = "NT"
antes = [0, 0, 0]
blinds_or_straddles = [1, 2, 0]
min_bet = 2
starting_stacks = [100, 100, 30]
actions = [
  "d dh p1 AsAd", "d dh p2 ????", "d dh p3 KsKd", "p3 cbr 6", "p1 cbr 100", "p2 f", "p3 cc",
  "p1 sm AsAd", "p3 sm KsKd", "d db 2c7h9c", "d db Jd", "d db Kh",
]
"""


def pot_in(picture):
    return re.search(r"Pot ([\d,.]*\d)", picture)[1]


def test_an_uploaded_hand_gives_uncalled_chips_back_when_the_betting_ends():
    """The pot is 30 + 30 + the folded big blind, and the other 70 of the all-in go back."""
    (hand,) = replay_file(TextFile("hand.phh", OVERBET))
    scenes = hand.scenes()
    assert [pot_in(picture) for _, picture in scenes[3:]] == ["9", "108", "108", *["62"] * 7]
    assert ">70<" in scenes[6][1]
    assert "62 · wins 32" in scenes[-1][1]


def test_the_first_televised_million_dollar_pot(shared_data):
    (hand,) = replay_file(TextFile.read(shared_data / "dwan-ivey-2009.phh"))
    scenes = hand.scenes()
    assert pot_in(scenes[-1][1]) == "1,109,500"


@pytest.mark.parametrize(
    ("spec", "actions", "pot"),
    [
        ("holdem", ["raise 50", "fold"], "4"),
        ("holdem", ["call", "check", "bet 10", "raise 90", "fold"], "24"),
        ("holdem(stack=[200, 30])", ["raise 200", "call"], "60"),
        ("holdem(stack=[200, 3], ante=5)", [], "6"),
        ("kuhn_poker", ["bet 1", "fold"], "2"),
        ("leduc_poker", ["bet 2", "call", "bet 4", "raise 8", "fold"], "14"),
        ("leduc_poker", ["bet 2", "call", "bet 4", "fold"], "6"),
        ("unit_war(ante=0.1)", ["bet 0.3", "raise 0.9", "fold"], "0.6"),
        ("unit_war(ante=0.1)", ["bet 0.3", "fold"], "0.2"),
    ],
)
def test_a_finished_hands_pot_leaves_out_what_was_not_called(spec, actions, pot):
    game = make_game(spec)
    state = game.new_state(1)
    for action in actions:
        state.apply(action)
    view = state.view(0)
    assert pot_in(game.draw(view, ["a", "b"])) == pot
    if game.name != "unit_war":
        assert pot_in(str(view)) == pot


def text_sizes(element, scale=1.0):
    if found := re.search(r"scale\(([\d.]+)\)", element.get("transform", "")):
        scale *= float(found[1])
    if element.get("font-size") and element.text:
        yield scale * float(element.get("font-size"))
    for child in element:
        yield from text_sizes(child, scale)


def smallest_text_on_a_phone(picture):
    narrow = ElementTree.fromstring(picture).find("*[@data-layout='narrow']")
    return min(text_sizes(narrow)) * PHONE_PIXELS / float(narrow.get("data-view-box").split()[2])


@pytest.mark.parametrize("spec", SPECS)
def test_no_text_is_under_eleven_pixels_on_a_phone(spec):
    game = make_game(spec)
    state = game.new_state(1)
    rng = np.random.default_rng(0)
    while state.to_move is not None:
        state.apply(game.random_action(state.view(state.to_move), rng))
        assert smallest_text_on_a_phone(game.draw(state.view(0), ["name"] * game.seats)) >= 11


def test_a_long_line_of_text_is_wrapped_rather_than_shrunk():
    picture = text_picture("You may: " + ", ".join(map(str, range(300))))
    assert smallest_text_on_a_phone(picture) >= 11
    assert picture.count("299<") == 2
