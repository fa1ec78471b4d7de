"""Each player's hands on each board, from the weakest to the strongest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....engine.cards.evaluator import scores_on_boards
from ....engine.compiled.jit import record_type
from ....engine.trees.public_tree import PublicTree
from ....engine.trees.runouts import Runouts

BLOCKED = np.iinfo(np.uint16).max
"""This is the rank of a hand that has a card of the board, and of the padding after the hands."""
BYTES_A_HAND = 6
"""The lists take this much for each board, player and hand."""


class HandLists(NamedTuple):
    """The players' hands, as the sweep of endings.py takes them.

    A hand's number is its place among that player's own hands. A board is a runout's number in a post-flop spot, and a
    node's `board` in a small poker.
    """

    held: np.ndarray
    """This is [a node's `board`, player, hand]: the fields of HOLDING, and the opponent's number for the same hand."""
    orders: np.ndarray
    """These are the hands from the weakest, as [board, player, place]. At least one blocked hand follows them."""
    ranks: np.ndarray
    """These are the ranks of the hands in `orders`. A higher one wins."""
    alike: np.ndarray
    """This is [board, player, hand]: the first hand that the board's symmetries of suits make of this one."""
    is_symmetric: np.ndarray
    """This tells for each board whether any two suits are alike on it."""


def _dense_ranks(scores: np.ndarray) -> np.ndarray:
    """Replace each score by its place among the distinct scores."""
    return np.searchsorted(np.unique(scores), scores).astype(np.uint16)


def _ranks_by_board(tree: PublicTree, runouts: Runouts) -> np.ndarray:
    """Return every hand's rank as [board, hand]. Before the river all hands that are not blocked rank alike."""
    if not tree.board:
        return _dense_ranks(tree.holdings.boards["strength"])
    hands = tree.holdings.masks
    boards = np.array([sum(1 << card for card in (*tree.board, *board.cards)) for board in runouts.boards])
    scores = np.zeros((len(boards), len(hands)), np.int32)
    rivers = slice(len(runouts.steps), None)
    scores[rivers] = scores_on_boards(boards[rivers], hands)
    ranks = _dense_ranks(scores)
    ranks[(boards[:, None] & hands) != 0] = BLOCKED
    return ranks


def _numbers_of(hands: np.ndarray, size: int, missing: int) -> np.ndarray:
    """Return for each of the tree's `size` hands its place in `hands`, or `missing` if it is not there."""
    numbers = np.full(size, missing)
    numbers[hands] = np.arange(len(hands))
    return numbers


def hand_lists(
    tree: PublicTree, runouts: Runouts, hands: Sequence[np.ndarray], stride: int, number_type: np.dtype[np.floating]
) -> HandLists:
    """Sort the players' `hands` on every board.

    Where the opponent cannot have a hand, their number for it is `stride`.
    """
    holdings = tree.holdings.boards
    size = holdings.shape[1]
    layout = record_type(slots=(np.uint16, 2), same=np.uint16, count=number_type, share=number_type, scale=number_type)
    held = np.zeros((len(holdings), 2, stride), layout)
    by_board = _ranks_by_board(tree, runouts)
    ranks = np.full((len(by_board), 2, stride + 1), BLOCKED, np.uint16)
    orders = np.zeros_like(ranks)
    alike = np.zeros_like(ranks)
    alike[:] = np.arange(stride + 1)
    is_symmetric = np.zeros(len(by_board), bool)
    is_symmetric[: len(runouts.boards)] = [len(board.symmetries) > 1 for board in runouts.boards]
    for player, own in enumerate(hands):
        for field in ("slots", "count", "share", "scale"):
            held[field][:, player, : len(own)] = holdings[field][:, own]
        held["same"][:, player, : len(own)] = _numbers_of(hands[1 - player], size, stride)[own]
        ranks[:, player, : len(own)] = by_board[:, own]
        orders[:, player] = np.argsort(ranks[:, player], axis=1, kind="stable")
        images = _numbers_of(own, size, stride)[runouts.hand_maps[:, own]]
        for board in np.flatnonzero(is_symmetric):
            alike[board, player, : len(own)] = images[list(runouts.boards[board].symmetries)].min(axis=0)
    ranks.sort(axis=2, kind="stable")
    return HandLists(held, orders, ranks, alike, is_symmetric)
