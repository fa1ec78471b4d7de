"""A hand history played to its end."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from operator import add, sub

from ....betting import CALL, FOLD
from ....capabilities import Lesson
from ....cards.deck import HOLE_SIZE
from ....compiled.jit import record_from
from ....records import Replay
from ....stats.definition import Participation
from ....transcripts import DecisionRow
from ..table import STATE
from .counts import participations
from .decisions import described_moves
from .hand import UNKNOWN_CHIPS, HandInProgress
from .history import History
from .payout import settle_payout
from .picture import draw
from .showdown import takings_of

_PASSIVE_MOVES = {"fold": FOLD, "check": CALL, "call": CALL}


def as_number(amount: Decimal) -> int | float:
    """Turn an amount into a number for JSON, which is an integer if it is whole."""
    return int(amount) if amount == int(amount) else float(amount)


def _stack_texts(stacks: Iterable[Decimal]) -> list[str]:
    return [f"{stack:f}" if stack.is_finite() else "unknown" for stack in stacks]


class HandReplay(Replay):
    """This is a recorded hand that has been played to its end, with every action checked."""

    def __init__(self, history: History) -> None:
        self.history = history
        hand = HandInProgress(history)
        self.hand = hand
        hand.play(range(len(history.actions)))
        self.players = history.players or hand.labels
        self.title = f"Hand {history.name}"
        self.details = {"hand": history.name, "finishing_stacks": None}
        self.returns = None
        self.results: list[int] | None = None
        """These are the returns in chips."""
        self.takings = takings_of(hand)
        self._rake = 0
        if history.payout is not None:
            results, self._rake = settle_payout(hand, history.payout, self.takings)
            self.details["rake"] = as_number(self._rake * hand.chip)
            self._finish(results)
        elif self.takings is not None:
            self._finish(list(map(sub, self.takings, hand.betting.paid())))

    def _numbers(self, chips: list[int]) -> list[int] | list[int | float]:
        """Give amounts of chips in the record's own money."""
        chip = self.hand.chip
        return chips if chip == 1 else [as_number(count * chip) for count in chips]

    def _finish(self, results: list[int]) -> None:
        hand = self.hand
        self.results = results
        self.returns = self._numbers(results)
        ends = list(map(add, hand.stacks, results))
        stacks = zip(self._numbers(ends), hand.stacks, strict=True)
        self.details["finishing_stacks"] = [None if start == UNKNOWN_CHIPS else end for end, start in stacks]
        recorded = self.history.finishing_stacks
        if recorded is not None:  # they may differ by a rake, so that is no error
            self.details["agrees"] = self.details["finishing_stacks"] == recorded or all(
                start == UNKNOWN_CHIPS or abs(ours * hand.chip - theirs) < hand.chip
                for start, ours, theirs in zip(hand.stacks, ends, recorded, strict=True)
            )

    @property
    def lines(self) -> list[str]:
        history = self.history
        hand = self.hand
        starts = zip(hand.labels, _stack_texts(history.stacks), strict=True)
        lines = [f"Stacks: {', '.join(f'{label} {stack}' for label, stack in starts)}", *hand.story]
        if self._rake:
            lines.append(f"Rake: {self._rake * hand.chip:f}")
        if self.results is not None:
            ends = [start + won * hand.chip for start, won in zip(history.stacks, self.results, strict=True)]
            lines.append(f"Finishing stacks: {', '.join(_stack_texts(ends))}")
        if self.details.get("agrees") is False:
            lines.append(f"The record differs: {', '.join(_stack_texts(history.finishing_stacks or ()))}")
        return lines

    def scenes(self) -> list[tuple[str, str]]:
        hand = HandInProgress(self.history)
        scenes = []
        for number in range(len(self.history.actions)):
            told = len(hand.story)
            hand.play([number])
            if len(hand.story) > told:
                scenes.append((hand.story[-1], draw(hand)))
        if self.results is not None or not scenes:
            scenes.append(("The end", draw(hand, self.results)))
        return scenes

    def lessons(self) -> list[Lesson]:
        """List the moves, each with the state before it. That state has the mover's true cards and the true board."""
        hand = HandInProgress(self.history)
        lessons: list[Lesson] = []
        for number in range(len(self.history.actions)):
            before = record_from(STATE, hand.betting.record.tobytes())
            hand.play([number])
            if len(hand.moves) == len(lessons):
                continue
            move = hand.moves[-1]
            hole = hand.holes[move.before.to_move]
            before["hole"][move.before.to_move] = hole.mask
            before["boards"][move.before.street] = move.board.mask
            is_known = len(hole.known) == HOLE_SIZE and len(move.board.known) == move.board.size
            lessons.append(Lesson(before, _PASSIVE_MOVES.get(move.kind, float(move.chips)), is_known))
        return lessons

    def decisions(self) -> Iterator[DecisionRow]:
        for move, (seat, action, columns) in enumerate(described_moves(self.hand, self.results)):
            yield self.decision_row(move, seat, action) | columns

    def participations(self) -> Iterator[Participation]:
        return participations(self.hand, self.players, self.takings, self.results)
