"""A class's league: against the released code, in a sandbox, and graded from a course system's download."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .commands import SPARRING, Command, environment_for, released, scratch_workspace, sparring
from .measure import show
from .messy_download import write_messy_download

STUDENTS = 30
DEALS = 256
STUDENT = """
class Bot:
    def act(self, view, rng):
        strong = sum("23456789TJQKA".index(card[0]) for card in view.hole) > {}
        return view.legal_actions[-1] if strong and view.pot < 12 else "call" if strong else view.legal_actions[0]
"""


@contextmanager
def class_of_bots() -> Iterator[Path]:
    """Lend a folder with a bot for each student. They differ in how strong a hand they need."""
    with tempfile.TemporaryDirectory() as folder:
        for student in range(STUDENTS):
            Path(folder, f"s{student}.py").write_text(STUDENT.format(5 + student / 2))
        yield Path(folder)


def _round(entrants: Path, workspace: Path, *flags: str, **environment: str) -> Command:
    options = ["--entrants", entrants, "--deals", DEALS, "--seed", 1, *flags]
    return sparring("league", "holdem", *options, SPARRING_WORKSPACE=str(workspace), **environment)


def _first_round(entrants: Path, *flags: str, **environment: str) -> Command:
    with scratch_workspace() as workspace:
        return _round(entrants, workspace, *flags, **environment)


def _warm_up(**environment: str) -> None:
    """Compile the game's kernels, which no side should pay for."""
    sparring("league", "holdem", "random", "check_call", "--deals", 2, "--no-record", **environment)


def _ratings(played: Command) -> dict[str, float]:
    return {row["agent"]: round(row["rating"], 9) for row in played.printed["standings"]}


def league() -> None:
    """Thirty Python bots at heads-up hold'em, 256 deals a pair: whole recorded commands, each in a new workspace."""
    with class_of_bots() as entrants, released() as release:
        _warm_up()
        _warm_up(**release)
        before = _first_round(entrants, **release)
        with scratch_workspace() as workspace:
            ours = _round(entrants, workspace)
            (entrants / "s0.py").write_text(STUDENT.format(1))
            changed = _round(entrants, workspace)
    assert _ratings(ours) == _ratings(before)
    times = f"{ours.wall_seconds:.0f} s against the released code's {before.wall_seconds:.0f} s"
    show(f"First round: {times}", before.wall_seconds / ours.wall_seconds, at_least=2)
    show(f"One bot changed: {changed.printed['replayed']} tables", changed.wall_seconds, " s")


def sandbox() -> None:
    """The same league with a sandbox and without, twice each, in an order that evens out a drift in load."""
    with class_of_bots() as entrants:
        _warm_up()
        rounds = [_first_round(entrants, flag) for flag in ("--no-sandbox", "--sandbox", "--sandbox", "--no-sandbox")]
    assert _ratings(rounds[0]) == _ratings(rounds[1])
    plain = (rounds[0].wall_seconds + rounds[3].wall_seconds) / 2
    boxed = (rounds[1].wall_seconds + rounds[2].wall_seconds) / 2
    show(f"In a sandbox ({boxed:.0f} s) against without ({plain:.0f} s)", boxed / plain, at_most=1.1)


def graded_term() -> None:
    """A messy download of 40 submissions under --graded, at 256 deals a pair: two rounds, a final and the site."""
    with tempfile.TemporaryDirectory() as folder, scratch_workspace() as workspace:
        download = Path(folder, "submissions.zip")
        for name, version, flag in (("Round 1", 1, "--graded"), ("Round 2", 2, "--graded"), ("Final", 2, "--final")):
            expected = write_messy_download(download, round_number=version)
            played = _round(download, workspace, flag)
            assert sorted(_ratings(played)) == expected.entered
            show(f"{name}: {played.printed['replayed']} tables", played.wall_seconds, " s")
        start = time.perf_counter()
        export = [SPARRING, "export", f"{folder}/site/", "--league", "holdem"]
        subprocess.run(export, env=environment_for(workspace), capture_output=True, check=True)
        show(f"The site: {len(list(Path(folder, 'site').iterdir()))} pages", time.perf_counter() - start, " s")


LONG_BENCHMARKS = [league, sandbox, graded_term]
