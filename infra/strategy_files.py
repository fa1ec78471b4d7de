"""A solved strategy, or any agent's policy in a small game, as CSV and JSON; and a range as text."""

import csv
import io
import itertools
import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic_core import to_json

from ..agents.algorithms.cfr.analysis import Analysis, all_decisions, count_rows
from ..agents.algorithms.cfr.breakdown import board_at
from ..agents.algorithms.cfr.flat_form import FlatForm
from ..agents.algorithms.cfr.stated import stated_policy, stated_solution
from ..engine.agent import Agent
from ..engine.capabilities import HasPublicTree
from ..engine.cards.ranges import HANDS, weighted_text, write_range
from ..engine.errors import InputError
from ..engine.game import Game, as_plain
from ..engine.trees.public_tree import START, Place

MAX_ARTIFACT_CELLS = 100_000
"""Larger strategies are only written on request."""
MAX_ROWS_WITH_CARDS = 1_000_000
"""A tree that turn and river cards multiply is written whole only up to this many rows, as a spreadsheet holds."""
_DECIMALS = 7


def _rows(analysis: Analysis, line: str | None) -> Iterator[dict[str, Any]]:
    """Give the rows of the decision that a line leads to, or without one those of every decision."""
    tree = analysis.tree
    if line is not None:
        return analysis.rows([tree.place(line)])
    if tree.streets > 1:
        rows = count_rows(tree)
        if rows > MAX_ROWS_WITH_CARDS:
            raise InputError(
                f"the whole strategy takes about {rows:,} rows, more than the limit of {MAX_ROWS_WITH_CARDS:,};"
                f' write one decision, with --line {START} or --line "{tree.line(1)}"'
            )
    return analysis.rows(all_decisions(tree))


def strategy_csv(analysis: Analysis, line: str | None = None) -> str:
    """Write a row for each hand and action, at the decision that a line leads to, or else at every decision."""
    text = io.StringIO()
    writer = csv.DictWriter(text, ["line", "player", "hand", "reach", "action", "probability", "ev"])
    writer.writeheader()
    writer.writerows(_rows(analysis, line))
    return text.getvalue()


def strategy_json(game: str, analysis: Analysis, line: str | None = None) -> str:
    """Write the probabilities by line, hand and action."""
    strategy = {
        written_line: {
            hand: {row["action"]: row["probability"] for row in rows}
            for hand, rows in itertools.groupby(decision, key=lambda row: row["hand"])
        }
        for written_line, decision in itertools.groupby(_rows(analysis, line), key=lambda row: row["line"])
    }
    return json.dumps({"game": game, "strategy": strategy}, indent=1)


def range_text(analysis: Analysis, place: Place, player: int, board: int, action: str | None = None) -> str:
    """Write the range that a player brings to a decision, or the part of the mover's that takes an action there.

    `board` is the mask of the cards that are given at the root. The text is empty if no hand has any weight.
    """
    tree = analysis.tree
    weights = analysis.solution.reach_at(place)[player]
    if action is not None:
        taken = tree.children(place.node).index(tree.child(place.node, action))
        weights = weights * analysis.solution.strategy_at(place)[taken]
    if tree.holdings.cards is None:
        return weighted_text(zip(tree.holdings.names[::-1], weights[::-1], strict=True))
    by_mask = dict(zip(tree.holdings.masks.tolist(), weights, strict=True))
    return write_range(np.array([by_mask.get(hand, 0.0) for hand in HANDS.tolist()]), board_at(place, board))


def policy_csv(game: Game, agent: Agent, line: str | None = None, *, fold_is_zero: bool = False) -> str:
    """Write a row for each decision and action. A plain game's texts are a user's, so they are guarded."""
    import pandas as pd

    from .exports import safe_csv

    if isinstance(game, HasPublicTree):
        return strategy_csv(Analysis(stated_solution(game, agent), fold_is_zero=fold_is_zero), line)
    return safe_csv(pd.DataFrame(_flat_rows(game, agent)))


def policy_json(game: Game, agent: Agent, line: str | None = None) -> str:
    """Write an agent's probabilities. In a plain game they are by player too, since a line may hide moves."""
    if isinstance(game, HasPublicTree):
        return strategy_json(game.spec, Analysis(stated_solution(game, agent)), line)
    by_player: dict[int, dict[str, dict[str, dict[str, float]]]] = {}
    for row in _flat_rows(game, agent):
        by_observation = by_player.setdefault(row["player"], {}).setdefault(row["line"], {})
        by_observation.setdefault(row["observation"], {})[row["action"]] = row["probability"]
    return json.dumps({"game": game.spec, "strategy": by_player}, indent=1)


def openspiel_json(game: Game, agent: Agent) -> str:
    """Write OpenSpiel's name for the game, and the table that `pyspiel.TabularPolicy` takes. Nothing is rounded."""
    from ..agents import openspiel_policy

    policy = openspiel_policy(game, agent)
    table = {
        key: [(action, policy.action_probability_array[row, action]) for action in policy.states[row].legal_actions()]
        for key, row in policy.state_lookup.items()
    }
    return json.dumps({"game": str(policy.game), "policy": table})


def _flat_rows(game: Game, agent: Agent) -> Iterator[dict[str, Any]]:
    """Give a row for each information set and action. Its `reach` is by the player's own moves."""
    form, strategy = stated_policy(game, agent)
    assert isinstance(form, FlatForm)
    probabilities = strategy[:, 0].tolist()
    reach = [1.0] * len(probabilities)
    last_moves = form.tree.decisions["parent"].tolist()
    for (state, places), last_move in zip(form.decision_states(), last_moves, strict=True):
        assert state.to_move is not None
        view: Any = state.view(state.to_move)
        line = ", ".join(move.action for move in view.history) or START
        seen = view.observation
        observation = seen if isinstance(seen, str) else to_json(seen, fallback=as_plain).decode()
        for action, place in places.items():
            reach[place] = reach[last_move] * probabilities[place]
            yield {
                "line": line,
                "player": state.to_move + 1,
                "observation": observation,
                "reach": round(reach[last_move], _DECIMALS),
                "action": action,
                "probability": round(probabilities[place], _DECIMALS),
            }
