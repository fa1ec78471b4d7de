"""Hold'em's parameters and capabilities."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from ...bet_sizes import BetSizes
from ...capabilities import EndedHand, Lesson
from ...cards.deck import mask_of
from ...compiled.jit import Record, new_record
from ...compiled.rules import MAX_SEATS, CompiledGame, CompiledState
from ...compiled.streams import stream_from
from ...files import Lines
from ...game import Game, State, Unit
from ...records import Entry, Replay, Replays
from ...stats.definition import StatsDefinition
from ...transcripts import Transcript
from .encoding import ENCODING
from .ending import explain_hand
from .picture import draw
from .records.counts import STATS_DEFINITION
from .records.decisions import COLUMNS
from .records.formats import SUFFIXES, hand_entries
from .records.phh_writer import write_histories
from .records.played import PlayedHands
from .rules import RULES, deal_cards
from .state import HoldemState, seed_chance
from .summary_encoding import SUMMARY_ENCODINGS
from .table import BOARD_SIZES, MOST_PLAYERS, STATE
from .view import STREETS, HoldemView

MAX_CHIPS = 10**8
RUNOUTS = 24
"""An all-in before the turn is scored over this many boards."""
_OWN_TABLE_SHARE = 0.7
_HEADS_UP_SHARE = 0.16
_OTHER_SIZE_SHARE = 0.02
"""Evolution plays these shares of its hands at the game's own table, heads-up, and at each larger size."""
_Chips = Annotated[int, Field(ge=1, le=MAX_CHIPS)]


class Holdem(CompiledGame):
    """No-limit Texas hold'em for 2 to 9 players: one hand, or a freeze-out."""

    name: ClassVar[str] = "holdem"
    record_suffixes: ClassVar[tuple[str, ...]] = SUFFIXES
    written_suffix: ClassVar[str] = ".phhs"
    rules = RULES
    view_class = HoldemView
    decision_columns: ClassVar = COLUMNS
    stats_definition: ClassVar[StatsDefinition] = STATS_DEFINITION
    tutorial = """
        Make the best five cards from your two and the five on the board, or get everyone else to fold. There is betting
        before the flop and after each street, and an amount is the total that you raise *to*. Stacks carry over, and a
        player who goes broke buys in again.
    """
    encodings: ClassVar = (*SUMMARY_ENCODINGS, ENCODING)
    move_cost = 40e-9

    players: int = Field(2, ge=2, le=MAX_SEATS, description="The number of players at the table")
    stack: _Chips | tuple[_Chips, ...] = Field(
        200, description="Everyone's chips, or a list by seat, in which seat 0 posts the small blind"
    )
    blinds: tuple[_Chips, _Chips] = Field((1, 2), description="The small and the big blind, in chips")
    ante: int = Field(0, ge=0, le=MAX_CHIPS, description="The chips that every player puts in before the deal")
    freezeout: bool = Field(False, description="Whether one game is a series of hands, until one player has all chips")
    level_hands: int = Field(
        20, ge=1, le=200, description="In a freeze-out, the blinds and the ante double after this many hands"
    )
    all_in_equity: bool = Field(
        True, description="Whether an all-in before the river is scored by its equity, which narrows intervals"
    )

    @field_validator("stack", mode="wrap")
    @classmethod
    def _check_stack(cls, value: Any, check: Any) -> Any:
        """Check the stack here, since Pydantic would complain once for each form that it may take."""
        stacks = value if isinstance(value, list | tuple) else [value]
        if not all(type(chips) is int and 1 <= chips <= MAX_CHIPS for chips in stacks):
            raise ValueError(f"give whole chips from 1 to {MAX_CHIPS:,}, or a list of them (got {value!r})")
        return tuple(value) if isinstance(value, list) else value

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len(self.stacks) != self.players:
            raise ValueError(f"stack lists {len(self.stacks)} stacks, but players is {self.players}")
        if self.blinds[0] > self.blinds[1]:
            raise ValueError(f"the small blind of {self.blinds[0]} is larger than the big blind of {self.blinds[1]}")
        return self

    @property
    def seats(self) -> int:
        return self.players

    @property
    def stacks(self) -> tuple[int, ...]:
        return (self.stack,) * self.players if isinstance(self.stack, int) else self.stack

    @property
    def unit(self) -> Unit:
        if self.freezeout:
            return Unit("chips", "chips a freeze-out")
        return Unit("chips", "bb/100", scale=100 / self.blinds[1])

    @property
    def typical_moves(self) -> float:
        hands = 2 * self.level_hands if self.freezeout else 1
        return (3 + 2 * self.players) * hands

    def blank_record(self) -> Record:
        stacks = self.stacks + (0,) * (MOST_PLAYERS - self.players)
        return new_record(
            STATE,
            seats=self.players,
            button=0 if self.players == 2 else self.players - 1,  # seat 0 posts the small blind
            small_blind=self.blinds[0],
            big_blind=self.blinds[1],
            least_reopening=self.blinds[1],
            ante=self.ante,
            level_hands=self.level_hands if self.freezeout else 0,
            runouts=RUNOUTS if self.all_in_equity and not self.freezeout else 0,
            bought=stacks,
            stack=stacks,
        )

    def new_state(self, seed: int, deal: int = 0) -> HoldemState:
        record = self._copy_of_blank()
        seed_chance(np.asarray(record), int(seed), int(deal))
        return HoldemState(self, record)

    def opening(self, view: Any, rng: np.random.Generator) -> CompiledState:
        record = self.blank_record()
        record["chance"] = stream_from(rng)
        record["stack"][: self.players] = view.starting_stacks
        record["button"] = view.button
        record["ante"] = view.ante
        record["hand"] = view.hand_number
        record["small_blind"], record["big_blind"] = view.blinds
        record["least_reopening"] = view.blinds[1]
        state = HoldemState(self, record)
        street = STREETS.index(view.street)
        record["hole"][view.seat] = mask_of("".join(view.hole))
        board_sizes = BOARD_SIZES[1 : street + 1]
        record["boards"][1 : street + 1] = [mask_of("".join(view.board[:size])) for size in board_sizes]
        deal_cards(record, view.seat, street)
        return state

    def draw(self, view: Any, names: Sequence[str]) -> str:
        return draw(view, names)

    def _with(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    def training_tables(self) -> Sequence[tuple[Game, float]]:
        """List mostly this table, and every other size too so that no input is constant. All play single hands."""
        own = self._with(freezeout=False, all_in_equity=True)
        heads_up, *larger = (own._with(players=size, stack=max(self.stacks)) for size in range(2, MAX_SEATS + 1))
        return [(own, _OWN_TABLE_SHARE), (heads_up, _HEADS_UP_SHARE), *((table, _OTHER_SIZE_SHARE) for table in larger)]

    def knockout(self) -> Game:
        return self._with(freezeout=True)

    def next_cash_game(self, ended: State | None) -> tuple[Game, dict[int, int]]:
        if self.freezeout or ended is None:
            return self._with(all_in_equity=False), {}
        assert isinstance(ended, HoldemState)
        stacks = ended.view(0).stacks
        stacks = stacks[1:] + stacks[:1]
        rebuys = {seat: max(self.stacks) for seat, stack in enumerate(stacks) if not stack}
        carried = tuple(stack or rebuys[seat] for seat, stack in enumerate(stacks))
        return self._with(all_in_equity=False, stack=carried), rebuys

    def bet_sizes(self, view: Any) -> BetSizes | None:
        if view.min_bet is None:
            return None
        return BetSizes(
            kind=view.legal_actions[-1],
            least=view.min_bet,
            most=view.max_bet,
            standing=max(view.bets),
            pot_after_call=view.pot + view.to_call,
            decimals=0,
        )

    def explain_ending(self, state: State, names: Sequence[str]) -> list[str]:
        assert isinstance(state, HoldemState)
        lines = explain_hand(state.hands[-1], names)
        if self.freezeout:
            stacks = state.view(0).stacks
            lines.append(f"The freeze-out goes to {names[stacks.index(max(stacks))]}, in hand {len(state.hands)}.")
        return lines

    def earlier_hands(self, state: State, seat: int, names: Sequence[str], start: int) -> list[EndedHand]:
        assert isinstance(state, HoldemState)
        ended = []
        for number, hand in enumerate(state.hands[start:-1], start=start + 1):
            if hand.starting_stacks[seat]:
                view = hand.view(seat)
                won = view.stacks[seat] - view.starting_stacks[seat]
                ended.append(EndedHand(number, view, won, explain_hand(hand, names)))
        return ended

    def transcript(self, start: State, moves: Sequence[str], players: Sequence[str]) -> Transcript:
        assert isinstance(start, HoldemState)
        state = start.copy()
        for move in moves:
            state.apply(move)
        return PlayedHands(state, players)

    @classmethod
    def recorded_game(cls) -> Game:
        return cls()

    @classmethod
    def entries_in(cls, file: Lines) -> Iterator[Entry[Replay]]:
        return hand_entries(file)

    def lessons(self, file: Lines) -> Iterator[Sequence[Lesson]]:
        """Take the hands that a network could have played: those of at most nine players, whose stacks are known."""
        replays = Replays(file.name, hand_entries(file))
        for replay in replays:
            stacks = replay.history.stacks
            if len(stacks) <= MAX_SEATS and max(stacks).is_finite():
                yield replay.lessons()
        for unread in replays.unread:
            warnings.warn(f"{file.name}: {unread.sentence()}", stacklevel=1)

    def write_records(self, games: Sequence[tuple[State, Sequence[str]]]) -> str:
        hands = []
        for state, names in games:
            assert isinstance(state, HoldemState)
            hands += [(hand, names) for hand in state.hands]
        return write_histories(hands)
