"""Judging a learned response, on deals that its training never saw."""

from typing import NamedTuple

import numpy as np

from ...agents.learning.playing import alone_against, move_seconds
from ...engine.agent import Agent
from ...engine.game import Game
from ...engine.match import Match
from ...engine.ratings.estimate import Estimate, bucket_sizes
from ...engine.ratings.tally import Tally
from ...engine.referee import private_seed
from .runner import Runner

_SECONDS = 10.0
"""By default the judging takes about this long, by an estimate that is the same everywhere."""
_LEAST_DEALS = 200
_MOST_DEALS = 2_000_000


class Judgement(NamedTuple):
    """What a response won on fresh deals."""

    gain: Estimate
    """This is what the response wins in a seat, beyond what the target itself would win there."""
    deals: int
    faults: int
    """This counts the target's faults."""


def _usual_deals(game: Game, response: Agent, target: Agent) -> int:
    """Choose a round number of deals that takes about the usual time."""
    a_round = move_seconds(game, response) + (game.seats - 1) * move_seconds(game, target)
    deals = int(_SECONDS / (a_round * game.typical_moves + game.deal_cost))
    return min(_MOST_DEALS, max(_LEAST_DEALS, round(deals, 1 - len(str(deals)))))


def _first_slots_mean(match: Match, deals: int, runner: Runner) -> tuple[Estimate, int]:
    """Play a match, and return the first slot's mean return with the number of the others' faults."""
    played = match.play(0, deals, lambda _: runner.check())
    tally = Tally(bucket_sizes(0, deals) * match.game.seats, {0: np.array(played.totals[0])}, len(played.game_hashes))
    return tally.mean_of(0, match.game), sum(played.faults[1:])


def judge(game: Game, response: Agent, target: Agent, seed: int, deals: int | None, runner: Runner) -> Judgement:
    """Measure a response. It plays each deal from every seat, among copies of the target, as in a tournament."""
    deals = deals or _usual_deals(game, response, target)
    fresh_seed = private_seed(seed, "judging")
    gain, faults = _first_slots_mean(alone_against(game, response, target, fresh_seed), deals, runner)
    if not game.zero_sum:  # elsewhere copies of one agent win nothing, on average over the seats
        own, _ = _first_slots_mean(alone_against(game, target, target, fresh_seed), deals, runner)
        gain -= own
    return Judgement(gain, deals, faults)
