"""The engine and the platform around it."""

import itertools
import random
import tempfile
from statistics import median

import numpy as np
import pyspiel

from sparring import flows
from sparring.engine import make_game
from sparring.engine.games.registry import GAMES
from sparring.infra.servers.control import stop_all
from sparring.infra.workspace import Workspace

from .measure import race, show, sparring
from .self_play import distinct_games, moves_a_game

FIXED = ["broccoli", "carrot", "daikon", "eggplant", "ilama"]
ANTE = 0.001
BATCH = 8192
SKAT_PLAYS = 30


def playouts() -> None:
    """Cards played in distinct random Schafkopf games, deal included, against OpenSpiel's C++ skat rollouts."""
    game = make_game("schafkopf")
    play, moves = distinct_games(game, "random"), moves_a_game(game, "random")
    skat, roots = pyspiel.load_game("skat"), []
    while len(roots) < 100:
        state, states = skat.new_initial_state(), []
        while not state.is_terminal():
            states += [] if state.is_chance_node() else [state.clone()]
            state.apply_action(random.choice(state.legal_actions()))
        roots += states[-SKAT_PLAYS : 1 - SKAT_PLAYS]
    # The evaluator cannot be called from Python, but a search of one simulation runs it once on the root.
    bot = pyspiel.MCTSBot(skat, pyspiel.RandomRolloutEvaluator(200, 1), 1, 1, 1000, False, 1, False)
    race(
        "Moves",
        lambda: play() * moves,
        lambda: SKAT_PLAYS * 200 * bot.mcts_search(random.choice(roots)).explore_count,
        target=20,
    )


def _lead(agent: str, s: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray | float, np.ndarray | float]:
    match agent:
        case "broccoli":
            return rng.random(BATCH), rng.random(BATCH)
        case "carrot":
            return s, s
        case "daikon":
            return 0.5, 0.5
        case "eggplant":
            return s, s > 0.5
    good = s >= 0.4
    return rng.random(BATCH) * good, rng.random(BATCH) * good


def _follow(agent: str, s: np.ndarray, bet: np.ndarray, rng: np.random.Generator) -> np.ndarray | float:
    match agent:
        case "broccoli":
            return rng.random(BATCH)
        case "carrot":
            return s
        case "daikon":
            return 0.5
        case "eggplant":
            return np.maximum(s, bet * (s > 0.5))
    return rng.random(BATCH) * (s >= 0.4)


def numpy_match(first: str, second: str, batches: int, rng: np.random.Generator) -> float:
    """The first agent's mean, with each deal played from both seats."""
    total = 0.0
    for _ in range(batches):
        leads, follows = rng.random((2, BATCH))
        wins = np.sign(leads - follows)
        for leader, follower, sign in ((first, second, 1), (second, first, -1)):
            x, y = _lead(leader, leads, rng)
            bet = np.maximum(ANTE, x)
            reply = np.maximum(ANTE, _follow(follower, follows, bet, rng))
            won = np.where(reply < bet, ANTE, np.where(reply <= np.maximum(bet, y), wins * reply, -bet))
            total += sign * won.sum()
    return total / (2 * batches * BATCH)


def unit_war() -> None:
    """The five fixed agents through the whole tournament job on one thread, against NumPy in batches of 8,192."""
    rng, batches = np.random.default_rng(1), 250
    pairs = list(itertools.combinations(FIXED, 2))
    hands = 2 * batches * BATCH * len(pairs)
    means = {}

    def ours() -> float:
        means["ours"] = flows.tournament("unit_war", FIXED, deals=batches * BATCH, workers=1, record=False).pairs[
            "mean"
        ]
        return hands

    def theirs() -> float:
        means["numpy"] = [numpy_match(*pair, batches, rng) for pair in pairs]
        return hands

    race("Hands", ours, theirs, target=1)
    assert np.allclose(means["ours"], means["numpy"], atol=0.0015)


def _field(deals: int, *options: object, **environment: str):
    return sparring("tournament", "unit_war", *FIXED, "--deals", deals, "--seed", 1, *options, **environment)


def scaling() -> None:
    """More workers and more deals, with the real command."""

    def seconds(deals: int, workers: int) -> float:
        return _field(deals, "--no-record", "--workers", workers).printed["seconds"]

    show(
        "Two workers against one",
        median(seconds(30_000_000, 1) / seconds(30_000_000, 2) for _ in range(5)),
        at_least=1.7,
    )
    small, large, again = (_field(deals, "--no-record") for deals in (10**7, 10**8, 10**7))
    base = (small.printed["seconds"] + again.printed["seconds"]) / 2
    show("Time for ten times the deals", large.printed["seconds"] / base, at_most=11)
    show(f"Memory for ten times the deals ({large.megabytes:.0f} MB)", large.megabytes / small.megabytes, at_most=1.2)


def recording() -> None:
    """A one-minute job, recorded on a running server, against --no-record."""
    deals = int(60 * 10**8 / _field(10**8, "--no-record").printed["seconds"])
    with tempfile.TemporaryDirectory() as folder:
        try:
            _field(100, SPARRING_WORKSPACE=folder)
            recorded = _field(deals, SPARRING_WORKSPACE=folder)
        finally:
            stop_all(Workspace.open(folder))
    bare = _field(deals, "--no-record")
    walls = f"{recorded.wall_seconds:.1f} s against {bare.wall_seconds:.1f} s"
    show(f"Wall time ({walls})", recorded.wall_seconds / bare.wall_seconds, at_most=1.15)


def compilation() -> None:
    """A game's first tournament, less its second."""
    for game in GAMES:
        with tempfile.TemporaryDirectory() as cache:
            command = ("tournament", game, "random", "random", "--deals", 10, "--no-record")
            first, second = (sparring(*command, SPARRING_CACHE=cache).wall_seconds for _ in range(2))
        show(game, first - second, " s", at_most=20)


BENCHMARKS = [playouts, unit_war, scaling, recording, compilation]
