"""One ranking for a game, from all of its tournaments."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pandas as pd

from ..engine.games.registry import make_game
from ..engine.ratings.estimate import BUCKETS
from ..engine.ratings.standings import Ranking, rank
from ..engine.ratings.tally import Tally
from .parts import run_of, sound_parts
from .results import ask, frame, select
from .workspace import Workspace

# The same lineup on the same seed plays the same games, and a longer run contains a shorter one: count the longest.
# A table of twins alone says nothing about anyone.
_COUNTED = """
    CREATE TEMP TABLE counted AS
    WITH tables AS (
        SELECT run_id, table_id, seed, lineup, deals FROM seats
        WHERE game = $game AND pool = $pool AND run_id IN (SELECT unnest($runs))
        GROUP BY ALL HAVING count(DISTINCT identity) > 1
    ), longest AS (
        FROM tables QUALIFY row_number() OVER (PARTITION BY seed, lineup ORDER BY deals DESC, run_id, table_id) = 1
    )
    FROM seats SEMI JOIN longest USING (run_id, table_id)
"""
_ENTRANTS = """
    SELECT identity, arg_max(agent, (started, agent)), bool_or(peeks), sum(faults)
    FROM counted JOIN runs USING (run_id) GROUP BY identity ORDER BY identity
"""
_SUMS = """
    WITH by_table AS (
        SELECT run_id, table_id, lineup, identity, bucket, any_value(games) AS games, sum(total) / sum(seats) AS total
        FROM counted JOIN buckets USING (run_id, table_id, agent) GROUP BY ALL
    ), by_lineup AS (
        SELECT lineup, identity, bucket, sum(games)::DOUBLE AS games, fsum(total) AS total FROM by_table GROUP BY ALL
    )
    SELECT lineup, identity, list(bucket), list(games), list(total) FROM by_lineup GROUP BY ALL ORDER BY ALL
"""

# Another seed may well repeat the same games, so counts are only added up where no table had a repeat of its own.
_DISTINCT = """
    WITH by_table AS (
        SELECT lineup, any_value(distinct_games) AS found, any_value(deals) * sum(seats) AS games
        FROM counted GROUP BY run_id, table_id, lineup
    )
    SELECT lineup, coalesce(if(bool_and(found = games), sum(found), max(found)), 0) FROM by_table GROUP BY lineup
"""


class Pool(NamedTuple):
    """Results that may be added up."""

    game_identity: str
    against: str
    """Empty, except for `--against` runs with more than two seats: the yardstick's identity."""


def _runs_with_sums(workspace: Workspace) -> list[str]:
    """A run whose buckets are damaged cannot be counted, although its seats are there."""
    return ["", *map(run_of, sound_parts(workspace, "buckets"))]  # never empty, so that DuckDB can tell its type


def list_pools(workspace: Workspace) -> list[Pool]:
    """Those in which different agents have met, the most recently played first."""
    sql = """
        SELECT game, pool FROM (
            SELECT seats.game, pool, started, run_id, table_id FROM seats JOIN runs USING (run_id)
            WHERE run_id IN (SELECT unnest(?)) GROUP BY ALL HAVING count(DISTINCT identity) > 1
        ) GROUP BY ALL ORDER BY max(started) DESC
    """
    return [Pool(row["game"], row["pool"]) for row in select(workspace, sql, [_runs_with_sums(workspace)]).to_pylist()]


def pooled_ranking(workspace: Workspace, pool: Pool) -> Ranking:
    def fetch(connection: duckdb.DuckDBPyConnection) -> list[list[tuple[Any, ...]]]:
        chosen = {"game": pool.game_identity, "pool": pool.against, "runs": _runs_with_sums(workspace)}
        connection.execute(_COUNTED, chosen)
        return [connection.execute(sql).fetchall() for sql in (_ENTRANTS, _SUMS, _DISTINCT)]

    entrants, sums, counts = ask(workspace, fetch)
    distinct = dict(counts)
    if not entrants:
        return Ranking(standings=[], pairs=[], cycles=[])
    numbers = {identity: number for number, (identity, *_) in enumerate(entrants)}
    uses = Counter(label for _, label, *_ in entrants)
    labels = [label if uses[label] == 1 else f"{label} [{identity}]" for identity, label, *_ in entrants]
    tallies: dict[str, Tally] = {}
    for lineup, identity, buckets, games, totals in sums:
        tally = tallies.setdefault(lineup, Tally(np.bincount(buckets, games, BUCKETS), {}, distinct[lineup]))
        tally.totals[numbers[identity]] = np.bincount(buckets, totals, BUCKETS)
    ranking = rank(workspace.game(pool.game_identity), labels, list(tallies.values()), numbers.get(pool.against))
    for row in ranking.standings:
        row.identity, _, row.peeks, row.faults = entrants[labels.index(row.agent)]
    return ranking


def leaderboard(game: str, *, workspace: str | Path | None = None) -> pd.DataFrame:
    """The standings of a game, pooled over all of its round robins."""
    ranking = pooled_ranking(Workspace.open(workspace), Pool(make_game(game).identity, ""))
    return frame(ranking.standings)
