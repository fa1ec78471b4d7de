"""CFR on a public tree: its tables, their checkpoints, and the figures of their average."""

import math

import numpy as np

from ....engine.compiled.lanes import SHORT
from ....engine.trees.public_tree import Place
from ...learning.interface import Tensors
from ...learning.memory import Footprint
from .decisions import RESPOND, Tables
from .game_tree import exploitability_of
from .iterations import Iterations, Options, next_milestone
from .layout import Layout
from .locks import read_locks
from .postflop_strategy import postflop_weights
from .solution import Solution
from .strategy import strategy_weights
from .updates import apply_locks, averaging_first, dithered, iteration_walks, new_tables
from .variants import VARIANTS
from .walker import Outcome, Threads, Walker, no_locks, walker_bytes

_FIRST_CHECKPOINT = 30
_LEAST_STEP = 100
"""Writing a post-flop checkpoint takes as long as several iterations, so they come only after this many."""
_STEEPEST_FALL = 2.5
"""Exploitability seldom falls faster than with this power of the iterations."""
_LARGEST_FALL = 10.0
"""It is checked before it could have fallen by more than this factor."""
_CLOSEST_CHECKS = 0.03
"""Near the target, it is checked after this share of the iterations so far."""


def _stored_type(layout: Layout, options: Options) -> np.dtype[np.generic]:
    return SHORT if options.bits == 8 * SHORT.itemsize else layout.number_type


def solve_footprint(layout: Layout, options: Options, threads: int) -> Footprint:
    """Return the bytes that a post-flop solve needs, in memory and in a checkpoint."""
    cell = _stored_type(layout, options).itemsize
    tables = 3 if VARIANTS[options.algorithm].prediction else 2
    state = tables * layout.cells * cell
    sums = 2 * math.prod(layout.sums_shape) * layout.number_type.itemsize
    return Footprint(
        memory=state + walker_bytes(layout, threads),
        state=state,
        weights=layout.cells * cell + sums,
        interim_weights=(layout.early_cells or layout.cells) * cell + sums,
    )


def average_figures(walker: Walker, average: Tables, outcome: Outcome) -> dict[str, float]:
    """Work out the figures of a checkpoint, other than the exploitability with the locks."""
    tree = walker.layout.tree
    shares = tree.holdings.deal_weights / tree.holdings.deal_weights.sum()
    frequencies = (Solution(walker.layout, average.played).strategy_at(Place(0)) * shares).sum(axis=1).tolist()
    figures = {"value": outcome.returns[0], "bet_frequency": sum(frequencies[1:])}
    if tree.board:
        figures |= {f"ev/{player + 1}": value + tree.pot / 2 for player, value in enumerate(outcome.returns)}
        actions = (tree.actions[child] for child in tree.children(0))
        figures |= {f"frequency/{action}": share for action, share in zip(actions, frequencies, strict=True)}
    if average.locked.any():
        responses = walker.returns(average._replace(locked=no_locks(walker.layout)), RESPOND)
        figures["unlocked_exploitability"] = exploitability_of(responses, outcome.returns)
    return figures


class PublicIterations(Iterations):
    """CFR's iterations on a public tree, each of which is a walk for either player."""

    def __init__(self, layout: Layout, options: Options, threads: Threads) -> None:
        self._layout = layout
        self._variant = VARIANTS[options.algorithm]
        self._locks = read_locks(layout.tree, options.locks)
        self._walker = Walker(layout, threads)
        tables = new_tables(layout, self._variant, _stored_type(layout, options), cells=slice(0, layout.cells))
        self._use(tables)
        self.cost = layout.cells
        self.samples = layout.information_sets

    def _use(self, tables: Tables) -> None:
        """Take these tables for the solve's own, and apply the locks to them."""
        apply_locks(self._layout, self._locks, tables, range(len(self._layout.boards)))
        self._tables = tables
        self._average = tables._replace(played=tables.average)
        self._forget_figures()

    def _forget_figures(self) -> None:
        self._known_outcome: Outcome | None = None
        self._known_exploitability: float | None = None

    def run(self, first: int, last: int) -> None:
        self._forget_figures()
        walks = iteration_walks(self._walker, self._variant, first, last)
        if self._tables.regret.dtype == SHORT:
            walks = dithered(walks, first)
        if not self._layout.tree.board:
            walks = averaging_first(walks)
        self._walker.run(self._tables, walks)

    def _outcome(self) -> Outcome:
        if self._known_outcome is None:
            self._known_outcome = self._walker.outcome(self._average)
        return self._known_outcome

    def exploitability(self) -> float:
        if self._known_exploitability is None:
            own_returns = self._outcome().returns if self._layout.has_rake else 0.0
            responses = self._walker.returns(self._average, RESPOND)
            self._known_exploitability = exploitability_of(responses, own_returns)
        return self._known_exploitability

    def figures(self) -> dict[str, float]:
        return average_figures(self._walker, self._average, self._outcome())

    def weights(self) -> Tensors:
        return strategy_weights(self._layout.tree.normalised(self._layout.by_node(self._tables.average)))

    def state(self) -> Tensors:
        state = {"regrets": self._tables.regret, "averages": self._tables.average}
        if self._variant.prediction:
            state["predictions"] = self._tables.played
        return state

    def load(self, state: Tensors, iterations: int) -> None:
        if "regrets" not in state:
            state = self._from_first_release(state, iterations)
        regrets = state["regrets"]
        played = state["predictions"] if self._variant.prediction else regrets
        self._use(Tables(played, regrets, state["averages"], no_locks(self._layout)))

    def _from_first_release(self, state: Tensors, iterations: int) -> Tensors:
        """Convert a state of the first release, whose tables were [node, hand] and whose average was a plain sum."""
        lay_out = self._layout.table_from
        return {
            "regrets": lay_out(state["regret"]),
            "predictions": lay_out(state["strategy"]),
            "averages": lay_out(state["average"]) / float(iterations) ** (self._variant.averaging_power + 1),
        }


class PostflopIterations(PublicIterations):
    """The same iterations, for tables that may fill the memory. Checks are few, and nothing is copied."""

    lends_state = True

    def weights(self) -> Tensors:
        return postflop_weights(self._layout, self._tables.average, self._outcome().sums)

    def interim_weights(self) -> Tensors:
        """Return the weights without the rivers, unless the spot is a river."""
        early = self._tables.average[: self._layout.early_cells or None]
        return postflop_weights(self._layout, early, self._outcome().sums)

    def warm_up(self) -> None:
        """Compile the kernels, but leave out the check, which would take as long as an iteration."""
        self.run(0, 0)

    def next_checkpoint(self, done: int) -> int:
        if done < _FIRST_CHECKPOINT:
            return _FIRST_CHECKPOINT
        milestone = next_milestone(max(done, _LEAST_STEP - 1))
        longest_step = max(_LEAST_STEP, self.iterations_a_step)
        return min(milestone, done + longest_step)

    def next_check(self, done: int, target: float) -> int:
        """Return the first iteration at which the target could plausibly have been reached."""
        if not done:
            return self.least_stride
        fall = min(_LARGEST_FALL, self.exploitability() / target)
        growth = max(1 + _CLOSEST_CHECKS, fall ** (1 / _STEEPEST_FALL))
        return math.ceil(done * growth)
