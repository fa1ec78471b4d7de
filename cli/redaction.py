"""Taking the teacher's folders, and other entrants' file names, out of what students get to read."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

_FOLDERS = re.compile(
    r"""
    (?<![\w./:<~-]) (?: ~\w* | \.\. )? /  # the start of a path, but not of a fraction or a web address
    (?:
        [^\s/"]++  # a folder, whose name may have more words, unless a file's name ends or another path starts
        (?: (?<! \.py ) (?<! : ) [ ]++ (?! ~\w*/ | \.\./ ) [^\s/"]++ )*+
        /
    )+
    (?= [^\s/"] )
    """,
    re.VERBOSE,
)
"""This matches the folders of an absolute path, up to its last part."""
_PACKAGES = "/site-packages/"
_OWN_FILE = re.compile(r'(?<=File ")[^/"\n]+\.py(?=", line )|^[^/\n]+\.py(?=:\d+: )', re.MULTILINE)
"""This is a file in the bot's own folder, as a traceback or a warning names it."""


def without_folders(text: str) -> str:
    """Cut each absolute path down to its last part. One that leads into an installed package keeps that part."""
    return _FOLDERS.sub(lambda folders: folders[0].partition(_PACKAGES)[2], text)


def without_file_names(text: str) -> str:
    """Hide what a bot's files are called."""
    return _OWN_FILE.sub("(your file)", text)


def public_names(labels: Iterable[str]) -> dict[str, str]:
    """Make new names for those entrants whose labels are paths. They are numbered where they would be alike."""
    taken = set(labels)
    names = {}
    for label in sorted(taken):
        short = without_folders(label)
        if short == label:
            continue
        name = short
        number = 1
        while name in taken:
            number += 1
            name = f"{short} #{number}"
        taken.add(name)
        names[label] = name
    return names


def renamed(value: Any, names: Mapping[str, str]) -> Any:
    """Copy plain data, with each text that is one of these labels replaced."""
    if isinstance(value, dict):
        return {key: renamed(item, names) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [renamed(item, names) for item in value]
    return names.get(value, value) if isinstance(value, str) else value
