"""Which of a bot's files is the one to run. The files are only read here, never imported or parsed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from ....engine.errors import InputError
from .file_tree import Allowance, File, Folder, Item, some_of

ENTRY_NAMES = ("bot.py", "bot", "startme.sh")
"""A file with one of these names is run, the earlier name first. Poker competitions ask for the last."""

_TEST_OR_EXAMPLE = re.compile(r"(^|/)(tests?/|examples?/|test_[^/]*$)", re.IGNORECASE)
_ACT = re.compile(rb"^[ \t]++def act\b", re.MULTILINE)
_CLASS = re.compile(rb"^class[ \t]++(\w++)(?:\(([^)\n]{0,200}))?", re.MULTILINE)
_ALIAS = re.compile(rb"\b(\w++) as (\w++)")
_ACPC_GREETING = b"VERSION:2."
_MAX_SOURCE_BYTES = 200_000
"""Only this much of a Python file is searched for its classes."""
_MAX_GENERATIONS = 8
"""A class is found to inherit `act` through at most so many other files."""


class _Outline(NamedTuple):
    """What a search of one Python file's text shows of its classes."""

    has_act: bool
    classes: set[bytes]
    bases: set[bytes]
    """Its classes inherit from these classes of other files."""


def is_python(path: str) -> bool:
    return path.lower().endswith(".py")


def has_entry(items: Iterable[Item]) -> bool:
    """Tell whether a folder with these items is plainly a bot's."""
    return any(item.name.lower() in ENTRY_NAMES and not isinstance(item, Folder) for item in items)


def defines_act(file: File) -> bool:
    """Tell whether this is a Python file that defines a method `act`."""
    return is_python(file.name) and _ACT.search(file.read(_MAX_SOURCE_BYTES)) is not None


def clear_entry(files: Mapping[str, File]) -> str | None:
    """Find the file that has an entry's name, or else the one with a bot's class. Refuse to guess among several."""
    named = [path for path in files if _name(path).lower() in ENTRY_NAMES]
    named.sort(key=_precedence)
    if named and "/" not in named[0]:
        return named[0]
    candidates = list(dict.fromkeys(named + _files_with_bots(files)))
    candidates = [path for path in candidates if not _TEST_OR_EXAMPLE.search(path)] or candidates
    if not candidates:
        return None
    first = candidates[0]
    folder = first.removesuffix(_name(first))
    if len(candidates) == 1 or (first in named and all(path.startswith(folder) for path in candidates)):
        return first
    raise _several(candidates)


def last_resort(files: Mapping[str, File]) -> str | None:
    """Find the only program, or else the only Python file, whose own fault is then told when it is loaded.

    Among several Python files, an ACPC bot is the one that greets the dealer.
    """
    programs = [path for path, file in files.items() if file.is_program]
    if len(programs) > 1:
        raise _several(programs)
    found = programs or [path for path in files if is_python(path)]
    if len(found) > 1:
        found = [path for path in found if _ACPC_GREETING in files[path].read(_MAX_SOURCE_BYTES)]
    return found[0] if len(found) == 1 else None


def why_no_entry(paths: Sequence[str]) -> str:
    """Say what is wrong with files that hold no bot, and what to hand in instead."""
    if not paths:
        return "it has no files; hand in bot.py"
    if any(map(is_python, paths)):
        return "none of its Python files has a class with a method act; put that class in bot.py"
    for path in paths:
        suffixes = PurePosixPath(path.lower()).suffixes
        if ".ipynb" in suffixes:
            return f"{path} is a notebook; save the bot's class in a file bot.py, and hand that in"
        if ".py" in suffixes:
            return f"{path} does not end in .py; rename it bot.py"
        if {".rar", ".7z", ".xz", ".bz2", ".gz"}.intersection(suffixes):
            return f"{path} is a kind of archive that is not opened; hand in a zip"
    return f"it has only {some_of(paths)}; it needs a file bot.py, or a program called bot (a script needs a #! line)"


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _precedence(path: str) -> tuple[int, int, bool]:
    """Sort files that have an entry's name: the shallowest first, then by ENTRY_NAMES, and then lower case first."""
    name = _name(path)
    return path.count("/"), ENTRY_NAMES.index(name.lower()), not name.islower()


def _several(paths: Sequence[str]) -> InputError:
    return InputError(
        f"it has several bots ({some_of(paths)}); it needs a file bot.py, or a program called bot, at its top"
    )


def _outline(source: bytes) -> _Outline:
    found = _CLASS.findall(source)
    classes = {name for name, _ in found}
    real_names = {alias: name for name, alias in _ALIAS.findall(source)}
    bases = {base for _, listed in found for base in re.findall(rb"\w+", listed)} - classes
    return _Outline(_ACT.search(source) is not None, classes, {real_names.get(base, base) for base in bases})


def _files_with_bots(files: Mapping[str, File]) -> list[str]:
    """List the Python files with a class that has or inherits `act`, except those that another one builds on."""
    allowance = Allowance()
    outlines = {
        path: _outline(allowance.read(file.read)[:_MAX_SOURCE_BYTES]) for path, file in files.items() if is_python(path)
    }
    bots = {path: outline for path, outline in outlines.items() if outline.has_act}
    for _ in range(_MAX_GENERATIONS):
        acting = {name for outline in bots.values() for name in outline.classes}
        bots |= {path: outline for path, outline in outlines.items() if outline.bases & acting}
    built_on = {base for path, outline in bots.items() if not _TEST_OR_EXAMPLE.search(path) for base in outline.bases}
    return [path for path, outline in bots.items() if not (outline.classes - outline.bases) & built_on]
