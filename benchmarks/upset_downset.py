"""Upset-Downset's exact solver, and AlphaZero."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from statistics import median, mode

import numpy as np
import torch

from sparring.agents.algorithms.alphazero import networks
from sparring.agents.algorithms.alphazero.accuracy import error_rate
from sparring.agents.algorithms.alphazero.games import self_play
from sparring.agents.algorithms.alphazero.learner import AlphaZero
from sparring.agents.algorithms.alphazero.metrics import TESTED_SIMULATIONS, search_title
from sparring.agents.algorithms.alphazero.search import MOST_GAMES, Searcher
from sparring.agents.games.upset_downset.outcome_prediction import predict_outcomes
from sparring.agents.learning import torch_tools
from sparring.engine import InputError, Position, make_env, make_game, outcome
from sparring.engine.env.encoding import Batch
from sparring.engine.formatting import errors_text
from sparring.infra import load_agent
from sparring.infra.servers.control import stop_all
from sparring.infra.workspace import Workspace

from .commands import SPARRING, environment_for, scratch_workspace, sparring
from .measure import race, rate, show

_FRESH_SEED = 918_273
"""It deals positions that no checkpoint is tested on."""
_TRAINING = (SPARRING, "train", "upset_downset(nodes=18)", "alphazero", "--minutes", "20")


def green_positions(nodes: int, count: int) -> list[Position]:
    game = make_game(f"upset_downset(nodes={nodes}, green=1)")
    return [game.new_state(1, deal).position for deal in range(count)]


def memoised_outcome(position: Position) -> str:
    """Solve a position in plain Python on bit masks, stopping at the first winning move."""
    kept = [[~(1 << node | mask) for node, mask in enumerate(side)] for side in (position.above, position.below)]

    @cache
    def wins(alive: int, player: int) -> bool:
        return any(not wins(alive & rest, 1 - player) for node, rest in enumerate(kept[player]) if alive >> node & 1)

    everything = (1 << len(position.colors)) - 1
    return [["previous", "down"], ["up", "next"]][wins(everything, 0)][wins(everything, 1)]


def exact_solver() -> None:
    """The exact solver on uniform green positions: its speed against plain Python, and its memory."""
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
    """Leaves in self-play without proofs at 18 nodes, against the bare network on those at its best batch size."""
    env = make_env("upset_downset(nodes=18)")
    learner = AlphaZero()
    rng = np.random.default_rng(1)
    network = learner.agent(env).new_network(env.game)
    torch_tools.randomise(network, rng)

    def play(keep: Callable[[Batch], None] = lambda batch: None) -> int:
        counts = []

        def evaluate(batch: Batch) -> tuple[np.ndarray, np.ndarray]:
            keep(batch)
            counts.append(np.count_nonzero(~batch.done))
            return networks.evaluate(network, batch)

        searcher = Searcher(env.simulator, evaluate, learner.simulations, learner.root)
        self_play(searcher, env.simulator.deal(MOST_GAMES, rng), rng)
        return sum(counts)

    seen = []
    play(lambda batch: seen.append(batch.pick(~batch.done)))
    leaves = Batch(*map(np.concatenate, zip(*seen, strict=True)))
    graphs = env.split(leaves.observation)
    sizes = np.count_nonzero(graphs["kinds"], axis=1)
    by_size = np.argsort(sizes)

    def bare(batch: int) -> Callable[[], int]:
        """Make a function that runs the network alone, on ready tensors with hardly any padding."""
        inputs = []
        for rows in np.array_split(by_size, len(by_size) // batch):
            n = sizes[rows[-1]]
            arrays = graphs["kinds"][rows, :n], graphs["relation"][rows, :n, :n], leaves.seat[rows]
            kinds, relations, seats = map(torch.tensor, arrays)
            inputs.append((kinds.long(), relations, seats.float()))

        @torch.inference_mode()
        def run() -> int:
            return sum(len(network.on_graph(*tensors)[1]) for tensors in inputs)

        return run

    best = max((64, 128, 256, 512), key=lambda batch: rate(bare(batch)))
    race(f"Leaves (best batch {best})", play, bare(best), target=0.7, rounds=3)


def show_errors(workspace: Path, spec: str, nodes: int, count: int, at_most: float | None = None) -> None:
    """Test a saved agent on fresh positions of one size. The target is for its largest search."""
    game = make_game(f"upset_downset(nodes={nodes})")
    positions = [game.new_state(_FRESH_SEED, deal).position for deal in range(count)]
    truths = list(map(outcome, positions))
    commonest = error_rate(truths, [mode(truths)] * count)
    print(f"  {nodes} nodes, always the commonest outcome: {errors_text(commonest.value, commonest.ci95)}")
    for simulations in TESTED_SIMULATIONS:
        agent = load_agent(game, f"{spec}(simulations={simulations})", workspace=workspace)
        errors = error_rate(truths, list(predict_outcomes(game, agent, positions, seed=0)))
        target = at_most if simulations == max(TESTED_SIMULATIONS) else None
        low, high = errors.ci95
        show(f"{nodes} nodes, {search_title(simulations)} ({low:.1f} to {high:.1f})", errors.value, "%", at_most=target)


def outcome_errors() -> None:
    """Twenty minutes of AlphaZero at 18 nodes, and then its wrong outcomes on fresh positions of several sizes."""
    with scratch_workspace() as folder:
        subprocess.run([*_TRAINING, "--name", "zero"], env=environment_for(folder), check=True)
        stop_all(Workspace.open(folder))
        for nodes in (6, 10, 14):
            show_errors(folder, "@zero", nodes, 1000)
        show_errors(folder, "@zero", 18, 2000, at_most=8)


def _peak_megabytes(process: int) -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1e3


def training_memory() -> None:
    """Twenty minutes of AlphaZero at 18 nodes, recorded: the peak memory at the end against that after five minutes."""
    command = [*_TRAINING, "--seed", "1"]
    with scratch_workspace() as folder, subprocess.Popen(command, env=environment_for(folder)) as process:
        time.sleep(60 * 5)
        early = _peak_megabytes(process.pid)
        time.sleep(60 * 15)
        late = _peak_megabytes(process.pid)
    show(f"Memory ({late:.0f} MB)", late / early, at_most=1.1)


BENCHMARKS = [exact_solver, self_play_rate]
LONG_BENCHMARKS = [largest_position, outcome_errors, training_memory]
