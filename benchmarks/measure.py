"""Timing. Load moves absolute figures a lot, so rivals take turns and the median ratio is what counts."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from statistics import median

from sparring.engine.formatting import number_text

MISSED: list[str] = []
"""This lists each figure so far that fell short of its target."""


def rate(work: Callable[[], float], seconds: float = 0.5) -> float:
    """Repeat some work for so long, and return its units a second of processor time. `work` returns how many it did."""
    units = 0.0
    start = time.process_time()
    while (spent := time.process_time() - start) < seconds:
        units += work()
    return units / spent


def counted(work: Callable[[], object], units: float = 1) -> Callable[[], float]:
    """Fit a function for `rate` and `race`, by having each call count as so many units."""

    def work_and_count() -> float:
        work()
        return units

    return work_and_count


def medians(rows: Iterable[Sequence[float]]) -> list[float]:
    """Return the median of each column."""
    return [median(column) for column in zip(*rows, strict=True)]


def race(
    what: str, ours: Callable[[], float], theirs: Callable[[], float], target: float | None, rounds: int = 7
) -> None:
    """Show how many times their rate ours is. Each side is called once beforehand, so that it has compiled."""
    ours()
    theirs()
    rates = [(rate(ours), rate(theirs)) for _ in range(rounds)]
    mine, peer = medians(rates)
    ratio = median(our_rate / their_rate for our_rate, their_rate in rates)
    show(f"{what}: {mine:,.0f}/s against {peer:,.0f}/s", ratio, at_least=target)


def show(
    what: str, figure: float, unit: str = "×", at_least: float | None = None, at_most: float | None = None
) -> None:
    """Print a figure beside its target, and remember it if it falls short."""
    line = f"{what}: {number_text(figure, 3)}{unit}"
    if at_least is not None:
        line += _verdict(f"at least {number_text(at_least)}", figure >= at_least, line)
    if at_most is not None:
        line += _verdict(f"at most {number_text(at_most)}", figure <= at_most, line)
    print(f"  {line}", flush=True)


def _verdict(target: str, is_met: bool, line: str) -> str:
    if not is_met:
        MISSED.append(f"{line}, with a target of {target}")
    return f" (target {target}: {'met' if is_met else 'MISSED'})"


def run(benchmarks: Sequence[Callable[[], None]]) -> None:
    """Run them all, and then exit with status 1 if any target was missed."""
    for benchmark in benchmarks:
        print(f"\n{benchmark.__name__}: {benchmark.__doc__}", flush=True)
        benchmark()
    if MISSED:
        sys.exit("\nThese targets were missed:\n  " + "\n  ".join(MISSED))
