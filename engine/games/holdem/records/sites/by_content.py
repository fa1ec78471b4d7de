"""Telling a text file's format from its first hand."""

import re
from collections.abc import Callable, Iterator

from .....errors import InputError
from .....files import Lines
from .....records import Entry
from ..phh_reader import phh_entries
from ..replay import HandReplay
from . import acpc, ipoker, text_files
from .lines import plain

_PHH_VARIANT = re.compile(r"""(?:^|[{,.])\s*+["']?variant["']?\s*+=""", re.IGNORECASE)


def reader_by_content(file: Lines) -> Callable[[Lines], Iterator[Entry[HandReplay]]]:
    """Choose the reader for a file by the first line that starts a hand in a known format."""
    for padded in file.lines():
        line = plain(padded).lstrip()
        if text_files.is_header(line):
            return text_files.text_entries
        if acpc.is_header(line):
            return acpc.acpc_entries
        if ipoker.is_header(line):
            return ipoker.ipoker_entries
        if _PHH_VARIANT.search(line):
            return phh_entries
    sites = ", ".join(site.name for site in text_files.SITES)
    raise InputError(
        f"{file.name} has no hand in a format that can be read:"
        f" the English text of {sites}; iPoker's XML; an ACPC log; or PHH"
    )
