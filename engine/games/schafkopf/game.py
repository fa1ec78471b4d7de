"""Schafkopf's parameters and capabilities."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self, cast

import numpy as np
from pydantic import Field, model_validator

from ...compiled.discrete import Discrete
from ...compiled.jit import Record, new_record
from ...compiled.rules import CompiledGame
from ...compiled.streams import stream_from
from ...env.encoding import Encoding
from ...errors import InputError
from ...files import Lines
from ...game import State, Unit
from ...masks import bits_of
from ...records import Entry, Replay
from ...stats.definition import StatsDefinition
from ...transcripts import Transcript
from . import full_rules
from .cards import CARD_COUNT, CARDS, DECK, TRICKS
from .contracts import OPTIONS, optional_contracts
from .encoding import FULL_ENCODING, OPTIONAL_ENCODING, RAMSCH_ENCODING
from .ending import explain_game
from .picture import draw
from .records import game_entries
from .rules import DISCRETE, RULES, SEATS
from .state import MOVES, BiddingState, SchafkopfState
from .statistics import COLUMNS, STATS_DEFINITION, SchafkopfTranscript, describe
from .view import SchafkopfView


class Schafkopf(CompiledGame):
    """Four players take eight tricks: in a Ramsch each alone, to avoid points; or with all contracts, after bidding."""

    name: ClassVar[str] = "schafkopf"
    record_suffixes: ClassVar[tuple[str, ...]] = (".jsonl", ".json")
    rules = RULES
    discrete: ClassVar[Discrete] = DISCRETE
    state_class: ClassVar[type[SchafkopfState]] = SchafkopfState
    view_class = SchafkopfView
    decision_columns: ClassVar = COLUMNS
    stats_definition: ClassVar[StatsDefinition] = STATS_DEFINITION
    tutorial = """
        The suits are Eichel (acorns), Gras (leaves), Herz and Schellen (bells). A, 10, K, O and U are worth 11, 10, 4,
        3 and 2. The Obers, then the Unters, then the hearts are trumps, and count as a suit of their own. Follow suit
        if you can. Your hand is sorted with the strongest on the left.

        In a **Ramsch** whoever takes the most points pays the others. With bidding, the declarer's side needs 61: a
        **Ruf** calls an ace's holder as a secret partner, a **Solo** names the trump suit, and in a **Wenz** or a
        **Geier** only the Unters or only the Obers are trumps. Some tables let these two name a trump suit as well,
        as in `wenz-H`, or allow a **Tout**, which must take every trick and counts double.
    """

    contracts: Literal["ramsch", "all"] = Field(
        "ramsch", description="Whether every game is a Ramsch, or all adds bidding for Rufspiel, Solo, Wenz and Geier"
    )
    durchmarsch: int = Field(91, ge=61, le=121, description="The fewest points that win a Ramsch; 121 turns that off")
    farbwenz: bool = Field(False, description="With contracts=all, whether a Wenz may also name a trump suit")
    farbgeier: bool = Field(False, description="With contracts=all, whether a Geier may also name a trump suit")
    tout: bool = Field(False, description="With contracts=all, whether a lone declarer may promise every trick")

    @model_validator(mode="after")
    def _options_have_bidding(self) -> Self:
        if self.options and self.contracts != "all":
            raise InputError(f"{self.options[0]}=true adds bids, so it needs contracts=all")
        return self

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Each variant has a class of its own, since each has its own kernels."""
        game = super().from_arguments(arguments)
        variant = FullSchafkopf if game.contracts == "all" else Schafkopf
        return cast(Self, variant(**dict(game)))

    @property
    def options(self) -> list[str]:
        """Name the parameters that add contracts to this game."""
        return [option for option in OPTIONS if getattr(self, option)]

    @property
    def encodings(self) -> tuple[Encoding, ...]:
        if self.contracts != "all":
            return (RAMSCH_ENCODING,)
        return (OPTIONAL_ENCODING if self.options else FULL_ENCODING,)

    @property
    def seats(self) -> int:
        return SEATS

    @property
    def unit(self) -> Unit:
        return Unit("cents", "cents a game")

    @property
    def typical_moves(self) -> float:
        return CARD_COUNT

    def blank_record(self) -> Record:
        return new_record(self.rules.state, durchmarsch=self.durchmarsch)

    def draw(self, view: Any, names: Sequence[str]) -> str:
        return draw(view, names)

    def explain_ending(self, state: State, names: Sequence[str]) -> list[str]:
        assert isinstance(state, SchafkopfState)
        return explain_game(state, names)

    def state_from(self, hands: list[int]) -> SchafkopfState:
        """Start a game in which the seats hold these masks of cards."""
        state = self.state_class(self, self.new_state(0).record)
        state.record["hands"] = hands
        return state

    def _played(self, view: Any) -> list[int]:
        """List the mask of the cards that each seat has played. Bids lie beyond the deck, and are left out."""
        played = [0] * SEATS
        for seat, name in view.history:
            played[seat] |= 1 << MOVES.index(name) & DECK
        return played

    def sample_state(self, view: Any, rng: np.random.Generator) -> SchafkopfState:
        hands = self._played(view)
        hands[view.seat] |= sum(1 << CARDS.index(name) for name in view.hand)
        unseen = bits_of(DECK ^ sum(hands))
        for seat in range(SEATS):  # any filling will do, since the unseen cards are dealt again below
            while hands[seat].bit_count() < TRICKS:
                hands[seat] |= 1 << next(unseen)
        state = self.state_from(hands)
        for move in view.history:
            self.rules.apply(state.record, float(MOVES.index(move.action)))
        state.history = list(view.history)
        self.discrete.redeal(state.record, view.seat, stream_from(rng))
        return state

    def opening(self, view: Any, rng: np.random.Generator) -> SchafkopfState:
        hands = self.sample_state(view, rng).record["hands"] | self._played(view)
        return self.state_from(list(hands))

    def describe_decision(self, view: Any) -> dict[str, Any]:
        return describe(view)

    def transcript(self, start: State, moves: Sequence[str], players: Sequence[str]) -> Transcript:
        return SchafkopfTranscript(self, start, moves, players)

    @classmethod
    def recorded_game(cls) -> "Schafkopf":
        return FullSchafkopf(contracts="all", farbwenz=True, farbgeier=True, tout=True)

    @classmethod
    def entries_in(cls, file: Lines) -> Iterator[Entry[Replay]]:
        return game_entries(cls.recorded_game().state_from, file)


class FullSchafkopf(Schafkopf):
    """Four players bid for a contract, and then take eight tricks."""

    rules = full_rules.RULES
    discrete = full_rules.DISCRETE
    state_class = BiddingState

    def blank_record(self) -> Record:
        record = super().blank_record()
        record["optional"] = optional_contracts(self.options)
        return record
