"""Checking a hand against the pot, rake and winnings that its text states."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from ....compiled.rules import OVER
from ....errors import InputError
from .hand import HandInProgress
from .history import Payout
from .showdown import MOST_RAKE, Takings

_ROUNDING = Decimal("0.00001")
"""The ACPC's dealer writes a third of a chip with six decimals."""


class Settlement(NamedTuple):
    """A settlement is how a hand ended, in chips."""

    results: list[int]
    """These are what each seat won or lost after the rake."""
    rake: int


def settle_payout(hand: HandInProgress, payout: Payout, takings: Takings | None) -> Settlement:
    """Pay what the text says was paid, provided that our rules explain it. `takings` are what the rules award."""
    mover = hand.betting.now.to_move
    if mover != OVER:
        raise InputError(f"the actions stop when {hand.labels[mover]!r} is to act")
    paid = hand.betting.paid()
    uncalled_in_winnings = _uncalled_in_winnings(hand, payout)
    if takings is None:
        raise InputError("the cards that the text shows do not settle who wins")
    received = list(takings)
    if hand.history.winnings is not None:
        returned = [max(0, uncalled - uncalled_in_winnings) for uncalled in hand.uncalled()]
        received = [hand.chips(won) + back for won, back in zip(hand.history.winnings, returned, strict=True)]
        _check_rake(hand, payout, sum(paid) - sum(returned), sum(received) - sum(returned))
        _check_shares(hand, takings, received, returned)
    elif payout.rake:
        received[_sole_winner(hand, takings, payout.rake)] -= hand.chips(payout.rake)
    results = [got - put_in for got, put_in in zip(received, paid, strict=True)]
    for seat, gain in enumerate(payout.cash_outs):
        results[seat] += hand.chips(gain)
    _check_results(hand, payout, results)
    return Settlement(results, rake=sum(paid) - sum(received))


def _text(hand: HandInProgress, chips: int) -> str:
    return f"{chips * hand.chip:f}"


def _sole_winner(hand: HandInProgress, takings: Takings, rake: Decimal) -> int:
    """Find who pays the rake of a hand whose text states no winnings."""
    won = [taken - uncalled for taken, uncalled in zip(takings, hand.uncalled(), strict=True)]
    if hand.chips(rake) > sum(won):
        raise InputError(f"the text states a rake of {rake:f}, but the actions make a pot of {_text(hand, sum(won))}")
    if max(won) < sum(won):
        raise InputError("the text does not say how the winners share the rake")
    return won.index(max(won))


def _uncalled_in_winnings(hand: HandInProgress, payout: Payout) -> int:
    """Check the pot, and count the uncalled chips that the site paid as winnings instead of handing them back."""
    uncalled = sum(hand.uncalled())
    matched = sum(hand.betting.paid()) - uncalled
    unreturned = max(0, uncalled - hand.chips(payout.returned))
    in_pot = 0 if payout.pot is None else hand.chips(payout.pot) - matched
    if in_pot not in (0, unreturned):
        made = matched + unreturned if payout.counts_uncalled else matched
        raise InputError(f"the text states a pot of {payout.pot:f}, but the actions make it {_text(hand, made)}")
    if payout.counts_uncalled is not None:
        return unreturned if payout.counts_uncalled else 0
    if payout.pot is None and sum(map(hand.chips, hand.history.winnings or ())) == matched + unreturned:
        return unreturned
    return in_pot


def _check_rake(hand: HandInProgress, payout: Payout, pot: int, collected: int) -> None:
    """Check that the pot is the winnings and the rake. A rake that is not stated must be a likely one."""
    if payout.rake is None:
        is_explained = 0 <= pot - collected <= MOST_RAKE * pot + 1
        rake = ""
    else:
        is_explained = pot - collected == hand.chips(payout.rake)
        rake = f" and a rake of {payout.rake:f}" if payout.rake or payout.pot is not None else " and no rake"
    if not is_explained:
        stated = f"winnings of {_text(hand, collected)}{rake}"
        raise InputError(f"the text states {stated}, but the actions make a pot of {_text(hand, pot)}")


def _check_shares(hand: HandInProgress, takings: Takings, received: Sequence[int], returned: Sequence[int]) -> None:
    """Check that nobody gets more than the rules award. As the total is right, the others lack only the rake."""
    most_pots = (len(hand.live) - 1) * len(hand.boards)
    for seat, (taken, uncalled) in enumerate(zip(takings, hand.uncalled(), strict=True)):
        odd_chips = most_pots if taken > uncalled else 0
        least = (taken - uncalled) * (1 - MOST_RAKE) + uncalled - odd_chips - 1
        if not least <= received[seat] <= taken + odd_chips:
            stated = _text(hand, received[seat] - returned[seat])
            ours = _text(hand, taken - returned[seat])
            raise InputError(f"the text pays {hand.labels[seat]!r} {stated}, but the rules award {ours} before rake")


def _check_results(hand: HandInProgress, payout: Payout, results: Sequence[int]) -> None:
    for seat, stated in enumerate(payout.results):
        if abs(stated - results[seat] * hand.chip) > _ROUNDING:
            ours = _text(hand, results[seat])
            raise InputError(f"the text gives {hand.labels[seat]!r} a result of {stated:f}, but the rules give {ours}")
