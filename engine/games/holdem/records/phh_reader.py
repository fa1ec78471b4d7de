"""Reading hand histories in the PHH format."""

import itertools
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from ....errors import InputError, located
from ....files import KEY_PART, Lines, parse_small_toml, parse_toml, sections
from ....records import Entry
from .history import History, check_size, without_noise
from .replay import HandReplay

_HEADER = re.compile(rf"[ \t]*\[[ \t]*({KEY_PART})[ \t]*\][ \t]*(?:#.*)?$", re.MULTILINE)
_HEADER_STARTS = ("[", " ", "\t")
_CONTENT = re.compile(r"^[ \t]*[^\s#]", re.MULTILINE)
_LONG_QUOTES = ("'''", '"""')


class _HeaderFinder:
    """This is shown a file's lines in order, and tells which of them start a hand."""

    def __init__(self) -> None:
        self._open_quotes = ""

    def __call__(self, line: str) -> bool:
        if line.startswith(_HEADER_STARTS) and not self._open_quotes and _HEADER.match(line):
            return True
        if "'''" in line or '"""' in line:
            self._follow_quotes(line)
        return False

    def _follow_quotes(self, line: str) -> None:
        for quotes in _LONG_QUOTES:
            if line.count(quotes) % 2 and self._open_quotes in ("", quotes):
                self._open_quotes = "" if self._open_quotes else quotes


def phh_entries(file: Lines) -> Iterator[Entry[HandReplay]]:
    """Find the hands of a file. Each table of a .phhs is parsed by itself, so a faulty one spoils no other."""
    found = sections(file, _HeaderFinder())
    for line, text in found:
        if header := _HEADER.match(text):
            name = header[1].strip("'\"").strip().lower()
            yield Entry(f"hand {name}", partial(_read_table, name, text, line))
        elif _CONTENT.search(text):
            document = "".join(itertools.chain([text], (rest for _, rest in found)))
            yield from _document_entries(file.name, document)


def _document_entries(file_name: str, text: str) -> Iterator[Entry[HandReplay]]:
    """Find the hands of a file that does not start with a table's header. It is nearly always one hand."""
    with located(file_name):
        document = _lower_keys(parse_toml(text, parse_float=Decimal))
    has_many = all(isinstance(value, dict) for value in document.values())
    for name, fields in (document if has_many else {"1": document}).items():
        yield Entry(f"hand {name}", partial(read_hand, name, fields))


def _read_table(name: str, text: str, line: int) -> HandReplay:
    document = parse_small_toml(text, parse_float=Decimal, first_line=line)
    return read_hand(name, next(iter(document.values())))


def read_hand(name: str, fields: dict[str, Any]) -> HandReplay:
    """Play the hand that a PHH table describes."""
    return HandReplay(history_of_fields(name, _lower_keys(fields)))


def history_of_fields(name: str, fields: dict[str, Any]) -> History:
    """Read a PHH table's fields as a history. The keys must be in lower case."""
    if str(_required(fields, "variant")).strip().upper() != "NT":
        raise InputError("only no-limit hold'em (variant NT) can be replayed")
    stacks = _amounts(fields, "starting_stacks", None, may_be_unknown=True)
    size = len(stacks)
    check_size(size)
    antes = _amounts(fields, "antes", size)
    blinds = _amounts(fields, "blinds_or_straddles", size)
    if size == 2:  # the format lists the small blind first, but heads-up it is the second player's
        antes.reverse()
        blinds.reverse()
    players = fields.get("players")
    finishing_stacks = None
    if "finishing_stacks" in fields:
        finishing_stacks = _amounts(fields, "finishing_stacks", size, may_be_unknown=True)
    return History(
        name=name,
        players=list(map(str, players)) if isinstance(players, list) and len(players) == size else None,
        stacks=stacks,
        antes=antes,
        blinds=blinds,
        min_bet=_amounts(fields, "min_bet", 1)[0],
        actions=_actions(fields),
        trim_antes=fields.get("ante_trimming_status") is True,
        winnings=_winnings(fields, size),
        finishing_stacks=finishing_stacks,
    )


def _lower_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _required(fields: dict[str, Any], key: str) -> Any:
    if key not in fields:
        raise InputError(f"{key} is required")
    return fields[key]


def _amounts(fields: dict[str, Any], key: str, count: int | None, may_be_unknown: bool = False) -> list[Decimal]:
    values = _required(fields, key)
    amounts = []
    for value in values if isinstance(values, list) else [values]:
        if type(value) is int:
            amounts.append(Decimal(value))
        elif type(value) is Decimal and (value.is_finite() or (may_be_unknown and value.is_infinite())):
            amounts.append(without_noise(value))
        else:
            raise InputError(f"{key} must hold {'numbers, or inf' if may_be_unknown else 'finite numbers'}")
    if count is not None and len(amounts) != count:
        raise InputError(f"{key} needs {count} amounts, not {len(amounts)}")
    return amounts


def _winnings(fields: dict[str, Any], size: int) -> list[Decimal] | None:
    """Read the stated winnings. They only help to settle a hand, so faulty ones are ignored."""
    try:
        return _amounts(fields, "winnings", size) if "winnings" in fields else None
    except InputError:
        return None


def _actions(fields: dict[str, Any]) -> list[str]:
    actions = _required(fields, "actions")
    if not isinstance(actions, list) or set(map(type, actions)) - {str}:
        raise InputError("actions must be a list of text")
    if "#" not in "".join(actions):
        return actions
    return [action.partition("#")[0].strip() for action in actions]
