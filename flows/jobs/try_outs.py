"""The short try-out that a bot gets against `random`."""

from scipy import special

from ...agents.uniform import Random
from ...engine.agent import Agent
from ...engine.game import Game
from ...engine.match import MATCH_DEALS, Match
from ...engine.referee import Limits, private_seed
from .tables_in_play import alone_among

TRY_OUT_DEALS = 32
_TIME_ALLOWANCE = 2
"""A try-out gets this many times its fair share of the time bank."""
_FALSE_ALARM_CHANCE = 0.001


def try_out(game: Game, agent: Agent, seed: int, limits: Limits) -> Match:
    """Make a try-out, on other deals than the league's. Its games are kept, so that compiled agents are timed too."""
    lineup = alone_among(agent, Random(), game.seats)
    return Match(game, lineup, private_seed(seed, "try-out"), limits, kept_deals=TRY_OUT_DEALS)


def try_out_limits(limits: Limits, deals: int) -> Limits:
    """Cut the time bank of a league with so many deals to the try-out's length, but leave the benefit of the doubt."""
    if limits.time_bank is None:
        return limits
    share = _TIME_ALLOWANCE * TRY_OUT_DEALS / min(deals, MATCH_DEALS)
    return limits._replace(time_bank=share * limits.time_bank)


def is_surely_over(faults: int, moves: int, rate: float) -> bool:
    """Tell whether so many faults would be very unlikely for a bot with this fault rate, by a binomial test."""
    return faults > 0 and bool(special.bdtrc(min(faults, moves) - 1, moves, rate) < _FALSE_ALARM_CHANCE)
