"""A solved strategy as CSV and JSON."""

import csv
import io
import itertools
import json

from ...agents.algorithms.cfr.analysis import Analysis

MAX_ARTIFACT_CELLS = 100_000
"""Larger strategies are only written on request."""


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
