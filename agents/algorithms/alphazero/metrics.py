"""What AlphaZero measures."""

from ...learning.metrics import COUNTERS_PANEL, Metric

TESTED_SIMULATIONS = (150, 16, 0)
"""Each checkpoint takes the outcome test with each of these numbers of simulations."""
MAX_TEST_POSITIONS = 10_000
OUTCOMES_PANEL = "outcomes"
SIZES_PANEL = "Errors by size"
ERRORS_UNIT = "errors per 100 positions"


def search_title(simulations: int) -> str:
    return f"{simulations} simulations" if simulations else "no search"


def by_size(simulations: int) -> str:
    """Name the family of metrics whose labels are the sizes of the test positions."""
    return f"errors_{simulations}_by_size"


def _errors(title: str, panel: str = OUTCOMES_PANEL) -> Metric:
    return Metric(title=title, unit=ERRORS_UNIT, panel=panel, better="lower")


METRICS = {
    **{f"errors/{count}": _errors(search_title(count)) for count in TESTED_SIMULATIONS},
    **{f"untrained/{count}": _errors(f"untrained, {search_title(count)}") for count in TESTED_SIMULATIONS},
    "commonest": _errors("always the commonest outcome"),
    **{f"{by_size(count)}/*": _errors(f"{search_title(count)}, * nodes", SIZES_PANEL) for count in TESTED_SIMULATIONS},
    "match_share": Metric(title="The apprentice's share of the match", better="higher"),
    "promotions": Metric(title="Promotions"),
    "games": Metric(title="Games of self-play", panel=COUNTERS_PANEL),
}
