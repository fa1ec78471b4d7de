"""The strongest Ramsch player for its time.

With so much hidden, a tree below the first move is mostly noise. So each candidate card is played out by a quick
policy on the same sampled deals, and the worse half is dropped after each round.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from ....engine.compiled.bits import count_bits, highest_bit, lowest_bit
from ....engine.compiled.jit import Record, inlined, kernel, new_record, record_type
from ....engine.compiled.pointers import copy_record, scratch
from ....engine.compiled.policy import Policy
from ....engine.compiled.rules import OVER
from ....engine.game import Game
from ....engine.games.schafkopf.cards import POINTS, SUIT
from ....engine.games.schafkopf.game import Schafkopf
from ....engine.games.schafkopf.rules import SEATS, STATE, apply, legal_cards, payoff, redeal, unseen_cards
from ...built_in import BuiltIn
from .instinct import WEIGHTS, instinct_card

_MEMORY = record_type(playouts=np.int64, exact_from=np.int64)
_MOST_EXACT_TRICKS = 4
_DEPTH = SEATS * _MOST_EXACT_TRICKS + 1
_VALUES = _DEPTH * SEATS


@inlined
def distinct_cards(state: Record) -> int:
    """The legal cards, less any that is worth the same as a lower one with no rival card between them."""
    rivals = unseen_cards(state, state.to_move) | (1 << state.best if state.led else 0)
    cards = rest = legal_cards(state)
    while rest:
        card = lowest_bit(rest)
        rest &= rest - 1
        higher = (rest | rivals) & SUIT[card] & -(2 << card)
        if higher & -higher & rest and POINTS[lowest_bit(higher)] == POINTS[card]:
            cards ^= higher & -higher
    return cards


@kernel
def solve_ending(state: Record, returns: np.ndarray) -> None:
    """With all hands open, and each seat playing for its own return. The stack is explicit: kernels cannot recurse."""
    states, untried, values = scratch(_DEPTH, STATE), scratch(_DEPTH, np.int64), scratch(_VALUES, np.float64)
    copy_record(states[0], state)
    depth, untried[0], values[state.to_move] = 0, distinct_cards(state), -np.inf
    while depth or untried[0]:
        if untried[depth]:
            card, child = lowest_bit(untried[depth]), states[depth + 1]
            untried[depth] &= untried[depth] - 1
            copy_record(child, states[depth])
            apply(child, float(card))
            while child.to_move != OVER and count_bits(legal_cards(child)) == 1:
                apply(child, float(lowest_bit(legal_cards(child))))
            depth += 1
            if child.to_move == OVER:
                untried[depth] = 0
                payoff(child, values[SEATS * depth :])
            else:
                untried[depth], values[SEATS * depth + child.to_move] = distinct_cards(child), -np.inf
        else:
            depth -= 1
            mover = SEATS * depth + states[depth].to_move
            if values[mover + SEATS] > values[mover]:
                for place in range(SEATS * depth, SEATS * depth + SEATS):
                    values[place] = values[place + SEATS]
    for seat in range(SEATS):
        returns[seat] = values[seat]


@inlined
def _play_out(state: Record, exact_from: int, returns: np.ndarray) -> None:
    while state.played < exact_from:
        apply(state, float(instinct_card(state, WEIGHTS)))
    if state.to_move == OVER:
        payoff(state, returns)
    else:
        solve_ending(state, returns)


@inlined
def _better_half(cards: int, totals: np.ndarray) -> int:
    for _ in range(count_bits(cards) // 2):
        worst, rest = lowest_bit(cards), cards
        while rest:
            worst = lowest_bit(rest) if totals[lowest_bit(rest)] < totals[worst] else worst
            rest &= rest - 1
        cards ^= 1 << worst
    return cards


@kernel
def _play_expertly(position: Record, memory: Record, stream: Record) -> float:
    world, state = scratch(1, STATE)[0], scratch(1, STATE)[0]
    totals, returns = scratch(32, np.float64), scratch(SEATS, np.float64)
    cards, seat = distinct_cards(position), position.to_move
    rounds = highest_bit(2 * count_bits(cards) - 1)  # log2, rounded up
    for card in range(32):
        totals[card] = 0.0
    copy_record(world, position)
    for _ in range(rounds):
        for _ in range(max(1, memory.playouts // (rounds * count_bits(cards)))):
            redeal(world, seat, stream)
            rest = cards
            while rest:
                copy_record(state, world)
                apply(state, float(lowest_bit(rest)))
                _play_out(state, memory.exact_from, returns)
                totals[lowest_bit(rest)] += returns[seat]
                rest &= rest - 1
        cards = _better_half(cards, totals)
    return float(lowest_bit(cards))


class RamschExpert(BuiltIn):
    """Plays each card out on the same sampled deals, solving the last tricks, and keeps the better half."""

    name: ClassVar[str] = "expert"
    game_class = Schafkopf
    needs = "Schafkopf's Ramsch alone"
    is_yardstick = False

    playouts: int = Field(350, ge=1, le=10**8, description="For each move")
    exact_tricks: int = Field(2, ge=0, le=_MOST_EXACT_TRICKS, description="How many last tricks a playout solves")

    @classmethod
    def plays(cls, game: type[Game]) -> bool:
        return game is Schafkopf

    def new_policy(self, game: Game) -> Policy:
        return Policy(
            _play_expertly, new_record(_MEMORY, playouts=self.playouts, exact_from=32 - SEATS * self.exact_tricks)
        )

    def move_cost(self, game: Game) -> float:
        return float(self.playouts * 700e-9 * 8 ** max(0, self.exact_tricks - 2))
