"""The short try-out that a bot gets against `random`."""

from scipy import special

from ...agents.uniform import Random
from ...engine.agent import Agent
from ...engine.game import Game
from ...engine.match import MATCH_DEALS, Match
from ...engine.referee import Limits, private_seed

TRY_OUT_DEALS = 32
_DOUBT = 2


def try_out(game: Game, agent: Agent, seed: int, limits: Limits) -> Match:
    """It has other deals than the league. Its games are kept, so that compiled agents are timed too."""
    return Match(game, [agent, *[Random()] * (game.seats - 1)], private_seed(seed, "try-out"), limits, TRY_OUT_DEALS)


def try_out_limits(limits: Limits, deals: int) -> Limits:
    """Cut the time bank of a league with so many deals to the try-out's length, but leave the benefit of the doubt."""
    if limits.time_bank is None:
        return limits
    share = _DOUBT * TRY_OUT_DEALS / min(deals, MATCH_DEALS)
    return limits._replace(time_bank=share * limits.time_bank)


def is_surely_over(faults: int, moves: int, rate: float) -> bool:
    """Whether so many faults would have less than one chance in a thousand at this rate."""
    return faults > 0 and bool(special.bdtrc(min(faults, moves) - 1, moves, rate) < 0.001)
