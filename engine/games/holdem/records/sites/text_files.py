"""Finding the hands in a file of sites' text. Each hand is read as the site in its own header writes."""

import re
from collections.abc import Iterator
from functools import partial

from .....files import Lines, sections
from .....records import Entry, faulty_entry
from ..replay import HandReplay
from .conversion import history_of_parsed
from .grammar import Site, parse_hand
from .lines import CutLines
from .partypoker import PARTYPOKER
from .pokerkit_sites import ABSOLUTE, FULL_TILT, ONGAME
from .pokerstars import POKERSTARS

SITES = (POKERSTARS, FULL_TILT, PARTYPOKER, ONGAME, ABSOLUTE)

_ANY_HEADER = re.compile("|".join(site.header.pattern for site in SITES))
_DEALS = {site.deal for site in SITES}
_CHAT = re.compile(r'.* said, "|(?!\s*Seat \d)[^:]*: ')


def is_header(line: str) -> bool:
    """Tell whether a line starts a hand of any of the SITES."""
    return _ANY_HEADER.match(line.lstrip()) is not None


class _HandFinder:
    """This is shown a file's lines in order, and tells which of them start a hand.

    A second deal under one header starts a hand too, so one with a damaged header is counted and spoils no other.
    """

    def __init__(self) -> None:
        self._is_deal_due = False

    def __call__(self, line: str) -> bool:
        if is_header(line):
            self._is_deal_due = True
            return True
        if line.strip() not in _DEALS:
            return False
        was_due = self._is_deal_due
        self._is_deal_due = False
        return not was_due


def text_entries(file: Lines) -> Iterator[Entry[HandReplay]]:
    """Find the hands of a file, which may mix the texts of several sites."""
    for line, padded in sections(CutLines(file, _ANY_HEADER, uncut=_CHAT), _HandFinder()):
        text = padded.lstrip()
        for site in SITES:
            if header := site.header.match(text):
                yield Entry(f"hand {header[1]}", partial(_read_hand, site, header[1], text))
        if text.partition("\n")[0].strip() in _DEALS:
            yield faulty_entry(f"line {line}", "cards are dealt, but no header of a known site comes before")


def _read_hand(site: Site, name: str, text: str) -> HandReplay:
    return HandReplay(history_of_parsed(parse_hand(site, name, text)))
