"""What an agent does with each strength, as rows to draw."""

from typing import Any, NamedTuple

import numpy as np

from ....engine.agent import Agent
from ....engine.betting import CALL, FOLD
from ....engine.games.unit_war.game import UnitWar
from .probe import STRENGTH, probing

STRENGTHS, BETS = 80, 40
_RAISES = 200


class Portrait(NamedTuple):
    leading: list[dict[str, Any]]
    following: list[dict[str, Any]]


def portrait(game: UnitWar, agent: Agent, noise: float = 0.5) -> Portrait:
    """With every random draw set to `noise`. The call limit is the largest raise that it calls, or else its bet."""
    hands = np.full((STRENGTHS, 3), noise)
    hands[:, STRENGTH] = strengths = (np.arange(STRENGTHS) + 0.5) / STRENGTHS
    edges, raises = np.linspace(game.ante, 1, BETS + 1), np.tile(np.linspace(0, 1, _RAISES + 1), (STRENGTHS, 1))
    with probing(game, agent, round(1000 * noise)) as probe:
        bets = probe.bets(hands)
        limits = np.maximum(bets, (raises * probe.calls(hands, raises)).max(axis=1))
        replies = probe.replies(hands, np.tile((edges[:-1] + edges[1:]) / 2, (STRENGTHS, 1)))
    leading = [{"strength": s, "bet": b, "call_limit": c} for s, b, c in np.c_[strengths, bets, limits].tolist()]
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
