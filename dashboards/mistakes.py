"""The test positions whose outcomes a checkpoint predicts wrongly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..agents.algorithms.alphazero.accuracy import confusions, mistakes, predict
from ..agents.algorithms.alphazero.player import Zero
from ..agents.algorithms.alphazero.search import Searcher
from ..engine.capabilities import HasOutcomes
from ..engine.game import Game
from ..infra.library import Checkpoint, open_checkpoint
from ..infra.workspace import Workspace

_MOST_RETESTED_POSITIONS = 1000


def tested_positions(checkpoint: Checkpoint) -> int:
    counts = checkpoint.rows["confusions"]
    return sum(row["positions"] for row in counts if row["simulations"] == counts[0]["simulations"])


def mistake_counts(checkpoint: Checkpoint) -> dict[int, int]:
    """Count the wrong positions for each number of simulations, the largest first."""
    counts = checkpoint.rows["confusions"]
    wrong = dict.fromkeys(sorted({row["simulations"] for row in counts}, reverse=True), 0)
    for row in counts:
        if row["truth"] != row["prediction"]:
            wrong[row["simulations"]] += row["positions"]
    return wrong


def searcher_of(workspace: Workspace, game: Game, checkpoint: Checkpoint, simulations: int) -> Searcher:
    """Give a checkpoint the search that it was tested with."""
    agent = open_checkpoint(workspace, game, checkpoint, {})
    assert isinstance(agent, Zero)
    return replace(agent.searcher(game), simulations=simulations, root="puct")


def mistakes_of(
    workspace: Workspace, game: Game, checkpoint: Checkpoint, simulations: int
) -> Sequence[Mapping[str, Any]] | None:
    """Give a checkpoint's rows of the mistakes table for this search, or None if they cannot be known.

    The first release stored only the counts, so its agents take the test again. Another processor may round a network's
    values otherwise, so the result stands only if it gives the stored counts.
    """
    if "mistakes" in checkpoint.rows or not mistake_counts(checkpoint)[simulations]:
        return _with_search(checkpoint.rows.get("mistakes", []), simulations)
    size = tested_positions(checkpoint)
    test = game.outcome_test(size) if isinstance(game, HasOutcomes) and size <= _MOST_RETESTED_POSITIONS else None
    if test is None:
        return None
    predictions = predict(searcher_of(workspace, game, checkpoint, simulations), test)
    if confusions(simulations, test.truths, predictions) != _with_search(checkpoint.rows["confusions"], simulations):
        return None
    return mistakes(simulations, test.truths, predictions)


def _with_search(rows: Sequence[Mapping[str, Any]], simulations: int) -> list[Mapping[str, Any]]:
    return [row for row in rows if row["simulations"] == simulations]
