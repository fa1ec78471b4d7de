"""What an agent does with each strength: rows to draw for one random draw, and its shares over all of them."""

from typing import Any, NamedTuple

import numpy as np

from ....engine.agent import Agent
from ....engine.betting import CALL, FOLD
from ....engine.games.unit_war.game import UnitWar
from .probe import HAND_COLUMNS, STRENGTH, PolicyProbe, probing

STRENGTHS = 80
BETS = 40
_RAISES = 200
"""A portrait's grid has so many strengths and bets, and a call limit is found among so many raises."""

_SEEDS = 1000
"""An agent whose noise cannot be set gets one of so many seeds instead."""
_COMPILED_SAMPLES = 200_000
_BLACK_BOX_SAMPLES = 4_000


class Portrait(NamedTuple):
    """An agent's moves in both seats, for one random draw."""

    leading: list[dict[str, Any]]
    following: list[dict[str, Any]]


class ReplyShares(NamedTuple):
    """How often an agent makes each reply to a bet, and in how many hands that was counted."""

    folds: float
    calls: float
    raises: float
    samples: int


def takes_noise(game: UnitWar, agent: Agent) -> bool:
    """Tell whether an agent's random draw can be set. One in plain Python makes its own, and can only be sampled."""
    return agent.new_policy(game) is not None


def portrait(game: UnitWar, agent: Agent, noise: float = 0.5) -> Portrait:
    """Ask an agent for its moves, with the first random draw of each decision set to `noise`.

    The call limit is the largest raise that it calls, or else its bet.
    """
    strengths = (np.arange(STRENGTHS) + 0.5) / STRENGTHS
    hands = np.full((STRENGTHS, HAND_COLUMNS), noise)
    hands[:, STRENGTH] = strengths
    edges = np.linspace(game.ante, 1, BETS + 1)
    middles = (edges[:-1] + edges[1:]) / 2
    raises = np.tile(np.linspace(0, 1, _RAISES + 1), (STRENGTHS, 1))
    with probing(game, agent, round(_SEEDS * noise)) as probe:
        bets = probe.bets(hands)
        called_raises = np.where(probe.calls(hands, raises), raises, 0)
        limits = np.maximum(bets, called_raises.max(axis=1))
        replies = probe.replies(hands, np.tile(middles, (STRENGTHS, 1)))
    leading = [
        {"strength": strength, "bet": bet, "call_limit": limit}
        for strength, bet, limit in np.c_[strengths, bets, limits].tolist()
    ]
    following = [
        {
            "strength_from": row / STRENGTHS,
            "strength_to": (row + 1) / STRENGTHS,
            "bet_from": edges[column],
            "bet_to": edges[column + 1],
            "action": {FOLD: "fold", CALL: "call"}.get(move, "raise"),
            "raise_to": move if move >= 0 else None,
        }
        for (row, column), move in np.ndenumerate(replies)
    ]
    return Portrait(leading, following)


def reply_shares(game: UnitWar, agent: Agent) -> ReplyShares:
    """Count an agent's replies over uniform strengths, uniform bets from the ante to 1, and its own random draws."""
    rng = np.random.default_rng(0)
    with probing(game, agent, seed=0) as probe:
        samples = _COMPILED_SAMPLES if isinstance(probe, PolicyProbe) else _BLACK_BOX_SAMPLES
        replies = probe.replies(rng.random((samples, HAND_COLUMNS)), rng.uniform(game.ante, 1, (samples, 1)))
    return ReplyShares(
        folds=float(np.mean(replies == FOLD)),
        calls=float(np.mean(replies == CALL)),
        raises=float(np.mean(replies >= 0)),
        samples=samples,
    )
