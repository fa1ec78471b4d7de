"""The statistics that poker players know, counted for one hand."""

from collections.abc import Iterator, Sequence

from ....cards.deck import card_names
from ....compiled.rules import OVER
from ....game import Unit
from ....stats.definition import AGGRESSION, WINNINGS, Breakdown, Counts, Participation, Statistic, StatsDefinition
from ....transcripts import AGGRESSIVE_KINDS
from ..table import PREFLOP
from .hand import HandInProgress
from .leaks import leak_tests, probe_leaks
from .positions import POSITIONS, positions_at

_FLOP = 1
_VPIP = Statistic("vpip", "VPIP", "How often it calls or raises before the flop, of the hands dealt")
_PFR = Statistic("pfr", "PFR", "How often it raises before the flop, of the hands dealt")
_WITH_SHOWDOWN = Statistic("showdown_winnings", "At showdown", "The part of that from its showdowns", is_share=False)
_WITHOUT_SHOWDOWN = Statistic("non_showdown_winnings", "Without showdown", "The rest", is_share=False)

STATS_DEFINITION = StatsDefinition(
    noun="hand",
    has_pots=True,
    unit=Unit("big blinds", "bb/100", 100),
    tables={
        "Before the flop": [
            _VPIP,
            _PFR,
            Statistic("three_bet", "3-bet", "How often it raises when it faces one raise and may"),
            Statistic("fold_to_three_bet", "Fold to 3-bet", "How often it folds when its own first raise is raised"),
        ],
        "After the flop": [
            Statistic("cbet", "C-bet", "How often it bets the flop when it raised last before, and nobody has bet"),
            Statistic("fold_to_cbet", "Fold to c-bet", "How often it folds when it faces such a bet, unraised"),
            AGGRESSION,
        ],
        "Showdowns": [
            Statistic("went_to_showdown", "Went to showdown", "How often it reaches one, of the flops that it sees"),
            Statistic("won_at_showdown", "Won at showdown", "How often it takes some of the pot there"),
        ],
        "Results": [WINNINGS._replace(meaning="The mean result, by the real board"), _WITH_SHOWDOWN, _WITHOUT_SHOWDOWN],
    },
    breakdowns=[Breakdown("position", [_VPIP, _PFR, WINNINGS], POSITIONS, is_dealt=True)],
    leak_tests=leak_tests,
)


def participations(
    hand: HandInProgress, players: Sequence[str], takings: Sequence[int] | None, results: Sequence[int] | None
) -> Iterator[Participation]:
    """Yield each player's counts for a hand. `takings` and `results` are None where the record does not settle them."""
    counts: list[Counts] = [{"vpip": (0, 1), "pfr": (0, 1)} for _ in players]
    last_raiser = _count_preflop(hand, counts)
    _count_continuation(hand, counts, last_raiser)
    _count_aggression(hand, counts)
    _count_showdown(hand, counts, takings)
    if results is not None:
        _count_results(hand, counts, results)
    probe_leaks(hand, counts, results)
    now = hand.betting.now
    pot = (now.pot - sum(hand.uncalled())) / hand.chips(hand.history.min_bet)
    for seat, position in enumerate(positions_at(len(players))):
        took_part = counts[seat]["vpip"][0] or "went_to_showdown" in counts[seat]
        yield Participation(
            player=players[seat],
            seat=seat,
            counts=counts[seat],
            labels={"position": position},
            won=None if results is None else float(results[seat] * hand.chip),
            size=pot if took_part and _stayed_late(hand, seat) else 0,
            cards=" ".join(card_names(hand.holes[seat].mask)),
        )


def _stayed_late(hand: HandInProgress, seat: int) -> bool:
    """Tell whether a seat was still in on the last street that had any betting, so that the pot was its own affair."""
    now = hand.betting.now
    at_start = next((move.before for move in hand.moves if move.before.street == now.street), now)
    return bool((now if now.street == PREFLOP else at_start).live >> seat & 1)


def _count_preflop(hand: HandInProgress, counts: list[Counts]) -> int | None:
    """Count what was done before the flop, and give the seat that raised last."""
    raisers: list[int] = []
    for now, kind, _, _ in hand.moves:
        if now.street != PREFLOP:
            break
        own = counts[now.to_move]
        is_raise = kind in AGGRESSIVE_KINDS
        if len(raisers) == 1 and now.most_raise:
            own["three_bet"] = (is_raise, 1)
        if len(raisers) == 2 and now.to_move == raisers[0]:
            own["fold_to_three_bet"] = (kind == "fold", 1)
        if is_raise or kind == "call":
            own["vpip"] = (1, 1)
        if is_raise:
            own["pfr"] = (1, 1)
            raisers.append(now.to_move)
    return raisers[-1] if raisers else None


def _count_continuation(hand: HandInProgress, counts: list[Counts], last_raiser: int | None) -> None:
    """Count the continuation bet of whoever raised last before the flop, and the folds to it."""
    bettors: list[int] = []
    for now, kind, _, _ in hand.moves:
        if now.street != _FLOP:
            continue
        if not bettors and now.to_move == last_raiser:
            counts[now.to_move]["cbet"] = (kind == "bet", 1)
        if bettors == [last_raiser]:
            counts[now.to_move]["fold_to_cbet"] = (kind == "fold", 1)
        if kind in AGGRESSIVE_KINDS:
            bettors.append(now.to_move)


def _count_aggression(hand: HandInProgress, counts: list[Counts]) -> None:
    for now, kind, _, _ in hand.moves:
        if now.street != PREFLOP and kind != "check":
            aggressive, moves = counts[now.to_move].get("aggression", (0, 0))
            counts[now.to_move]["aggression"] = (aggressive + (kind in AGGRESSIVE_KINDS), moves + 1)


def _showing(hand: HandInProgress) -> list[int]:
    """List the seats that reached a showdown."""
    return hand.live if len(hand.live) > 1 else []


def _count_showdown(hand: HandInProgress, counts: list[Counts], takings: Sequence[int] | None) -> None:
    if hand.betting.now.to_move != OVER:
        return
    showing = _showing(hand)
    if not showing and hand.betting.now.street == PREFLOP:
        return
    folded_early = {move.before.to_move for move in hand.moves if move.kind == "fold" and move.before.street == PREFLOP}
    for seat, own in enumerate(counts):
        if seat not in folded_early:
            own["went_to_showdown"] = (seat in showing, 1)
    if takings is not None:
        uncalled = hand.uncalled()
        for seat in showing:
            counts[seat]["won_at_showdown"] = (takings[seat] > uncalled[seat], 1)


def _count_results(hand: HandInProgress, counts: list[Counts], results: Sequence[int]) -> None:
    big_blind = hand.chips(hand.history.min_bet)
    showing = _showing(hand)
    for seat, own in enumerate(counts):
        won = results[seat] / big_blind
        own[WINNINGS.key] = (won, 1)
        own[_WITH_SHOWDOWN.key] = (won if seat in showing else 0, 1)
        own[_WITHOUT_SHOWDOWN.key] = (0 if seat in showing else won, 1)
