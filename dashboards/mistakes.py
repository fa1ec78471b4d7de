"""The test positions whose outcomes a checkpoint predicts wrongly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ..agents.algorithms.alphazero.accuracy import confusions, mistakes, predict
from ..agents.algorithms.alphazero.player import Zero
from ..agents.algorithms.alphazero.search import Searcher
from ..engine.capabilities import HasOutcomes
from ..engine.game import Game
from ..infra.checkpoints import Checkpoint
from ..infra.library import find_checkpoint, open_checkpoint
from ..infra.workspace import Workspace

_MOST_RETESTED_POSITIONS = 1000


def tested_positions(checkpoint: Checkpoint) -> int:
    """Count the positions of a checkpoint's outcome test."""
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


def can_search(checkpoint: Checkpoint) -> bool:
    """Tell whether a checkpoint plays by AlphaZero's search."""
    return checkpoint.player.partition("(")[0] == Zero.name


def searcher_of(workspace: Workspace, game: Game, checkpoint: Checkpoint, simulations: int) -> Searcher:
    """Load a checkpoint with the search that it was tested with."""
    agent = open_checkpoint(workspace, game, checkpoint, {})
    assert isinstance(agent, Zero)
    return replace(agent.searcher(game), simulations=simulations, root="puct")


def mistakes_of(
    workspace: Workspace, game: Game, checkpoint: Checkpoint, simulations: int
) -> Sequence[Mapping[str, Any]] | None:
    """Return a checkpoint's rows of the mistakes table for this search, or None if they cannot be known.

    The first release stored only the counts, so its agents take the test again. Another processor may round a network's
    values otherwise, so the result stands only if it gives the stored counts.
    """
    if "mistakes" in checkpoint.rows or not mistake_counts(checkpoint)[simulations]:
        return _with_search(checkpoint.rows.get("mistakes", []), simulations)
    size = tested_positions(checkpoint)
    is_testable = isinstance(game, HasOutcomes) and can_search(checkpoint) and size <= _MOST_RETESTED_POSITIONS
    if not is_testable:
        return None
    spec = f"@{checkpoint.name}:{checkpoint.step}"
    truths, predictions = _retest(workspace, spec, checkpoint.sha256["weights"], simulations)
    if confusions(simulations, truths, predictions) != _with_search(checkpoint.rows["confusions"], simulations):
        return None
    return mistakes(simulations, truths, predictions)


@lru_cache(maxsize=64)
def _retest(workspace: Workspace, spec: str, checksum: str, simulations: int) -> tuple[Sequence[str], Sequence[str]]:
    """Test a checkpoint again, and return the truths and the predictions.

    That takes seconds, so the result is kept. The weights' `checksum` is only there to be part of its key.
    """
    checkpoint = find_checkpoint(workspace, spec)
    game = workspace.game(checkpoint.game)
    assert isinstance(game, HasOutcomes)
    test = game.outcome_test(tested_positions(checkpoint))
    if test is None:
        return [], []
    return test.truths, predict(searcher_of(workspace, game, checkpoint, simulations), test)


def _with_search(rows: Sequence[Mapping[str, Any]], simulations: int) -> list[Mapping[str, Any]]:
    return [row for row in rows if row["simulations"] == simulations]
