"""One ranking for a game, from all of its tournaments."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..engine.games.registry import make_game
from ..engine.ratings.standings import Ranking, Standing, rank, standings_of
from .parts import run_of, sound_parts
from .pooling import Entrant, pooled_games
from .pooling import Pool as Pool
from .results import frame, select
from .workspace import Workspace


def _runs_with_sums(workspace: Workspace) -> list[str]:
    """List the runs whose buckets can be read. Any other cannot be counted, even if its seats are there."""
    return ["", *map(run_of, sound_parts(workspace, "buckets"))]  # never empty, so that DuckDB can tell its type


def list_pools(workspace: Workspace) -> list[Pool]:
    """List the pools in which different agents have met, the most recently played first."""
    sql = """
        SELECT game, pool FROM (
            SELECT seats.game, pool, started, run_id, table_id FROM seats JOIN runs USING (run_id)
            WHERE run_id IN (SELECT unnest(?)) GROUP BY ALL HAVING count(DISTINCT identity) > 1
        ) GROUP BY ALL ORDER BY max(started) DESC
    """
    return [Pool(row["game"], row["pool"]) for row in select(workspace, sql, [_runs_with_sums(workspace)]).to_pylist()]


def _labels(entrants: Sequence[Entrant]) -> list[str]:
    """Give each entrant's label, with its identity added if another entrant has that label too."""
    uses = Counter(entrant.label for entrant in entrants)
    return [label if uses[label] == 1 else f"{label} [{identity}]" for identity, label, _, _ in entrants]


def _describe(standings: Sequence[Standing], entrants: Sequence[Entrant]) -> None:
    """Add to each row what the tallies do not say about its entrant."""
    by_label = dict(zip(_labels(entrants), entrants, strict=True))
    for row in standings:
        entrant = by_label[row.agent]
        row.identity = entrant.identity
        row.peeks = entrant.peeks
        row.faults = entrant.faults


def pooled_ranking(workspace: Workspace, pool: Pool) -> Ranking:
    """Rank all who have played in a pool, with their pairs and cycles."""
    entrants, tallies, estimator = pooled_games(workspace, pool)
    if not entrants:
        return Ranking(standings=[], pairs=[], cycles=[])
    numbers = {entrant.identity: number for number, entrant in enumerate(entrants)}
    ranking = rank(workspace.game(pool.game_identity), _labels(entrants), tallies, numbers.get(pool.against))
    _describe(ranking.standings, entrants)
    return ranking.model_copy(update={"estimator": estimator})


def leaderboard(game: str, *, workspace: str | Path | None = None) -> pd.DataFrame:
    """Return the standings of a game, pooled over all of its round robins."""
    opened = Workspace.open(workspace)
    pool = Pool(make_game(game).identity, "")
    entrants, tallies, _ = pooled_games(opened, pool)
    if not entrants:
        return frame([])
    standings = standings_of(opened.game(pool.game_identity), _labels(entrants), tallies)
    _describe(standings, entrants)
    return frame(standings)
