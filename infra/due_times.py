"""When a schedule is due. Prefect's reading of it checks it, shows it and fires it, so the three always agree.

Prefect's dialect of cron is not quite that of crontab, so a line that the two would read differently is refused.
"""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from ..engine.errors import InputError, located
from .prefect_settings import import_prefect


class _Field(NamedTuple):
    """One of the five fields of a cron line, with the numbers and the names that it allows."""

    title: str
    least: int
    most: int
    names: str = ""


_MINUTE = _Field("minute", 0, 59)
_HOUR = _Field("hour", 0, 23)
_DAY = _Field("day of the month", 1, 31)
_MONTH = _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec")
_WEEKDAY = _Field("day of the week", 0, 7, "sun mon tue wed thu fri sat")
_FIELDS = (_MINUTE, _HOUR, _DAY, _MONTH, _WEEKDAY)
_START_OF_MONTH = {"1", "2"}
_END_OF_MONTH = {"30", "31"}
_LEAP_DAY = "29"
_ITEM = re.compile(r"(?:\*|(?P<first>\w{1,3})(?:-(?P<last>\w{1,3}))?)(?:/(?P<step>\d{1,3}))?", re.ASCII)
_NTH_WEEKDAY = re.compile(r"(\w{1,3})#[1-5]", re.ASCII)


def cron_times(line: str, timezone: str, start: datetime, count: int) -> list[datetime]:
    """Give the first times from `start` on at which a line fires, or raise InputError."""
    found = [_cron_times(part, timezone, start, count) for part in lines_for_prefect(line)]
    return sorted(set().union(*found))[:count]


def lines_for_prefect(line: str) -> list[str]:
    """Check a line, and give the lines that make Prefect fire at its times.

    Prefect steps from February to a 30th or 31st as if there were one, and so jumps over the start of March. It does
    not if those days have a line of their own.
    """
    with located(f"cannot use the cron line {line!r}"):
        _check_dialect(line)
        minute, hour, day, month, weekday = line.split()
        days = {each for item in day.lower().split(",") for each in _days_in(item)}
        lines = [line]
        if days & _START_OF_MONTH and days & _END_OF_MONTH and _LEAP_DAY not in days:
            early = _day_field(days - _END_OF_MONTH)
            late = _day_field(days & _END_OF_MONTH)
            lines = [f"{minute} {hour} {early} {month} {weekday}", f"{minute} {hour} {late} {month} *"]
        if firing := [each for each in lines if _cron_times(each, "UTC", datetime.now(UTC), 1)]:
            return firing
        raise InputError("it names a date that never comes")


def _day_field(days: set[str]) -> str:
    return ",".join(sorted(days, key=lambda day: day.zfill(2)))


def _days_in(item: str) -> list[str]:
    """List the days of the month that one item of a cron line's day field stands for."""
    found = _ITEM.fullmatch(item)
    if item == "l" or not found:
        return [item]
    first = int(found["first"] or _DAY.least)
    is_open_ended = found["step"] or not found["first"]
    implied_last = _DAY.most if is_open_ended else first
    last = int(found["last"] or implied_last)
    return [str(day) for day in range(first, last + 1, int(found["step"] or 1))]


def _cron_times(line: str, timezone: str, start: datetime, count: int) -> list[datetime]:
    import_prefect()
    from prefect.server.schemas.schedules import CronSchedule

    try:
        return _times(CronSchedule(cron=line, timezone=timezone), timezone, start, count)
    except ValueError:
        return []


def interval_times(period: timedelta, anchor: datetime, timezone: str, start: datetime, count: int) -> list[datetime]:
    """Give the first times from `start` on that lie a whole number of periods after `anchor`."""
    import_prefect()
    from prefect.server.schemas.schedules import IntervalSchedule

    schedule = IntervalSchedule.model_validate({"interval": period, "anchor_date": anchor, "timezone": timezone})
    return _times(schedule, timezone, start, count)


def _times(schedule: Any, timezone: str, start: datetime, count: int) -> list[datetime]:
    with ThreadPoolExecutor(1) as apart:  # the caller's thread may be running a loop of its own
        times = apart.submit(asyncio.run, schedule.get_dates(n=count, start=start)).result()
    return [datetime.fromtimestamp(time.timestamp(), ZoneInfo(timezone)) for time in times]


def _check_dialect(line: str) -> None:
    """Raise InputError if a line is malformed, or if crontab and Prefect would read it differently."""
    parts = line.lower().split()
    if len(parts) != len(_FIELDS):
        raise InputError("it needs five fields: minute, hour, day of the month, month and day of the week")
    day = parts[_FIELDS.index(_DAY)]
    weekday = parts[_FIELDS.index(_WEEKDAY)]
    for field, part in zip(_FIELDS, parts, strict=True):
        if field is _WEEKDAY and day == "*" and (nth := _NTH_WEEKDAY.fullmatch(part)):
            _number(field, nth[1])
            continue
        for item in part.split(","):
            if not (field is _DAY and item == "l"):
                _check_item(field, item)
    if "*" not in (day, weekday) and "*" in day + weekday:
        raise InputError(
            "where a day field starts with *, crontab fires on days that match both day fields, but Prefect on those"
            " that match either. Leave one of the two as a plain *"
        )


def _check_item(field: _Field, item: str) -> None:
    found = _ITEM.fullmatch(item)
    if not found or (found["step"] and not int(found["step"])):
        raise InputError(f"{item!r} is no {field.title}; write *, a number, a range such as 1-5, or a step such as */2")
    if not found["first"]:
        return
    first = _number(field, found["first"])
    if found["last"] and _number(field, found["last"]) <= first:
        raise InputError(
            f"crontab and Prefect read the range {item} differently; let it end after it starts, or list it"
        )
    if found["step"] and not found["last"] and (field is _WEEKDAY or first == field.most):
        raise InputError(f"crontab and Prefect read {item} differently; give the range an end, or list it")


def _number(field: _Field, text: str) -> int:
    if text in field.names.split():
        return field.least + field.names.split().index(text)
    if not text.isdecimal() or not field.least <= int(text) <= field.most:
        hint = ". Prefect has no last weekday of a month, but 5#4 is the fourth Friday" if "l" in text else ""
        raise InputError(
            f"the {field.title} goes from {field.least} to {field.most}, so it cannot be {text.upper()}{hint}"
        )
    return int(text)
