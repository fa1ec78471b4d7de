"""A game that was played here, read as hand histories are, so that both give the same columns and counts."""

from collections.abc import Iterator, Sequence

from ....stats.definition import Participation
from ....transcripts import DecisionRow, Transcript
from ..state import HoldemState
from .decisions import described_moves
from .phh_writer import history_of_dealt, seats_in_order
from .replay import HandReplay


class PlayedHands(Transcript):
    """This is the transcript of a single hand, or of all the hands of a freeze-out."""

    def __init__(self, ended: HoldemState, players: Sequence[str]) -> None:
        self.players = players
        self.returns = ended.returns()
        self._hands = [(seats_in_order(hand), HandReplay(history_of_dealt(hand, players))) for hand in ended.hands]

    def decisions(self) -> Iterator[DecisionRow]:
        move = 0
        for number, (seats, replay) in enumerate(self._hands):
            for place, action, columns in described_moves(replay.hand, replay.results):
                yield self.decision_row(move, seats[place], action) | columns | {"hand_number": number}
                move += 1

    def participations(self) -> Iterator[Participation]:
        moves = 0
        for seats, replay in self._hands:
            for part in replay.participations():
                yield part._replace(seat=seats[part.seat], first_move=moves)
            moves += len(replay.hand.moves)
