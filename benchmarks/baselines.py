"""The baselines on Leduc, in races against OpenSpiel's own."""

from collections.abc import Iterator
from statistics import median

from sparring.engine import make_game
from sparring.engine.formatting import number_text

from .in_memory import steps_of
from .measure import show

GAME = "leduc_poker"
SECONDS = 600
SEEDS = (1, 2, 3)


def checkpoints(learner: str, seed: int) -> Iterator[tuple[float, float]]:
    """Train with the defaults. Yield each step's processor time so far, tests included, and its exploitability."""
    for step in steps_of(make_game(GAME), learner, seed):
        yield step.seconds, step.progress.figures["exploitability"].value
        if step.seconds >= SECONDS:
            return


def seconds_to(learner: str, seed: int, reached: float) -> float:
    """Return how long a learner takes to reach an exploitability, or SECONDS if it does not in that time."""
    return next((seconds for seconds, figure in checkpoints(learner, seed) if figure <= reached), SECONDS)


def race_to(learner: str, reached: float) -> None:
    times = [seconds_to(learner, seed, reached) for seed in SEEDS]
    what = f"to {number_text(reached, 3)}, which takes OpenSpiel {SECONDS} s, in {median(times):.1f} s"
    show(what, SECONDS / median(times), at_least=10)


def nfsp_race() -> None:
    """Leduc: the time to the exploitability that OpenSpiel's PyTorch NFSP reaches in ten minutes."""
    from . import open_spiel_learners

    race_to("nfsp", open_spiel_learners.nfsp_reaches(SECONDS))


def deep_cfr_race() -> None:
    """Leduc: the time to the exploitability that OpenSpiel's PyTorch Deep CFR reaches in ten minutes."""
    from . import open_spiel_learners

    race_to("deep_cfr", open_spiel_learners.deep_cfr_reaches(SECONDS))


BENCHMARKS = [nfsp_race, deep_cfr_race]
