"""Upset-Downset's exact solver."""

import json
import tempfile
import time
from functools import cache
from pathlib import Path
from statistics import median

from sparring.engine import InputError, Position, make_game, outcome

from .measure import race, show, sparring


def green_positions(nodes: int, count: int) -> list[Position]:
    game = make_game(f"upset_downset(nodes={nodes}, green=1)")
    return [game.new_state(1, deal).position for deal in range(count)]


def memoised_outcome(position: Position) -> str:
    """Plain Python on bit masks, which stops at the first winning move."""
    kept = [[~(1 << node | mask) for node, mask in enumerate(side)] for side in (position.above, position.below)]

    @cache
    def wins(alive: int, player: int) -> bool:
        return any(not wins(alive & rest, 1 - player) for node, rest in enumerate(kept[player]) if alive >> node & 1)

    everything = (1 << len(position.colors)) - 1
    return [["previous", "down"], ["up", "next"]][wins(everything, 0)][wins(everything, 1)]


def exact_solver() -> None:
    """Uniform green positions."""
    sample = green_positions(18, 50)
    assert list(map(outcome, sample)) == list(map(memoised_outcome, sample))
    race(
        "18 nodes, against Python",
        lambda: len(list(map(outcome, sample))),
        lambda: len(list(map(memoised_outcome, sample))),
        target=100,
        rounds=3,
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "positions.jsonl"
        path.write_text(
            "\n".join(json.dumps({"colors": p.colors, "edges": p.covers()}) for p in green_positions(32, 10))
        )
        run = sparring("outcome", path)
    show(f"Memory for ten positions of 32 nodes, in {run.wall_seconds:.0f} s", run.megabytes, " MB", at_most=1000)


def largest_position() -> None:
    """The median time of three uniform green positions, for ever more nodes, until it passes a minute."""

    def seconds(position: Position) -> float:
        start = time.process_time()
        try:
            outcome(position)
        except InputError:
            return float("inf")
        return time.process_time() - start

    for nodes in range(32, 65, 4):
        show(f"{nodes} nodes", taken := median(map(seconds, green_positions(nodes, 3))), " s")
        if taken > 60:
            break


BENCHMARKS = [exact_solver, largest_position]
