"""The stored games that pages may show. A league plays the same deals all term, so visitors get none of its own."""

from typing import Any

import pandas as pd

from ..engine.game import Game
from ..infra.stored_games import stored_games
from ..infra.workspace import Workspace
from .access import is_read_only
from .data import ask, remembered

# A tournament on a league's seed has the league's cards too, and a run whose record is damaged may be a league's.
_RUNS = """
    SELECT run_id, game, kind || ' of ' || regexp_replace(game, '#v\\w+$', '') || ' (' || run_id || ')' AS name
    FROM runs SEMI JOIN games USING (run_id)
    WHERE NOT ($1 AND kind = 'table' AND status != 'completed')  -- its players could see what the others folded
    AND NOT ($1 AND seed IN (SELECT seed FROM runs WHERE kind IN ('league', 'unknown'))) ORDER BY started DESC
"""


def runs_with_games() -> pd.DataFrame:
    return ask(_RUNS, is_read_only())


@remembered
def games_of(run_id: str) -> tuple[Game, list[dict[str, Any]]]:
    return stored_games(Workspace.open(), run_id)
