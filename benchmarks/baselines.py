"""The baselines on Leduc, in races against OpenSpiel's own."""

import time
from collections.abc import Iterator
from statistics import median

from sparring.agents.learning.context import LocalHost, Plan
from sparring.agents.learning.fitting import fitting_settings
from sparring.agents.learning.registry import method_class
from sparring.agents.learning.trainer import Trainer
from sparring.engine import make_game
from sparring.engine.formatting import number_text

from .measure import show

GAME = "leduc_poker"
SECONDS = 600
SEEDS = (1, 2, 3)


def checkpoints(learner: str, seed: int) -> Iterator[tuple[float, float]]:
    """Train with the defaults. Give each step's processor time so far, tests included, and its exploitability."""
    game = make_game(GAME)
    kind = method_class(learner, game)
    trainer = Trainer(Plan(game, kind.from_arguments(fitting_settings(kind, game)), seed), LocalHost())
    trainer.warm_up()
    start = time.process_time()
    step = 0
    while time.process_time() - start < SECONDS:
        step += 1
        progress = trainer.step(step)
        yield time.process_time() - start, progress.figures["exploitability"].value


def race_to(learner: str, reached: float) -> None:
    times = [
        next((seconds for seconds, figure in checkpoints(learner, seed) if figure <= reached), SECONDS)
        for seed in SEEDS
    ]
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
