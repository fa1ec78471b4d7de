"""PHH's notation for actions and cards."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from ....cards.deck import DECK_SIZE, card_name, read_cards
from ....errors import InputError
from ..table import MOST_PLAYERS
from .history import without_noise

LABELS = [f"p{seat + 1}" for seat in range(MOST_PLAYERS)]

_SEATS = {label: seat for seat, label in enumerate(LABELS)}
_NAMES = [card_name(card) for card in range(DECK_SIZE)]
_NUMBERS = {name.lower(): card for card, name in enumerate(_NAMES)}
_AMOUNT = re.compile(r"\d+(?:\.\d*)?|\.\d+")
_CACHED_ACTIONS = 20_000
"""Most actions come up again and again. At a table of six, there are 16,000 ways to deal a player's cards."""
_CACHED_CARDS = 4096


class Cards(NamedTuple):
    """These are cards that are dealt or shown together."""

    known: tuple[int, ...] = ()
    size: int = 0
    """The size counts the unknown cards too."""
    mask: int = 0
    text: str = ""

    def plus(self, other: "Cards") -> "Cards":
        if not self.size:
            return other
        text = f"{self.text} {other.text}".strip()
        return Cards(self.known + other.known, self.size + other.size, self.mask | other.mask, text)


NO_CARDS = Cards()


def cards_of(known: tuple[int, ...], size: int) -> Cards:
    """Make a group of `size` cards, of which these are known."""
    mask = 0
    for card in known:
        mask |= 1 << card
    return Cards(known, size, mask, " ".join([_NAMES[card] for card in known]))


@lru_cache(maxsize=_CACHED_CARDS)
def cards_in(text: str) -> Cards:
    """Read cards, of which any may be `??`. The usual spelling is looked up, and any other takes the slower way."""
    named = text.replace("??", "")
    names = [named[start : start + 2] for start in range(0, len(named), 2)]
    is_usual = len(_NUMBERS.keys() & names) == len(names)
    known = tuple([_NUMBERS[name] for name in names] if is_usual else read_cards(named))
    return cards_of(known, len(known) + text.count("??"))


class Action(NamedTuple):
    """This is one of a history's actions, as it has been read."""

    verb: str
    """The verb is one of PHH's, or `muck` for an `sm` without cards, or `fault`. An empty action has none."""
    seat: int = 0
    cards: Cards = NO_CARDS
    amount: Decimal = Decimal(0)
    fault: str = ""
    """This says why it cannot be read. That is only told once the actions before it have been played."""


@lru_cache(maxsize=_CACHED_ACTIONS)
def read_action(text: str) -> Action:
    """Read one of PHH's actions. One that cannot be read comes back with its `fault`."""
    try:
        return _action(text.lower().split())
    except InputError as error:
        return Action("fault", fault=str(error))


def _action(words: list[str]) -> Action:
    match words:
        case ["d", "dh", player, *cards] if cards:
            return Action("dh", _seat(player), cards_in("".join(cards)))
        case ["d", "db", *cards] if cards:
            return Action("db", cards=cards_in("".join(cards)))
        case [player, "cbr", amount] if _AMOUNT.fullmatch(amount):
            return Action("cbr", _seat(player), amount=without_noise(Decimal(amount)))
        case [player, "f" | "cc" as verb]:
            return Action(verb, _seat(player))
        case [player, "sm"]:
            return Action("muck", _seat(player))
        case [player, "sm", "-"]:  # the dash stands for the cards that the player was dealt
            return Action("sm", _seat(player))
        case [player, "sm", *cards]:
            return Action("sm", _seat(player), cards_in("".join(cards)))
        case []:
            return Action("")
    raise InputError("not an action of hold'em; expected d dh, d db, f, cc, cbr AMOUNT or sm")


def _seat(player: str) -> int:
    if player not in _SEATS:
        raise InputError(f"there is no player {player}")
    return _SEATS[player]
