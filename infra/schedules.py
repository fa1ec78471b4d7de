"""Schedules, and what happened each time that one fired. These files are the truth, and Prefect is told of them."""

import re
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, Self
from zoneinfo import available_timezones

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..engine.errors import InputError, unknown
from .damage import passing_over_damage, read_stored
from .due_times import cron_times, interval_times
from .notifications import Recipients
from .runs import Status
from .servers.control import Server
from .workspace import Workspace, folder_name, write_atomically

SHOWN_TIMES = 3
_KEPT_FIRINGS = 100
_SHORTEST_INTERVAL = timedelta(seconds=10)
_TOLERANCE = timedelta(seconds=1)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_INTERVAL = re.compile(r"\s*(\d{1,6}(?:\.\d+)?)\s*(s|m|h|d)(?:ec|econd|in|inute|our|ay)?s?\s*", re.IGNORECASE)


@cache
def _time_zones() -> dict[str, str]:
    """Give each time zone's name by its lower case. Listing them opens hundreds of files, so it is done once."""
    return {zone.lower(): zone for zone in available_timezones()}


class Timing(BaseModel):
    """A spec file's `[schedule]` table. A cron line is checked when it is used, so any stored one can be read."""

    model_config = ConfigDict(extra="forbid")
    cron: str | None = None
    interval: str | None = None
    timezone: str = "UTC"

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if (self.cron is None) == (self.interval is None):
            raise InputError('give either cron = "0 2 * * *" or interval = "15 minutes"')
        zones = _time_zones()
        if self.timezone.strip().lower() not in zones:
            raise InputError(f"unknown time zone {self.timezone!r}; write it like Europe/Berlin or UTC")
        self.timezone = zones[self.timezone.strip().lower()]
        if self.cron is not None:
            self.cron = " ".join(self.cron.split())
        elif self.period < _SHORTEST_INTERVAL:
            raise InputError(f'write an interval of at least 10 seconds, like "15 minutes", not {self.interval!r}')
        return self

    @property
    def period(self) -> timedelta:
        """This is the interval as a duration. It is zero if there is none, or if it cannot be read."""
        found = _INTERVAL.fullmatch(self.interval or "")
        if not found:
            return timedelta(0)
        amount, unit = found.groups()
        return timedelta(seconds=float(amount) * _SECONDS[unit.lower()])

    def __str__(self) -> str:
        return f"{self.cron} ({self.timezone})" if self.cron else f"every {self.interval}"


class Schedule(BaseModel):
    """The jobs of a spec file, with the times at which they are to run."""

    name: str
    timing: Timing
    jobs: list[dict[str, Any]]
    folder: Path
    """Paths in the jobs are relative to this folder."""
    paused: bool = False
    added: datetime = Field(default_factory=lambda: datetime.now(UTC))
    fits_settings: bool = False
    """Whether new learners get today's settings for their game. The first release's schedules leave this out."""

    def times_from(self, start: datetime, count: int) -> list[datetime]:
        """Give the first times from `start` on at which it is due, or raise InputError if its cron line is refused."""
        timing = self.timing
        if timing.cron is not None:
            return cron_times(timing.cron, timing.timezone, start, count)
        return interval_times(timing.period, self.added, timing.timezone, start, count)

    def is_due_at(self, time: datetime) -> bool:
        """Tell whether this is one of the schedule's times."""
        (nearest,) = self.times_from(time - _TOLERANCE, 1)
        return time >= self.added and nearest <= time + _TOLERANCE

    @property
    def problem(self) -> str | None:
        """Say why it cannot fire. The first release accepted some cron lines that are refused now."""
        try:
            self.times_from(datetime.now(UTC), 1)
        except InputError as error:
            return f"it is paused, since Sparring {error}. Add it again with --replace"
        return None


class Firing(BaseModel):
    """One pass through a schedule's jobs."""

    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)
    started: datetime = Field(default_factory=lambda: datetime.now(UTC))
    status: Status = "running"
    error: str | None = None
    run_ids: list[str] = []
    flow_run_id: str | None = None
    was_killed: bool = False
    undelivered: list[int] = Field([], alias="untold")
    """These are the numbers, from 1, of the addresses that its notice has not reached yet."""


class ScheduleFolder:
    """The files of one schedule: its jobs, its latest firings and whom it notifies."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.name = folder_name(name, "a schedule")
        self._workspace = workspace
        self._folder = workspace.schedules / self.name

    @property
    def file(self) -> Path:
        return self._folder / "schedule.json"

    @property
    def exists(self) -> bool:
        return self.file.exists()

    @property
    def process(self) -> Server:
        """This stands for the process of a firing. There is only ever one, so a schedule cannot overlap itself."""
        return Server(self._workspace, f"job-schedule-{self.name}", is_client=True)

    def _check_exists(self) -> None:
        if not self.exists:
            raise unknown("schedule", self.name, [other.name for other in schedule_folders(self._workspace)])

    def read(self) -> Schedule:
        self._check_exists()
        way_out = f"it does not fire. Add it again with --replace, or run `sparring schedule remove {self.name}`"
        return read_stored(self.file, Schedule, way_out)

    def write(self, schedule: Schedule) -> None:
        write_atomically(self.file, schedule.model_dump_json(indent=1))

    def remove(self) -> None:
        self._check_exists()
        shutil.rmtree(self._folder)

    def note(self, firing: Firing) -> None:
        """Store a firing as it is now, and drop the oldest ones beyond the limit."""
        if self.exists:
            write_atomically(self._folder / f"fired-{firing.started:%Y%m%dT%H%M%S%f}.json", firing.model_dump_json())
            for path in sorted(self._folder.glob("fired-*.json"))[:-_KEPT_FIRINGS]:
                path.unlink()

    def stored_firings(self, most: int = _KEPT_FIRINGS) -> list[Firing]:
        """List the firings as last written, newest first. One that was killed still says that it is running."""
        firings = []
        for path in sorted(self._folder.glob("fired-*.json"), reverse=True)[:most]:
            with passing_over_damage():
                firings.append(read_stored(path, Firing, "that firing is not listed, and the file can be removed"))
        return firings

    def _current_and_ended_firings(self, most: int) -> tuple[list[Firing], list[Firing]]:
        """Split the latest firings into the one that may still be running, if any, and those whose process has gone."""
        was_running = self.process.is_alive
        firings = self.stored_firings(most)
        if was_running or self.process.is_alive:  # it may have started or ended while the files were read
            return firings[:1], firings[1:]
        return [], firings

    def ended_firings(self, most: int) -> list[Firing]:
        """List the latest firings whose process has gone, as they were last written."""
        _, ended = self._current_and_ended_firings(most)
        return ended

    def firings(self) -> list[Firing]:
        """List the firings, newest first. One that was killed is shown as interrupted."""
        current, ended = self._current_and_ended_firings(_KEPT_FIRINGS)
        for firing in ended:
            if firing.status == "running":
                firing.status = "interrupted"
        return current + ended

    def recipients(self) -> Recipients:
        """Read whom the schedule notifies. That has a file of its own, since addresses are secrets."""
        if (self._folder / "notify.json").exists():
            with passing_over_damage():
                way_out = "nobody is notified. Add the schedule again with --replace"
                return read_stored(self._folder / "notify.json", Recipients, way_out)
        return Recipients()

    def set_recipients(self, recipients: Recipients) -> None:
        write_atomically(self._folder / "notify.json", recipients.model_dump_json())

    def refusal(self) -> str | None:
        """Say why Prefect did not take the schedule, if it did not."""
        path = self._folder / "refusal.txt"
        return path.read_text(errors="replace") if path.exists() else None

    def set_refusal(self, text: str | None) -> None:
        if text is None:
            (self._folder / "refusal.txt").unlink(missing_ok=True)
        elif self.exists and text != self.refusal():
            write_atomically(self._folder / "refusal.txt", text)


def schedule_folders(workspace: Workspace) -> list[ScheduleFolder]:
    return [ScheduleFolder(workspace, path.parent.name) for path in sorted(workspace.schedules.glob("*/schedule.json"))]


def read_schedules(workspace: Workspace) -> Iterator[tuple[ScheduleFolder, Schedule]]:
    """Read every schedule, and warn of those that cannot be read."""
    for folder in schedule_folders(workspace):
        with passing_over_damage():
            yield folder, folder.read()


def time_text(time: datetime) -> str:
    """Write a time in the machine's own zone, with its seconds only if it has any."""
    return f"{time.astimezone():%a %Y-%m-%d %H:%M:%S}".removesuffix(":00")


def schedule_rows(workspace: Workspace) -> list[dict[str, Any]]:
    """Describe each schedule for a listing, with its next times and its firings."""
    return [_row(folder, schedule) for folder, schedule in read_schedules(workspace)]


def _row(folder: ScheduleFolder, schedule: Schedule) -> dict[str, Any]:
    problem = schedule.problem or folder.refusal()
    is_paused = schedule.paused or bool(problem)
    times = [] if is_paused else schedule.times_from(datetime.now(UTC), SHOWN_TIMES)
    recipients = folder.recipients()
    return {
        "name": schedule.name,
        "when": str(schedule.timing),
        "jobs": [job["kind"] for job in schedule.jobs],
        "paused": is_paused,
        "problem": problem,
        "next": times[0] if times else None,
        "next_times": times,
        "notifies_on": recipients.events if recipients.addresses else [],
        "firings": folder.firings(),
    }
