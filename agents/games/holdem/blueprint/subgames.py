"""The rest of a hand from one real spot, as a tree for the post-flop solver."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .....engine.betting import CALL, FOLD
from .....engine.games.holdem.state import HoldemState
from .....engine.games.holdem.table import RIVER
from .....engine.games.holdem.view import HoldemView
from .....engine.masks import bits_of
from .....engine.trees.holdings import AllHands
from .....engine.trees.nodes import CHANCE
from .....engine.trees.public_tree import Place, PublicTree
from .....engine.trees.streets import Opening, StreetSizes
from ....algorithms.cfr.layout import Layout
from ....algorithms.cfr.solution import Solution
from ....algorithms.pseudo_harmonic import lower_share
from ..stated_ranges import RangePolicy, RangeStrategy, board_of, movers_view
from .menu import no_limit_betting


class StreetStakes(NamedTuple):
    """The chips of the present street, as the seat to move sees them."""

    matched: int
    """The mover has put in so much on this street, and must put in `standing` to call."""
    standing: int
    pot_before: int
    """This is the pot without this street's bets."""
    stack: int
    """This is the most that both players can put in on this street."""

    @classmethod
    def of(cls, view: HoldemView) -> "StreetStakes":
        stack = min(stack + bet for stack, bet in zip(view.stacks, view.bets, strict=True))
        return cls(
            matched=view.bets[view.seat],
            standing=min(stack, max(view.bets)),
            pot_before=view.pot - sum(view.bets),
            stack=stack,
        )


def player_of(view: HoldemView) -> int:
    """Return a seat's number in a tree, where the first player is the one who opens each street."""
    return int(view.seat == view.button)


def legal_move(move: float, view: HoldemView) -> float:
    """Turn a move of the tree into a legal one.

    A tree's all-in is for the effective stack, which may be less than the least raise of a player who has more.
    """
    if move < 0:
        return move
    return CALL if view.min_bet is None else max(move, view.min_bet)


def shares_among(moves: np.ndarray, move: float, stakes: StreetStakes) -> np.ndarray:
    """Spread one move over those of a menu: all on itself, or else over its neighbours by the pseudo-harmonic rule."""
    if move < 0:
        return np.asarray(moves == move, float)
    raised_by = np.where(moves == CALL, 0, np.minimum(moves, stakes.stack) - stakes.standing)
    raised_by[moves == FOLD] = -1
    size = min(move, stakes.stack) - stakes.standing
    low = raised_by[raised_by <= size].max()
    high = raised_by[raised_by > size].min(initial=np.inf)
    pot = stakes.pot_before + 2.0 * stakes.standing
    share = 1.0 if high == np.inf else lower_share(float(low), float(size), float(high), pot)
    is_low = raised_by == low
    is_high = raised_by == high
    return np.asarray(share * is_low / is_low.sum() + (1 - share) * is_high / max(1, is_high.sum()))


def on_menu(strategy: RangeStrategy, moves: np.ndarray, stakes: StreetStakes) -> np.ndarray:
    """Express a strategy in other moves. The chances are by move and hand."""
    shares = np.array([shares_among(moves, move, stakes) for move in strategy.moves.tolist()])
    return np.asarray(np.einsum("om,oh->mh", shares, strategy.chances))


def subgame_layout(state: HoldemState, ranges: np.ndarray, streets: tuple[StreetSizes, ...], max_raises: int) -> Layout:
    """Lay out the betting from a state on, for each player's weights by hand."""
    view = movers_view(state)
    stakes = StreetStakes.of(view)
    opening = Opening(player_of(view), stakes.matched, stakes.standing)
    betting = no_limit_betting(stakes.pot_before, stakes.stack, streets, max_raises, view.blinds[1], opening)
    return Layout(PublicTree(betting, AllHands.of(ranges), list(bits_of(board_of(state)))))


def moves_at(tree: PublicTree, node: int) -> np.ndarray:
    """Return the moves of a decision, in the order of its children."""
    return np.asarray(tree.nodes["move"][tree.children(node)])


def _decisions(tree: PublicTree, node: int, state: HoldemState) -> Iterator[tuple[int, HoldemState]]:
    """List the tree's decisions from one on, each with a real state."""
    yield node, state
    view = movers_view(state)
    for child, move in zip(tree.children(node), moves_at(tree, node).tolist(), strict=True):
        following = tree.children(child)[0] if tree.player(child) == CHANCE else child
        if tree.player(following) < CHANCE:
            after = state.copy()
            after.apply_move(legal_move(move, view))
            yield from _decisions(tree, following, after)


def played_by(policy: RangePolicy, layout: Layout, state: HoldemState, player: int) -> Solution:
    """Fill a subgame's table with how a policy plays one side. The state is that of the root."""
    tree = layout.tree
    table = np.zeros(layout.cells, layout.number_type)
    hands = layout.hands[player]
    for node, there in _decisions(tree, 0, state.copy()):
        if tree.player(node) != player:
            continue
        stakes = StreetStakes.of(movers_view(there))
        for number, board in enumerate(layout.runouts.boards):
            if len(board.cards) == tree.nodes["street"][node]:
                if board.cards:
                    there.record["boards"][RIVER] = board_of(state) | 1 << board.cards[0]
                chances = on_menu(policy(there), moves_at(tree, node), stakes)
                table[layout.cell_numbers(number, node)] = chances[:, hands]
    return Solution(layout, table)


def follow(tree: PublicTree, place: Place, move: float, stakes: StreetStakes) -> Place | None:
    """Find where a real move leads, unless the tree lacks it."""
    (found,) = np.nonzero(moves_at(tree, place.node) == min(move, stakes.stack))
    return Place(tree.children(place.node)[found[0]], place.cards) if len(found) else None
