"""An agent's decisions before the flop in heads-up hold'em, along the lines that it plays from both seats."""

import heapq
import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....engine.agent import Agent
from ....engine.betting import CALL, FOLD
from ....engine.cards.ranges import CHART_CELLS, HANDS
from ....engine.errors import InputError
from ....engine.games.holdem.game import Holdem
from ....engine.games.holdem.state import HoldemState
from ....engine.games.holdem.view import HoldemView
from ...algorithms.cfr.analysis import UNREACHED
from .stated_ranges import ANY_SIZE, RangeStrategy, range_policy

MOST_DECISIONS = 100
MOST_MOVES_IN_A_LINE = 12
"""An agent that raises by little can make lines without end, so the walk stops at these limits."""
MOST_SIZES = 8
"""A decision with more raises than this has them merged into bands."""
BAND_EDGES = (0.5, 1.0, 2.0)
"""Each is the largest share of the pot in its band. Larger raises make one more band, and an all-in stands alone."""
CLASS_SIZES = np.bincount(CHART_CELLS)
"""These count the hands in each cell of the 13 × 13 chart."""
_SEAT_NAMES = ("small blind", "big blind")


class Option(NamedTuple):
    """One action of a decision, or one band of its raises."""

    name: str
    move: float
    """The line goes on with this move. In a band, it is the most frequent one."""
    chances: np.ndarray
    """They are by hand, in the order of HANDS."""
    is_band: bool = False


@dataclass(frozen=True, kw_only=True)
class PreflopDecision:
    """How the agent plays each hand after one line of moves."""

    moves: tuple[str, ...]
    """These are both seats' moves so far."""
    seat: int
    reach: np.ndarray
    """This is each hand's chance of having made the seat's own moves of the line."""
    options: list[Option]
    follows_a_band: bool
    """This tells whether one of those own moves stands for a band of sizes."""

    @property
    def line(self) -> str:
        return ", ".join(self.moves) or "start"

    @property
    def position(self) -> str:
        return _SEAT_NAMES[self.seat]

    @property
    def class_reach(self) -> np.ndarray:
        """Return the share of each class of hands that gets here, by its cell of the chart."""
        return np.asarray(np.bincount(CHART_CELLS, self.reach) / CLASS_SIZES)

    def class_frequencies(self, option: Option) -> np.ndarray:
        """Return how often each class takes an option, once it is here. One that never gets here has zero."""
        here = np.bincount(CHART_CELLS, self.reach)
        taken = np.bincount(CHART_CELLS, self.reach * option.chances)
        return np.asarray(np.divide(taken, here, out=np.zeros_like(here), where=here > 0))

    def frequency(self, option: Option) -> float:
        """Return how often the whole range takes an option. The cards that the opponent's range blocks are ignored."""
        return float(self.reach @ option.chances / self.reach.sum())


class PreflopDecisions(NamedTuple):
    """All of an agent's decisions that were found."""

    by_line: dict[str, PreflopDecision]
    """The shortest lines come first."""
    is_complete: bool
    """It is false if the rarest lines were left out."""


class _Line(NamedTuple):
    """A line of moves that waits to be walked."""

    state: HoldemState
    choices: tuple[int, ...]
    """These are the places of its moves among their decisions' options."""
    reach: np.ndarray
    """It is by seat and hand."""
    banded_seats: frozenset[int]

    def after(self, seat: int, place: int, option: Option) -> "_Line":
        state = self.state.copy()
        state.apply_move(option.move)
        reach = self.reach.copy()
        reach[seat] *= option.chances
        banded_seats = self.banded_seats | {seat} if option.is_band else self.banded_seats
        return _Line(state, (*self.choices, place), reach, banded_seats)

    def is_reached_by(self, seat: int) -> bool:
        return bool(self.reach[seat].max() > UNREACHED)

    def priority(self) -> tuple[float, int, tuple[int, ...]]:
        """The likeliest line in self-play sorts first, and then the shortest. No two lines tie."""
        return -float(self.reach.mean(axis=1).prod()), len(self.choices), self.choices


def preflop_decisions(game: Holdem, agent: Agent) -> PreflopDecisions:
    """Walk the lines of the agent's own moves, the likeliest first, up to MOST_DECISIONS.

    A move that the agent lists but never makes is followed too, since an opponent may make it. A decision that none of
    the mover's own hands gets to is left out.
    """
    if game.seats != 2:
        raise InputError(f"charts before the flop are for two players, and {game.spec} has {game.seats}")
    game = game.model_copy(update={"freezeout": False})
    policy = range_policy(game, agent)
    start = _Line(game.new_state(seed=0), (), np.ones((game.seats, len(HANDS))), frozenset())
    waiting = [(start.priority(), start)] if _is_open(start) else []  # a heap
    found: dict[tuple[int, ...], PreflopDecision] = {}
    is_complete = True
    while waiting and len(found) < MOST_DECISIONS:
        _, line = heapq.heappop(waiting)
        if len(line.choices) > MOST_MOVES_IN_A_LINE:
            is_complete = False
            continue
        seat = line.state.to_move
        assert seat is not None
        options = _options(game, line.state, policy(line.state), line.reach[seat])
        decision = PreflopDecision(
            moves=tuple(move.action for move in line.state.history),
            seat=seat,
            reach=line.reach[seat],
            options=options,
            follows_a_band=seat in line.banded_seats,
        )
        if line.is_reached_by(seat):
            found[line.choices] = decision
        for place, option in enumerate(options):
            longer = line.after(seat, place, option)
            if _is_open(longer):
                heapq.heappush(waiting, (longer.priority(), longer))
    in_order = [found[choices] for choices in sorted(found, key=lambda choices: (len(choices), choices))]
    return PreflopDecisions({decision.line: decision for decision in in_order}, is_complete and not waiting)


def _is_open(line: _Line) -> bool:
    """Tell whether someone is to move before the flop, and whether either seat's hands get here."""
    if line.state.to_move is None or line.state.view(0).street != "preflop":
        return False
    return line.is_reached_by(0) or line.is_reached_by(1)


def _options(game: Holdem, state: HoldemState, strategy: RangeStrategy, reach: np.ndarray) -> list[Option]:
    """List a decision's options: the fold, the call, and then the raises from the smallest up."""
    assert state.to_move is not None
    view = state.view(state.to_move)
    chances = dict(zip(strategy.moves.tolist(), strategy.chances, strict=True))
    options = [Option(state.move_text(move), move, chances[move]) for move in (FOLD, CALL) if move in chances]
    sizes = game.bet_sizes(view)
    if sizes is None:
        return options
    if ANY_SIZE in chances:
        options.append(Option("raise any size", sizes.usual, chances[ANY_SIZE], is_band=True))
    totals = sorted(move for move in chances if move > 0)

    def band_of(total: float) -> int:
        if total == view.max_bet:
            return len(BAND_EDGES) + 1
        return sum(total > sizes.share_of_pot(edge) for edge in BAND_EDGES)

    if len(totals) > MOST_SIZES:
        bands = [list(band) for _, band in itertools.groupby(totals, band_of)]
    else:
        bands = [[total] for total in totals]
    for band in bands:
        usual = max(band, key=lambda total: reach @ chances[total])
        band_chances = np.sum([chances[total] for total in band], axis=0)
        options.append(Option(_raise_name(band, view), usual, band_chances, is_band=len(band) > 1))
    return options


def _raise_name(totals: list[float], view: HoldemView) -> str:
    if len(totals) > 1:
        return f"raise {totals[0]:.0f}–{totals[-1]:.0f}"
    return "all-in" if totals[0] == view.max_bet else f"raise {totals[0]:.0f}"
