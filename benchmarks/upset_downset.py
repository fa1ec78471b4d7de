"""Upset-Downset's exact solver, and AlphaZero."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np
import torch

from sparring.agents.algorithms.alphazero import networks
from sparring.agents.algorithms.alphazero.forest import Leaves
from sparring.agents.algorithms.alphazero.games import AT_ONCE, self_play
from sparring.agents.algorithms.alphazero.search import Searcher
from sparring.agents.algorithms.alphazero.settings import AlphaZero
from sparring.agents.learning import torch_tools
from sparring.engine import InputError, Position, make_game, outcome
from sparring.infra.servers.control import stop_all
from sparring.infra.workspace import Workspace

from .measure import SPARRING, race, rate, show, sparring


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
    """Five green positions of each size, stopping short of those where the dealer sticks in flat orders."""

    def seconds(position: Position) -> float:
        start = time.process_time()
        try:
            outcome(position)
        except InputError:
            return float("inf")
        return time.process_time() - start

    for nodes in range(32, 45, 4):
        taken = list(map(seconds, green_positions(nodes, 5)))
        show(f"{nodes} nodes, {sum(each <= 60 for each in taken)} of 5 within a minute; median", median(taken), " s")


def self_play_rate() -> None:
    """Leaves evaluated in self-play at 18 nodes, against the bare network on the same leaves at its best batch size."""
    game, method, rng = make_game("upset_downset(nodes=18)"), AlphaZero(), np.random.default_rng(1)
    network, seen = method.player(game).build(game), []
    torch_tools.randomise(network, rng)

    def evaluate(leaves: Leaves) -> tuple[np.ndarray, np.ndarray]:
        seen.append(Leaves(*(column.copy() for column in leaves)))
        return networks.evaluate(network, leaves)

    def play() -> int:
        seen.clear()
        self_play(Searcher(game, evaluate, method.simulations, method.root), AT_ONCE, rng)
        return sum(len(leaves.sizes) for leaves in seen)

    play()
    leaves = Leaves(*(np.concatenate(columns) for columns in zip(*seen, strict=True)))
    by_size = np.argsort(leaves.sizes)

    def bare(batch: int) -> Callable[[], int]:
        """On ready tensors, with hardly any padding."""
        inputs = []
        for rows in np.array_split(by_size, len(by_size) // batch):
            n = leaves.sizes[rows[-1]]
            kinds, relations, seats = map(
                torch.tensor, (leaves.kinds[rows, :n], leaves.relations[rows, :n, :n], leaves.seats[rows])
            )
            inputs.append((kinds.long(), relations.float(), seats.float()))

        @torch.inference_mode()
        def run() -> int:
            return sum(len(network(*tensors)[1]) for tensors in inputs)

        return run

    best = max((64, 128, 256, 512), key=lambda batch: rate(bare(batch)))
    race(f"Leaves (best batch {best})", play, bare(best), target=0.7, rounds=3)


def training_memory() -> None:
    """Twenty minutes of AlphaZero at 18 nodes, recorded: the peak memory at the end against that after five minutes."""
    with tempfile.TemporaryDirectory() as folder:
        command = [SPARRING, "train", "upset_downset(nodes=18)", "alphazero", "--minutes", "20", "--seed", "1"]
        with subprocess.Popen(command, env=os.environ | {"SPARRING_WORKSPACE": folder}) as process:
            status, peaks = Path(f"/proc/{process.pid}/status"), []
            for minutes in (5, 15):
                time.sleep(60 * minutes)
                peaks.append(int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1e3)
        stop_all(Workspace.open(folder))
    show(f"Memory ({peaks[1]:.0f} MB)", peaks[1] / peaks[0], at_most=1.1)


BENCHMARKS = [exact_solver, self_play_rate]
LONG_BENCHMARKS = [largest_position, training_memory]
