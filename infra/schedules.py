"""Schedules, and what happened each time that one fired. These files are the truth, and Prefect is told of them."""

import re
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError
from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..engine.errors import InputError, unknown
from .damage import passing_over_damage, read_stored
from .runs import Status
from .servers.control import Server
from .workspace import Workspace, folder_name, write_atomically

_KEPT_FIRINGS = 100
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_INTERVAL = re.compile(r"\s*(\d{1,6}(?:\.\d+)?)\s*(s|m|h|d)(?:ec|econd|in|inute|our|ay)?s?\s*", re.IGNORECASE)


class Timing(BaseModel):
    """A spec file's `[schedule]` table."""

    model_config = ConfigDict(extra="forbid")
    cron: str | None = None
    interval: str | None = None
    timezone: str = "UTC"

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if (self.cron is None) == (self.interval is None):
            raise InputError('give either cron = "0 2 * * *" or interval = "15 minutes"')
        zones = {zone.lower(): zone for zone in available_timezones()}
        if self.timezone.strip().lower() not in zones:
            raise InputError(f"unknown time zone {self.timezone!r}; write it like Europe/Berlin or UTC")
        self.timezone = zones[self.timezone.strip().lower()]
        if self.cron is not None:
            self.cron = " ".join(self.cron.split())
            try:
                if self.cron.count(" ") != 4:
                    raise CronSimError("it needs five fields")
                next(CronSim(self.cron, datetime.now(UTC)))
            except (CronSimError, StopIteration) as error:
                raise InputError(f"cannot use the cron line {self.cron!r}: {str(error) or 'it never fires'}") from None
        elif self.period < timedelta(seconds=10):
            raise InputError(f'write an interval of at least 10 seconds, like "15 minutes", not {self.interval!r}')
        return self

    @property
    def period(self) -> timedelta:
        found = _INTERVAL.fullmatch(self.interval or "")
        return timedelta(seconds=float(found[1]) * _SECONDS[found[2].lower()] if found else 0)

    def __str__(self) -> str:
        return f"{self.cron} ({self.timezone})" if self.cron else f"every {self.interval}"


class Schedule(BaseModel):
    name: str
    timing: Timing
    jobs: list[dict[str, Any]]
    folder: Path
    """Paths in the jobs are relative to it."""
    paused: bool = False
    added: datetime = Field(default_factory=lambda: datetime.now(UTC))

    def next_time(self) -> datetime | None:
        now = datetime.now(ZoneInfo(self.timing.timezone))
        if self.paused:
            return None
        if self.timing.cron:
            return next(CronSim(self.timing.cron, now))
        return self.added + ((now - self.added) // self.timing.period + 1) * self.timing.period


class Firing(BaseModel):
    started: datetime = Field(default_factory=lambda: datetime.now(UTC))
    status: Status = "running"
    error: str | None = None
    run_ids: list[str] = []


class ScheduleFolder:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.name, self._workspace = folder_name(name, "a schedule"), workspace
        self._folder = workspace.schedules / self.name

    @property
    def file(self) -> Path:
        return self._folder / "schedule.json"

    @property
    def exists(self) -> bool:
        return self.file.exists()

    @property
    def process(self) -> Server:
        """There is only ever one, so a schedule cannot overlap itself."""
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
        if self.exists:
            write_atomically(self._folder / f"fired-{firing.started:%Y%m%dT%H%M%S%f}.json", firing.model_dump_json())
            for path in sorted(self._folder.glob("fired-*.json"))[:-_KEPT_FIRINGS]:
                path.unlink()

    def firings(self) -> list[Firing]:
        """Newest first."""
        is_running, paths = self.process.is_alive, sorted(self._folder.glob("fired-*.json"), reverse=True)
        firings = []
        for path in paths:
            with passing_over_damage():
                firings.append(read_stored(path, Firing, "that firing is not listed, and the file can be removed"))
        for firing in firings[is_running or self.process.is_alive :]:
            firing.status = "interrupted" if firing.status == "running" else firing.status
        return firings


def schedule_folders(workspace: Workspace) -> list[ScheduleFolder]:
    return [ScheduleFolder(workspace, path.parent.name) for path in sorted(workspace.schedules.glob("*/schedule.json"))]


def read_schedules(workspace: Workspace) -> Iterator[tuple[ScheduleFolder, Schedule]]:
    """Read every schedule, and warn of those that cannot be read."""
    for folder in schedule_folders(workspace):
        with passing_over_damage():
            yield folder, folder.read()


def schedule_rows(workspace: Workspace) -> list[dict[str, Any]]:
    return [
        {
            "name": schedule.name,
            "when": str(schedule.timing),
            "jobs": [job["kind"] for job in schedule.jobs],
            "paused": schedule.paused,
            "next": schedule.next_time(),
            "firings": folder.firings(),
        }
        for folder, schedule in read_schedules(workspace)
    ]
