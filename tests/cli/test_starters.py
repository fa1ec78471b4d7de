"""`sparring new bot`, and `sparring check --view`."""

import dataclasses
import importlib
import json
import re
import shlex

import numpy as np
import pytest

from sparring.agents import make_agent
from sparring.cli.saved_views import check_answer, read_view_file
from sparring.cli.starter import starter_of, write_starter
from sparring.engine import IllegalActionError, make_game
from sparring.engine.game import view_json
from sparring.engine.games.registry import GAMES
from sparring.engine.match import Match
from sparring.engine.referee import Limits

SPECS = [
    *(name for name in GAMES if name != "openspiel"),
    "holdem(players=6, ante=1, stack=[3, 200, 50, 7, 100, 1])",
    "holdem(players=3, freezeout=true, level_hands=2)",
    "unit_war(ante=1)",
    "schafkopf(contracts=all)",
    pytest.param('openspiel(name="kuhn_poker")', marks=pytest.mark.slow),
    "examples/games/bluff.py:Bluff(cards=5)",
    "examples/games/pig.py",
]
KUHN_VIEW = {
    "seat": 1, "hand": "Q", "board": "", "pot": 3, "to_call": 1, "legal_actions": ["fold", "call"], "min_bet": None,
    "max_bet": None, "history": [[0, "bet 1"]], "line": "bet 1", "opponent_hand": None,
}  # fmt: skip


def played(game, bot, opponent, deals):
    """Play in this process, where a fault raises."""
    agents = [make_agent(game, str(bot)), *[make_agent(game, opponent)] * (game.seats - 1)]
    return Match(game, agents, 1, Limits(debug=True)).play_refereed(0, deals)


@pytest.fixture
def unhosted(monkeypatch):
    """Save the start of a process for each bot that will play in this one."""
    monkeypatch.setattr("sparring.agents.outside.bot.UserBot.check", lambda *_: None)


@pytest.mark.parametrize("spec", SPECS)
def test_every_game_has_a_starter_that_plays_and_a_readme_that_fits(spec, tmp_path, repository, monkeypatch, unhosted):
    monkeypatch.chdir(repository)
    game = make_game(spec)
    folder = tmp_path / "ada's bot"
    write_starter(spec, folder)
    assert played(game, folder, "random", 12).timed_moves[0] > 0

    readme = (folder / "README.md").read_text()
    (tmp_path / "view.json").write_text(re.search(r"```json\n(.*?)```", readme, re.DOTALL)[1])
    view = read_view_file(game, tmp_path / "view.json").view
    assert f"| `seat` | `{view.seat}` |" in readme
    sent = {field.name for field in dataclasses.fields(view)} & set(json.loads(view_json(view)))
    assert sent <= set(starter_of(game).fields)
    commands = [shlex.split(line, comments=True) for line in readme.splitlines() if line.startswith("sparring ")]
    assert {make_game(command[2], folder).identity for command in commands} == {game.identity}


@pytest.mark.slow
@pytest.mark.parametrize("opponent", ["random", "check_call"])
def test_the_holdem_starter_beats_the_simplest_bots(opponent, tmp_path, unhosted):
    write_starter("holdem", tmp_path)
    buckets = np.array(played(make_game("holdem"), tmp_path / "bot.py", opponent, 512).totals[0])
    assert buckets.mean() > 3 * buckets.std() / len(buckets) ** 0.5


@pytest.mark.slow
def test_the_suggested_command_passes_and_nothing_is_written_over(sparring, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    suggested = shlex.split(sparring("new", "bot", "holdem(players=3)").out.splitlines()[-1])
    assert sparring(*suggested[1:], "--deals", 10, "--json").json["faults"] == 0
    (tmp_path / "my_bot" / "bot.py").unlink()
    (tmp_path / "my_bot" / "README.md").write_text("mine")
    again = sparring("new", "bot", "holdem")
    assert (again.status, "README.md is already there" in again.err) == (2, True)
    assert [path.read_text() for path in (tmp_path / "my_bot").iterdir()] == ["mine"]


def test_an_unknown_game_leaves_no_folder(refused, tmp_path):
    refused(["new", "bot", "holdme", tmp_path / "ada"], "Did you mean holdem")
    assert not (tmp_path / "ada").exists()


@pytest.mark.parametrize("spec", [spec for spec in SPECS if isinstance(spec, str)])
def test_a_view_judges_answers_as_the_rules_do(spec, repository):
    def allows(judge, *arguments):
        try:
            judge(*arguments)
        except IllegalActionError:
            return False
        return True

    game = make_game(spec, repository)
    rng = np.random.default_rng(0)
    answers = ["fold", "CHECK", "call", "bet", "raise", "raise 8", "eo", "pass", "hold", "3", None, True, [1], {}]
    answers += [-1, 0, 0.5, 1, 2, 4, 4.5, 8, 100, 10**400, float("nan")]
    for deal in range(3):
        state = game.new_state(1, deal)
        while state.to_move is not None:
            view = state.view(state.to_move)
            for answer in [*answers, *view.legal_actions]:
                assert allows(check_answer, view, answer) == allows(state.copy().apply, answer), (view, answer)
            state.apply(game.random_action(view, rng))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("def act(self, view, rng): return {}[view.hand]", "crash"),
        ("def act(self, view, rng): return f'bet {view.pot + 5}'", "illegal"),
        ("def act(self, view, rng): return 'call'\n    def observe(self, view, returns): {}[returns]", "crash"),
    ],
)
def test_the_view_that_check_prints_repeats_its_fault(source, kind, sparring, bot, tmp_path):
    spec = bot(f"class Bot:\n    {source}")
    first = sparring("check", "kuhn_poker", spec, "--deals", 2)
    (tmp_path / "view.json").write_text(first.out.splitlines()[-1])
    again = sparring("check", "kuhn_poker", spec, "--view", tmp_path / "view.json", "--json")
    fault = json.loads(again.out)["fault"]
    assert (again.status, fault["kind"]) == (1, kind)
    assert f"The first ({kind}): {fault['message']}" in first.out
    with pytest.raises(KeyError if kind == "crash" else RuntimeError):
        sparring("check", "kuhn_poker", spec, "--view", tmp_path / "view.json", "--debug")


@pytest.mark.slow
def test_a_program_gets_the_view_however_it_was_saved(sparring, tmp_path):
    program = tmp_path / "echo.sh"
    program.write_text(
        '#!/bin/sh\nread start; echo {}\nread view; echo "$view" >&2; echo \'{"action": "call"}\'; read end\n'
    )
    (tmp_path / "view.json").write_text(json.dumps(KUHN_VIEW, indent=2), encoding="utf-8-sig", newline="\r\n")
    answer = sparring("check", "kuhn_poker", program, "--view", tmp_path / "view.json", "--json").json
    assert (answer["action"], answer["passed"], json.loads(answer["printed"])) == ("call", True, {"view": KUHN_VIEW})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (json.dumps(KUHN_VIEW)[:-9], "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[]", "one JSON object"),
        ('{"seat": 0, "strength": 0.5}', "no view of kuhn_poker (hand: Field required)"),
        (json.dumps(KUHN_VIEW | {"seat": 2}), "only 2 seats"),
        (json.dumps(KUHN_VIEW | {"history": [[0, "fold"]]}), "do not fit together"),
        (json.dumps(KUHN_VIEW | {"legal_actions": []}), '"returns": [0, 0]'),
        (json.dumps(KUHN_VIEW), "a bot of your own"),
    ],
    ids=range(8),
)
def test_a_bad_view_is_refused(text, words, refused, tmp_path):
    (tmp_path / "view.json").write_text(text)
    refused(["check", "kuhn_poker", "random", "--view", tmp_path / "view.json"], words)


def test_a_game_without_a_starter_gets_a_general_one(tmp_path, repository, monkeypatch, unhosted):
    monkeypatch.syspath_prepend(repository / "examples")
    game = importlib.import_module("nim.game").Nim()
    starter = starter_of(game)
    assert list(starter.fields) == ["seat", "stones", "legal_actions", "history"]
    (tmp_path / "bot.py").write_text(starter.bot)
    assert played(game, tmp_path / "bot.py", "random", 12).timed_moves[0] > 0
