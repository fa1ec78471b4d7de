"""Taking in a download: each student's name, and their bot or the reason why they have none."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from pydantic import BaseModel

from ....agents.outside.files.archives import is_archive
from ....agents.outside.files.bot_files import BotFiles, find_bot
from ....agents.outside.files.file_tree import Folder, Item, as_text, some_of
from ....agents.outside.snapshot import Snapshot
from ....engine.errors import InputError
from .course_systems import Student
from .download import open_download
from .roster import ACPC, Row, match_roster

_MAX_NAME_LENGTH = 255
_MAX_KEY_BYTES = 200


class Submission(BaseModel):
    """A student's name, with the spec of their bot if one was found."""

    name: str
    spec: str | None = None
    """The path in this spec only stands for a snapshot, and need not exist."""
    reason: str | None = None
    """This says why there is no spec."""


class Intake(BaseModel):
    """What a download held. A run keeps it, and so never reads the download again."""

    submissions: list[Submission] = []
    notes: list[str] = []


def shown_name(label: str) -> str:
    """Replace the characters of a name that cannot be printed."""
    return "".join(letter if letter.isprintable() else "?" for letter in label)


def take_in(
    path: Path,
    roster: Sequence[Row] | None,
    *,
    taken_names: Collection[str],
    keep: Callable[[str, Snapshot], None],
    most: int,
) -> Intake:
    """Read a download of at most so many students, and hand each bot to `keep` with the path that stands for it."""
    with open_download(path) as download:
        students = download.students
        if len(students) > most:
            raise InputError(f"{path} has {len(students):,} submissions, which is more than the limit of {most}")
        intake = Intake(notes=download.notes)
        rows_of = _apply_roster(roster, students, taken_names, intake)
        absent = [submission.name for submission in intake.submissions]
        names = _distinct_names(students, rows_of, {*taken_names, *absent}, intake)
        for student, rows, name in zip(students, rows_of, names, strict=True):
            try:
                bot = _bot_of(student)
            except InputError as error:
                intake.submissions.append(Submission(name=name, reason=str(error)))
                continue
            key = as_text(str(path / _key(student)))
            keep(key, Snapshot(bot.files, bot.entry))
            # After a slash, nothing in a path can be taken for a class or its arguments.
            spec = f"{key}/:{ACPC}" if any(row.is_acpc for row in rows) else f"{key}/"
            intake.submissions.append(Submission(name=name, spec=spec))
            if remarks := student.remarks + bot.remarks:
                intake.notes.append(f"{name}: {'; '.join(remarks)}.")
    intake.notes = list(map(shown_name, intake.notes))
    return intake


def _key(student: Student) -> str:
    """Name a student's first item, in a way that any path can hold."""
    name = student.items[0].name
    is_fit = len(name.encode()) <= _MAX_KEY_BYTES and name.isprintable() and name == name.strip()
    return name if is_fit else hashlib.sha256(name.encode()).hexdigest()[:16]


def _apply_roster(
    roster: Sequence[Row] | None, students: Sequence[Student], taken_names: Collection[str], intake: Intake
) -> list[list[Row]]:
    """Give each student's rows, and put those on the roster who have no submission into the intake."""
    rows_of: list[list[Row]] = [[] for _ in students]
    if roster is None:
        return rows_of
    for row, places in match_roster(roster, students).items():
        name = shown_name(row.name)
        if len(places) == 1:
            rows_of[places[0]].append(row)
        elif name not in taken_names and all(name != earlier.name for earlier in intake.submissions):
            reason = "no submission was found; hand one in, or have the roster's column file corrected"
            if places:
                reason = f"{len(places)} submissions fit; the roster's column file needs the id or the exact file name"
            intake.submissions.append(Submission(name=name, reason=reason))
    if strangers := [student.name for student, rows in zip(students, rows_of, strict=True) if not rows]:
        intake.notes.append(f"Not on the roster, so named as in the download: {some_of(strangers)}.")
    return rows_of


def _distinct_names(
    students: Sequence[Student], rows_of: Sequence[Sequence[Row]], taken_names: set[str], intake: Intake
) -> list[str]:
    """Give each student a name that no other entrant has.

    Namesakes get their ids. Any other clash is numbered, and a name from the roster has the first claim.
    """
    wanted = [
        shown_name(" & ".join(sorted(row.name for row in rows)) or student.name)[:_MAX_NAME_LENGTH]
        for student, rows in zip(students, rows_of, strict=True)
    ]
    uses = Counter([*wanted, *taken_names])
    names = list(wanted)
    clashes = [place for place, name in enumerate(wanted) if uses[name] > 1]
    taken = taken_names | {name for name in wanted if uses[name] == 1}
    for place in sorted(clashes, key=lambda place: not rows_of[place]):
        student = students[place]
        name = shown_name(f"{wanted[place]} ({student.id})") if student.id and not rows_of[place] else wanted[place]
        numbered = [name, *(f"{name} ({number})" for number in range(2, len(taken) + 3))]
        names[place] = next(name for name in numbered if name not in taken)
        taken.add(names[place])
    if renamed := [name for name, before in zip(names, wanted, strict=True) if name != before]:
        intake.notes.append(f"Renamed, since the name is another entrant's too: {some_of(renamed)}. Use a --roster.")
    return names


def _bot_of(student: Student) -> BotFiles:
    """Find a student's bot among such as `ada/`, `ada.py` and `ada.zip`. An archive counts only if all else fails."""
    found: dict[str, BotFiles] = {}
    errors = []
    for archives in (False, True):
        for source in student.sources:
            if _is_packed(source) == archives:
                try:
                    found[_shown(source)] = find_bot(source)
                except InputError as error:
                    errors.append(error)
        if found:
            break
    if not found:
        raise errors[0]
    if len({Snapshot(bot.files, bot.entry).digest for bot in found.values()}) > 1:
        raise InputError(f"there are several different bots ({some_of(found)}); remove all but one")
    chosen, bot = next(iter(found.items()))
    if others := [_shown(source) for source in student.sources if _shown(source) != chosen]:
        return BotFiles(bot.files, bot.entry, [f"chose {chosen} over {some_of(others)}", *bot.remarks])
    return bot


def _is_packed(item: Item) -> bool:
    return not isinstance(item, Folder) and is_archive(item.name)


def _shown(item: Item) -> str:
    return f"{item.name}/" if isinstance(item, Folder) else item.name
