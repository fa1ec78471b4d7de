"""The solver. Our times include building the tree and checking the target; the peers' are their iterations alone."""

import contextlib
import io
import os
import tempfile
import time
from collections.abc import Callable
from statistics import median
from typing import Any
from unittest import mock

import numpy as np
import pyspiel

from sparring.agents.algorithms.cfr.public_form import PublicForm
from sparring.agents.learning.context import Goal, Plan, TrainContext
from sparring.agents.learning.registry import method_class
from sparring.engine import make_game
from sparring.engine.game import Game
from sparring.engine.trees.nodes import FOLDED, SHOWDOWN

from .commands import sparring
from .measure import show

TARGET = 1e-4
RIVER = "river_poker(stack=500, bets=[[33, 75, 150], [250, 500], [500]])"
NARROW_RANGE = "77+, A8s+, KJs+, AJo+"
CLASSES = 169
"""Two-card poker has so many classes of hands."""


def started_solver(game: Game, algorithm: str = "dcfr") -> tuple[Any, TrainContext]:
    """Make a solver that aims for TARGET, ready for its first step."""
    method = method_class("cfr", game).from_arguments({"algorithm": algorithm})
    solver = method.create()
    context = TrainContext(Plan(game, method, seed=0, goal=Goal(exploitability=TARGET)), solver)
    solver.start(context.env, None, context)
    return solver, context


def our_seconds(spec: str, algorithm: str = "dcfr") -> float:
    """Return the median processor time of a whole solve."""
    rng = np.random.default_rng(0)

    def once() -> float:
        start = time.process_time()
        solver, context = started_solver(make_game(spec), algorithm)
        while not solver.finished:
            solver.step(context.env, rng, context)
            solver.evaluate(context.env, rng)
            solver.weights()
        return time.process_time() - start

    return median(once() for _ in range(7))


def peer_seconds(iterate: Callable[[], object], exploitability: Callable[[], float]) -> float:
    """Return the processor time of a peer's iterations up to TARGET, which is checked after every 5% more of them."""
    seconds = 0.0
    done = 0
    while not done or exploitability() > TARGET:
        batch = max(10, done // 20)
        start = time.process_time()
        for _ in range(batch):
            iterate()
        seconds += time.process_time() - start
        done += batch
    return seconds


def liteefg_seconds(variant: str) -> float:
    import importlib

    import LiteEFG

    with contextlib.redirect_stdout(io.StringIO()):
        graph = importlib.import_module(f"LiteEFG.baselines.{variant}").graph()
        env = LiteEFG.OpenSpielEnv(pyspiel.load_game("leduc_poker(suit_isomorphism=True)"), traverse_type="Enumerate")
    env.set_graph(graph)
    own_average = variant == "DCFR"

    def iterate() -> None:
        for player in (1, 2):
            env.update(graph.strategy, upd_player=player)
        if not own_average:
            env.update_strategy(graph.strategy)

    average = (graph.avg_strategy, "default") if own_average else (graph.strategy, "linear-avg-iterate")
    return peer_seconds(iterate, lambda: sum(env.exploitability(*average)) / 2)


def compare(peer: str, theirs: float, ours: float, target: float) -> None:
    show(f"{peer}: {ours * 1000:.0f} ms against {theirs * 1000:,.0f} ms", theirs / ours, at_least=target)


def leduc() -> None:
    """CPU time to an exploitability of 1e-4, against the fastest peer's best algorithm, with suits merged on both."""
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, HOME=home):  # it caches trees there
        best = min(liteefg_seconds(variant) for variant in ("CFRplus", "DCFR", "PCFR"))
    compare("LiteEFG's best of CFR+, DCFR and PCFR+", best, our_seconds("leduc_poker"), target=5)


def leduc_cfr_plus() -> None:
    """The same against OpenSpiel's C++, with CFR+ and suits merged on both."""
    game = pyspiel.load_game("leduc_poker(suit_isomorphism=True)")
    solver = pyspiel.CFRPlusSolver(game)
    theirs = peer_seconds(
        solver.evaluate_and_update_policy, lambda: pyspiel.exploitability(game, solver.average_policy())
    )
    compare("OpenSpiel's CFR+", theirs, our_seconds("leduc_poker", algorithm="cfr+"), target=100)


def numpy_dcfr_seconds() -> float:
    """Time plain DCFR on two-card poker, with a matrix for folds and one for showdowns."""
    game = make_game("two_card_poker")
    tree = game.public_tree
    held = tree.holdings.boards[0]
    kinds = tree.nodes["kind"].tolist()
    won = tree.nodes["won"].tolist()
    folds = tree.holdings.unblocked()
    showdowns = folds * np.sign(held["strength"][:, None] - held["strength"])
    children = [tree.children(node) for node in range(len(kinds))]
    regrets = {node: np.zeros((len(children[node]), CLASSES)) for node in tree.decisions}
    average = np.zeros(tree.shape)
    t = 0

    def walk(node: int, player: int, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Return a player's values by hand, from both players' reaches, and update that player's regrets."""
        if kinds[node] == SHOWDOWN:
            return won[node] * (showdowns @ other)
        if kinds[node] == FOLDED:
            sign = 1 - 2 * player
            return won[node] * (sign * (folds @ other))
        positive = np.maximum(regrets[node], 1e-300)
        strategy = positive / positive.sum(axis=0)
        if kinds[node] != player:
            return sum(
                walk(child, player, own, other * chance) for child, chance in zip(children[node], strategy, strict=True)
            )
        values = np.array(
            [walk(child, player, own * chance, other) for child, chance in zip(children[node], strategy, strict=True)]
        )
        mixed = (strategy * values).sum(axis=0)
        summed = regrets[node] + values - mixed
        regrets[node] = summed * np.where(summed > 0, t**1.5 / (t**1.5 + 1), 0.5)
        average[children[node].start : children[node].stop] += t**2 * own * strategy
        return mixed

    def iterate() -> None:
        nonlocal t
        t += 1
        for player in (0, 1):
            walk(0, player, np.ones(CLASSES), np.ones(CLASSES))

    return peer_seconds(iterate, lambda: PublicForm(game).best_response(tree.normalised(average)).exploitability)


def two_card_poker() -> None:
    """CPU time to an exploitability of 1e-4."""
    compare("NumPy DCFR", median(numpy_dcfr_seconds() for _ in range(5)), our_seconds("two_card_poker"), target=5)


def river() -> None:
    """Full ranges, three bet sizes and two raises, to 0.1% of the pot, with the real command."""
    run = sparring("solve", RIVER, "--target", 0.1, "--no-record")
    show(f"Time for {run.printed['iterations']} iterations", run.printed["seconds"], " s")
    show("Memory", run.megabytes, " MB", at_most=500)
    full = make_game(RIVER)
    narrow = full.changed({"range1": NARROW_RANGE, "range2": NARROW_RANGE})

    def seconds(game: Game) -> float:
        updates = started_solver(game)[0].updates
        start = time.process_time()
        updates.run(0, 500)
        return time.process_time() - start

    few, many = (game.public_tree.shape[1] for game in (narrow, full))
    ratio = median(seconds(full) / seconds(narrow) for _ in range(7))
    show(f"An iteration with {many:,} hands against {few}", ratio, at_most=15)


BENCHMARKS = [leduc, leduc_cfr_plus, two_card_poker, river]
