"""Playing the last streets by solving the real spot: nested safe re-solving.

The first solve starts where its street does, and is bounded by the blueprint. The player follows it until a bet comes
that it lacks, or the river. Then the rest is solved from there, bounded by the solve before. All of this depends only
on what is public, so the player needs no memory, and can state its probabilities for every hand.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from .....engine.cards.ranges import HANDS
from .....engine.games.holdem.state import HoldemState
from .....engine.games.holdem.table import RIVER
from .....engine.masks import bits_of
from .....engine.trees.public_tree import Place
from .....engine.trees.streets import StreetSizes
from ....algorithms.cfr.layout import Layout
from ....algorithms.cfr.safe_resolving import reply_returns, resolve_safely
from ....algorithms.cfr.solution import Solution
from ..stated_ranges import RangeStrategy, board_of, movers_view
from .buckets import TURN
from .menu import street_sizes
from .playbook import Playbook
from .subgames import (
    StreetStakes,
    follow,
    legal_move,
    moves_at,
    on_menu,
    played_by,
    player_of,
    shares_among,
    subgame_layout,
)

ITERATIONS = 100
_RIVER_AFTER_TURN = street_sizes(bets="75%", raises="allin")
"""A turn's solve needs its rivers only for their values, so they have a small menu."""
_LEAST_LIKELIHOOD = 1e-4
"""No move rules a hand out, so that even a line which the blueprint never takes has ranges."""
_LEAST_OWN_WEIGHT = 1e-3
"""Own hands that are less likely than this, against the likeliest, are left to the blueprint."""
_KEPT_LINES = {TURN: 16, RIVER: 128}
"""By the street where solving starts, each thread keeps the solves of so many lines."""


@dataclass(frozen=True)
class _Line:
    """The public part of a hand up to some decision, as one seat solves it."""

    key: tuple[Any, ...]
    seat: int
    states: tuple[HoldemState, ...] = field(compare=False)
    """There is a state for each decision so far, with the present one last."""
    moves: tuple[float, ...] = field(compare=False)

    @classmethod
    def of(cls, seat: int, states: tuple[HoldemState, ...], moves: tuple[float, ...]) -> Self:
        view = movers_view(states[-1])
        key = (view.starting_stacks, view.button, view.blinds, view.ante, view.board, moves)
        return cls(key, seat, states, moves)

    @classmethod
    def to(cls, state: HoldemState) -> Self:
        """Play a hand again from its start up to this state, for the seat to move."""
        view = movers_view(state)
        replayed = state.game.opening(view, np.random.default_rng(0))
        assert isinstance(replayed, HoldemState)
        states = [replayed.copy()]
        moves = []
        for _, action in view.history:
            moves.append(float(replayed.read_action(action)))
            replayed.apply_move(moves[-1])
            states.append(replayed.copy())
        return cls.of(view.seat, tuple(states), tuple(moves))

    def shortened(self) -> Self:
        """Return the line up to the decision before its last."""
        return self.of(self.seat, self.states[:-1], self.moves[:-1])


class _Solved(NamedTuple):
    """A solution, and the place in it that stands for a line's last decision."""

    solution: Solution
    place: Place


def _street(state: HoldemState) -> int:
    return int(state.record["street"])


def _likelihoods(strategy: RangeStrategy, move: float, state: HoldemState) -> np.ndarray:
    """Return each hand's chance of having made a real move, which may lie between two of the strategy's."""
    shares = shares_among(strategy.moves, move, StreetStakes.of(movers_view(state)))
    return np.asarray(np.maximum(_LEAST_LIKELIHOOD, (shares[:, None] * strategy.chances).sum(axis=0)))


class Resolver:
    """A range policy that plays the blueprint before `first_street`, and solves from there. Any thread may call it."""

    def __init__(self, playbook: Playbook, first_street: int, sizes: dict[int, StreetSizes], max_raises: int) -> None:
        self.first_street = first_street
        self._playbook = playbook
        self._sizes = sizes
        self._max_raises = max_raises
        self._by_thread = threading.local()

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self._playbook, self.first_street, self._sizes, self._max_raises)

    def __call__(self, state: HoldemState) -> RangeStrategy:
        blueprint = self._playbook.range_strategy(state)
        if _street(state) < self.first_street:
            return blueprint
        view = movers_view(state)
        solution, place = self._solved(_Line.to(state))
        moves = moves_at(solution.tree, place.node)
        is_solved = solution.reach_at(place)[player_of(view)] > 0
        fallback = on_menu(blueprint, moves, StreetStakes.of(view))
        chances = np.where(is_solved, solution.strategy_at(place), fallback)
        legal_moves = [legal_move(move, view) for move in moves.tolist()]
        return RangeStrategy(np.array(legal_moves, float), chances)

    @property
    def _solved(self) -> Callable[[_Line], _Solved]:
        """This is `_solve`, with a cache for the calling thread."""
        if not hasattr(self._by_thread, "solved"):
            self._by_thread.solved = lru_cache(maxsize=_KEPT_LINES[self.first_street])(self._solve)
        solved: Callable[[_Line], _Solved] = self._by_thread.solved
        return solved

    def _solve(self, line: _Line) -> _Solved:
        """Find the solve that covers a line's last decision."""
        before, state = line.states[-2:]
        player = player_of(state.view(line.seat))
        if _street(before) < self.first_street:  # the first solve of a hand is bounded by the blueprint
            layout = self._layout(state, self._blueprint_ranges(line), player)
            blueprint = played_by(self._playbook.range_strategy, layout, state, player)
            return self._resolved(layout, player, reply_returns(blueprint, Place(0), 1 - player))

        solution, place = self._solved(line.shortened())
        tree = solution.tree
        following = follow(tree, place, line.moves[-1], StreetStakes.of(movers_view(before)))
        if following and _street(before) == _street(state):
            return _Solved(solution, following)

        # The last move was off the menu or ended the street, so the rest is solved anew.
        ranges = solution.reach_at(place)
        earlier = RangeStrategy(moves_at(tree, place.node), solution.strategy_at(place))
        ranges[tree.player(place.node)] *= _likelihoods(earlier, line.moves[-1], before)
        if following:
            new_cards = tuple(bits_of(board_of(state) ^ board_of(before)))
            place = Place(tree.children(following.node)[0], new_cards)
        layout = self._layout(state, ranges, player)
        return self._resolved(layout, player, reply_returns(solution, place, 1 - player))

    def _blueprint_ranges(self, line: _Line) -> np.ndarray:
        """Return both players' ranges at the end of a line, if both had played it by the blueprint."""
        ranges = np.ones((2, len(HANDS)))
        for state, move in zip(line.states, line.moves, strict=False):
            ranges[player_of(movers_view(state))] *= _likelihoods(self._playbook.range_strategy(state), move, state)
        return ranges

    def _layout(self, state: HoldemState, ranges: np.ndarray, player: int) -> Layout:
        """Lay out the rest of the hand, without the player's rarest hands and with all of the opponent's."""
        is_possible = HANDS & board_of(state) == 0
        ranges = is_possible * (ranges + np.finfo(float).tiny)
        ranges /= ranges.max(axis=1, keepdims=True)
        ranges[player] *= ranges[player] >= _LEAST_OWN_WEIGHT
        ranges[1 - player] = is_possible * np.maximum(ranges[1 - player], _LEAST_LIKELIHOOD)
        later = (_RIVER_AFTER_TURN,) if _street(state) == TURN else ()
        return subgame_layout(state, ranges, (self._sizes[_street(state)], *later), self._max_raises)

    def _resolved(self, layout: Layout, player: int, alternatives: np.ndarray) -> _Solved:
        """Solve a subgame. `alternatives` has what each of the opponent's hands could win from the play before."""
        return _Solved(resolve_safely(layout, player, alternatives, ITERATIONS), Place(0))
