"""The machine's load during a run, from MLflow's own monitors."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ..runs import RunRecord
from .tracker import Point, Tracker, milliseconds

_SAMPLING_SECONDS = 10


@contextmanager
def system_metrics_logged(tracker: Tracker, record: RunRecord) -> Iterator[None]:
    """Sample at intervals and at the end. MLflow's own thread would give up at an outage, and skip a short job."""
    from mlflow import environment_variables as settings
    from mlflow.system_metrics.system_metrics_monitor import SystemMetricsMonitor

    switch = settings.MLFLOW_ENABLE_SYSTEM_METRICS_LOGGING
    if switch.is_set() and not switch.get():
        yield
        return
    run_id = record.mlflow_run_id
    assert run_id
    monitor = SystemMetricsMonitor(run_id, _SAMPLING_SECONDS, tracking_uri=tracker.address)
    ended = threading.Event()

    def sample() -> None:
        monitor.collect_metrics()
        values = monitor.aggregate_metrics()
        for each in monitor.monitors:
            each.clear_metrics()
        now = milliseconds()
        seconds = (now - milliseconds(record.started)) // 1000
        if not tracker.is_behind:  # these are not worth keeping through an outage
            tracker.log_points(run_id, [Point(f"system/{key}", value, now, seconds) for key, value in values.items()])

    def watch() -> None:
        while not ended.wait(monitor.sampling_interval):
            sample()

    monitor.collect_metrics()  # psutil's first reading of the processor's load only starts its clock
    for each in monitor.monitors:
        each.clear_metrics()
    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
    sample()
