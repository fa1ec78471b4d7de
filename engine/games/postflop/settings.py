"""The kinds of parameter that a post-flop spot has. Each is read as players write it, and kept in one standard form."""

import re
from collections.abc import Mapping
from decimal import Decimal
from functools import partial
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from ...cards.deck import FLOP_SIZE, FULL_BOARD, card_name, read_cards
from ...errors import InputError
from ...trees.sizes import Sizes, read_sizes, sizes_text
from ...trees.streets import StreetSizes

SAME = "same"
"""A setting with this value leaves the sizes to the more general setting."""
_PERCENT = re.compile(r"\s*(\d{1,12}(?:\.\d*)?|\.\d+)\s*%\s*", re.ASCII)


def _board(text: str) -> str:
    cards = read_cards(text)
    if not FLOP_SIZE <= len(cards) <= FULL_BOARD:
        raise InputError(f'a board has three, four or five cards, not {len(cards)}; write one such as "QsJh2h"')
    return "".join(map(card_name, cards))


def _sizes(written: object, *, are_raises: bool) -> str:
    return sizes_text(read_sizes(written, are_raises=are_raises))


def _own_sizes(written: object, *, are_raises: bool) -> str:
    if written is True or (isinstance(written, str) and written.strip().lower() == SAME):
        return SAME
    return _sizes(written, are_raises=are_raises)


def _share(written: object) -> float:
    """Read a share that is written as 0.05 or as "5%"."""
    if isinstance(written, str) and (found := _PERCENT.fullmatch(written)):
        written = float(Decimal(found[1]) / 100)
        if written > 1:
            raise InputError(f"a share is at most 100%, not {found[1]}%")
    if isinstance(written, bool) or not isinstance(written, int | float) or not written >= 0:
        raise InputError(f'{written!r} is not a share; write a number from 0 to 1, or a percentage such as "5%"')
    if written > 1:
        raise InputError(f'a share is at most 1, not {written}; write "{written}%" for a percentage')
    return float(written)


def _by_player(key: str, sizes: tuple[Sizes, Sizes]) -> dict[str, Sizes]:
    first, second = sizes
    return {key: first} if first == second else {f"{key}1": first, f"{key}2": second}


def size_settings(streets: Mapping[str, StreetSizes]) -> dict[str, str]:
    """Give the standard settings that put these sizes on offer, on the streets that are played."""
    all_raises = [street.raises for street in streets.values()]
    usual_raises = next(((first, second) for first, second in all_raises if first != second), all_raises[0])
    settings = _by_player("raises", usual_raises)
    for name, street in streets.items():
        settings |= _by_player(name, street.bets)
        if street.raises != usual_raises:
            settings[f"{name}_raises"] = street.raises[0]
    for street in list(streets.values())[1:]:
        if street.donk_bets != street.bets[0]:
            settings["donk"] = street.donk_bets
    return {key: sizes_text(sizes) for key, sizes in settings.items()}


Board = Annotated[str, AfterValidator(_board)]
Bets = Annotated[str, BeforeValidator(partial(_sizes, are_raises=False))]
Raises = Annotated[str, BeforeValidator(partial(_sizes, are_raises=True))]
OwnBets = Annotated[str, BeforeValidator(partial(_own_sizes, are_raises=False))]
OwnRaises = Annotated[str, BeforeValidator(partial(_own_sizes, are_raises=True))]
Share = Annotated[float, BeforeValidator(_share)]
