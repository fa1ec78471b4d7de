"""The arithmetic of a walk at the decisions of one block, for eight hands at a time.

A walk is for one player. On the way down it spreads the opponent's reach: their weight for each hand, times the chance
of their own moves. On the way back it finds the player's counterfactual values. Those replace the reach in a node's
row, which nothing needs any more by then. A strategy is never stored, but taken in proportion to a table's positive
cells where it is needed. layout.py explains tables, rows and blocks.
"""

from typing import Any, NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, inner, record_type
from ....engine.compiled.lanes import LANES, Lanes, filled, load, store, where_above
from .layout import Route

FOLLOW, RESPOND, MARK, UPDATE = range(4)
"""A walk's `mode` says what its player does at their own decisions, unless those are locked.

FOLLOW plays the strategy, and UPDATE also updates the regrets. RESPOND takes the best move, and MARK also records it.
"""
DOWN = 1
UP = 2
BRANCHES = 4
"""A walk's `halves` are these flags. It goes down its blocks, up them, or both, with any later boards between."""
_TWO: Any = np.int64(2)
_THREE: Any = np.int64(3)
"""Numba compiles a kernel again for each literal number that it is called with, but not for these."""

WALK = record_type(
    board=np.int64,  # where it starts
    first_block=np.int64,
    end_block=np.int64,
    halves=np.int64,
    player=np.int64,
    mode=np.int64,
    positive_kept=np.float64,  # the share of a positive regret that outlasts this iteration
    negative_kept=np.float64,
    prediction=np.float64,
    average_kept=np.float64,
    average_weight=np.float64,  # of the opponent's strategy; at zero their average is left alone
)


class Tables(NamedTuple):
    """The tables that a walk reads and updates, laid out as layout.py describes."""

    played: np.ndarray
    """Both players' strategies are in proportion to this. In a solve it is `regret`, unless the variant predicts."""
    regret: np.ndarray
    average: np.ndarray
    """This sums the strategies, each weighted by the player's own reach. A best response is marked here instead."""
    locked: np.ndarray
    """This tells whether a decision is held to `played`, as [board, node]."""
    first_cell: int = 0
    """Tables that cover only one later board start with this cell of the whole layout."""


@inlined
def _positive(lanes: Lanes) -> Lanes:
    return where_above(lanes, 0, lanes, 0)


@inlined
def _matching(played: np.ndarray, cell: int, actions: int) -> tuple[Lanes, Lanes]:
    """Do regret matching for eight hands: return `(factor, even)`, so that a chance is cell * factor + even.

    Only positive cells count. For a hand that has none, `factor` is zero and `even` is the uniform chance.
    """
    total = _positive(load(played, cell))
    for action in range(1, actions):
        total += _positive(load(played, cell + action * LANES))
    return where_above(total, 0, filled(played, 1) / total, 0), where_above(total, 0, 0, 1 / actions)


@inlined
def _spread_at(
    step: Record, actions: int, cell: int, route: Route, tables: Tables, walk: Record, averages: bool, rows: np.ndarray
) -> None:
    """Write the reach after each action of one of the opponent's decisions, and add it to their average if asked."""
    kept = filled(rows, walk.average_kept)
    weight = filled(rows, walk.average_weight)
    tiny = filled(rows, route.tiny)
    reach_row = step.reach[step.kind]
    child_row = step.child_row
    for hand in range(0, route.widths[step.kind], LANES):
        factor, even = _matching(tables.played, cell, actions)
        before = load(rows, reach_row + hand)
        for action in range(actions):
            reach = before * (_positive(load(tables.played, cell)) * factor + even)
            store(rows, child_row + action * route.stride + hand, reach)
            if averages:
                summed = load(tables.average, cell) * kept + reach * weight
                store(tables.average, cell, where_above(summed, tiny, summed, 0))
            cell += LANES


@inner
def spread_reach(route: Route, block: Record, board: int, tables: Tables, walk: Record, rows: np.ndarray) -> None:
    """Fill the rows of the opponent's moves with their reach, and add that to their average."""
    for node in range(block.first, block.end):
        step = route.steps[node]
        if step.kind == 1 - walk.player:
            cell = route.boards[board].cell + step.cell - tables.first_cell
            averages = walk.average_weight > 0 and not tables.locked[board, node]
            if step.children == 2:  # a constant lets the compiler unroll the loops over the actions
                _spread_at(step, _TWO, cell, route, tables, walk, averages, rows)
            elif step.children == 3:
                _spread_at(step, _THREE, cell, route, tables, walk, averages, rows)
            else:
                _spread_at(step, step.children, cell, route, tables, walk, averages, rows)


@inlined
def _mix_at(
    step: Record, actions: int, cell: int, route: Route, tables: Tables, walk: Record, updates: bool, rows: np.ndarray
) -> None:
    """Write the value of one of the player's decisions under the strategy, and update its regrets if asked."""
    positive_kept = filled(rows, walk.positive_kept)
    negative_kept = filled(rows, walk.negative_kept)
    prediction = filled(rows, walk.prediction)
    tiny = filled(rows, route.tiny)
    minus_tiny = filled(rows, -route.tiny)
    predicts = walk.prediction > 0
    own_row = step.row
    child_row = step.child_row
    for hand in range(0, route.widths[step.kind], LANES):
        factor, even = _matching(tables.played, cell, actions)
        mixed = filled(rows, 0)
        for action in range(actions):
            chance = _positive(load(tables.played, cell + action * LANES)) * factor + even
            mixed += chance * load(rows, child_row + action * route.stride + hand)
        store(rows, own_row + hand, mixed)
        if updates:
            for action in range(actions):
                gain = load(rows, child_row + action * route.stride + hand) - mixed
                summed = load(tables.regret, cell + action * LANES) + gain
                kept_unless_positive = where_above(summed, minus_tiny, 0, negative_kept)  # a tiny regret becomes zero
                kept = where_above(summed, tiny, positive_kept, kept_unless_positive)
                store(tables.regret, cell + action * LANES, summed * kept)
                if predicts:
                    store(tables.played, cell + action * LANES, summed * kept + gain * prediction)
        cell += actions * LANES


@inlined
def _respond_at(step: Record, cell: int, route: Route, marks: np.ndarray, mode: int, rows: np.ndarray) -> None:
    """Write the value of the best move at one of the player's decisions. MARK marks the first such move with a one."""
    for hand in range(0, route.widths[step.kind], LANES):
        best = load(rows, step.child_row + hand)
        for action in range(1, step.children):
            value = load(rows, step.child_row + action * route.stride + hand)
            best = where_above(value, best, value, best)
        store(rows, step.row + hand, best)
        if mode == MARK:
            unspent = filled(rows, 1)
            for action in range(step.children):
                mark = where_above(best, load(rows, step.child_row + action * route.stride + hand), 0, unspent)
                store(marks, cell + action * LANES, mark)
                unspent = unspent - mark
        cell += step.children * LANES


@inlined
def _sum_at(step: Record, width: int, stride: int, rows: np.ndarray) -> None:
    """Write a node's value as the sum of its children's, which already have the opponent's or the deal's chances."""
    own_row = step.row
    child_row = step.child_row
    for hand in range(0, width, LANES):
        total = load(rows, child_row + hand)
        for child in range(1, step.children):
            total += load(rows, child_row + child * stride + hand)
        store(rows, own_row + hand, total)


@inner
def back_up(route: Route, block: Record, board: int, tables: Tables, walk: Record, rows: np.ndarray) -> None:
    """Find the player's values at each node, given those at the block's endings and deals."""
    for node in range(block.end - 1, block.first - 1, -1):
        step = route.steps[node]
        cell = route.boards[board].cell + step.cell - tables.first_cell
        if step.kind != walk.player:
            if step.children:
                _sum_at(step, route.widths[walk.player], route.stride, rows)
            continue
        mode = FOLLOW if tables.locked[board, node] else walk.mode
        if mode in (RESPOND, MARK):
            _respond_at(step, cell, route, tables.average, mode, rows)
        elif step.children == 2:
            _mix_at(step, _TWO, cell, route, tables, walk, mode == UPDATE, rows)
        elif step.children == 3:
            _mix_at(step, _THREE, cell, route, tables, walk, mode == UPDATE, rows)
        else:
            _mix_at(step, step.children, cell, route, tables, walk, mode == UPDATE, rows)
