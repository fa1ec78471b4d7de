"""The logs of the ACPC's dealer, which have one hand a line. PokerKit's converter reads the betting and the cards."""

import re
import warnings
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from .....errors import InputError
from .....files import Lines, filled_lines
from .....records import Entry
from ..history import History, Payout, check_size, without_noise
from ..replay import HandReplay
from .lines import cut_before, plain
from .parsed_hand import OTHER_GAME

if TYPE_CHECKING:
    from pokerkit import ACPCProtocolParser

_SMALL_BLIND = 50
_BIG_BLIND = 100
_DEALERS_STACK = 20_000
_PLURIBUS_STACK = 10_000
_PLURIBUS_PLAYERS = 6
_LONGEST_LINE = 4096
"""The dealer writes no longer one."""
_CACHED_CONVERTERS = 8

_MATCH = "# name/game/hands/seed "
_HAND = re.compile(r"STATE:([0-9]{1,20}):")
_START = re.compile(f"(?<!MATCH){_HAND.pattern}|{_MATCH}")
_FIELDS = re.compile(rf"{_HAND.pattern}(?P<betting>[^:]*):(?P<cards>[^:]*):(?P<results>[^:]*):(?P<players>[^:]*)")
_RESULT = re.compile(r"[+-]?[0-9]{1,20}(?:\.[0-9]{1,20})?")
_RAISE = re.compile(r"STATE:\d+:[cf/]*+r(?P<size>\d?)")
_OTHER_GAME_FILE = re.compile(r"(?<!no)(?<!no[_.-])limit|kuhn|leduc")
_DEALERS_GAME_FILE = re.compile(r"holdem\.nolimit\.[23]p\.(?:reverse_blinds\.)?game$")
_DEPTH = re.compile(r"(?<![0-9])([1-9][0-9]{0,5})bb")


class _Rules(NamedTuple):
    """This is what is known of a match's game. A log names the file that defines it, and says no more."""

    is_other_game: bool = False
    stack: int | None = None


def is_header(line: str) -> bool:
    """Tell whether a line is the first hand of an ACPC log."""
    return _HAND.match(line) is not None


def acpc_entries(file: Lines) -> Iterator[Entry[HandReplay]]:
    """Find the hands of a log, each with the rules of the match that it belongs to."""
    rules = _Rules()
    for number, line in _records(file):
        if line.startswith(_MATCH):
            rules = _rules_of(line)
        elif not line.startswith(("#", "SCORE:")):
            if first_raise := _RAISE.match(line):  # the hands that have no raise go by those before them
                rules = rules._replace(is_other_game=not first_raise["size"])
            hand = _HAND.match(line)
            yield Entry(f"hand {hand[1]}" if hand else f"line {number}", partial(_read_hand, rules, line))


def _records(file: Lines) -> Iterator[tuple[int, str]]:
    for number, padded in filled_lines(file):
        line = plain(padded).strip()
        for record in [line] if line.startswith("#") else cut_before(_START, line):
            yield number, record.strip()


def _rules_of(header: str) -> _Rules:
    """Work out what the name of the game's file, in a match's header, says about its rules."""
    words = header.removeprefix(_MATCH).lower().split()
    game_file = words[-3].rpartition("/")[2] if len(words) >= 3 else ""
    stack = None
    if depth := _DEPTH.search(game_file):
        stack = int(depth[1]) * _BIG_BLIND
    elif _DEALERS_GAME_FILE.match(game_file):
        stack = _DEALERS_STACK
    return _Rules(is_other_game=_OTHER_GAME_FILE.search(game_file) is not None, stack=stack)


def _read_hand(rules: _Rules, line: str) -> HandReplay:
    fields = _FIELDS.fullmatch(line) if len(line) <= _LONGEST_LINE else None
    if fields is None:
        raise InputError("expected STATE:hand:betting:cards:results:names")
    if rules.is_other_game:
        raise InputError(f"the log is of a limit game, and {OTHER_GAME}")
    players = [name.strip() for name in fields["players"].split("|")]
    size = len(players)
    check_size(size)
    results = fields["results"].split("|")
    if len(results) != size or not all(map(_RESULT.fullmatch, results)):
        raise InputError(f"expected a number as the result of each of the {size} players")
    stack = rules.stack or (_PLURIBUS_STACK if size == _PLURIBUS_PLAYERS else _DEALERS_STACK)
    blinds = [_BIG_BLIND, _SMALL_BLIND] if size == 2 else [_SMALL_BLIND, _BIG_BLIND, *[0] * (size - 2)]
    try:
        history = History(
            name=fields[1],
            players=players,
            stacks=[Decimal(stack)] * size,
            antes=[Decimal(0)] * size,
            blinds=list(map(Decimal, blinds)),
            min_bet=Decimal(_BIG_BLIND),
            actions=_actions(stack, line),
            payout=Payout(results=[_exact(result) for result in results]),
        )
        return HandReplay(history)
    except InputError as error:
        raise InputError(f"with stacks of {stack:,} and blinds of {_SMALL_BLIND} and {_BIG_BLIND}, {error}") from None


def _exact(result: str) -> Decimal:
    """Read a result without the zeros that may pad it, since its last decimal place becomes the hand's chip."""
    return without_noise(Decimal(result.rstrip("0").rstrip(".") if "." in result else result))


@lru_cache(maxsize=_CACHED_CONVERTERS)
def _converter(stack: int) -> "ACPCProtocolParser":
    from pokerkit import ACPCProtocolParser, NoLimitTexasHoldem

    game = NoLimitTexasHoldem((), True, 0, (_SMALL_BLIND, _BIG_BLIND), _BIG_BLIND)
    return ACPCProtocolParser(game, stack)


def _actions(stack: int, line: str) -> list[str]:
    """Convert a line's cards and betting into PHH's actions."""
    converter = _converter(stack)
    try:
        with warnings.catch_warnings(action="ignore"):  # our own replay refuses whatever deserves a warning
            (converted,) = converter(line, error_status=True)
    except (ValueError, IndexError, AssertionError) as error:
        cause = error.__context__ if isinstance(error.__context__, ValueError) else "some cards or actions are missing"
        raise InputError(f"the hand cannot be played: {str(cause).rstrip('.')}") from None
    return converted.actions
