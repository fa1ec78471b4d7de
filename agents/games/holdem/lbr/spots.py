"""One hand as the response sees it: its own cards, the board, the betting, and the range that the target has left.

The *target* is the agent that is exploited. It is never dealt a hand here. Spots are made when first needed and then
kept, so all variants share them.
"""

from functools import cached_property

import numpy as np

from .....engine.betting import FOLD
from .....engine.cards.ranges import HANDS
from .....engine.compiled.jit import field_reader
from .....engine.games.holdem.state import HoldemState
from .....engine.games.holdem.table import STATE
from .....engine.games.holdem.view import STREETS
from ..stated_ranges import RangePolicy, RangeStrategy
from .showdowns import showdown_edges

_CHOOSING_SHUFFLES = 4
_SCORING_SHUFFLES = 1
"""An edge before the turn is estimated from so many shuffles of the deck. See `showdown_edges`."""
_TURN = STREETS.index("turn")
_read_street = field_reader(STATE, "street")
_read_paid = field_reader(STATE, "paid")


class Holding:
    """The response's seat and cards in one deal, and how they fare on each street."""

    def __init__(self, opening: HoldemState, seat: int, target: RangePolicy, rng: np.random.Generator) -> None:
        self.seat = seat
        self.target = target
        self.rng = rng
        self.effective_stack = min(opening.hands[0].starting_stacks)
        self._hole = int(opening.record["hole"][seat])
        self._boards: list[int] = opening.record["boards"].tolist()
        self._edges: dict[tuple[int, int], np.ndarray] = {}
        self._priors: dict[int, np.ndarray] = {}

    def prior(self, street: int) -> np.ndarray:
        """Return the chance that the target was dealt each hand, given the cards that the response sees on a street."""
        if street not in self._priors:
            is_possible = HANDS & (self._hole | self._boards[street]) == 0
            self._priors[street] = is_possible / np.count_nonzero(is_possible)
        return self._priors[street]

    def choosing_edges(self, street: int) -> np.ndarray:
        """Return the edges by which the response picks its moves."""
        return self._edges_from(street, _CHOOSING_SHUFFLES if street < _TURN else _SCORING_SHUFFLES)

    def scoring_edges(self, street: int) -> np.ndarray:
        """Return edges from a sample of their own. A move that was picked for a lucky sample must not be paid by it."""
        return self._edges_from(street, _SCORING_SHUFFLES)

    def _edges_from(self, street: int, shuffles: int) -> np.ndarray:
        if (street, shuffles) not in self._edges:
            self._edges[street, shuffles] = showdown_edges(self._hole, self._boards[street], shuffles, self.rng)
        return self._edges[street, shuffles]


class Spot:
    """A public state. Its values are in chips, and are weighted by the chance that the target plays to it."""

    def __init__(self, holding: Holding, state: HoldemState, likelihood: np.ndarray) -> None:
        self.holding = holding
        self.state = state
        self.likelihood = likelihood
        """This is the chance that each hand would have made the target's moves so far."""
        self.to_move = state.to_move
        self.street: int = _read_street(state.record)[0]
        paid = _read_paid(state.record)
        self.own_paid: int = paid[holding.seat]
        self.target_paid: int = paid[1 - holding.seat]
        self.stake = min(max(self.own_paid, self.target_paid), holding.effective_stack)
        """This is what each player has at risk once the standing bet is called."""
        self._after: dict[float, Spot] = {}

    @classmethod
    def first(cls, holding: Holding, opening: HoldemState) -> "Spot":
        """Make the spot at the start of a hand, where the target may hold anything."""
        return cls(holding, opening, np.ones(len(HANDS)))

    @cached_property
    def reach(self) -> np.ndarray:
        """This is the chance that the target holds each hand and plays to here. By Bayes' rule it is its range."""
        return np.asarray(self.likelihood * self.holding.prior(self.street))

    @cached_property
    def strategy(self) -> RangeStrategy:
        """This is how the target plays here."""
        return self.holding.target(self.state)

    @cached_property
    def folding_reach(self) -> np.ndarray:
        """This is the part of the target's range that folds here."""
        moves, chances = self.strategy
        return np.asarray(self.reach * chances[moves == FOLD].sum(axis=0))

    def after(self, move: float, chances: np.ndarray | None = None) -> "Spot":
        """Return the spot after a move. One of the target's comes with each hand's chance of making it."""
        if move not in self._after:
            state = self.state.copy()
            state.apply_move(move)
            likelihood = self.likelihood if chances is None else self.likelihood * chances
            self._after[move] = Spot(self.holding, state, likelihood)
        return self._after[move]

    def checked_down(self, street: int) -> float:
        """Return the value of a call and then a showdown, as it looks with the cards of a street in sight."""
        reach = self.likelihood * self.holding.prior(street)
        return self.stake * float(reach @ self.holding.scoring_edges(street))
