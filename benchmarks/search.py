"""Tree search."""

import itertools
import random
import time
import tracemalloc
from collections.abc import Callable
from statistics import median

import pyspiel

from sparring.agents import make_agent
from sparring.engine import make_game
from sparring.engine.compiled.streams import new_stream

from .measure import race, show

SCHAFKOPF_PLAYS = 32
HEARTS_PLAYS = 52
GAME = make_game("schafkopf")
LEADS = itertools.cycle([GAME.new_state(1, deal) for deal in range(100)])


def searcher(simulations: int) -> Callable[[], int]:
    """Make a function that searches the next of the first leads, and returns the number of simulations."""
    policy = make_agent(GAME, f"ismcts(simulations={simulations})").new_policy(GAME)
    stream = new_stream(1)

    def search() -> int:
        policy.choose(next(LEADS).record, policy.memory, stream)
        return simulations

    return search


def ismcts() -> None:
    """Moves simulated in searches of 1,000 from a game's first choice, against OpenSpiel's C++ ISMCTS on hearts."""
    hearts = pyspiel.load_game("hearts(pass_cards=False)")
    positions = []
    for _ in range(100):
        state = hearts.new_initial_state()
        while state.is_chance_node() or len(state.legal_actions()) == 1:
            state.apply_action(random.choice(state.legal_actions()))
        positions.append(state)
    bot = pyspiel.ISMCTSBot(1, pyspiel.RandomRolloutEvaluator(1, 1), hearts.max_utility() - hearts.min_utility(), 1000)
    search = searcher(1000)

    def theirs() -> int:
        state = random.choice(positions)
        bot.step(state)
        played = sum(step.player >= 0 for step in state.full_history())
        return 1000 * (HEARTS_PLAYS - played)

    race("Moves", lambda: search() * SCHAFKOPF_PLAYS, theirs, target=25)


def search_scaling() -> None:
    """The time and the memory of a search with ten times the simulations."""

    def seconds(simulations: int) -> float:
        search = searcher(simulations)
        searches = 1_000_000 // simulations
        start = time.process_time()
        for _ in range(searches):
            search()
        return (time.process_time() - start) / searches

    def megabytes(simulations: int) -> float:
        tracemalloc.start()
        searcher(simulations)()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak / 1e6

    seconds(1000)
    for few in (1000, 10_000):
        show(f"Time, from {few:,}", median(seconds(10 * few) / seconds(few) for _ in range(5)), at_most=15)
    many = megabytes(200_000)
    show(f"Memory, from 20,000 ({many:.0f} MB)", many / megabytes(20_000), at_most=10)


BENCHMARKS = [ismcts, search_scaling]
