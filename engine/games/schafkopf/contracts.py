"""The contracts, and how each orders the cards. The tables are by contract and card."""

import re
from collections.abc import Collection

import numpy as np

from .cards import CARD_COUNT, CARDS, SUIT_NAMES

STANDARD = ("ramsch", "ruf-S", "ruf-G", "ruf-E", "geier", "wenz", "solo-S", "solo-H", "solo-G", "solo-E")
"""Every game with bidding has these. Saved agents depend on their numbers."""
RAMSCH, GEIER = STANDARD.index("ramsch"), STANDARD.index("geier")
_WITH_A_SUIT = tuple(f"{kind}-{suit}" for kind in ("geier", "wenz") for suit in "SHGE")
_LONE = (*STANDARD[GEIER:], *_WITH_A_SUIT)
CONTRACTS = (*STANDARD, *_WITH_A_SUIT, *(f"{name}-tout" for name in _LONE))
PASS = CARD_COUNT
"""A bid's move is this plus its contract. The 32 contracts fill a mask of moves, and the last one is its sign bit."""

OPTIONS = ("farbwenz", "farbgeier", "tout")
"""These are the game's parameters that add contracts."""
KINDS = ("ramsch", "ruf", "geier", "wenz", "solo")
"""A contract's name is one of these, then perhaps a suit, and then perhaps `tout`."""
_RANKING = ("ramsch", "ruf", "farbgeier", "farbwenz", "geier", "wenz", "solo")
"""The lowest bid comes first. The Touts follow these, in the same order."""
GROUP_COUNT = 5
"""A contract sorts the cards into this many groups: the trumps, and then the four plain suits."""
_MOST_TRUMPS = 14

_SYNONYMS = {
    "rufspiel": "ruf",
    "sauspiel": "ruf",
    "farbsolo": "solo",
    **{name.lower(): suit.lower() for suit, name in SUIT_NAMES.items()},
}
_WORD = re.compile("|".join([*_SYNONYMS, *KINDS, "farb", "tout", r"[^\s_–-]+"]))
_BY_WORDS = {tuple(sorted(name.lower().split("-"))): number for number, name in enumerate(CONTRACTS)}


def _kind_of(contract: str) -> str:
    return contract.partition("-")[0]


def _suit_named(contract: str) -> str:
    return next((word for word in contract.split("-") if word in SUIT_NAMES), "")


def family_of(contract: str) -> str:
    """Give the kind of a contract, with Farbwenz and Farbgeier as kinds of their own."""
    return f"farb{_kind_of(contract)}" if contract.removesuffix("-tout") in _WITH_A_SUIT else _kind_of(contract)


def _standard_form(contract: str) -> str:
    return _kind_of(contract) if family_of(contract) in OPTIONS else contract.removesuffix("-tout")


def options_for(contract: str) -> list[str]:
    """Name the game's parameters that must be true for a contract to be played."""
    return [option for option in OPTIONS if option == family_of(contract) or contract.endswith(option)]


def optional_contracts(options: Collection[str]) -> int:
    """Give the contracts that these parameters add to the standard ones, as a mask."""
    numbers = range(len(STANDARD), len(CONTRACTS))
    return _mask([number for number in numbers if set(options_for(CONTRACTS[number])) <= set(options)])


def find_contract(text: str) -> int | None:
    """Give the number of a contract as people write it, such as `wenz-H`, `Farbwenz H` or `Herz-Solo Tout`."""
    words = [_SYNONYMS.get(word, word) for word in _WORD.findall(text.lower())]
    number = _BY_WORDS.get(tuple(sorted(word for word in words if word != "farb")))
    if number is None or ("farb" in words and not _suit_named(CONTRACTS[number])):
        return None
    return number


def _court_ranks(contract: str) -> str:
    """Return the ranks that are trumps whatever their suit."""
    return {"geier": "O", "wenz": "U"}.get(_kind_of(contract), "OU")


def _trump_suit(contract: str) -> str:
    return "H" if _kind_of(contract) in ("ramsch", "ruf") else _suit_named(contract)


def groups_of(contract: str) -> list[list[int]]:
    """List the trumps and then the four plain suits, each with its strongest card first."""
    courts = _court_ranks(contract)
    trump_suit = _trump_suit(contract)
    suits = {suit: [suit + rank for rank in "AXKOU987" if rank not in courts] for suit in "EGHS"}
    trumps = [suit + rank for rank in courts for suit in "EGHS"] + suits.get(trump_suit, [])
    plain = [[] if suit == trump_suit else cards for suit, cards in suits.items()]
    return [[CARDS.index(name) for name in group] for group in (trumps, *plain)]


def _mask(cards: list[int]) -> int:
    return sum(1 << card for card in cards)


def _of_ranks(ranks: str) -> int:
    return _mask([card for card, name in enumerate(CARDS) if name[1] in ranks])


def _tables() -> tuple[np.ndarray, ...]:
    suits = np.zeros((len(CONTRACTS), CARD_COUNT), np.int64)
    beaters = np.zeros((len(CONTRACTS), CARD_COUNT), np.int64)
    groups = np.zeros((len(CONTRACTS), GROUP_COUNT), np.int64)
    order = np.zeros((len(CONTRACTS), _MOST_TRUMPS + 1), np.int64)
    for contract, name in enumerate(CONTRACTS):
        grouped = groups_of(name)
        trumps = grouped[0]
        groups[contract] = list(map(_mask, grouped))
        order[contract, : len(trumps)] = [1 << card for card in trumps]
        for group in grouped:
            ruffs = [] if group is trumps else trumps
            for place, card in enumerate(group):
                suits[contract, card] = _mask(group)
                beaters[contract, card] = _mask(group[:place] + ruffs)
    return suits, beaters, groups, order


SUITS, BEATERS, GROUPS, TRUMP_ORDER = _tables()
"""Each of these tables has a row of masks for each contract.

SUITS has the cards that follow each card, and BEATERS those that take a trick from it. GROUPS has the trumps and the
plain suits. TRUMP_ORDER has each trump from the strongest down, and then zeros.
"""
CALLED_ACE = np.array([1 << CARDS.index(f"{name[-1]}A") if name.startswith("ruf") else 0 for name in CONTRACTS])
ACES, OBERS, UNTERS = map(_of_ranks, "AOU")
COURTS = np.array([_of_ranks(_court_ranks(name)) for name in CONTRACTS])
"""These are the Obers and Unters that are trumps whatever their suit."""
WITHOUT_OPTIONS = np.array([STANDARD.index(_standard_form(name)) for name in CONTRACTS])
"""This is the standard contract that each is a variant of."""
KIND = np.array([KINDS.index(_kind_of(name)) for name in CONTRACTS])
HAS_TRUMP_SUIT = np.array([bool(_trump_suit(name)) for name in CONTRACTS])
IS_TOUT = np.array([name.endswith("-tout") for name in CONTRACTS])
RANK = np.array([_RANKING.index(family_of(name)) for name in CONTRACTS]) + len(_RANKING) * IS_TOUT
OUTRANKING = np.array([_mask(np.flatnonzero(rank < RANK).tolist()) for rank in RANK])
"""These are the contracts that may be bid over each, as a mask."""
