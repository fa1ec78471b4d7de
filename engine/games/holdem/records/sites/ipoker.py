"""iPoker's XML.

PokerKit's parser for it is not used. That one takes any game for no-limit hold'em, reads actions in the order of the
file instead of by their numbers, drops antes and all-ins, and needs one tag a line with its attributes in one order.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import NamedTuple
from xml.etree import ElementTree
from xml.sax.saxutils import unescape

from .....errors import InputError
from .....files import Lines, sections
from .....records import Entry
from ..replay import HandReplay
from .amounts import AMOUNT, read_amount
from .conversion import history_of_parsed
from .lines import CutLines
from .parsed_hand import OTHER_GAME, UNKNOWN_STACK, Event, Kind, ParsedHand

_START = re.compile(r"<(?:game|session)[\s>]")
_GAME = re.compile(r"<game\s[^<>]*?\bgamecode=.(\w{1,30})")
_GAME_END = "</game>"
_NO_LIMIT_HOLDEM = re.compile(r"Hold.?em NL\b")
_BIG_BLIND = re.compile(f"/{AMOUNT}")
_NUMBER = re.compile(r"[0-9]{1,9}")
_UNKNOWN_CARD = "X"
_UNSEEN_STACK = 10_000_000
"""Collections of observed hands write this for a stack that was not seen."""
_FIRST_VERSION_WITHOUT_UNCALLED = 20
_ACTION_KINDS = {
    "0": Kind.FOLD,
    "1": Kind.SMALL_BLIND,
    "2": Kind.BIG_BLIND,
    "3": Kind.CALL,
    "4": Kind.CALL,
    "5": Kind.ADD,
    "6": Kind.ADD,
    "7": Kind.ADD,
    "15": Kind.ANTE,
    "23": Kind.RAISE_TO,
}
_SITTING_OUT_OR_IN = ("8", "9")


class _Session(NamedTuple):
    """A session is what a file says once, before its hands."""

    game: str = "Holdem NL"
    hero: str = ""
    counts_uncalled: bool = True


def is_header(line: str) -> bool:
    """Tell whether a line starts a hand of iPoker's XML."""
    return line.startswith("<") and _GAME.search(line) is not None


def ipoker_entries(file: Lines) -> Iterator[Entry[HandReplay]]:
    """Find the hands of a file. Each is parsed by itself, so sessions may be joined or left unfinished."""
    session = _Session()
    for line, text in sections(CutLines(file, _START), _START.match):
        if text.startswith("<game"):
            code = _GAME.match(text)
            name = code[1] if code else f"at line {line}"
            yield Entry(f"hand {name}", partial(_read_hand, session, name, text))
        else:
            session = _session_of(text)


def _session_of(text: str) -> _Session:
    def value(tag: str) -> str:
        found = re.search(f"<{tag}>([^<]*)", text)
        return unescape(found[1]).strip() if found else ""

    version = _NUMBER.match(value("client_version"))
    is_recent = version is not None and int(version[0]) >= _FIRST_VERSION_WITHOUT_UNCALLED
    return _Session(
        game=value("gametype") or _Session().game,
        hero=value("nickname"),
        counts_uncalled=not is_recent and value("uncalled_bet_enabled") != "true",
    )


def _read_hand(session: _Session, name: str, text: str) -> HandReplay:
    if not _NO_LIMIT_HOLDEM.match(session.game):
        raise InputError(OTHER_GAME)
    try:
        game = ElementTree.fromstring(text.partition(_GAME_END)[0] + _GAME_END)
    except ElementTree.ParseError as error:
        raise InputError(f"the hand is not valid XML: {error}") from None
    hand = ParsedHand(name, session.counts_uncalled)
    stakes = _BIG_BLIND.search(session.game)
    big_blind = game.findtext("general/bigblind") or (stakes and stakes["amount"])
    if big_blind:
        hand.events.append(Event(Kind.STAKES, amount=read_amount(big_blind)))
    for player in game.iterfind("general/players/player"):
        _seat(hand, player)
    for betting_round in sorted(game.iterfind("round"), key=_number):
        for cards in betting_round.iterfind("cards"):
            hand.events.extend(_card_events(cards, session.hero))
        for action in sorted(betting_round.iterfind("action"), key=_number):
            if action.get("type") not in _SITTING_OUT_OR_IN:
                hand.events.append(_action_event(hand, action))
    return HandReplay(history_of_parsed(hand))


def _attribute(element: ElementTree.Element, key: str) -> str:
    value = element.get(key)
    if value is None:
        raise InputError(f"a <{element.tag}> has no {key}")
    return value


def _number(element: ElementTree.Element, key: str = "no") -> int:
    value = _attribute(element, key)
    if not _NUMBER.fullmatch(value):
        raise InputError(f"a <{element.tag}> has {value!r} as its {key}, which is not a number")
    return int(value)


def _money(element: ElementTree.Element, key: str) -> Decimal:
    amount = read_amount(_attribute(element, key))
    if amount < 0:
        raise InputError(f"a <{element.tag}> has a {key} below zero")
    return amount


def _seat(hand: ParsedHand, player: ElementTree.Element) -> None:
    name = _attribute(player, "name")
    stack = _money(player, "chips")
    hand.add_seat(name, _number(player, "seat"), UNKNOWN_STACK if stack == _UNSEEN_STACK else stack)
    if player.get("dealer") == "1":
        hand.button = hand.seats[name]
    if player.get("win"):
        hand.events.append(Event(Kind.COLLECTED, name, _money(player, "win")))
    if player.get("bet"):
        hand.events.append(Event(Kind.POT, amount=_money(player, "bet")))


def _card_events(element: ElementTree.Element, hero: str) -> Iterator[Event]:
    """Read cards such as `S10 HA`, which have the suit first. Only the hero's are known from the start."""
    names = (element.text or "").upper().split()
    cards = "".join(name[1:] + name[0].lower() for name in names if name != _UNKNOWN_CARD)
    player = element.get("player", "")
    if element.get("type") != "Pocket":
        yield Event(Kind.BOARD, cards=cards)
    elif cards:
        yield Event(Kind.DEALT if player == hero else Kind.SHOWN, player, cards=cards)


def _action_event(hand: ParsedHand, action: ElementTree.Element) -> Event:
    code = _attribute(action, "type")
    player = _attribute(action, "player")
    if code not in _ACTION_KINDS:
        raise InputError(f"an action has the type {code!r}, which is not known")
    if player not in hand.seats:
        raise InputError(f"{player!r} acts, but has no seat")
    return Event(_ACTION_KINDS[code], player, _money(action, "sum"))
