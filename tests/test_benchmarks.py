"""The benchmarks' own machinery. Nothing here is timed."""

import subprocess
import sys

import numpy as np
import pytest

from sparring.agents import make_agent
from sparring.engine import make_game
from sparring.engine.compiled.match import CompiledMatch
from sparring.engine.ratings.estimate import BUCKETS


@pytest.mark.parametrize(("figure", "status"), [(2, 0), (0.5, 1)])
def test_a_missed_target_fails_the_run(repository, figure, status):
    code = f"from benchmarks.measure import run, show; run([lambda: show('Speed', {figure}, at_least=1)])"
    ended = subprocess.run([sys.executable, "-c", code], cwd=repository, capture_output=True, text=True, check=False)
    assert (ended.returncode, "Speed: 0.5×" in ended.stderr) == (status, bool(status))


def test_one_rotation_plays_each_of_the_twins_games_once():
    game = make_game("schafkopf")
    match = CompiledMatch(game, [make_agent(game, "random").new_policy(game) for _ in range(4)], seed=1)
    once, rotated = np.zeros((2, 4, BUCKETS))
    match.play(0, 50, once, rotations=1)
    match.play(0, 50, rotated)
    assert once[:, :50].any(axis=0).all()
    assert not rotated.any()  # each twin has had every seat of the very same game
