"""A solved strategy, or any agent's policy in a small game, as CSV and JSON."""

import csv
import io
import itertools
import json
from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from ...agents.algorithms.cfr.analysis import Analysis
from ...agents.algorithms.cfr.flat_form import FlatForm
from ...agents.algorithms.cfr.stated import stated_policy
from ...agents.algorithms.cfr.strategy import solvable
from ...engine.agent import Agent
from ...engine.game import Game, as_plain
from ...engine.trees.public_tree import START

MAX_ARTIFACT_CELLS = 100_000
"""Larger strategies are only written on request."""
_DECIMALS = 7


def strategy_csv(analysis: Analysis) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, ["line", "player", "hand", "reach", "action", "probability", "ev"])
    writer.writeheader()
    writer.writerows(analysis.rows())
    return text.getvalue()


def strategy_json(game: str, analysis: Analysis) -> str:
    """The probabilities by line, hand and action."""
    strategy = {
        line: {
            hand: {row["action"]: row["probability"] for row in rows}
            for hand, rows in itertools.groupby(decision, key=lambda row: row["hand"])
        }
        for line, decision in itertools.groupby(analysis.rows(), key=lambda row: row["line"])
    }
    return json.dumps({"game": game, "strategy": strategy}, indent=1)


def policy_csv(game: Game, agent: Agent) -> str:
    """Write a row for each decision and action. A plain game's texts are a user's, so they are guarded."""
    import pandas as pd

    from ...infra.exports import safe_csv

    tree, strategy = stated_policy(game, agent)
    if isinstance(tree, FlatForm):
        return safe_csv(pd.DataFrame(_flat_rows(tree, strategy[:, 0].tolist())))
    return strategy_csv(Analysis(solvable(game).public_tree, strategy))


def policy_json(game: Game, agent: Agent) -> str:
    """In a plain game the probabilities are by player, line, observation and action, since a line may hide moves."""
    tree, strategy = stated_policy(game, agent)
    if not isinstance(tree, FlatForm):
        return strategy_json(game.spec, Analysis(solvable(game).public_tree, strategy))
    by_player: dict[int, dict[str, dict[str, dict[str, float]]]] = {}
    for row in _flat_rows(tree, strategy[:, 0].tolist()):
        by_observation = by_player.setdefault(row["player"], {}).setdefault(row["line"], {})
        by_observation.setdefault(row["observation"], {})[row["action"]] = row["probability"]
    return json.dumps({"game": game.spec, "strategy": by_player}, indent=1)


def openspiel_json(game: Game, agent: Agent) -> str:
    """Write OpenSpiel's name for the game, and the table that `pyspiel.TabularPolicy` takes. Nothing is rounded."""
    from ...agents import openspiel_policy

    policy = openspiel_policy(game, agent)
    table = {
        key: [(action, policy.action_probability_array[row, action]) for action in policy.states[row].legal_actions()]
        for key, row in policy.state_lookup.items()
    }
    return json.dumps({"game": str(policy.game), "policy": table})


def _flat_rows(form: FlatForm, probabilities: list[float]) -> Iterator[dict[str, Any]]:
    """Give a row for each information set and action. Its `reach` is by the player's own moves."""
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
