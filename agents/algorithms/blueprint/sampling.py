"""The kernels of external-sampling CFR (Lanctot and others, 2009), in batches.

An iteration takes one deal. It tries every move of one player, and draws one move wherever the opponent is to act.
Within a batch the strategy stands still, and each thread adds up its changes as whole numbers in a table of its own.
Whole numbers have the same sum in any order, so the number of threads changes no bit.
"""

from typing import NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel, record_type
from ....engine.compiled.pointers import scratch
from ....engine.compiled.streams import FIRST_SEAT_LANE, STREAM, below, open_stream, uniform
from ....engine.trees.nodes import CHANCE, FOLDED
from .abstract_tree import MAX_STREETS, first_cell, section_of

CERTAIN = 2**15 - 1
"""This stands for a probability of one in the current strategy."""
HOPELESS = -1
"""This stands for a move that is not played, and whose regret is so low that most iterations do not try it."""
_SECTIONS = 2 * MAX_STREETS
_THOROUGH_EVERY = 8
"""One iteration in so many also tries the hopeless moves. They then count so many times, which avoids any bias."""

DEAL = record_type(
    buckets=(np.int16, _SECTIONS),  # by section
    edges=(np.float32, MAX_STREETS),  # for a showdown from each street, the first player's wins less their losses
    branch=np.int64,  # the child of any chance node that has several
)
VISIT = record_type(node=np.int32, first_visit=np.int32, value=np.float32, weight=np.int32)
"""A move that is not tried has no weight."""
BATCH = record_type(
    seed=np.int64,
    player=np.int64,  # whose regrets it updates; it adds to the other's average
    scale=np.float64,  # a change of regret counts so many units for a chip
    tremble=np.float64,  # the opponent draws this share of their moves uniformly
    weight=np.float64,  # of its regrets and its average
    hopeless_regret=np.float64,
)


class Tables(NamedTuple):
    regrets: np.ndarray
    averages: np.ndarray
    current: np.ndarray
    changes: np.ndarray
    """By thread and cell. The first cell of an opponent's decision counts its visits."""


@inlined
def _draw_move(current: np.ndarray, cell: int, actions: int, tremble: float, stream: Record) -> int:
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
def _go_down(
    steps: np.ndarray, starts: np.ndarray, current: np.ndarray, changes: np.ndarray, batch: Record, deal: Record,
    hopeless_weight: int, stream: Record, visits: np.ndarray,
) -> int:  # fmt: skip
    """List where each of the player's moves leads: to their next decision, or to an ending with its value."""
    opponent = 1 - batch.player
    sign = np.float32(batch.scale * (opponent - batch.player))
    visits[0].node = 0
    visits[0].weight = 1
    count = 1
    done = 0
    while done < count:
        visit = visits[done]
        done += 1
        if not visit.weight:
            continue
        step = steps[visit.node]
        while step.kind == opponent or step.kind == CHANCE:
            if step.kind == CHANCE:
                visit.node = step.first_child + (deal.branch if step.children > 1 else 0)
            else:
                cell = starts[section_of(opponent, step.street)] + step.cell
                changes[cell] += visit.weight
                visit.node = step.first_child + _draw_move(current, cell, step.children, batch.tremble, stream)
            step = steps[visit.node]
        visit.first_visit = 0
        if step.kind == batch.player:
            cell = starts[section_of(batch.player, step.street)] + step.cell
            visit.first_visit = count
            for action in range(step.children):
                visits[count].node = step.first_child + action
                visits[count].weight = hopeless_weight if current[cell + action] == HOPELESS else visit.weight
                count += 1
        else:
            visit.value = sign * step.won * (np.float32(1) if step.kind == FOLDED else deal.edges[step.street])
    return count


@inlined
def _go_up(
    steps: np.ndarray, starts: np.ndarray, current: np.ndarray, changes: np.ndarray, visits: np.ndarray, count: int
) -> None:
    """Find the value of each decision, and add what each move that was tried would have gained."""
    for number in range(count - 1, -1, -1):
        visit = visits[number]
        if not (visit.weight and visit.first_visit):
            continue
        step = steps[visit.node]
        cell = starts[section_of(step.kind, step.street)] + step.cell
        mixed = np.float32(0)
        for action in range(step.children):
            mixed += np.float32(max(0, current[cell + action])) * visits[visit.first_visit + action].value
        visit.value = mixed * np.float32(1 / CERTAIN)
        for action in range(step.children):
            after = visits[visit.first_visit + action]
            changes[cell + action] += after.weight * np.int32(np.rint(after.value - visit.value))


@kernel
def iterate(
    steps: np.ndarray, sections: np.ndarray, current: np.ndarray, changes: np.ndarray, batch: Record,
    first: int, deals: np.ndarray, visits: np.ndarray,
) -> int:  # fmt: skip
    """Run an iteration for each deal, counting from `first`, and tell how many moves they listed."""
    stream = scratch(1, STREAM)[0]
    starts = scratch(_SECTIONS, np.int64)
    listed = 0
    for number in range(len(deals)):
        deal = deals[number]
        open_stream(stream, batch.seed, first + number, FIRST_SEAT_LANE)
        for section in range(_SECTIONS):
            starts[section] = first_cell(sections[section], deal.buckets[section])
        hopeless_weight = _THOROUGH_EVERY if below(stream, _THOROUGH_EVERY) == 0 else 0
        count = _go_down(steps, starts, current, changes, batch, deal, hopeless_weight, stream, visits)
        _go_up(steps, starts, current, changes, visits, count)
        listed += count
    return listed


@inlined
def _take_change(changes: np.ndarray, cell: int) -> int:
    total = 0
    for thread in range(len(changes)):
        total += changes[thread, cell]
        changes[thread, cell] = 0
    return total


@inlined
def _match_regrets(tables: Tables, first: int, end: int, hopeless_regret: float) -> None:
    """Play each move in proportion to its positive regret. With none, the least bad move is played."""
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
    tables.current[best] = max(0, tables.current[best]) + left


@kernel
def add_regrets(tables: Tables, batch: Record, lengths: np.ndarray, first: int, end: int, prunes: bool) -> None:
    """Take in a batch's changes for the cells of some whole buckets. Their decisions have these numbers of actions."""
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
