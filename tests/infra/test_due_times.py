"""Cron lines, against cronsim, which follows Debian's cron."""

import itertools
import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim

from sparring.engine import InputError
from sparring.infra.due_times import cron_times

START = datetime(2027, 1, 1, 0, 0, 30, tzinfo=UTC)
RANGES = [(0, 59), (0, 23), (1, 31), (1, 12), (0, 7)]


def random_field(rng, least, most):
    def item():
        a, b = (rng.choice([least, most, rng.randint(least, most)]) for _ in "ab")
        step = rng.randint(1, 9)
        low, high = sorted((a, b))
        forms = [f"{a}", f"{a}", f"{low}-{high}", f"{low}-{high}/{step}", f"*/{step}", f"{a}/{step}"]
        return rng.choice(forms if rng.random() < 0.95 else ["*", f"{a}-{b}", "L", f"{a}#2", f"{a}L", "mon", "jan"])

    return "*" if rng.random() < 0.45 else ",".join(item() for _ in range(rng.choice([1, 1, 2])))


@pytest.mark.slow
def test_every_line_that_is_accepted_means_what_it_means_in_a_crontab():
    rng, accepted = random.Random(1), 0
    for _ in range(1500):
        fields = [random_field(rng, *limits) for limits in RANGES]
        if rng.random() < 0.7:  # so that the times span many days
            fields[:2] = "0", "2"
        line = " ".join(fields)
        try:
            times = cron_times(line, "UTC", START, 25)
        except InputError:
            continue
        accepted += 1
        assert times == list(itertools.islice(CronSim(line, START), 25)), line
    assert 500 < accepted < 1300


@pytest.mark.parametrize(
    "line", ["0 2 L * *", "0 2 * * 5#2", "5/15 * * * *", "0 2 1,15 * Mon-Fri", "0 2 29 FEB *", "0 2 1,31 * *"]
)
def test_lines_that_both_read_alike_are_accepted(line):
    assert cron_times(line, "UTC", START, 6) == list(itertools.islice(CronSim(line, START), 6))


def test_a_time_that_the_clocks_skip_still_fires_once_that_night():
    berlin = ZoneInfo("Europe/Berlin")
    times = cron_times("0 2 * * *", "Europe/Berlin", datetime(2027, 3, 27, tzinfo=berlin), 3)
    assert [(time.day, time.hour) for time in times] == [(27, 2), (28, 3), (29, 2)]
