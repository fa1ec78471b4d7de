"""How betting games spell their actions.

Agents answer "fold", "check", "call", or the total to bet or raise to. Kernels take one float: that total,
or one of the negative codes.
"""

import math
import re
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple, Protocol

from .errors import IllegalActionError
from .formatting import number_text
from .game import Action

FOLD = -1.0
CALL = -2.0  # also a check


class BettingView(Protocol):
    """These are the attributes of a view that `read_bet` needs."""

    @property
    def legal_actions(self) -> tuple[str, ...]: ...

    @property
    def min_bet(self) -> float | None: ...

    @property
    def max_bet(self) -> float | None: ...


class Choices(NamedTuple):
    """These are the fields of a view that say what a seat may do."""

    legal_actions: tuple[str, ...] = ()
    min_bet: int | None = None
    max_bet: int | None = None


def read_bet(action: Action, view: BettingView) -> float:
    """Return the kernels' code for an action. A bare "bet" or "raise" is the smallest one."""
    legal = view.legal_actions
    if isinstance(action, str):
        match action.lower().split():
            case ["fold"] if "fold" in legal:
                return FOLD
            case ["check" | "call" as word] if word in legal:
                return CALL
            case ["call"] if "check" in legal:
                return CALL
            case ["bet" | "raise"] if view.min_bet is not None:
                return view.min_bet
            case ["bet" | "raise", "to", text] | ["bet" | "raise", text] | [text] if _is_number(text):
                return _in_bounds(float(text), view)
    elif isinstance(action, Real) and not isinstance(action, bool):
        try:
            return _in_bounds(float(action), view)
        except OverflowError:
            raise IllegalActionError(f"that number is too large; choose from {describe_choices(view)}") from None
    raise IllegalActionError(f"{action!r} is not legal here; choose from {describe_choices(view)}")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _in_bounds(amount: float, view: BettingView) -> float:
    if view.min_bet is None or view.max_bet is None:
        raise IllegalActionError(f"no bet or raise is allowed here; choose from {describe_choices(view)}")
    if math.isnan(amount):
        raise IllegalActionError("a bet must be a number, not NaN")
    if amount < view.min_bet:
        raise IllegalActionError(f"{amount_text(amount)} is below the minimum of {amount_text(view.min_bet)}")
    if amount > view.max_bet:
        raise IllegalActionError(f"{amount_text(amount)} is above the maximum of {amount_text(view.max_bet)}")
    return amount


def uncalled_part(stakes: Sequence[int]) -> int:
    """Give the part of the largest stake that nobody has matched."""
    second, largest = sorted(stakes)[-2:]
    return largest - second


def amount_in(action: str) -> float:
    """Read the amount of a stored move such as `raise 8`. A move without one counts as zero."""
    return float(action.partition(" ")[2] or 0)


def amount_text(amount: float) -> str:
    """Write an amount exactly, so that a stored move replays."""
    return repr(float(amount)).removesuffix(".0")


def rounded(action: Action) -> str:
    """Write an action for people to read, with any long amount cut to three digits."""
    return re.sub(r"\d*\.\d{5,}", lambda amount: number_text(float(amount[0]), 3, grouped=False), str(action))


def bet_text(code: float, facing_bet: bool, opened: bool) -> str:
    """Write a kernel's move as an action, as the inverse of `read_bet`. `opened` tells a raise from a first bet."""
    if code == FOLD:
        return "fold"
    if code == CALL:
        return "call" if facing_bet else "check"
    kind = "raise" if opened else "bet"
    return f"{kind} {amount_text(code)}"


def describe_choices(view: BettingView) -> str:
    """List the legal actions for a person, with the bounds of a bet or raise."""
    least, most = (number_text(bound or 0, 10, grouped=False) for bound in (view.min_bet, view.max_bet))
    return ", ".join(f"{kind} {least} to {most}" if kind in ("bet", "raise") else kind for kind in view.legal_actions)
