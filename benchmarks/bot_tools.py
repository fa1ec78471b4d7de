"""What hold'em bots are given: a hand's value and its equity."""

import json
import tempfile
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np

from sparring.engine import hand_equity, hand_value

from .commands import sparring
from .measure import counted, race, show
from .peers import eval7_any_hand, eval7_cards

HOLE = ("As", "Ks")
BOARD = ("Ts", "3h", "2h", "5c", "9s")
SAMPLES = 500

_TIMING_BOT = """
import json
import time

import numpy

start = time.process_time()
from sparring.engine import hand_equity, hand_value
LOADING = time.process_time() - start


def seconds(call, times):
    start = time.process_time()
    for _ in range(times):
        call()
    return (time.process_time() - start) / times


class Bot:
    has_timed = False

    def act(self, view, rng):
        if not self.has_timed:
            self.has_timed = True
            value = lambda: hand_value(("As", "Ks", "Ts", "3h", "2h", "5c", "9s"))
            equity = lambda: hand_equity(view.hole, view.board, rng=rng)
            print(json.dumps({
                "Importing them": LOADING,
                "A match's first hand_value": seconds(value, 1),
                "A match's first hand_equity": seconds(equity, 1),
                "A later hand_value": seconds(value, 10_000),
                "A later hand_equity": seconds(equity, 500),
            }))
        return "call"
"""
_MOST_MICROSECONDS = {
    "Importing them": 200_000,
    "A match's first hand_value": 1000,
    "A match's first hand_equity": 5000,
    "A later hand_value": 5,
    "A later hand_equity": 150,
}


def in_a_bots_process() -> None:
    """CPU time in a bot's own process: the median of eight matches. An equity has 500 samples."""
    with tempfile.TemporaryDirectory() as folder:
        bot = Path(folder, "timing.py")
        bot.write_text(_TIMING_BOT)
        printed = sparring("check", "holdem", bot, "--deals", 1024).printed["printed"]
    matches = [json.loads(line) for line in printed.splitlines()]
    for what, most in _MOST_MICROSECONDS.items():
        show(what, 1e6 * median(match[what] for match in matches), " µs", at_most=most)


def against_eval7() -> None:
    """Calls from a view's text, against eval7's native code with its cards and its range made beforehand."""
    if not find_spec("eval7"):
        print("  eval7 is not installed.")
        return
    import eval7

    cards = eval7_cards()
    anything = eval7_any_hand()
    rng = np.random.default_rng(1)

    def our_values() -> int:
        return len([hand_value(HOLE + BOARD) for _ in range(1000)])

    def their_values() -> int:
        return len([eval7.evaluate([cards[name] for name in HOLE + BOARD]) for _ in range(1000)])

    def our_equity(samples: int = SAMPLES) -> float:
        return hand_equity(HOLE, BOARD[:3], samples=samples, rng=rng)

    def their_equity(samples: int = SAMPLES) -> float:
        hole, flop = ([cards[name] for name in names] for names in (HOLE, BOARD[:3]))
        return eval7.py_hand_vs_range_monte_carlo(hole, anything, flop, samples)

    assert abs(our_equity(10**6) - their_equity(10**6)) < 0.003
    race("Values of seven cards", our_values, their_values, target=None)
    race(f"Equities of {SAMPLES} samples on a flop", counted(our_equity), counted(their_equity), target=1)


BENCHMARKS = [in_a_bots_process, against_eval7]
