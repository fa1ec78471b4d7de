"""The contracts, and how each orders the cards. The tables are by contract and card."""

import numpy as np

from .cards import CARDS

CONTRACTS = ("ramsch", "ruf-S", "ruf-G", "ruf-E", "geier", "wenz", "solo-S", "solo-H", "solo-G", "solo-E")
RAMSCH, FIRST_RUF, GEIER, WENZ, FIRST_SOLO = 0, 1, 4, 5, 6
RANK = np.array([0, 1, 1, 1, 2, 3, 4, 4, 4, 4])
PASS = 32
"""A bid's move is this plus its contract."""


def groups_of(contract: str) -> list[list[int]]:
    """The trumps and then the four plain suits, each strongest first."""
    courts = {"geier": "O", "wenz": "U"}.get(contract, "OU")
    trump_suit = contract[-1] if contract.startswith("solo") else "H" * (courts == "OU")
    suits = {suit: [suit + rank for rank in "AXKOU987" if rank not in courts] for suit in "EGHS"}
    trumps = [suit + rank for rank in courts for suit in "EGHS"] + suits.get(trump_suit, [])
    plain = [cards * (suit != trump_suit) for suit, cards in suits.items()]
    return [[CARDS.index(name) for name in group] for group in (trumps, *plain)]


def _mask(cards: list[int]) -> int:
    return sum(1 << card for card in cards)


def _tables() -> tuple[np.ndarray, ...]:
    suits, beaters = np.zeros((2, len(CONTRACTS), 32), np.int64)
    groups, order = np.zeros((len(CONTRACTS), 5), np.int64), np.zeros((len(CONTRACTS), 15), np.int64)
    for contract, name in enumerate(CONTRACTS):
        trumps, *_ = grouped = groups_of(name)
        groups[contract], order[contract, : len(trumps)] = list(map(_mask, grouped)), [1 << card for card in trumps]
        for group in grouped:
            for place, card in enumerate(group):
                suits[contract, card] = _mask(group)
                beaters[contract, card] = _mask(group[:place] + trumps * (group is not trumps))
    return suits, beaters, groups, order


SUITS, BEATERS, GROUPS, TRUMP_ORDER = _tables()
"""The cards that follow a card; those that take a trick from it; the trumps and plain suits; each trump as a mask."""
CALLED_ACE = np.array([1 << CARDS.index(f"{name[-1]}A") if name.startswith("ruf") else 0 for name in CONTRACTS])
ACES, OBERS, UNTERS = (_mask([card for card, name in enumerate(CARDS) if name[1] == rank]) for rank in "AOU")
