"""Schafkopf's columns of the decisions table, and its players' bids and results."""

import math
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

from ...formatting import number_text
from ...stats.definition import WINNINGS, Breakdown, Counts, LeakTest, Participation, Statistic, StatsDefinition
from ...stats.ratios import Ratio
from ...transcripts import PlayedTranscript
from .cards import TRICKS
from .contracts import CONTRACTS, RAMSCH, family_of
from .full_rules import declaring_seats
from .state import BiddingState, SchafkopfState
from .view import SchafkopfView

COLUMNS = {
    "street": str,
    "hand": str,
    "contract": str,
    "declarer": int,
    "trick_number": int,
    "trick": str,
    "points": int,
}
_PASS = "pass"
_ROLES = ("declarer", "partner", "defender")
_WON = Statistic("won", "Won", "How often it ends with a gain")


def describe(view: SchafkopfView) -> dict[str, Any]:
    """Fill in the COLUMNS of a decision from the mover's view."""
    return {
        "street": "bidding" if view.bidding else "play",
        "hand": " ".join(view.hand),
        "contract": view.contract,
        "declarer": view.declarer,
        "trick_number": None if view.bidding else TRICKS + 1 - len(view.hand),
        "trick": " ".join(view.trick),
        "points": view.points[view.seat],
    }


def _label_of(contract: str) -> str:
    """Name a contract without its suit."""
    return family_of(contract) + (" tout" if contract.endswith("-tout") else "")


class SchafkopfTranscript(PlayedTranscript):
    """This transcript counts each player's bids, roles and wins."""

    def participations(self) -> Iterator[Participation]:
        for seat, (player, won) in enumerate(zip(self.players, self.returns, strict=True)):
            counts: Counts = {WINNINGS.key: (won, 1), _WON.key: (won > 0, 1)}
            role = self._role(seat)
            contract = _label_of(CONTRACTS[self._ended.contract])
            labels = {"contract": f"{contract}, {role}" if role else contract}
            if isinstance(self.end, BiddingState):
                bid = self.end.history[seat].action
                labels["bid"] = bid if bid == _PASS else _label_of(bid)
                counts["bids"] = (bid != _PASS, 1)
                counts["declares"] = (role == "declarer", 1)
                counts["bid", labels["bid"]] = (won, 1)
            if role:
                counts[f"won_as_{role}"] = (won > 0, 1)
            yield Participation(player, seat, counts, labels, won, size=abs(won), cards=self._dealt(seat))

    @property
    def _ended(self) -> SchafkopfState:
        assert isinstance(self.end, SchafkopfState)
        return self.end

    def _role(self, seat: int) -> str | None:
        if self._ended.contract == RAMSCH:
            return None
        if seat == self._ended.record["declarer"]:
            return "declarer"
        return "partner" if declaring_seats(self._ended.record) >> seat & 1 else "defender"

    def _dealt(self, seat: int) -> str:
        return next(" ".join(view.hand) for view in self.views if view.seat == seat)


def _leak_tests(ratios: Mapping[Hashable, Ratio]) -> list[LeakTest]:
    """Test whether a kind of bid does worse than the player's own passes, though it is made on better cards."""
    passes = ratios.get(("bid", _PASS))
    if passes is None:
        return []
    found = []
    for key, bids in ratios.items():
        if isinstance(key, tuple) and bids is not passes:
            error = math.hypot(bids.standard_error(), passes.standard_error())
            sentence = (
                f"It bids {key[1]} too readily: those {bids.chances:,} games bring"
                f" {number_text(bids.value, 3, signed=True)} cents each, and those in which it passes"
                f" {number_text(passes.value, 3, signed=True)}."
            )
            evidence = (passes.value - bids.value) / error if error else 0.0
            found.append(LeakTest(evidence, min(bids.samples, passes.samples), sentence))
    return found


STATS_DEFINITION = StatsDefinition(
    tables={
        "Bidding": [
            Statistic("bids", "Bids", "How often it does not pass"),
            Statistic("declares", "Declares", "How often its bid is the one that is played"),
        ],
        "Results": [
            WINNINGS,
            _WON,
            *(Statistic(f"won_as_{role}", f"As {role}", f"How often it wins as a {role}") for role in _ROLES),
        ],
    },
    breakdowns=[Breakdown("bid", [_WON, WINNINGS], [_PASS]), Breakdown("contract", [_WON, WINNINGS])],
    leak_tests=_leak_tests,
)
