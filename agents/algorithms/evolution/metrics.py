"""What evolution measures."""

from ...learning.metrics import COUNTERS_PANEL, RETURN, Metric

PROGRESS_PANEL = "progress"
RECENT_GAIN = "recent_gain"

METRICS = {
    "hall_of_fame": Metric(title="Members of the hall of fame", panel=COUNTERS_PANEL),
    RECENT_GAIN: Metric(
        title="Gain over the champion of three quarters its age", unit=RETURN, panel=PROGRESS_PANEL, better="higher"
    ),
}


def recent_epoch(epoch: int) -> int:
    """Return the earlier epoch against whose champion an epoch's recent gain is measured."""
    return epoch * 3 // 4
