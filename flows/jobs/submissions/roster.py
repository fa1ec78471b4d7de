"""A roster: the class's names, and which submission is whose."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from ....agents.outside.files.archives import without_archive_suffix
from ....engine.errors import InputError, located, unknown
from ....engine.files import TextFile
from ....engine.specs import plain_name
from .course_systems import Student, student_in
from .download import folded

ACPC = "acpc"
MAX_ROWS = 2000

_PROTOCOLS = (ACPC, "json")
_DELIMITERS = ",;\t"
_MAX_TITLE_ROWS = 20
_COLUMNS = {
    "name": ("name", "full_name", "student", "student_name"),
    "first": ("first_name", "given_name"),
    "last": ("last_name", "surname", "family_name"),
    "file": ("file", "filename", "file_name", "submission", "github_username", "username"),
    "protocol": ("protocol",),
}


@dataclass(frozen=True)
class Row:
    """One student on a roster."""

    name: str
    file: str = ""
    """This is a file's name, or what the course system calls the student. Without it, the name is looked for."""
    is_acpc: bool = False


def read_roster(file: TextFile) -> list[Row]:
    """Read CSV with commas, semicolons or tabs. Rows above the header, empty rows and other columns are ignored."""
    rows: dict[str, Row] = {}
    for line, cells in _records(file):
        with located(f"{file.name}, line {line}"):
            row = _row(cells)
            if rows.setdefault(row.name, row) != row:
                raise InputError(f"{row.name} is on an earlier line too; give each student one line and their own name")
        if len(rows) > MAX_ROWS:
            raise InputError(f"{file.name} has more than the limit of {MAX_ROWS:,} students")
    return list(rows.values())


def _records(file: TextFile) -> list[tuple[int, dict[str, str]]]:
    """Give each line's number, and its cells by what they mean."""
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(file.text), delimiter=delimiter, skipinitialspace=True)
        try:
            header = next(filter(None, map(_header, islice(reader, _MAX_TITLE_ROWS))), None)
            if header:
                lines = [(reader.line_num, cells) for cells in reader]
                return _cells_by_meaning(file.name, header, lines)
        except csv.Error as error:
            raise InputError(f"{file.name}, line {reader.line_num}: {error}; save it again as CSV") from None
    raise InputError(f"{file.name} needs a header with a column called name, as in: name,file")


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    columns: dict[str, int]
    """This has the place of each column that is used, by its meaning."""


def _header(cells: list[str]) -> _Header | None:
    """Read a row as the header, or return None if it has no column for a name."""
    titles = [plain_name(cell) for cell in cells]
    columns = {}
    for meaning, spellings in _COLUMNS.items():
        if places := [titles.index(spelling) for spelling in spellings if spelling in titles]:
            columns[meaning] = places[0]
    return _Header(cells, columns) if "name" in columns or "last" in columns else None


def _cells_by_meaning(
    file_name: str, header: _Header, lines: Sequence[tuple[int, list[str]]]
) -> list[tuple[int, dict[str, str]]]:
    records = []
    for line, cells in lines:
        place = f"{file_name}, line {line}"
        if any(cell.strip() for cell in cells[len(header.cells) :]):
            raise InputError(f"{place} has more cells than the header; put a name that has a comma in quotes")
        record = {meaning: cells[column].strip() for meaning, column in header.columns.items() if column < len(cells)}
        if any("\n" in cell for cell in record.values()):
            raise InputError(f"{place} ends a cell that has a line break; close its quotes, or remove the break")
        if any(record.values()) and cells != header.cells:
            records.append((line, record))
    return records


def _row(cells: dict[str, str]) -> Row:
    name = cells.get("name") or f"{cells.get('first', '')} {cells.get('last', '')}"
    name = " ".join(name.split()) or cells.get("file", "")
    if not name:
        raise InputError("it has no name; add one, or remove the line")
    protocol = plain_name(cells.get("protocol", ""))
    if protocol and protocol not in _PROTOCOLS:
        raise unknown("protocol", cells["protocol"], _PROTOCOLS)
    return Row(name, cells.get("file", ""), is_acpc=protocol == ACPC)


def match_roster(rows: Sequence[Row], students: Sequence[Student]) -> dict[Row, list[int]]:
    """Give the places of the students that fit each row. A closer fit is taken first, and is then out of the running.

    Several rows may fit one submission, which is then a team's.
    """
    fits: dict[Row, list[int]] = {row: [] for row in rows}
    for spellings, comparable in ((_as_written, str), (_as_written, folded), (_loosely, _letters)):
        taken = {place for places in fits.values() for place in places if len(places) == 1}
        keys = {place: _keys(student, comparable) for place, student in enumerate(students) if place not in taken}
        for row in rows:
            if not fits[row]:
                wanted = set(map(comparable, spellings(row.file or row.name))) - {""}
                fits[row] = [place for place, own in keys.items() if own & wanted]
    return fits


def _keys(student: Student, comparable: Callable[[str], str]) -> set[str]:
    """Return every name that a student's submission goes by, in the form in which they are compared."""
    return set(map(comparable, [student.name, student.id, *student.aliases, *(item.name for item in student.items)]))


def _as_written(text: str) -> list[str]:
    return [text.rstrip("/")]


def _loosely(text: str) -> list[str]:
    """List looser spellings: a file without its folder, suffix or an earlier round's ids, and a name in any order."""
    path = PurePosixPath(text.replace("\\", "/"))
    file_name = without_archive_suffix(path.name).removesuffix(".py")
    words = text.replace(",", " ").split()
    turned = [" ".join(words[start:] + words[:start]) for start in range(len(words))]
    return [student_in(path.name) or file_name, *turned]


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", folded(text))
