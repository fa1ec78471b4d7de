"""Whether a learner is still improving, in one sentence."""

from collections.abc import Mapping

from ..agents.algorithms.evolution.metrics import RECENT_GAIN, recent_epoch
from ..agents.learning.metrics import Measurement
from ..engine.formatting import with_margin
from ..engine.game import Unit

_HALFWAY = "champion/halfway"


def progress_sentence(
    who: str, step: int, figures: Mapping[str, Measurement], unit: Unit, *, is_zero_sum: bool = False
) -> str | None:
    """Compare a checkpoint with an earlier one, by its own tests. Return None if it has no such test.

    A plain return against an earlier self is a gain only where the game is zero-sum.
    """
    if RECENT_GAIN in figures:
        gain = figures[RECENT_GAIN]
        earlier = recent_epoch(step)
    elif is_zero_sum and _HALFWAY in figures:
        gain = figures[_HALFWAY]
        earlier = step // 2
    else:
        return None
    if gain.ci95 is None:
        return None
    low, high = gain.ci95
    if low == high == 0:
        return f"{who} has not improved lately: checkpoints {earlier:,} and {step:,} played every test deal alike."
    figure = f"{with_margin(gain.value, gain.ci95, unit.scale)} {unit.shown}"
    evidence = f"checkpoint {step:,} gains {figure} over checkpoint {earlier:,}"
    if low > 0:
        return f"{who} is still improving: {evidence}."
    if high < 0:
        return f"{who} has got worse: {evidence}."
    return f"{who} is not measurably improving: {evidence}."
