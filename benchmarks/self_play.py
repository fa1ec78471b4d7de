"""Distinct games between copies of one agent, and how many moves they have."""

import itertools
from collections.abc import Callable
from statistics import mean

import numpy as np

from sparring.agents import make_agent
from sparring.engine.compiled.match import CompiledMatch
from sparring.engine.compiled.rules import CompiledGame
from sparring.engine.match import Match
from sparring.engine.ratings.estimate import BUCKETS

_DEALS_A_CALL = 50_000
_SAMPLED_DEALS = 500


def distinct_games(game: CompiledGame, spec: str) -> Callable[[], int]:
    """Make a function that plays new deals and counts them.

    Each is played in one rotation. The others would repeat it, and the processor would learn its branches.
    """
    agent = make_agent(game, spec)
    match = CompiledMatch(game, [agent.new_policy(game) for _ in range(game.seats)], seed=1)
    totals = np.zeros((game.seats, BUCKETS))
    starts = itertools.count(step=_DEALS_A_CALL)

    def play() -> int:
        first = next(starts)
        match.play(first, first + _DEALS_A_CALL, totals, rotations=1)
        return _DEALS_A_CALL

    return play


def moves_a_game(game: CompiledGame, spec: str) -> float:
    """Count the players' moves in a sample of those same games."""
    match = Match(game, [make_agent(game, spec)] * game.seats, seed=1, kept_deals=_SAMPLED_DEALS)
    return mean(len(played.moves) for played in match.play_refereed(0, _SAMPLED_DEALS).games)
