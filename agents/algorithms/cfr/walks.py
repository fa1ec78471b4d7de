"""One player's walk over all boards of a tree, on any number of threads.

A walk goes depth first over the cards, and on each board takes all betting lines of that street together. A *branch*
is all that follows one card after the given board. Any thread may take a branch. Each has a place of its own for its
result, and those are added up in order, so the number of threads changes no bit.
"""

from typing import NamedTuple

import numpy as np

from ....engine.compiled.atomics import add_to_counter, read_counter, step_counter, yield_processor
from ....engine.compiled.jit import Record, inlined, inner, kernel, merged
from ....engine.compiled.lanes import LANES, filled, load, store
from ....engine.compiled.pointers import copy_record
from .decisions import BRANCHES, DOWN, UP, Tables, back_up, spread_reach
from .endings import Endings, Sweep, settle_endings
from .hand_lists import HandLists
from .layout import DEAL, Route

OFFERED, TAKEN, FINISHED, DISMISSED = range(4)
"""These are the places of the shared counters. The first three count branches, through all walks."""


class Tree(NamedTuple):
    """All that a walk reads and never changes."""

    route: Route
    endings: Endings
    hands: HandLists


class Scratch(NamedTuple):
    """The space that each thread has for itself."""

    rows: np.ndarray
    sweep: Sweep


class Shared(NamedTuple):
    """The arrays that all threads of a walk see."""

    walk: np.ndarray
    """This has one WALK record, which says what is to be done."""
    sums: np.ndarray
    """These are the player's values before a card is turned, as [early board, deal, hand]."""
    branch_sums: np.ndarray
    """These are each branch's part of the first board's `sums`, as [branch, deal, hand]."""
    unused_sums: np.ndarray
    """A walk that starts at a later board puts its part here."""
    leaders_rows: np.ndarray
    """A helper copies the reach of the first street from these rows of the leading thread."""
    counters: np.ndarray


@inlined
def _clear(sums: np.ndarray) -> None:
    for place in range(0, sums.size, LANES):
        store(sums, place, filled(sums, 0))


@inlined
def _even_out(sums: np.ndarray, alike: np.ndarray, counts: np.ndarray) -> None:
    """Give hands that are alike the mean of their sums, which accounts for the cards that were not dealt."""
    for hand in range(len(sums)):
        counts[hand] = 1
        if alike[hand] != hand:
            sums[alike[hand]] += sums[hand]
            counts[alike[hand]] += 1
    for hand in range(len(sums)):
        sums[hand] = sums[hand] / counts[hand] if alike[hand] == hand else sums[alike[hand]]


@inner
def _merge_suits(hands: HandLists, board: int, player: int, sums: np.ndarray, counts: np.ndarray) -> None:
    """Even out a board's sums among the hands that its symmetries make alike. `counts` is scratch space."""
    if hands.is_symmetric[board]:
        for deal in range(len(sums)):
            _even_out(sums[deal], hands.alike[board, player], counts)


@inner
def _take_sums(route: Route, block: Record, sums: np.ndarray, rows: np.ndarray) -> None:
    """Copy the values of the later boards into the rows of a block's deals."""
    for node in range(block.first, block.end):
        step = route.steps[node]
        if step.kind == DEAL:
            for hand in range(0, route.stride, LANES):
                store(rows, step.row + hand, load(sums[step.deal], hand))


@inner
def _add_to_sums(route: Route, block: Record, board: int, player: int, rows: np.ndarray, sums: np.ndarray) -> None:
    """Add the values at the start of each of a block's betting rounds to `sums`, weighted by the board's chance."""
    chance = filled(rows, route.boards[board].chance)
    for node in range(block.first, block.end):
        step = route.steps[node]
        if step.after_deal >= 0:
            row = step.row
            summed = sums[step.after_deal]
            for hand in range(0, route.widths[player], LANES):
                store(summed, hand, load(summed, hand) + load(rows, row + hand) * chance)


@inner
def _visit(
    tree: Tree,
    board: int,
    blocks: tuple[int, int],
    halves: int | np.int64,
    tables: Tables,
    shared: Shared,
    scratch: Scratch,
    sums: np.ndarray,
) -> None:
    """Go down or up some of a board's blocks, or both, and add the board's part to the sums of the board before."""
    route = tree.route
    walk = shared.walk[0]
    rows = scratch.rows
    for number in range(blocks[0], blocks[1]):
        block = route.blocks[number]
        if halves & DOWN:
            spread_reach(route, block, board, tables, walk, rows)
        if halves & UP:
            settle_endings(tree.endings, tree.hands, block, board, walk.player, route.widths, rows, scratch.sweep)
            if route.boards[board].children:
                _take_sums(route, block, shared.sums[board], rows)
            back_up(route, block, board, tables, walk, rows)
            _add_to_sums(route, block, board, walk.player, rows, sums)


@inlined
def _blocks_of(record: Record) -> tuple[int, int]:
    return record.first_block, record.end_block


@merged
def _walk_branch(tree: Tree, branch: int, tables: Tables, shared: Shared, scratch: Scratch) -> None:
    """Walk the board that one card leads to, and any rivers after it, and leave the result in its `branch_sums`."""
    boards = tree.route.boards
    board = 1 + branch
    record = boards[board]
    result = shared.branch_sums[branch]
    _clear(result)
    halves = DOWN | UP
    if record.children:
        sums = shared.sums[board]
        _clear(sums)
        _visit(tree, board, _blocks_of(record), np.int64(DOWN), tables, shared, scratch, result)
        for river in range(record.first_child, record.first_child + record.children):
            _visit(tree, river, _blocks_of(boards[river]), DOWN | UP, tables, shared, scratch, sums)
        _merge_suits(tree.hands, board, shared.walk[0].player, sums, scratch.sweep.values)
        halves = UP
    _visit(tree, board, _blocks_of(record), halves, tables, shared, scratch, result)


@inner
def _copy_reach(route: Route, player: int, source: np.ndarray, target: np.ndarray) -> None:
    """Copy the opponent's reach at each deal of the first street."""
    for node in range(route.blocks[0].end):
        if route.steps[node].kind == DEAL:
            row = route.steps[node].reach[1 - player]
            for hand in range(0, route.stride, LANES):
                store(target, row + hand, load(source, row + hand))


@inner
def _take_branches(tree: Tree, tables: Tables, shared: Shared, scratch: Scratch, is_helper: bool) -> None:
    """Walk branches as they are offered. The leader goes on when all are finished, and a helper when it is dismissed.

    Nobody waits for a thread that has taken no branch, so a helper may start late or never. Waiting threads stay
    awake, since a turn's walk takes only about a millisecond.
    """
    counters = shared.counters
    branches = len(shared.branch_sums)
    known_walk = -1
    while True:
        taken = read_counter(counters, TAKEN)
        offered = read_counter(counters, OFFERED)
        if taken >= offered:
            if is_helper and read_counter(counters, DISMISSED) > 0:
                return
            if not is_helper and read_counter(counters, FINISHED) == offered:
                return
            yield_processor()
        elif step_counter(counters, TAKEN, taken):
            if is_helper and taken // branches != known_walk:
                known_walk = taken // branches
                _copy_reach(tree.route, shared.walk[0].player, shared.leaders_rows, scratch.rows)
            _walk_branch(tree, taken % branches, tables, shared, scratch)
            add_to_counter(counters, FINISHED, 1)


@inner
def _add_up(branch_sums: np.ndarray, sums: np.ndarray) -> None:
    """Set `sums` to the total of the branches' parts, which are always added in the same order."""
    _clear(sums)
    for branch in range(len(branch_sums)):
        part = branch_sums[branch]
        for place in range(0, part.size, LANES):
            store(sums, place, load(sums, place) + load(part, place))


@kernel
def take_part(tree: Tree, tables: Tables, shared: Shared, scratch: Scratch, walks: np.ndarray, is_helper: bool) -> None:
    """Lead these walks in turn, or help the leader. There is one way in, so that the kernels are compiled once."""
    if is_helper:
        _take_branches(tree, tables, shared, scratch, is_helper)
        return
    branches, deals, _ = shared.branch_sums.shape
    for walk in walks:
        copy_record(shared.walk[0], walk)
        halves = walk.halves
        if halves & BRANCHES:
            sums = shared.sums[0, :deals]
            _visit(tree, walk.board, _blocks_of(walk), np.int64(DOWN), tables, shared, scratch, sums)
            add_to_counter(shared.counters, OFFERED, branches)
            _take_branches(tree, tables, shared, scratch, is_helper)
            _add_up(shared.branch_sums, sums)
            _merge_suits(tree.hands, walk.board, walk.player, sums, scratch.sweep.values)
            halves = UP
        _visit(tree, walk.board, _blocks_of(walk), halves, tables, shared, scratch, shared.unused_sums)
