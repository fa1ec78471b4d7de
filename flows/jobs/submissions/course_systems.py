"""How course systems name what is in their downloads, and so whose each file is."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from ....agents.outside.files.archives import is_archive, without_archive_suffix
from ....agents.outside.files.entry_file import is_python
from ....agents.outside.files.file_tree import Allowance, File, Folder, Item
from ....engine.errors import InputError

GRADESCOPE_METADATA = "submission_metadata.yml"

_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assign(?P<kind>(?:submission|feedback)_[a-z]+)(?:_(?P<file>.*))?")
_BLACKBOARD = re.compile(r"(?P<name>[^_]*_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_CANVAS = re.compile(
    r"(?P<name>\w+?)(?:_LATE|_late)?_(?P<id>\d{3,})_(?:(?P<time>\d{4,})_(?P<file>.+)|(?:text|link)\.html)"
)
_FORMS = (_MOODLE, _BLACKBOARD, _CANVAS)
_GRADESCOPE = re.compile(r"submission_\d+")
_MAX_CODE_BYTES = 1_000_000
_CANVAS_COPY_NUMBER = re.compile(r"-\d{1,3}(?=\.tar\.gz$|\.\w+$|$)")


@dataclass
class Student:
    """One student or team in a download."""

    name: str
    items: list[Item]
    """These are the student's items at the top of the download."""
    sources: list[Item]
    """Each of these may hold their bot."""
    id: str = ""
    """The course system's number for them tells namesakes apart."""
    aliases: list[str] = field(default_factory=list)
    """A roster may also know them by these."""
    remarks: list[str] = field(default_factory=list)


class _Upload(NamedTuple):
    """An item whose name has a course system's form, with the parts of that name."""

    item: Item
    found: re.Match[str]

    @property
    def own_name(self) -> str:
        """This is what the student called the file. A receipt, and a folder of Moodle's, have no such name."""
        return self.found["file"] or ""

    @property
    def renamed(self) -> Item:
        return replace(self.item, name=self.own_name or self.item.name)


def is_from_course_system(name: str) -> bool:
    return any(form.fullmatch(name) for form in (*_FORMS, _GRADESCOPE))


def student_in(file_name: str) -> str | None:
    """Give the name that a course system has put into this file's name."""
    for form in _FORMS:
        if found := form.fullmatch(file_name):
            return found["name"].rpartition("_")[2] if form is _BLACKBOARD else found["name"]
    return None


def course_students(items: Sequence[Item]) -> tuple[list[Student], list[Item]]:
    """Give the students whose files a course system has named, and the items that are left.

    The form that fits most items is tried first, so a student cannot pass for another by how they name a file.
    """
    students, items = _gradescope_students(items)
    readers = {_MOODLE: _moodle_students, _BLACKBOARD: _blackboard_students, _CANVAS: _canvas_students}
    fits = Counter(form for form in _FORMS for item in items if form.fullmatch(item.name))
    for form in sorted(_FORMS, key=lambda form: -fits[form]):
        uploads = [_Upload(item, found) for item in items if (found := form.fullmatch(item.name))]
        items = [item for item in items if not form.fullmatch(item.name)]
        students += readers[form](uploads)
    for student in students:
        student.name = unicodedata.normalize("NFC", student.name)  # macOS changes the form when it unpacks a zip
    return students, list(items)


def _by_id(uploads: Sequence[_Upload]) -> dict[tuple[str, str], list[_Upload]]:
    groups: dict[tuple[str, str], list[_Upload]] = defaultdict(list)
    for upload in uploads:
        groups[upload.found["name"], upload.found["id"]].append(upload)
    return groups


def _as_one(name: str, items: list[Item]) -> Item:
    return items[0] if len(items) == 1 and isinstance(items[0], Folder) else Folder(name, lambda: items)


def _moodle_students(uploads: Sequence[_Upload]) -> list[Student]:
    """Group Moodle's uploads. It gives each student a folder, or puts the folder's name before each file's."""
    students = []
    for (name, number), own in _by_id(uploads).items():
        files = [upload.renamed for upload in own if upload.found["kind"] == "submission_file"]
        students.append(Student(name, [upload.item for upload in own], [_as_one(name, files)], id=number))
    return students


def _blackboard_students(uploads: Sequence[_Upload]) -> list[Student]:
    """Group Blackboard's uploads, and take each student's last attempt.

    A name starts with the assignment's title and the username, either of which may have underscores.
    """
    titles = sorted({upload.found["name"].rpartition("_")[0] + "_" for upload in uploads}, key=len)
    by_username: dict[str, list[_Upload]] = defaultdict(list)
    for upload in uploads:
        title = next(title for title in titles if upload.found["name"].startswith(title))
        by_username[upload.found["name"].removeprefix(title)].append(upload)
    students = []
    for username, own in by_username.items():
        attempts = sorted({upload.found["time"] for upload in own if upload.own_name})
        files = [upload.renamed for upload in own if upload.own_name and upload.found["time"] == attempts[-1]]
        student = Student(username, [upload.item for upload in own], [_as_one(username, files)])
        if len(attempts) > 1:
            student.remarks.append(f"chose the last of {len(attempts)} attempts")
        students.append(student)
    return students


def _canvas_students(uploads: Sequence[_Upload]) -> list[Student]:
    return [
        Student(name, [upload.item for upload in own], [Folder(name, partial(_canvas_files, own))], id=number)
        for (name, number), own in _by_id(uploads).items()
    ]


def _canvas_files(uploads: Sequence[_Upload]) -> list[Item]:
    """Return a student's files under their own names, so that imports work.

    Canvas turns a name that it has had before into `bot-1.py`. Of several copies of code the newest counts. Other files
    keep their number if they need it to be told apart, or if the code mentions it.
    """
    newest_last = sorted((upload for upload in uploads if upload.own_name), key=lambda each: int(each.found["time"]))
    names = [_CANVAS_COPY_NUMBER.sub("", upload.own_name, count=1) for upload in newest_last]
    uses = Counter(names)
    code = b""
    for upload in newest_last:
        if isinstance(upload.item, File) and is_python(upload.own_name):
            code += upload.item.read(_MAX_CODE_BYTES - len(code))
    files: dict[str, Item] = {}
    for upload, name in zip(newest_last, names, strict=True):
        is_told_apart = uses[name] > 1 and not is_archive(name)
        if not is_python(name) and (is_told_apart or upload.own_name.encode() in code):
            name = upload.own_name
        files[name] = replace(upload.item, name=name)
    return list(files.values())


def _gradescope_students(items: Sequence[Item]) -> tuple[list[Student], Sequence[Item]]:
    """Return Gradescope's students and the other items. It numbers its folders, and one file says whose they are."""
    numbered = [item for item in items if _GRADESCOPE.fullmatch(_stem(item.name))]
    metadata = [item for item in items if item.name == GRADESCOPE_METADATA and isinstance(item, File)]
    if not numbered or not metadata:
        return [], items
    submitters = _submitters(metadata[0])
    students = []
    for item in numbered:
        people = submitters.get(item.name) or submitters.get(_stem(item.name)) or [{}]
        names = sorted(person.get(":name") or _stem(item.name) for person in people)
        ids = sorted(person[key] for person in people for key in (":sid", ":email") if person.get(key))
        students.append(Student(" & ".join(names), [item], [item], id=ids[0] if ids else "", aliases=names + ids))
    used = {item.name for item in (*numbered, *metadata)}
    return students, [item for item in items if item.name not in used]


def _stem(name: str) -> str:
    return PurePosixPath(without_archive_suffix(name)).stem


def _submitters(file: File) -> dict[str, list[Mapping[str, str]]]:
    import yaml

    people = TypeAdapter(list[Mapping[str, str]])
    try:
        document: Any = yaml.load(Allowance().read(file.read), Loader=yaml.BaseLoader)  # it builds only text
        return {folder: people.validate_python(about[":submitters"]) for folder, about in document.items()}
    except (yaml.YAMLError, AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise InputError(
            f"{GRADESCOPE_METADATA} does not say whose each folder is; export the submissions again, or remove that"
            " file and give a --roster"
        ) from None
