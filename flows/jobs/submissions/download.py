"""A folder or a zip of entrants, sorted into what each student handed in."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path, PurePosixPath

from ....agents.outside.files.archives import is_archive, open_zip, unpack, without_archive_suffix
from ....agents.outside.files.bot_files import is_environment
from ....agents.outside.files.entry_file import defines_act, has_entry, is_python
from ....agents.outside.files.file_tree import (
    Allowance,
    File,
    Folder,
    Item,
    Link,
    Unusable,
    is_litter,
    item_at,
    some_of,
)
from ....engine.errors import InputError, located
from .course_systems import Student, course_students, is_from_course_system

MAX_WRAPPERS = 4
"""The submissions may lie within at most this many nested folders and zips."""

_DOCUMENT = re.compile(
    r"(readme|licen[cs]e|makefile|dockerfile)"
    r"|.*\.(txt|md|rst|rtf|pdf|docx?|odt|pptx?|xlsx?|ods|csv|tsv|html?|xml"
    r"|json|ya?ml|toml|ini|cfg|log|png|jpe?g|gif|svg)",
    re.IGNORECASE | re.DOTALL,
)


@dataclass
class Download:
    """The students in a download, with notes on whatever else was in it."""

    students: list[Student]
    notes: list[str]


def folded(name: str) -> str:
    """Make names equal that differ only in case or in Unicode form."""
    return unicodedata.normalize("NFKC", name).casefold()


@contextmanager
def open_download(path: Path) -> Iterator[Download]:
    """Open a download and sort it by student. Their files can be read until the block ends."""
    with ExitStack() as stack:
        with located(f"cannot list the entrants in {path}"):
            top = _top_folder(path, stack)
            listed = _listed(top)
            items = [_followed(item, path) for item in listed]
            links = [item.name for item in listed if isinstance(item, Link)]
            notes = [f"Among the entrants, these are links: {some_of(links)}."] if links else []
            download = _sorted_out(top.name, items, notes)
        yield download


def _top_folder(path: Path, stack: ExitStack) -> Folder:
    top = item_at(path)
    if isinstance(top, Folder):
        return top
    if isinstance(top, Unusable):
        raise InputError(f"it {top.reason}")
    if not is_archive(top.name):
        raise InputError("it is neither a folder nor a zip")
    if not top.name.lower().endswith(".zip"):
        return unpack(top, Allowance())
    top.read(1)  # this says why, if it cannot be opened
    return open_zip(top.name, stack.enter_context(path.open("rb")))


def _listed(folder: Folder) -> list[Item]:
    return [item for item in folder.items() if not _is_ignored(item.name)]


def _is_ignored(name: str) -> bool:
    """Tell whether to skip an item without a note.

    That holds for litter, but not for a path out of the download, nor for an upload that ends like an editor's backup.
    """
    is_upload = not name.startswith(".") and is_from_course_system(name)
    return is_litter(name) and "/" not in name and not is_upload


def _followed(item: Item, download: Path) -> Item:
    """Follow a link at the top of a folder, which is the teacher's own, unless it leads to another entrant."""
    if not isinstance(item, Link):
        return item
    root = Path(os.path.realpath(download))
    target = item.target
    is_classmates = target.is_relative_to(root) and not any(map(is_litter, target.relative_to(root).parts[:1]))
    if is_classmates or root.is_relative_to(target):
        return Unusable(item.name, "is a link to another entrant's files")
    return item_at(item.path)


def _sorted_out(folder_name: str, items: list[Item], notes: list[str]) -> Download:
    """Sort items by student, after opening any folders and zips that only wrap the whole class."""
    for _ in range(MAX_WRAPPERS + 1):
        students, others = course_students(items)
        plain, passed_over = _plain_students(others, {item.name for item in items})
        if passed_over:
            notes.append(f"Passed over, as nobody's bot: {some_of(item.name for item in passed_over)}.")
        _add_github_usernames(plain, without_archive_suffix(folder_name))
        wrapper = _as_wrapper(plain[0].sources[0]) if len(plain) == 1 and not students else None
        if wrapper is None:
            break
        folder_name = wrapper.name
        items = _listed(wrapper)
    return Download(students + plain, notes)


def _as_wrapper(item: Item, depth: int = 0) -> Folder | None:
    """Open the only entrant in a download, if it is really a folder or a zip around the class."""
    with suppress(InputError):
        folder = unpack(item, Allowance()) if isinstance(item, File) and is_archive(item.name) else item
        if not isinstance(folder, Folder) or depth == MAX_WRAPPERS:
            return None
        items = _listed(folder)
        if has_entry(items):
            return None
        bots = [each for each in items if _may_hold_a_bot(each)]
        if len(bots) > 1 or any(is_from_course_system(each.name) for each in items):
            return folder
        if bots and _as_wrapper(bots[0], depth + 1):
            return folder
    return None


def _may_hold_a_bot(item: Item, depth: int = 0) -> bool:
    with suppress(InputError):
        if isinstance(item, File):
            return is_archive(item.name) or defines_act(item) or item.is_program
        if isinstance(item, Folder) and depth <= MAX_WRAPPERS and not _is_nobodys(item):
            items = _listed(item)
            return has_entry(items) or any(_may_hold_a_bot(each, depth + 1) for each in items)
    return is_from_course_system(item.name)


def _plain_students(items: Sequence[Item], all_names: set[str]) -> tuple[list[Student], list[Item]]:
    """Name each student after a file or a folder, and give what is nobody's too.

    A folder or a bot's file keeps its exact name. An archive, a notebook or a document joins the one that it is
    named like, and an archive counts after the rest.
    """
    passed_over = []
    students: dict[str, Student] = {}
    by_folded_name: dict[str, list[Student]] = defaultdict(list)
    for item in sorted(items, key=_rank):
        if _is_nobodys(item) or _was_unpacked_here(item, all_names):
            passed_over.append(item)
            continue
        name = _own_name(item)
        student = students.get(name)
        alike = by_folded_name[folded(name)]
        if student is None and len(alike) == 1 and _rank(alike[0].items[0]) < _rank(item):
            student = alike[0]
        if student is None and _is_document(item):
            passed_over.append(item)
            continue
        if student is None:
            student = Student(name, items=[], sources=[])
            students[name] = student
            alike.append(student)
        student.items.append(item)
        student.sources.append(item)
    return list(students.values()), sorted(passed_over, key=lambda item: item.name)


def _own_name(item: Item) -> str:
    if isinstance(item, Folder):
        return item.name
    return without_archive_suffix(item.name) if is_archive(item.name) else PurePosixPath(item.name).stem


class _Rank(IntEnum):
    """The order in which items get to name a student."""

    RUNNABLE = 0
    ARCHIVE = 1
    OTHER = 2
    DOCUMENT = 3


def _rank(item: Item) -> _Rank:
    if isinstance(item, Folder) or is_python(item.name) or _is_program(item):
        return _Rank.RUNNABLE
    if is_archive(item.name):
        return _Rank.ARCHIVE
    return _Rank.DOCUMENT if _is_document(item) else _Rank.OTHER


def _is_program(item: Item) -> bool:
    with suppress(InputError):
        return isinstance(item, File) and item.is_program
    return False


def _is_document(item: Item) -> bool:
    """Tell whether an item is a document. A name such as `ada.py.txt` is an attempt at a bot instead."""
    is_named_so = _DOCUMENT.fullmatch(item.name) is not None and ".py." not in item.name.lower()
    return is_named_so and not isinstance(item, Folder) and not _is_program(item)


def _is_nobodys(item: Item) -> bool:
    """Tell whether this is a member that leads out of the download, or a folder of the teacher's packages."""
    if isinstance(item, Folder):
        with suppress(InputError):
            return is_environment(item, item.items())
    return "/" in item.name


def _was_unpacked_here(item: Item, all_names: set[str]) -> bool:
    """Tell whether this is the download's own zip, beside the files that came out of it."""
    if not (isinstance(item, File) and is_archive(item.name)):
        return False
    with suppress(InputError):
        inside = [each for each in _listed(unpack(item, Allowance())) if not _DOCUMENT.fullmatch(each.name)]
        if inside and all(each.name in all_names for each in inside) and not has_entry(inside):
            return len(inside) > 1 or _as_wrapper(inside[0]) is not None
    return False


def _add_github_usernames(students: Sequence[Student], folder_name: str) -> None:
    """Add each username as an alias, where GitHub Classroom has cloned `poker-submissions/poker-USERNAME`."""
    names = [student.name for student in students if isinstance(student.items[0], Folder) and "-" in student.name]
    starts = [name.split("-")[:-1] for name in names]
    shared = "-".join(os.path.commonprefix(starts))  # noqa: RUF071 - these are lists of words
    for student in students:
        for assignment in (folder_name.removesuffix("-submissions"), shared):
            if assignment and student.name.startswith(f"{assignment}-"):
                student.aliases.append(student.name.removeprefix(f"{assignment}-"))
