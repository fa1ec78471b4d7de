"""Who takes the pots of a recorded hand, in which some cards may be unknown."""

import itertools
from collections.abc import Iterator, Sequence

from ....cards.deck import FULL_BOARD, HOLE_SIZE
from ....cards.evaluator import score_of
from ....compiled.rules import OVER
from .hand import HandInProgress
from .notation import Cards

MOST_RAKE = 0.25
"""A record may state winnings that are less than the pot by this share."""
_MOST_UNKNOWN = 4
"""With more unknown hands at a showdown than this, their possible rankings are not gone through."""
_ABOVE_ALL = 1 << 40
_BELOW_ALL = (-2, -1)
"""These two scores let unknown hands that lose to every known one rank among themselves."""
_MUCKED = -(1 << 40)

Takings = tuple[int, ...]


def takings_of(hand: HandInProgress) -> Takings | None:
    """Give the chips that each seat takes from the pots, or None if the record does not settle that."""
    if hand.betting.now.to_move != OVER:
        return None
    live = hand.live
    if len(live) == 1:  # most hands end so, and need no ranking
        takings = [0] * len(hand.stacks)
        takings[live[0]] = hand.betting.now.pot
        return tuple(takings)
    scores = [0] * len(hand.stacks)
    for order, seat in enumerate(hand.mucked):  # a pot whose contenders all muck goes to the last of them
        scores[seat] = _MUCKED + order
    showing = [seat for seat in live if seat not in hand.mucked]
    if len(showing) <= 1:
        return hand.betting.takings(scores)
    if hand.boards[-1].size < FULL_BOARD:
        return None
    by_board = [_on_board(hand, board, showing, scores) for board in hand.boards]
    settled = [takings for takings in by_board if takings is not None]
    return _mean_in_whole_chips(settled) if len(settled) == len(by_board) else None


def _on_board(hand: HandInProgress, board: Cards, showing: Sequence[int], scores: list[int]) -> Takings | None:
    """Award the pots on one board. The stated winnings decide if they can, and else whoever does not show loses."""
    unknown = []
    for seat in showing:
        cards = hand.holes[seat].mask | board.mask
        if cards.bit_count() == HOLE_SIZE + FULL_BOARD:
            scores[seat] = score_of(cards)
        else:
            unknown.append(seat)
    if not unknown:
        return hand.betting.takings(scores)
    known = [scores[seat] for seat in showing if seat not in unknown]
    anywhere = [*_BELOW_ALL, *known, _ABOVE_ALL]
    if len(unknown) <= _MOST_UNKNOWN and len(hand.boards) == 1 and any(hand.history.winnings or ()):
        possible = set(_possible_takings(hand, scores, dict.fromkeys(unknown, anywhere)))
        fitting = [takings for takings in possible if _fits_winnings(hand, takings)]
        if len(fitting) == 1:
            return fitting[0]
    if not hand.withheld.issuperset(unknown):
        return None
    possible = set(_possible_takings(hand, scores, dict.fromkeys(unknown, _BELOW_ALL)))
    return possible.pop() if len(possible) == 1 else None


def _possible_takings(hand: HandInProgress, scores: list[int], choices: dict[int, Sequence[int]]) -> Iterator[Takings]:
    """Award the pots for each way to give these seats one of their possible scores."""
    for chosen in itertools.product(*choices.values()):
        for seat, score in zip(choices, chosen, strict=True):
            scores[seat] = score
        yield hand.betting.takings(scores)


def _fits_winnings(hand: HandInProgress, takings: Takings) -> bool:
    """Tell whether these takings explain the stated winnings, with a rake, and with or without the uncalled chips."""
    assert hand.history.winnings is not None
    for stated, taken, uncalled in zip(hand.history.winnings, takings, hand.uncalled(), strict=True):
        odd_chip = int(taken > 0)
        if not (taken - uncalled) * (1 - MOST_RAKE) - odd_chip <= stated / hand.chip <= taken + odd_chip:
            return False
    return True


def _mean_in_whole_chips(by_board: Sequence[Takings]) -> Takings:
    """Give each board an equal part of the pots. Odd chips go to those who won the first."""
    totals = [sum(takings) for takings in zip(*by_board, strict=True)]
    means = [total // len(by_board) for total in totals]
    rounded_down = [seat for seat, total in enumerate(totals) if total % len(by_board)]
    rounded_down.sort(key=lambda seat: -by_board[0][seat])
    for seat in rounded_down[: sum(by_board[0]) - sum(means)]:
        means[seat] += 1
    return tuple(means)
