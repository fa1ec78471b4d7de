"""The stored games that pages may show.

Visitors get none of a league's, since it plays the same deals all term. Nor do they get the owner's own games and
imports.
"""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from ..engine.game import Game
from ..engine.games.registry import READERS
from ..engine.transcripts import GameKey
from ..infra.runs import IMPORT, KINDS_WITHOUT_JOB
from ..infra.stored_games import stored_games
from ..infra.workspace import Workspace
from .access import is_read_only
from .controls import choose
from .data import ask, remembered
from .url_state import link

# $1 is whether the reader is a visitor, $2 the kinds of run without a job, and $3 the kind of an import.
# A tournament on a league's seed has the league's cards too, and a run whose record is damaged may be a league's.
_RUNS = """
    SELECT run_id, game, kind,
        kind || ' of ' || regexp_replace(game, '#v\\w+$', '') || if(list_contains($2, kind), ': ' || title, '')
        || ' (' || run_id || ')' AS name
    FROM runs WHERE (run_id IN (SELECT run_id FROM games) OR kind = $3)
    AND NOT ($1 AND list_contains($2, kind))
    AND NOT ($1 AND kind = 'table' AND status != 'completed')  -- its players could see what the others folded
    AND NOT ($1 AND seed IN (SELECT seed FROM runs WHERE kind IN ('league', 'unknown'))) ORDER BY started DESC
"""

RECORD_SUFFIXES = [suffix.removeprefix(".") for suffix in READERS]
"""These are the types of file that an upload of records may have."""
WATCH_COLUMN = st.column_config.LinkColumn(display_text="watch")
"""A table shows the addresses from `watch_link` in a column with these settings."""


def runs_to_study() -> pd.DataFrame:
    """List the runs that have stored or imported games, the latest first."""
    return ask(_RUNS, is_read_only(), KINDS_WITHOUT_JOB, IMPORT)


def runs_with_games() -> pd.DataFrame:
    """List the runs that have rows in the games table, which imports do not."""
    runs = runs_to_study()
    return runs[runs["kind"] != IMPORT]


def choose_run(runs: pd.DataFrame, resets: Sequence[str]) -> str:
    """Ask for one of the runs from `runs_to_study`, and return its id."""
    return choose("Run", dict(zip(runs["run_id"], runs["name"], strict=True)), resets=resets)


@remembered
def games_of(run_id: str) -> tuple[Game, list[dict[str, Any]]]:
    """Return a run's game, and the rows of its stored games."""
    return stored_games(Workspace.open(), run_id)


def watch_link(run_id: str, game: GameKey, seat: int, move: int) -> str:
    """Link to a position on the Watch page, as one seat saw it."""
    return link("watch", run=run_id, table=game.table_id, deal=f"{game.deal}.{game.rotation}", seen_by=seat, move=move)
