"""The sizes that a person may bet, and how they are typed: `12`, `pot`, `50%`, `min` or `allin`."""

import math
import re
from dataclasses import dataclass

from .betting import amount_text
from .errors import IllegalActionError
from .formatting import number_text

POT_SHARES = {"⅓ pot": 1 / 3, "½ pot": 1 / 2, "¾ pot": 3 / 4, "Pot": 1.0}

_NUMBER = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+"
_SIZE = re.compile(
    rf"(?:(?:bet|raise)(?: to)? ?)?"
    rf"(?:(?P<amount>{_NUMBER})|(?P<percent>{_NUMBER}) ?%(?: pot)?|(?P<word>pot|min|max|all[- _]?in))?"
)
_SHOWN_DIGITS = 10
_EXACT_DECIMALS = 6
"""Beyond this many decimals, a share of the pot has only the error of floating-point numbers."""


def bet_size_text(amount: float) -> str:
    """Write an amount so that it can be typed back."""
    return number_text(amount, _SHOWN_DIGITS, grouped=False)


@dataclass(frozen=True, kw_only=True)
class BetSizes:
    """The bets or raises that are open to the seat to move. Every amount is the total to bet or raise to."""

    kind: str
    """The kind is `bet` or `raise`."""
    least: float
    """This is the smallest size that is worth offering. The rules may allow a raise by even less."""
    most: float
    standing: float
    """This is the total that a call would match."""
    pot_after_call: float
    decimals: int
    """A share of the pot is rounded to this many decimals."""
    is_free: bool = True
    """Whether any size between the bounds is allowed. If not, the legal actions list the sizes."""
    rounds_halves_up: bool = False
    """Whether a half is rounded up. Otherwise it goes to the even neighbour."""

    @property
    def verb(self) -> str:
        return "raise to" if self.kind == "raise" else self.kind

    @property
    def usual(self) -> float:
        """Give the size to suggest, which is half the pot if that is allowed."""
        return min(self.most, max(self.least, self.share_of_pot(1 / 2)))

    def share_of_pot(self, share: float) -> float:
        """Size a bet as poker players do: first call, and then add this share of the pot."""
        amount = self.standing + share * self.pot_after_call
        if not self.rounds_halves_up:
            return round(amount, self.decimals)
        scale = 10.0**self.decimals
        return math.floor(round(amount * scale, _EXACT_DECIMALS) + 0.5) / scale

    def shortcuts(self) -> dict[str, float]:
        """Name the customary sizes that are allowed here, from the smallest up and each only once."""
        shares = {name: self.share_of_pot(share) for name, share in POT_SHARES.items()}
        names = {amount: name for name, amount in shares.items() if self.least <= amount <= self.most}
        names.setdefault(self.least, "Min")
        names[self.most] = "All-in"
        return {names[amount]: amount for amount in sorted(names)}

    def read(self, typed: str) -> str | None:
        """Turn a typed size into an action, or give None if the text is no size. A bare `raise` is the smallest."""
        text = " ".join(typed.lower().split())
        found = _SIZE.fullmatch(text)
        if not text or not found:
            return None
        if found["amount"]:
            amount = _number(found["amount"])
            if self.kind == "raise" and amount <= self.standing:
                raise self._refusal(f"{bet_size_text(amount)} is no raise")
        elif found["percent"] or found["word"] == "pot":
            amount = self._allowed_share(_number(found["percent"] or "100"))
        else:
            amount = self.least if found["word"] in (None, "min") else self.most
        return f"{self.kind} {amount_text(amount)}"

    def _allowed_share(self, percent: float) -> float:
        amount = self.share_of_pot(percent / 100)
        if not self.least <= amount <= self.most:
            raise self._refusal(f"{bet_size_text(percent)}% of the pot makes {bet_size_text(amount)}")
        return amount

    def _refusal(self, cause: str) -> IllegalActionError:
        bounds = f"from {bet_size_text(self.least)} (min) to {bet_size_text(self.most)} (allin)"
        return IllegalActionError(f"{cause}; you may {self.verb} an amount {bounds}")


def _number(text: str) -> float:
    return float(text.replace(",", ""))
