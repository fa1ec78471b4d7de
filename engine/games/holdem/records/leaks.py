"""Leaks in hold'em that a player's own hands can show, without a solver.

There are three kinds: folding so often that any two cards profit from a bet, giving up the button heads-up, and calls
or bets that do worse than the fold that was there for free.
"""

from collections.abc import Hashable, Mapping, Sequence

from ....formatting import number_text
from ....stats.definition import Counts, LeakTest
from ....stats.ratios import Ratio
from ....transcripts import AGGRESSIVE_KINDS
from ..table import PREFLOP
from ..view import STREETS
from .hand import HandInProgress

FOLD_ALLOWANCE = 0.1
"""Sound play may fold somewhat more than lets a bluff break even, since the bluffer's checks are worth something."""
MOST_BUTTON_FOLDS = 0.5
"""Heads-up, sound play gives up far fewer small blinds than this with deep stacks, and fewer even with short ones."""

_WHEN = ("before the flop", *(f"on the {street}" for street in STREETS[1:]))
_BUTTON_FOLDS = "button folds"
_FOLDS = "folds"
_EXCESS_FOLDS = "excess folds"
_CALLS = "calls"
_BETS = "bets and raises"


def _add(counts: Counts, key: Hashable, amount: float) -> None:
    total, chances = counts.get(key, (0, 0))
    counts[key] = (total + amount, chances + 1)


def probe_leaks(hand: HandInProgress, counts: list[Counts], results: Sequence[int] | None) -> None:
    """Add to each seat's counts what the tests for leaks need."""
    if len(hand.stacks) == 2 and hand.moves and hand.moves[0].before.owed:
        counts[hand.moves[0].before.to_move][_BUTTON_FOLDS] = (hand.moves[0].kind == "fold", 1)
    _probe_folds(hand, counts)
    if results is not None:
        _probe_results(hand, counts, results)


def _probe_folds(hand: HandInProgress, counts: list[Counts]) -> None:
    """Compare folds with the share that lets a bluff break even, where one player alone has to defend the pot."""
    for bet, answer in zip(hand.moves, hand.moves[1:], strict=False):
        is_duel = bet.before.live.bit_count() == 2 and (bet.before.street != PREFLOP or len(hand.stacks) == 2)
        if bet.kind in AGGRESSIVE_KINDS and is_duel and answer.before.owed:
            risked = bet.before.owed + answer.before.owed
            break_even = risked / (risked + bet.before.pot)
            has_folded = answer.kind == "fold"
            _add(counts[answer.before.to_move], (_FOLDS, bet.before.street), has_folded)
            _add(counts[answer.before.to_move], (_EXCESS_FOLDS, bet.before.street), has_folded - break_even)


def _probe_results(hand: HandInProgress, counts: list[Counts], results: Sequence[int]) -> None:
    """Count what each call, bet and raise brought from then on. A fold would have brought exactly nothing."""
    big_blind = hand.chips(hand.history.min_bet)
    for now, kind, _, _ in hand.moves:
        if kind == "call" or kind in AGGRESSIVE_KINDS:
            paid_before = hand.stacks[now.to_move] - now.stack
            key = (_CALLS if kind == "call" else _BETS, now.street)
            _add(counts[now.to_move], key, (results[now.to_move] + paid_before) / big_blind)


def leak_tests(ratios: Mapping[Hashable, Ratio]) -> list[LeakTest]:
    """Make a test of each leak that one player's ratios could show."""
    found = []
    if folds := ratios.get(_BUTTON_FOLDS):
        sentence = (
            f"It folds too often heads-up: it gives up {folds.value:.0%} of its {folds.chances:,} buttons before any"
            " raise, where a call costs half a big blind and has position."
        )
        found.append(LeakTest(_past(folds, MOST_BUTTON_FOLDS, is_share=True), folds.samples, sentence))
    for street, when in enumerate(_WHEN):
        if excess := ratios.get((_EXCESS_FOLDS, street)):
            folded = ratios[_FOLDS, street].value
            sentence = (
                f"It folds too often heads-up {when}: to {folded:.0%} of {excess.chances:,} bets and raises, where"
                f" over {folded - excess.value:.0%} lets any two cards profit from betting."
            )
            found.append(LeakTest(_past(excess, FOLD_ALLOWANCE, is_share=True), excess.samples, sentence))
        for moves in (_CALLS, _BETS):
            if gains := ratios.get((moves, street)):
                sentence = (
                    f"Its {gains.chances:,} {moves} {when} did worse than giving up, against these opponents: by"
                    f" {number_text(-gains.value, 2)} big blinds each."
                )
                found.append(LeakTest(-_past(gains, 0), gains.samples, sentence))
    return found


def _past(ratio: Ratio, limit: float, is_share: bool = False) -> float:
    """Count the standard errors by which a ratio exceeds a limit. A share that never varies has a coin's error."""
    error = ratio.standard_error()
    if is_share:
        error = max(error, 0.5 / ratio.chances**0.5)
    return (ratio.value - limit) / error if error else 0.0
