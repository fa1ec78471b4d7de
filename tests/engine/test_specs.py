import pytest

from sparring.agents.registry import split_label
from sparring.engine import InputError, make_game
from sparring.engine.specs import format_spec, parse_spec


@pytest.mark.parametrize("text", ["unit_war(ante=0.1)", " Unit-War ( ANTE = .10, ) ", "UNIT WAR(ante=1e-1)"])
def test_spellings_of_one_game_have_one_identity(text):
    assert make_game(text).identity == "unit_war(ante=0.1)#v1"


def test_defaults_and_whole_numbers_do_not_change_an_identity():
    assert make_game("unit_war(ante=0.001)").identity == make_game("unit_war()").identity == "unit_war#v1"
    assert make_game("unit_war(ante=1)").identity == make_game("unit_war(ante=1.0)").identity


def test_literals_round_trip():
    arguments = {"a": [[1, -2.5], []], "b": True, "c": None, "d": 'it\'s "so" (é)'}
    assert parse_spec(format_spec("x", arguments)) == ("x", arguments)
    assert parse_spec("x(a=cnn, b=False)") == ("x", {"a": "cnn", "b": False})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("unitwar", "Did you mean unit_war"),
        ("unit_war(anet=1)", "Did you mean ante"),
        ("unit_war(ante=2)", "less than or equal to 1"),
        ("unit_war(ante=true)", "valid number"),
        ("unit_war(ante=1e999)", "finite"),
        ("unit_war(0.1)", "name\\(key=value"),
        ("unit_war(ante=0.1", "cannot read"),
        ("unit_war(ante=0.1)(x=1)", "cannot read"),
        ("unit_war(ante=0.1, ante=0.2)", "each key once"),
        ("unit_war(ante=0.1, Ante=0.2)", "given twice"),
        ("unit_war(ante=print(1))", "not a number"),
        ("unit_war(ante=" + "[" * 500 + ")", "cannot read"),
        ("", "unknown game"),
    ],
)
def test_a_bad_spec_names_the_cause(text, words):
    with pytest.raises(InputError, match=words):
        make_game(text)


def test_labels():
    assert split_label("big = daikon(bet=1)") == ("big", "daikon(bet=1)")
    assert split_label("daikon(bet=1)") == ("daikon(bet=1)", "daikon(bet=1)")
    assert split_label("Ada (v=2)=carrot") == ("Ada (v=2)", "carrot")
