"""A player's decisions, each beside what an agent would have done."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .agent import Agent
from .betting import rounded
from .capabilities import ValuesMoves
from .formatting import chips_text
from .game import Game, State
from .hints import Hint, hint_for
from .ratings.estimate import Estimate
from .transcripts import AGGRESSIVE_KINDS, GameKey, transcript_of
from .trees.public_tree import START

_HINT_SECONDS = 0.1
_SITUATION = {
    "street": "{}",
    "position": "{}",
    "contract": "{}",
    "hand": "holding {}",
    "strength": "strength {}",
    "board": "board {}",
    "pot": "pot {}",
    "to_call": "{} to call",
    "line": "after {}",
    "trick": "after {}",
}
"""These columns of the decisions table sum a position up, where its game has them."""


class Cost(NamedTuple):
    """What a move gives away against the best one, by the agent's values and in the game's raw unit."""

    best: str
    amount: float
    ci95: tuple[float, float] | None
    """This is the amount's 95% interval. Exact values have none."""


class ReviewedDecision(NamedTuple):
    """This is one of the player's moves, with the agent's advice and what the move cost."""

    game: GameKey
    move: int
    seat: int
    situation: str
    action: str
    advice: Hint
    cost: Cost | None

    @property
    def agreement(self) -> float:
        """Give the chance that the agent makes this move. A bet counts as the same whatever its size."""
        kind = self.action.partition(" ")[0]
        if kind not in AGGRESSIVE_KINDS:
            return self.advice.chances.get(self.action, 0)
        return sum(chance for move, chance in self.advice.chances.items() if move.split()[0] == kind)


def _situation(columns: Mapping[str, Any]) -> str:
    parts = []
    for name, wording in _SITUATION.items():
        value = columns.get(name)
        if value and value != START:
            is_number = isinstance(value, float | int)
            parts.append(wording.format(rounded(chips_text(value)) if is_number else value))
    return ", ".join(parts) or f"move {columns['move'] + 1}"


def cost_of(values: Mapping[str, Sequence[float]], action: str) -> Cost | None:
    """Compare the moves' values, of which there is one each if they are exact, and else one from each search.

    Half of the searches choose the best move and the others measure it, or the luckiest move would seem the best.
    """
    if action not in values:
        return None
    half = len(values[action]) // 2
    best = max(values, key=lambda move: (np.mean(values[move][: half or 1]), move == action))
    losses = np.subtract(values[best][half:], values[action][half:])
    amount = float(losses.mean())
    if len(losses) == 1 or best == action:
        return Cost(best, amount, None)
    return Cost(best, amount, Estimate.of_ratio(losses, np.ones(len(losses))).ci95)


def review_game(
    game: Game, key: GameKey, start: State, moves: Sequence[str], players: Sequence[str], player: str, adviser: Agent
) -> Iterator[ReviewedDecision]:
    """Go through the moves of one player that were real choices. The agent gets that player's view."""
    state = start.copy()
    for columns, action in zip(transcript_of(game, start, moves, players).decisions(), moves, strict=True):
        if columns["agent"] == player and len(state.legal_actions()) > 1:
            rng = np.random.default_rng([*key, columns["move"]])
            advice = hint_for(game, state, adviser, rng, _HINT_SECONDS)
            values = adviser.move_values(game, state, rng) if isinstance(adviser, ValuesMoves) else {}
            cost = cost_of(values, action)
            yield ReviewedDecision(key, columns["move"], columns["seat"], _situation(columns), action, advice, cost)
        state.apply(action)


def costliest_first(decisions: Sequence[ReviewedDecision]) -> list[ReviewedDecision]:
    """Sort by cost. Those without one stay in the order of play, at the end."""
    return sorted(
        decisions, key=lambda decision: (decision.cost is None, -decision.cost.amount if decision.cost else 0)
    )
