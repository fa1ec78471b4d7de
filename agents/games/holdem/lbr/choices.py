"""The response's moves. It takes the one that would win most if the hand were then called and checked down."""

from .....engine.betting import CALL, FOLD
from .....engine.capabilities import SizesBets
from .spots import Spot
from .variants import ALL_IN, Variant

_LEAST_GAIN = 1e-9
"""A move must beat a smaller one by this share of the stake, so that rounding decides no tie."""


def choose_move(spot: Spot, variant: Variant) -> float:
    """Pick a move for the response, which is to move. Of equally good ones it is the first of fold, call and bets."""
    if spot.street < variant.first_street:
        return CALL
    edges = spot.holding.choosing_edges(spot.street)
    mass = float(spot.reach.sum())
    values = {}
    if spot.own_paid < spot.stake:
        values[FOLD] = -spot.own_paid * mass
    lead = float(spot.reach @ edges)
    values[CALL] = spot.stake * lead
    for total in _bets(spot, variant):
        faced = spot.after(total)
        won_at_once = spot.target_paid * float(faced.folding_reach.sum())
        won_at_showdown = faced.stake * (lead - float(faced.folding_reach @ edges))
        values[total] = won_at_once + won_at_showdown
    good_enough = max(values.values()) - _LEAST_GAIN * spot.stake * mass
    return next(move for move, value in values.items() if value >= good_enough)


def _bets(spot: Spot, variant: Variant) -> list[float]:
    """List the distinct totals that a variant may bet or raise to. Any that covers the target's stack is the all-in."""
    if not variant.pot_shares:
        return []
    game = spot.state.game
    assert isinstance(game, SizesBets)
    sizes = game.bet_sizes(spot.state.view(spot.holding.seat))
    if sizes is None:
        return []
    covering = sizes.standing + spot.holding.effective_stack - spot.stake
    wanted = (sizes.most if share == ALL_IN else sizes.share_of_pot(share) for share in variant.pot_shares)
    allowed = (max(total, sizes.least) for total in wanted)
    return sorted({float(total if total < covering else sizes.most) for total in allowed})
