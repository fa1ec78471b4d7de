"""One hand as a record states it. Every format is read into this form."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from ....errors import InputError
from ..table import MOST_PLAYERS

MAX_DECIMALS = 8
_MAX_DIGITS = 14
_FINEST = Decimal(10) ** -MAX_DECIMALS
_CENT = Decimal("0.01")
_CHIPS = [Decimal(10) ** -decimals for decimals in range(MAX_DECIMALS + 1)]
_TOO_LARGE = f"amounts can have at most {_MAX_DIGITS} digits"


@dataclass(frozen=True)
class Payout:
    """These are the figures that a site or a dealer states at a hand's end, beside the winnings. They must be right."""

    pot: Decimal | None = None
    """This is the pot before the rake."""
    rake: Decimal | None = None
    returned: Decimal = Decimal(0)
    """The text says that this much of an uncalled bet went back."""
    counts_uncalled: bool | None = None
    """Whether the winnings include the rest of an uncalled bet. By default they do if the pot does."""
    cash_outs: Sequence[Decimal] = ()
    """These are what each player gained or lost by selling a share of the pot to the site."""
    results: Sequence[Decimal] = ()
    """These are what each player won or lost in all."""

    def amounts(self) -> list[Decimal]:
        totals = [total for total in (self.pot, self.rake) if total is not None]
        return [*totals, self.returned, *self.cash_outs, *self.results]


@dataclass(slots=True)
class History:
    """This is a hand's table and actions. Lists go from the button's left, so heads-up the big blind is first."""

    name: str
    players: Sequence[str] | None
    stacks: Sequence[Decimal]
    """An unknown stack is infinite."""
    antes: Sequence[Decimal]
    blinds: Sequence[Decimal]
    """The blinds include straddles. A negative one is a post that does not move the first turn."""
    min_bet: Decimal
    actions: Sequence[str]
    """The actions are in PHH's notation, without comments, as in `p3 cbr 30`."""
    trim_antes: bool = False
    """If this is true, an ante counts towards side pots as a bet does. If not, all of it goes to the main pot."""
    last_blind: int | None = None
    """The player after this one acts first. By default it is whoever posts the most."""
    winnings: Sequence[Decimal] | None = None
    """These are what each player collected, perhaps after a rake. They decide a showdown whose cards are unknown."""
    finishing_stacks: Sequence[Decimal] | None = None
    opening_bet: Decimal = Decimal(0)
    """A first call costs at least this much, even if the big blind is all-in for less."""
    mucked_cards: Mapping[int, str] | None = None
    """A site may tell the cards that a player mucked at the showdown."""
    payout: Payout | None = None
    """A hand that has a payout is checked against it, and its results are after the rake."""

    def __post_init__(self) -> None:
        check_size(len(self.stacks))
        if min(self.stacks) <= 0 or self.min_bet <= 0 or min(self.antes) < 0:
            raise InputError("stacks and min_bet must be above zero, and antes not below it")


def check_size(players: int) -> None:
    """Raise InputError unless a hand can have so many players."""
    if not 2 <= players <= MOST_PLAYERS:
        raise InputError(f"a hand must have 2 to {MOST_PLAYERS} players, not {players}")


def without_noise(amount: Decimal) -> Decimal:
    """Round an amount such as 100.30000000000001, which a program that counts in floating point has written."""
    if not amount.is_finite() or _decimals(amount) <= MAX_DECIMALS:
        return amount
    if amount.adjusted() >= _MAX_DIGITS:
        raise InputError(_TOO_LARGE)
    rounded = amount.quantize(_FINEST)
    in_cents = amount.quantize(_CENT)
    return in_cents if in_cents == rounded else rounded.normalize()


def _decimals(amount: Decimal) -> int:
    return -int(amount.as_tuple().exponent)


def chip_of(amounts: Sequence[Decimal]) -> Decimal:
    """Find the smallest decimal place among a hand's amounts, which the kernels count as one chip."""
    finite = list(filter(Decimal.is_finite, amounts))
    largest = max(max(finite), min(finite).copy_abs())
    if largest > 10**_MAX_DIGITS:
        raise InputError(_TOO_LARGE)
    decimals = _decimals(sum(finite, Decimal(0)))  # a sum keeps the most decimals of its terms
    if largest > 10 ** (_MAX_DIGITS - decimals):
        raise InputError(_TOO_LARGE)
    return _CHIPS[decimals]
