"""What evolution measures."""

from ...learning.metrics import COUNTERS_PANEL, Metric

METRICS = {"hall_of_fame": Metric(title="Members of the hall of fame", panel=COUNTERS_PANEL)}
