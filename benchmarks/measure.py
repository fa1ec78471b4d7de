"""Timing. Load moves absolute figures a lot, so rivals take turns and the median ratio is what counts."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from sparring.engine.formatting import number_text

SPARRING = str(Path(sys.executable).with_name("sparring"))
RELEASED_COMMIT = "459fd31"
_RELEASED_FOLDERS = ("engine", "agents", "infra", "charts", "flows", "dashboards", "cli")
_REPOSITORY = Path(__file__).parents[1]
MISSED: list[str] = []
"""Each figure so far that fell short of its target."""


def rate(work: Callable[[], float], seconds: float = 0.5) -> float:
    """Units a CPU second, where `work` returns how many it did."""
    start, units = time.process_time(), 0.0
    while (spent := time.process_time() - start) < seconds:
        units += work()
    return units / spent


def race(
    what: str, ours: Callable[[], float], theirs: Callable[[], float], target: float | None, rounds: int = 7
) -> None:
    """Compare two rates."""
    ours(), theirs()
    rates = [(rate(ours), rate(theirs)) for _ in range(rounds)]
    mine, peer = (median(column) for column in zip(*rates, strict=True))
    show(f"{what}: {mine:,.0f}/s against {peer:,.0f}/s", median(a / b for a, b in rates), at_least=target)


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


class Command(NamedTuple):
    printed: dict[str, Any]
    wall_seconds: float
    megabytes: float


# A child's peak memory starts at its parent's, so a small process goes between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def sparring(*arguments: object, **environment: str) -> Command:
    """Run the real command."""
    command = [sys.executable, "-Sc", _LAUNCHER, SPARRING, *map(str, arguments), "--json"]
    start = time.perf_counter()
    ended = subprocess.run(command, capture_output=True, env=os.environ | environment, check=True)
    megabytes = int(ended.stderr) / (1e6 if sys.platform == "darwin" else 1e3)
    return Command(json.loads(ended.stdout), time.perf_counter() - start, megabytes)


@contextmanager
def released() -> Iterator[dict[str, str]]:
    """Unpack the released code for a while, and give the environment variables with which a new process runs it."""
    command = ["git", "archive", "--prefix=sparring/", RELEASED_COMMIT, *_RELEASED_FOLDERS]
    archive = subprocess.run(command, cwd=_REPOSITORY, stdout=subprocess.PIPE, check=True).stdout
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-xf", "-", "-C", folder], input=archive, check=True)
        # With this file it is a regular package, which comes before any installed folders of that name.
        Path(folder, "sparring", "__init__.py").touch()
        yield {"PYTHONPATH": folder}
