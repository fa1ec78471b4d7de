"""The variants of local best response, which differ in the bets that they weigh and in the street where they start."""

from collections.abc import Mapping
from itertools import product
from typing import Any, ClassVar, Literal

from pydantic import Field

from .....engine.games.holdem.view import STREETS
from .....engine.specs import Settings, format_spec, plain_name

ALL_IN = float("inf")
"""This share of the pot stands for the whole stack."""
POT_SHARES: Mapping[str, tuple[float, ...]] = {
    "fc": (),
    "fcpa": (1, ALL_IN),
    "many": (0.25, 0.4, 0.6, 0.8, 1, 1.4, 2, 3, 5, ALL_IN),
    "fine": (*(0.05 * 1.15**power for power in range(55)), ALL_IN),
}
"""These are the sizes of each menu of bets. The letters stand for fold, call, pot and all-in."""
_USUAL_BETS = ("fc", "fcpa", "many")


class Variant(Settings):
    """One way to play a local best response."""

    name: ClassVar[str] = "lbr"

    bets: Literal["fc", "fcpa", "many", "fine"] = Field(
        "fcpa",
        description="The bets that it weighs: none (fc), the pot and all-in (fcpa), or 9 (many) or 55 (fine) sizes",
    )
    street: Literal["preflop", "flop", "turn", "river"] = Field(
        "preflop", description="The street from which it chooses its moves; before that it checks and calls"
    )

    @property
    def spec(self) -> str:
        """Write both keys, since one that is left out would stand for all of its usual values."""
        return format_spec(self.name, self.model_dump()).replace('"', "")

    @property
    def pot_shares(self) -> tuple[float, ...]:
        return POT_SHARES[self.bets]

    @property
    def first_street(self) -> int:
        return STREETS.index(self.street)


def variants_to_try(arguments: Mapping[str, Any]) -> list[Variant]:
    """List the variants that agree with the given keys, from the cheapest menu on."""
    given = Variant.from_arguments(arguments)
    keys = {plain_name(key) for key in arguments}
    menus = [given.bets] if "bets" in keys else _USUAL_BETS
    streets = [given.street] if "street" in keys else STREETS
    variants = [Variant.from_arguments({"bets": bets, "street": street}) for bets, street in product(menus, streets)]
    if keys:
        return variants
    # Waiting pays by keeping the target in for a later bet, so it is no use to a variant that never bets.
    return [variant for variant in variants if variant.pot_shares or not variant.first_street]
