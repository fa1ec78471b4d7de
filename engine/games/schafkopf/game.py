"""Schafkopf's parameters and capabilities."""

from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ...capabilities import Replays
from ...compiled.jit import Record, new_record
from ...compiled.rules import CompiledGame, CompiledState
from ...compiled.streams import stream_from
from ...game import Unit
from ...masks import bits_of
from .cards import DECK, read_card
from .records import replay_records
from .rules import DISCRETE, RULES, SEATS, STATE, apply, redeal
from .state import SchafkopfState
from .view import SchafkopfView


class Schafkopf(CompiledGame):
    """Schafkopf's Ramsch: four players take eight tricks, each alone, and try to avoid points."""

    name: ClassVar[str] = "schafkopf"
    record_suffixes: ClassVar[tuple[str, ...]] = (".jsonl", ".json")
    rules = RULES
    discrete: ClassVar = DISCRETE
    state_class = SchafkopfState
    view_class = SchafkopfView

    durchmarsch: int = Field(91, ge=61, le=121, description="The fewest points that win outright; 121 turns it off")

    @property
    def seats(self) -> int:
        return SEATS

    @property
    def unit(self) -> Unit:
        return Unit("cents", "cents a game")

    @property
    def typical_moves(self) -> float:
        return 32

    def blank_record(self) -> Record:
        return new_record(STATE, durchmarsch=self.durchmarsch)

    def sample_state(self, view: Any, rng: np.random.Generator) -> CompiledState:
        hands = [0] * SEATS
        for seat, name in [*view.history, *((view.seat, name) for name in view.hand)]:
            hands[seat] |= 1 << read_card(name)
        unseen = bits_of(DECK ^ sum(hands))
        for seat in range(SEATS):  # any filling will do, since the unseen cards are dealt again below
            while hands[seat].bit_count() < 8:
                hands[seat] |= 1 << next(unseen)
        state = SchafkopfState.from_hands(self, hands)
        for move in view.history:
            apply(state.record, float(read_card(move.action)))
        state.history = list(view.history)
        redeal(state.record, view.seat, stream_from(rng))
        return state

    @classmethod
    def replay_file(cls, path: Path) -> Replays:
        return replay_records(cls(), path)
