"""The `expert` player of Ramsch, which is the strongest here for the time that it takes.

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
from ....engine.games.schafkopf.cards import CARDS, POINTS, SUIT
from ....engine.games.schafkopf.game import Schafkopf
from ....engine.games.schafkopf.rules import SEATS, STATE, apply, legal_cards, payoff, redeal, unseen_cards
from ...built_in import BuiltIn
from .instinct import WEIGHTS, instinct_card

_MEMORY = record_type(
    playouts=np.int64,
    exact_from=np.int64,  # a playout is solved exactly once so many cards have been played
)
_CARD_COUNT = len(CARDS)
_MOST_EXACT_TRICKS = 4
_STACK_DEPTH = SEATS * _MOST_EXACT_TRICKS + 1
_STACK_VALUES = _STACK_DEPTH * SEATS


@inlined
def distinct_cards(state: Record) -> int:
    """Return the legal cards, less any that is worth the same as a lower one with no rival card between them."""
    rivals = unseen_cards(state, state.to_move)
    if state.led:
        rivals |= 1 << state.best
    cards = legal_cards(state)
    rest = cards
    while rest:
        card = lowest_bit(rest)
        rest &= rest - 1
        higher = (rest | rivals) & SUIT[card] & -(2 << card)  # the last mask has every bit above the card's
        next_higher = higher & -higher
        if next_higher & rest and POINTS[lowest_bit(higher)] == POINTS[card]:
            cards ^= next_higher
    return cards


@kernel
def solve_ending(state: Record, returns: np.ndarray) -> None:
    """Write each seat's return from the last tricks, if all hands are open and each seat plays for its own return.

    Kernels cannot recurse, so the search keeps a stack. Each depth has a state, the cards that are still to be tried
    there, and all seats' values after the best card so far.
    """
    states = scratch(_STACK_DEPTH, STATE)
    untried = scratch(_STACK_DEPTH, np.int64)
    values = scratch(_STACK_VALUES, np.float64)
    copy_record(states[0], state)
    untried[0] = distinct_cards(state)
    values[state.to_move] = -np.inf
    depth = 0
    while depth or untried[0]:
        if untried[depth]:  # go down by the next card, and on through any forced ones
            card = lowest_bit(untried[depth])
            child = states[depth + 1]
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
                untried[depth] = distinct_cards(child)
                values[SEATS * depth + child.to_move] = -np.inf
        else:  # go back up, and keep the child's values if they are the mover's best
            depth -= 1
            mover = SEATS * depth + states[depth].to_move
            if values[mover + SEATS] > values[mover]:
                for place in range(SEATS * depth, SEATS * depth + SEATS):
                    values[place] = values[place + SEATS]
    for seat in range(SEATS):
        returns[seat] = values[seat]


@inlined
def _play_out(state: Record, exact_from: int, returns: np.ndarray) -> None:
    """Play a game to its end by instinct, with its last tricks solved, and write the returns."""
    while state.played < exact_from:
        apply(state, float(instinct_card(state, WEIGHTS)))
    if state.to_move == OVER:
        payoff(state, returns)
    else:
        solve_ending(state, returns)


@inlined
def _better_half(cards: int, totals: np.ndarray) -> int:
    """Drop the half of these cards that has the lowest totals."""
    for _ in range(count_bits(cards) // 2):
        worst = lowest_bit(cards)
        rest = cards
        while rest:
            card = lowest_bit(rest)
            rest &= rest - 1
            if totals[card] < totals[worst]:
                worst = card
        cards ^= 1 << worst
    return cards


@kernel
def _play_expertly(position: Record, memory: Record, stream: Record) -> float:
    """Choose a card by sequential halving. Each round gets an equal share of the playouts."""
    sampled = scratch(1, STATE)[0]
    state = scratch(1, STATE)[0]
    returns = scratch(SEATS, np.float64)
    totals = scratch(_CARD_COUNT, np.float64)
    for card in range(_CARD_COUNT):
        totals[card] = 0.0
    seat = position.to_move
    cards = distinct_cards(position)
    rounds = highest_bit(2 * count_bits(cards) - 1)  # log2, rounded up
    copy_record(sampled, position)
    for _ in range(rounds):
        deals = max(1, memory.playouts // (rounds * count_bits(cards)))
        for _ in range(deals):
            redeal(sampled, seat, stream)
            rest = cards
            while rest:
                card = lowest_bit(rest)
                rest &= rest - 1
                copy_record(state, sampled)
                apply(state, float(card))
                _play_out(state, memory.exact_from, returns)
                totals[card] += returns[seat]
        cards = _better_half(cards, totals)
    return float(lowest_bit(cards))


class RamschExpert(BuiltIn):
    """Plays each of its cards out on the same sampled deals, and drops the worse half until one is left."""

    name: ClassVar[str] = "expert"
    game_class = Schafkopf
    needs = "Schafkopf's Ramsch alone"
    is_yardstick = False

    playouts: int = Field(350, ge=1, le=10**8, description="How many games it plays out for each move")
    exact_tricks: int = Field(
        2, ge=0, le=_MOST_EXACT_TRICKS, description="How many last tricks of a playout are solved with open hands"
    )

    @classmethod
    def plays(cls, game: type[Game]) -> bool:
        return game is Schafkopf

    def new_policy(self, game: Game) -> Policy:
        exact_from = _CARD_COUNT - SEATS * self.exact_tricks
        return Policy(_play_expertly, new_record(_MEMORY, playouts=self.playouts, exact_from=exact_from))

    def move_cost(self, game: Game) -> float:
        """Guess 700 ns for a playout, and eight times as long for each exact trick beyond two."""
        return float(self.playouts * 700e-9 * 8 ** max(0, self.exact_tricks - 2))
