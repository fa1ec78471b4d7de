"""Reading a site's text a line at a time, by a table of patterns."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from .....errors import InputError
from .amounts import MONEY, read_amount
from .parsed_hand import OTHER_GAME, UNKNOWN_SEAT, UNKNOWN_STACK, ZERO, Event, Kind, ParsedHand

PLAYER = r"(?P<player>.+)"
SEAT = r"Seat (?P<seat>\d+)"
CARDS = r"\[(?P<cards>[\w ,]+)\]"
DEALT = rf"Dealt to {PLAYER} {CARDS}$"

_LONGEST_LINE = 400
"""Only chat is longer. Leaving it out bounds the work of every pattern, including PokerKit's."""
_AMOUNT_GROUPS = ("amount", "starting_stack", "ante", "blind_or_straddle", "winnings")
"""PokerKit's patterns name an amount after its purpose."""
_NEXT_AMOUNT = re.compile(rf" \[?({MONEY})")
_CARD_SEPARATORS = re.compile(r"[ ,]")


class Rule(NamedTuple):
    """A rule is a pattern for a line's start. One with a `player` or a `seat` applies only to someone at the table."""

    kind: Kind
    pattern: re.Pattern[str]


def rules(*rows: tuple[Kind, str | re.Pattern[str]]) -> list[Rule]:
    """Make a table of rules from pairs of a kind and a pattern."""
    return [Rule(kind, re.compile(pattern)) for kind, pattern in rows]


@dataclass(frozen=True)
class Grammar:
    """A grammar has the lines that a site writes. A line that fits no rule is chat or some other notice."""

    game: re.Pattern[str]
    """This pattern is found before the deal if the game is no-limit hold'em."""
    before_deal: Sequence[Rule]
    after_deal: Sequence[Rule]
    """In both tables a line is read by the first rule that fits."""
    remarks: Sequence[Rule] = ()
    """These are tried on every line that a rule has read, for a second thing that it says."""
    reword: Callable[[str], str] = str
    """This rewrites a line into one or more lines that the rules expect."""
    complete: Callable[[ParsedHand], None] | None = None
    """This adds to a hand what the site leaves unsaid, once all lines are read."""
    states_pot: bool = True
    counts_uncalled: bool | None = None
    """This means what it does in `Payout`."""


@dataclass(frozen=True)
class Site:
    """This is a poker site whose hands are text."""

    name: str
    header: re.Pattern[str]
    """This pattern starts a hand, and its one group is the hand's number."""
    deal: str
    """This line comes between the posts and the first move."""
    grammars: Sequence[Callable[[], Grammar]]
    """There is one for each wording that the site has used. Each is made when needed, as it may import PokerKit."""


def parse_hand(site: Site, name: str, text: str) -> ParsedHand:
    """Read the text of one hand, a line at a time."""
    stripped = (line.strip() for line in text.split("\n"))
    written = [line for line in stripped if 0 < len(line) <= _LONGEST_LINE]
    grammar = _grammar_for(site, written)
    lines = [part for line in written for part in grammar.reword(line).split("\n")]
    deal = lines.index(site.deal) if site.deal in lines else len(lines)
    hand = ParsedHand(name, grammar.counts_uncalled)
    for number, line in enumerate(lines):
        table = grammar.before_deal if number < deal else grammar.after_deal
        _read_line(line, table, grammar.remarks, hand)
    if grammar.complete is not None:
        grammar.complete(hand)
    if grammar.states_pot and not hand.of(Kind.POT) and not hand.of(Kind.RAKE):
        hand.events.append(Event(Kind.RAKE))  # what the winnings lack may have been cut off, so none of it is rake
    return hand


def _grammar_for(site: Site, lines: Sequence[str]) -> Grammar:
    before_deal = list(itertools.takewhile(site.deal.__ne__, lines))
    for make_grammar in site.grammars:
        grammar = make_grammar()
        if any(map(grammar.game.search, before_deal)):
            return grammar
    raise InputError(OTHER_GAME)


def _read_line(line: str, table: Sequence[Rule], remarks: Sequence[Rule], hand: ParsedHand) -> None:
    """Read a line by the first rule that fits it, and then by every remark that does."""
    for kind, pattern in table:
        if (found := pattern.match(line)) and _note(kind, found, hand):
            break
    else:
        return
    for kind, pattern in remarks:
        if found := pattern.match(line):
            _note(kind, found, hand)


def _note(kind: Kind, found: re.Match[str], hand: ParsedHand) -> bool:
    """Add what a line says to the hand, unless it names a stranger. Tell whether it was added."""
    if kind is Kind.UNCLEAR:
        raise InputError(f"{found.string!r} is no known post or move of a player at the table")
    if kind is Kind.BUTTON:
        hand.button = int(found["final_seat"])
    elif kind is Kind.SEAT:
        seat = int(found.string.split()[1].rstrip(":"))  # PokerKit's patterns for stacks leave the number out
        hand.add_seat(found["player"].strip(), seat, _amount(kind, found))
    elif kind is Kind.JOINED:
        if found["player"] not in hand.seats:
            hand.add_seat(found["player"], UNKNOWN_SEAT, UNKNOWN_STACK)
    elif (player := _player(found, hand.seats)) is not None:
        cards = _CARD_SEPARATORS.sub("", found.groupdict().get("cards", ""))
        hand.events.append(Event(kind, player, _amount(kind, found), cards))
    else:
        return False
    return True


def _player(found: re.Match[str], seats: Mapping[str, int]) -> str | None:
    """Name the player whom a line is about. That is empty if it needs none, and None if nobody at the table fits."""
    groups = found.re.groupindex
    if "seat" in groups:
        return next((name for name, seat in seats.items() if seat == int(found["seat"])), None)
    if "player" not in groups:
        return ""
    player = found["player"].strip()
    line = found.string
    if found.end() < len(line) and any(len(name) > len(player) and line.startswith(f"{name} ") for name in seats):
        return None  # what looked like a verb is a part of somebody else's name
    return player if player in seats else None


def _amount(kind: Kind, found: re.Match[str]) -> Decimal:
    if kind is Kind.CALL and (following := _NEXT_AMOUNT.match(found.string, found.end())):
        return read_amount(following[1])  # PokerKit's patterns for calls stop at the verb
    written = next((found[group] for group in _AMOUNT_GROUPS if group in found.re.groupindex), None)
    return ZERO if written is None else read_amount(written)
