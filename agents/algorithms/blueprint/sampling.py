"""The kernels of external-sampling CFR, in batches.

An iteration takes one deal. It tries every move of one player, and draws one move wherever the opponent is to act.
Within a batch the strategy stands still, and each thread adds up its changes as whole numbers in a table of its own.
Whole numbers have the same sum in any order, so the number of threads changes no bit.
"""

from typing import Any, NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel, record_type
from ....engine.compiled.pointers import prefetch, scratch
from ....engine.compiled.streams import FIRST_SEAT_LANE, STREAM, below, open_stream, uniform
from ....engine.trees.nodes import CHANCE, FOLDED
from .abstract_tree import MAX_STREETS, first_cell, section_of

CERTAIN = 2**15 - 1
"""This stands for a probability of one in the current strategy."""
HOPELESS = -1
"""This stands for a move that is not played, and whose regret is so low that most iterations do not try it."""
_SECTIONS = 2 * MAX_STREETS
_THOROUGH_EVERY = 8
"""One iteration in this many also tries the hopeless moves. They then count as many times, which avoids any bias."""

DEAL = record_type(
    buckets=(np.int16, _SECTIONS),  # by section
    edges=(np.float32, MAX_STREETS),  # for a showdown from each street, the first player's wins less their losses
    branch=np.int64,  # the child of any chance node that has several
)
VISIT = record_type(
    node=np.uint32,
    cell=np.uint32,
    first_visit=np.uint32,  # of those for the player's moves here, or zero
    value=np.float32,
    weight=np.int32,  # zero for a move that is not tried
)
BATCH = record_type(
    seed=np.int64,
    player=np.int64,  # whose regrets it updates; it adds to the other's average
    scale=np.float64,  # a change of regret counts this many units for a chip
    tremble=np.float64,  # the opponent draws this share of their moves uniformly
    weight=np.float64,  # of its regrets and its average
    hopeless_regret=np.float64,
)


class Tables(NamedTuple):
    """The solver's tables, each with a cell for every action of every decision and bucket."""

    regrets: np.ndarray
    averages: np.ndarray
    current: np.ndarray
    """This is the current strategy, in units of 1 / CERTAIN, with HOPELESS for a move that is pruned."""
    changes: np.ndarray
    """These are a batch's changes, as [thread, cell]. The first cell of an opponent's decision counts its visits."""


class Walk(NamedTuple):
    """What one thread samples with: the tree, the current strategy, its own row of changes, and scratch space."""

    steps: np.ndarray
    sections: np.ndarray
    current: np.ndarray
    changes: np.ndarray
    visits: np.ndarray
    queue: np.ndarray


@inlined
def _draw_move(current: np.ndarray, cell: int, actions: int, tremble: float, stream: Record) -> int:
    """Draw the opponent's move from the current strategy, or uniformly with the chance `tremble`."""
    point = uniform(stream)
    if point < tremble:
        return below(stream, actions)
    rest = int((point - tremble) / (1 - tremble) * CERTAIN)
    chosen = 0
    for action in range(actions - 1):
        rest -= max(0, current[cell + action])
        chosen += rest >= 0
    return chosen


@inlined
def _arrive(walk: Walk, starts: np.ndarray, deal: Record, sign: np.float32, visit: Record, node: Any) -> bool:
    """Move a visit on to a node, past any chance nodes, and tell whether it has reached a decision.

    An ending gives the visit its value. For a decision, the cells that it will need are prefetched.
    """
    while walk.steps[node].kind == CHANCE:
        node = walk.steps[node].first_child + (deal.branch if walk.steps[node].children > 1 else 0)
    step = walk.steps[node]
    visit.node = node
    visit.first_visit = 0
    if step.kind > CHANCE:
        visit.value = sign * step.won * (np.float32(1) if step.kind == FOLDED else deal.edges[step.street])
        return False
    visit.cell = starts[section_of(step.kind, step.street)] + step.cell
    prefetch(walk.current, visit.cell)
    prefetch(walk.changes, visit.cell)
    prefetch(walk.steps, step.first_child)
    prefetch(walk.steps, step.first_child + step.children - 1)
    return True


@inlined
def _go_down(walk: Walk, starts: np.ndarray, batch: Record, deal: Record, stream: Record) -> int:
    """Make a visit for each of the player's moves, take each on to their next decision or an ending, and count them.

    Most of the time goes to waiting for memory. So decisions wait in a queue, while their cells are fetched together.
    """
    visits = walk.visits
    sign = np.float32(batch.scale * (1 - 2 * batch.player))
    hopeless_weight = _THOROUGH_EVERY if below(stream, _THOROUGH_EVERY) == 0 else 0
    visits[0].weight = 1
    count = 1
    walk.queue[0] = 0
    queued = int(_arrive(walk, starts, deal, sign, visits[0], np.int64(0)))
    done = 0
    while done < queued:
        number = walk.queue[done]
        done += 1
        visit = visits[number]
        step = walk.steps[visit.node]
        if step.kind != batch.player:
            walk.changes[visit.cell] += visit.weight
            action = _draw_move(walk.current, visit.cell, step.children, batch.tremble, stream)
            walk.queue[queued] = number
            queued += _arrive(walk, starts, deal, sign, visit, step.first_child + action)
            continue
        visit.first_visit = count
        for action in range(step.children):
            after = visits[count]
            after.weight = hopeless_weight if walk.current[visit.cell + action] == HOPELESS else visit.weight
            after.first_visit = 0
            if after.weight:
                walk.queue[queued] = count
                queued += _arrive(walk, starts, deal, sign, after, step.first_child + action)
            count += 1
    return count


@inlined
def _go_up(walk: Walk, count: int) -> None:
    """Find the value of each of the player's decisions, and add the regret of each move that was tried."""
    for number in range(count - 1, -1, -1):
        visit = walk.visits[number]
        if not visit.first_visit:
            continue
        actions = walk.steps[visit.node].children
        mixed = np.float32(0)
        for action in range(actions):
            chance = np.float32(max(0, walk.current[visit.cell + action]))
            mixed += chance * walk.visits[visit.first_visit + action].value
        visit.value = mixed * np.float32(1 / CERTAIN)
        for action in range(actions):
            after = walk.visits[visit.first_visit + action]
            walk.changes[visit.cell + action] += after.weight * np.int32(np.rint(after.value - visit.value))


@kernel
def iterate(walk: Walk, batch: Record, first: int, deals: np.ndarray) -> int:
    """Run an iteration for each deal, numbered from `first`, and return how many visits they made."""
    stream = scratch(1, STREAM)[0]
    starts = scratch(_SECTIONS, np.int64)
    visits = 0
    for number in range(len(deals)):
        deal = deals[number]
        open_stream(stream, batch.seed, first + number, FIRST_SEAT_LANE)
        for section in range(_SECTIONS):
            starts[section] = first_cell(walk.sections[section], deal.buckets[section])
        count = _go_down(walk, starts, batch, deal, stream)
        _go_up(walk, count)
        visits += count
    return visits


@inlined
def _take_change(changes: np.ndarray, cell: int) -> int:
    """Return the sum of the threads' changes to a cell, and clear them."""
    total = 0
    for thread in range(len(changes)):
        total += changes[thread, cell]
        changes[thread, cell] = 0
    return total


@inlined
def _match_regrets(tables: Tables, first: int, end: int, hopeless_regret: float) -> None:
    """Set one decision's current strategy in proportion to its positive regrets, or else to its least bad move."""
    total = 0.0
    best = first
    for cell in range(first, end):
        total += max(0.0, tables.regrets[cell])
        best = cell if tables.regrets[cell] > tables.regrets[best] else best
    factor = CERTAIN / total if total > 0 else 0.0
    left = CERTAIN
    for cell in range(first, end):
        share = int(max(0.0, tables.regrets[cell]) * factor)
        tables.current[cell] = HOPELESS if tables.regrets[cell] < hopeless_regret else share
        left -= share
    tables.current[best] = max(0, tables.current[best]) + left  # what rounding left over


@kernel
def add_regrets(tables: Tables, batch: Record, lengths: np.ndarray, first: int, end: int, prunes: bool) -> None:
    """Add a batch's changes to the regrets in cells `first` to `end`, and update the current strategy there.

    Those cells are whole buckets, and `lengths` has the number of actions at each decision of a bucket.
    """
    hopeless_regret = batch.hopeless_regret if prunes else -np.inf
    while first < end:
        for length in lengths:
            is_changed = False
            for cell in range(first, first + length):
                change = _take_change(tables.changes, cell)
                tables.regrets[cell] += batch.weight * change
                is_changed |= change != 0
            if is_changed:
                _match_regrets(tables, first, first + length, hopeless_regret)
            first += length


@kernel
def add_averages(tables: Tables, batch: Record, lengths: np.ndarray, first: int, end: int) -> None:
    """Add the opponent's strategy to their average, once for each visit."""
    while first < end:
        for length in lengths:
            visits = _take_change(tables.changes, first)
            if visits:
                for cell in range(first, first + length):
                    tables.averages[cell] += batch.weight * visits * max(0, tables.current[cell])
            first += length
