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

from .commands import Command, released, scratch_workspace, sparring
from .measure import medians, race, show
from .self_play import distinct_games, moves_a_game

FIXED = ["broccoli", "carrot", "daikon", "eggplant", "ilama"]
ANTE = 0.001
BATCH = 8192
SKAT_PLAYS = 30
SKAT_ROLLOUTS = 200


def _skat_leads(skat: pyspiel.Game, count: int) -> list[pyspiel.State]:
    """Play random games of skat, and keep each one's state before its first card."""
    leads = []
    while len(leads) < count:
        state = skat.new_initial_state()
        decisions = []
        while not state.is_terminal():
            if not state.is_chance_node():
                decisions.append(state.clone())
            state.apply_action(random.choice(state.legal_actions()))
        if len(decisions) >= SKAT_PLAYS:  # otherwise everyone passed
            leads.append(decisions[-SKAT_PLAYS])
    return leads


def playouts() -> None:
    """Cards played in distinct random Schafkopf games, deal included, against OpenSpiel's C++ skat rollouts."""
    game = make_game("schafkopf")
    play = distinct_games(game, "random")
    moves = moves_a_game(game, "random")
    skat = pyspiel.load_game("skat")
    roots = _skat_leads(skat, 100)
    # The evaluator cannot be called from Python, but a search of one simulation runs it once on the root.
    bot = pyspiel.MCTSBot(skat, pyspiel.RandomRolloutEvaluator(SKAT_ROLLOUTS, 1), 1, 1, 1000, False, 1, False)
    race(
        "Moves",
        lambda: play() * moves,
        lambda: SKAT_PLAYS * SKAT_ROLLOUTS * bot.mcts_search(random.choice(roots)).explore_count,
        target=20,
    )


def _lead(agent: str, s: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray | float, np.ndarray | float]:
    """Return a fixed agent's bets and call limits for the strengths `s`."""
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
    """Return the most that a fixed agent would put in with the strengths `s`."""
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
    """Return the first agent's mean, with each deal played from both seats."""
    total = 0.0
    for _ in range(batches):
        leads, follows = rng.random((2, BATCH))
        wins = np.sign(leads - follows)
        for leader, follower, sign in ((first, second, 1), (second, first, -1)):
            wanted_bet, call_limit = _lead(leader, leads, rng)
            bet = np.maximum(ANTE, wanted_bet)
            reply = np.maximum(ANTE, _follow(follower, follows, bet, rng))
            won = np.where(reply < bet, ANTE, np.where(reply <= np.maximum(bet, call_limit), wins * reply, -bet))
            total += sign * won.sum()
    return total / (2 * batches * BATCH)


def unit_war() -> None:
    """The five fixed agents through the whole tournament job on one thread, against NumPy in batches of 8,192."""
    rng = np.random.default_rng(1)
    batches = 250
    pairs = list(itertools.combinations(FIXED, 2))
    hands = 2 * batches * BATCH * len(pairs)
    means = {}

    def ours() -> float:
        result = flows.tournament("unit_war", FIXED, deals=batches * BATCH, workers=1, record=False)
        means["ours"] = result.pairs["mean"]
        return hands

    def theirs() -> float:
        means["numpy"] = [numpy_match(*pair, batches, rng) for pair in pairs]
        return hands

    race("Hands", ours, theirs, target=1)
    assert np.allclose(means["ours"], means["numpy"], atol=0.0015)


def _among_fixed(deals: int, *options: object, **environment: str) -> Command:
    """Run a tournament of the five fixed agents."""
    return sparring("tournament", "unit_war", *FIXED, "--deals", deals, "--seed", 1, *options, **environment)


def scaling() -> None:
    """More workers and more deals, with the real command."""

    def seconds(deals: int, workers: int) -> float:
        return _among_fixed(deals, "--no-record", "--workers", workers).printed["seconds"]

    show(
        "Two workers against one",
        median(seconds(30_000_000, 1) / seconds(30_000_000, 2) for _ in range(5)),
        at_least=1.7,
    )
    small, large, again = (_among_fixed(deals, "--no-record") for deals in (10**7, 10**8, 10**7))
    base = (small.printed["seconds"] + again.printed["seconds"]) / 2
    show("Time for ten times the deals", large.printed["seconds"] / base, at_most=11)
    show(f"Memory for ten times the deals ({large.megabytes:.0f} MB)", large.megabytes / small.megabytes, at_most=1.2)


def recording() -> None:
    """A one-minute job, recorded on a running server, against --no-record. The two take turns."""
    deals = int(60 * 10**8 / _among_fixed(10**8, "--no-record").printed["seconds"])
    with scratch_workspace() as folder:
        place = {"SPARRING_WORKSPACE": str(folder)}
        _among_fixed(100, **place)  # this starts the server
        turns = [
            (_among_fixed(deals, **place).wall_seconds, _among_fixed(deals, "--no-record").wall_seconds)
            for _ in range(3)
        ]
    recorded, bare = medians(turns)
    ratio = median(ours / theirs for ours, theirs in turns)
    show(f"Wall time ({recorded:.1f} s against {bare:.1f} s)", ratio, at_most=1.05)


def tiny_jobs() -> None:
    """Tiny recorded jobs on a running server, against the released code. The two take turns."""
    jobs = [("tournament", "unit_war", "carrot", "ilama", "--deals", 10), ("solve", "kuhn_poker", "--iterations", 5)]
    with scratch_workspace() as own, scratch_workspace() as other, released() as release:
        sides = {"SPARRING_WORKSPACE": str(own)}, {"SPARRING_WORKSPACE": str(other), **release}
        for job in jobs:
            # The first turn starts the servers, and does not count.
            _, *turns = [[sparring(*job, **side).wall_seconds for side in sides] for _ in range(8)]
            ours, theirs = medians(turns)
            show(f"{job[0]}: {ours:.2f} s against {theirs:.2f} s", median(a / b for a, b in turns), at_most=1)


def cold_start() -> None:
    """A first job that must compile and start its server, against doing one after the other."""
    job = ("tournament", "holdem", "equity", "random", "--deals", 10)
    sparring(*job, "--no-record")
    with scratch_workspace() as first, scratch_workspace() as second, tempfile.TemporaryDirectory() as caches:
        serving = sparring(*job, SPARRING_WORKSPACE=str(first)).wall_seconds
        warm = sparring(*job, SPARRING_WORKSPACE=str(first)).wall_seconds
        compiling = sparring(*job, SPARRING_WORKSPACE=str(first), SPARRING_CACHE=f"{caches}/1").wall_seconds
        both = sparring(*job, SPARRING_WORKSPACE=str(second), SPARRING_CACHE=f"{caches}/2").wall_seconds
    in_turn = serving + compiling - warm
    show(f"Both at once ({both:.0f} s) against in turn ({in_turn:.0f} s)", both / in_turn, at_most=0.9)


def compilation() -> None:
    """A game's first tournament, less its second."""
    for game in GAMES:
        with tempfile.TemporaryDirectory() as cache:
            command = ("tournament", game, "random", "random", "--deals", 10, "--no-record")
            first, second = (sparring(*command, SPARRING_CACHE=cache).wall_seconds for _ in range(2))
        show(game, first - second, " s", at_most=20)


BENCHMARKS = [playouts, unit_war, scaling, compilation]
LONG_BENCHMARKS = [recording, tiny_jobs, cold_start]
