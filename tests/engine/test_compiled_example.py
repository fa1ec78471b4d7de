"""The game of docs/compiled-game.md works, and the page shows its very code."""

import importlib
import re

import numpy as np
import pytest

from sparring.agents import make_agent
from sparring.engine import make_env
from sparring.engine.conformance import check_agent, check_game
from sparring.engine.env.compiled_backend import CompiledBackend
from sparring.engine.match import Match


@pytest.fixture
def nim(repository, monkeypatch):
    monkeypatch.syspath_prepend(repository / "examples")
    return importlib.import_module("nim.game").Nim


@pytest.mark.parametrize("largest", [1, 21, 32])
def test_it_keeps_the_contract(nim, largest):
    game = nim(largest=largest)
    check_game(game)
    check_agent(game, make_agent(game, "random"), make_agent(game, "random"))


def test_search_beats_random_in_compiled_code(nim):
    game = nim()
    match = Match(game, [make_agent(game, "mcts(c=1.4)"), make_agent(game, "random")], seed=1)
    assert match.runs_compiled
    deals = 100
    assert np.sum(match.play(0, deals).totals[0]) / (deals * game.seats) > 0.5


def test_leaving_a_multiple_of_four_wins_in_the_compiled_environment(nim):
    env = make_env(nim(), size=200, seed=1, auto_reset=False)
    assert isinstance(env.backend, CompiledBackend)
    batch = env.reset()
    heaps = batch.observation.argmax(axis=1) + 1
    assert set(heaps) == set(range(1, 22))
    while not batch.done.all():
        stones = batch.observation.argmax(axis=1) + 1
        batch = env.step(np.maximum(stones % 4, 1) - 1)
    assert (batch.returns[:, 0] == np.where(heaps % 4, 1, -1)).all()


def test_the_page_shows_all_of_its_code(repository):
    def code_lines(text):
        return [line for line in text.splitlines() if line and not line.startswith(('"""', "from .view"))]

    page = (repository / "docs" / "compiled-game.md").read_text()
    *shown, _checks = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    files = [(repository / "examples" / "nim" / name).read_text() for name in ("view.py", "game.py")]
    assert code_lines("".join(shown)) == code_lines("".join(files))
