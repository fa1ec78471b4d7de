"""The values of folds and showdowns, eight endings at a time.

A hand's value is its return summed over the opponent's combinations by their reach. One sweep from the weakest hand
finds it for all hands, with a running total of the reach, and a total for each card to take off what a hand blocks.
The sweep cannot be vectorised over the hands, but it is the same for all endings on one board. So their rows are
turned into columns, and each lane sweeps one ending.
"""

import itertools
from typing import NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, inner, record_type
from ....engine.compiled.lanes import (
    LANES,
    Lanes,
    aligned_zeros,
    columns_to_rows,
    filled,
    load,
    rows_to_columns,
    store,
)
from ....engine.trees.nodes import CHANCE, SHOWDOWN
from .hand_lists import BLOCKED, HandLists

BATCH = record_type(
    board=np.int64,  # the `board` of its nodes
    has_showdown=np.int64,
    reach=(np.int64, 2 * LANES),  # by player and lane: the row of their last move
    rows=(np.int64, LANES),
)


class Endings(NamedTuple):
    """A tree's endings in batches of eight, with a lane for each. `batches` are BATCH records."""

    batches: np.ndarray
    payoffs: np.ndarray
    """These are [batch, player, 2, lane]: what a loss pays, and the step from a loss to a tie, or a tie to a win."""


class Sweep(NamedTuple):
    """One thread's scratch space for a sweep. Each array has eight lanes for each hand, or for each card's slot."""

    reach: np.ndarray
    """This is the opponent's reach. It has room for one more hand, which stays zero and stands for a missing one."""
    values: np.ndarray
    blocked: np.ndarray
    """For each card, this sums the reach so far of the opponent's hands that hold it."""


def new_sweep(hands: HandLists, number_type: np.dtype[np.floating]) -> Sweep:
    columns = hands.orders.shape[2] * LANES
    slots = int(hands.held["slots"].max()) + 1
    return Sweep(
        reach=aligned_zeros(columns, number_type),
        values=aligned_zeros(columns, number_type),
        blocked=aligned_zeros(slots * LANES, number_type),
    )


def _payoffs(nodes: np.ndarray) -> np.ndarray:
    """Return the two payoffs of `Endings` as [node, player, 2]. A fold has its whole result in the first."""
    payoffs = np.zeros((len(nodes), 2, 2))
    rake = nodes["rake"]
    is_showdown = nodes["kind"] == SHOWDOWN
    for player, won in enumerate((nodes["won"], -nodes["won"])):
        payoffs[:, player, 0] = np.where(is_showdown, -nodes["won"], won - rake * (won > 0))
    payoffs[:, :, 1] = np.where(is_showdown, nodes["won"] - rake / 2, 0)[:, None]
    return payoffs


def batched_endings(
    nodes: np.ndarray,
    steps: np.ndarray,
    block_starts: np.ndarray,
    spare_row: int,
    unit: float,
    number_type: np.dtype[np.floating],
) -> tuple[Endings, np.ndarray]:
    """Group each block's endings into batches on one board, with the showdowns first.

    Also return each block's first batch, followed by the number of batches. An unused lane writes to `spare_row`.
    """
    lanes: list[np.ndarray] = []
    batch_starts = [0]
    for first, end in itertools.pairwise([*block_starts.tolist(), len(nodes)]):
        endings = first + np.flatnonzero(nodes["kind"][first:end] > CHANCE)
        endings = endings[np.argsort(nodes["kind"][endings] != SHOWDOWN, kind="stable")]
        for board in np.unique(nodes["board"][endings]):
            on_board = endings[nodes["board"][endings] == board]
            padding = np.full(-len(on_board) % LANES, -1)
            lanes += list(np.concatenate([on_board, padding]).reshape(-1, LANES))
        batch_starts.append(len(lanes))
    members = np.array(lanes)
    is_used = members >= 0
    batches = np.zeros(len(members), BATCH)
    batches["board"] = nodes["board"][members[:, 0]]
    batches["has_showdown"] = nodes["kind"][members[:, 0]] == SHOWDOWN
    batches["reach"] = np.hstack([np.where(is_used, steps["reach"][members, player], 0) for player in (0, 1)])
    batches["rows"] = np.where(is_used, steps["row"][members], spare_row)
    payoffs = _payoffs(nodes)[members] * is_used[:, :, None, None] / unit
    lanes_last = np.ascontiguousarray(payoffs.transpose(0, 2, 3, 1), number_type)
    return Endings(batches, lanes_last), np.array(batch_starts)


@inlined
def _eight(starts: np.ndarray, first: int) -> tuple[int, ...]:
    """Return eight entries from `first` on as a tuple."""
    own = starts[first:]
    return own[0], own[1], own[2], own[3], own[4], own[5], own[6], own[7]


@inlined
def _count_in(held: np.ndarray, hand: int, sweep: Sweep) -> Lanes:
    """Add one of the opponent's hands to the totals of its two cards, and return what it adds to the overall total."""
    holding = held[hand]
    reach = load(sweep.reach, hand * LANES)
    share = reach * holding.share
    first = holding.slots[0] * LANES
    second = holding.slots[1] * LANES
    store(sweep.blocked, first, load(sweep.blocked, first) + share)
    store(sweep.blocked, second, load(sweep.blocked, second) + share)
    return reach * holding.count


@inlined
def _unblocked(holding: Record, total: Lanes, sweep: Sweep) -> Lanes:
    """Return the reach counted so far, less that of the opponent's hands that share a card with this holding."""
    return total - load(sweep.blocked, holding.slots[0] * LANES) - load(sweep.blocked, holding.slots[1] * LANES)


@inlined
def _sweep(hands: HandLists, board: int, batch: Record, player: int, payoffs: np.ndarray, sweep: Sweep) -> None:
    """Turn the opponent's reach in `sweep.reach` into the player's values in `sweep.values`, for one batch."""
    own = hands.held[batch.board, player]
    own_order = hands.orders[board, player]
    own_ranks = hands.ranks[board, player]
    other = hands.held[batch.board, 1 - player]
    other_order = hands.orders[board, 1 - player]
    other_ranks = hands.ranks[board, 1 - player]
    loss = load(payoffs, 0)
    step = load(payoffs, LANES)
    zero = filled(payoffs, 0)
    total = zero
    for slot in range(0, len(sweep.blocked), LANES):
        store(sweep.blocked, slot, zero)

    # For showdowns, each hand first gets the reach of the weaker hands plus that of the weaker or equal ones.
    # A win therefore counts two steps above a loss, and a tie one.
    one = np.uint64(1)  # unsigned places spare each look-up the test for a negative one
    counted = np.uint64(0)
    start = np.uint64(0)
    while batch.has_showdown and own_ranks[start] != BLOCKED:
        rank = own_ranks[start]
        while other_ranks[counted] < rank:
            total += _count_in(other, other_order[counted], sweep)
            counted += one
        end = start
        while own_ranks[end] == rank:
            store(sweep.values, own_order[end] * LANES, _unblocked(own[own_order[end]], total, sweep))
            end += one
        while other_ranks[counted] == rank:
            total += _count_in(other, other_order[counted], sweep)
            counted += one
        while start < end:
            hand = own_order[start]
            store(sweep.values, hand * LANES, load(sweep.values, hand * LANES) + _unblocked(own[hand], total, sweep))
            start += one
    while other_ranks[counted] != BLOCKED:
        total += _count_in(other, other_order[counted], sweep)
        counted += one

    # Now that all hands are counted, every one that is not blocked pays a loss, and the steps are added to that.
    place = np.uint64(0)
    while own_ranks[place] != BLOCKED:
        hand = own_order[place]
        same = load(sweep.reach, own[hand].same * LANES)  # the very same cards were taken off twice
        value = (_unblocked(own[hand], total, sweep) + same) * loss
        if batch.has_showdown:
            value += (load(sweep.values, hand * LANES) + same) * step
        store(sweep.values, hand * LANES, value * own[hand].scale)
        place += one
    for blocked in own_order[place:]:
        store(sweep.values, blocked * LANES, zero)


@inner
def settle_endings(
    endings: Endings,
    hands: HandLists,
    block: Record,
    board: int,
    player: int,
    widths: tuple[int, int],
    rows: np.ndarray,
    sweep: Sweep,
) -> None:
    """Write the player's values into the rows of a block's endings, from the rows of the opponent's reach."""
    for number in range(block.first_batch, block.end_batch):
        batch = endings.batches[number]
        reach_rows = _eight(batch.reach, (1 - player) * LANES)
        for hand in range(0, widths[1 - player], LANES):
            rows_to_columns(rows, reach_rows, hand, sweep.reach)
        _sweep(hands, board + batch.board, batch, player, endings.payoffs[number, player], sweep)
        if hands.is_symmetric[board]:  # rounding must not tell hands apart that are alike
            alike = hands.alike[board, player]
            for hand in range(widths[player]):
                store(sweep.values, hand * LANES, load(sweep.values, alike[hand] * LANES))
        value_rows = _eight(batch.rows, 0)
        for hand in range(0, widths[player], LANES):
            columns_to_rows(rows, value_rows, hand, sweep.values)
