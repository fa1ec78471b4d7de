"""A post-flop spot's public tree, whose strategies are too large to be handled as plain arrays."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import IsPublicTree
from ....engine.errors import InputError, NoExactAnswerError
from ....engine.game import Game
from ....engine.trees.public_tree import Place
from ....engine.trees.runouts import NO_SYMMETRY, find_symmetries
from ...learning.interface import Tensors
from ...learning.memory import Footprint, bytes_text, memory_limit, require_memory
from .game_tree import MAX_ASKED_DECISIONS, Response, Solvable, stated_chances, stating_player
from .iterations import Iterations, Options
from .layout import Layout
from .locks import read_locks
from .postflop_strategy import PostflopStrategy, postflop_weights, spot_digest
from .public_form import place_among
from .public_iterations import PostflopIterations, solve_footprint
from .solution import Solution
from .strategy import solvable
from .variants import POSTFLOP_VARIANT, SAMPLED
from .walker import Threads

_TARGET_SHARE_OF_POT = 0.003


class PostflopForm(Solvable[Solution]):
    """The form of a post-flop spot. Its strategy is a `Solution`, which reads the solver's own table."""

    default_algorithm = POSTFLOP_VARIANT

    def __init__(self, game: Game) -> None:
        self._game = game
        self._tree = solvable(game).public_tree

    def _layout(self, options: Options) -> Layout:
        """Lay the tree out, with suits merged as far as the board, the ranges and the locks allow."""
        locks = read_locks(self._tree, options.locks)
        if not options.merge_suits:
            return Layout(self._tree, NO_SYMMETRY)
        cards = [card for lock in locks for card in lock.named_cards]
        return Layout(self._tree, find_symmetries(self._tree, (lock.chances for lock in locks), cards))

    def footprint(self, options: Options, threads: int) -> Footprint:
        return solve_footprint(self._layout(options), options, threads)

    def iterations(self, options: Options, seed: int, threads: Threads) -> Iterations:
        return PostflopIterations(self._layout(options), options, threads)

    def check_solver(self, options: Options) -> None:
        if options.algorithm == SAMPLED:
            raise InputError(f"the sampled algorithm is for the small pokers; {POSTFLOP_VARIANT} suits this game best")
        needed = self.footprint(options, threads=1).memory
        if needed > memory_limit():
            reason = f"the tree has {len(self._tree.nodes):,} betting nodes, which on all boards need"
            require_memory(needed, reason, self._ways_to_trim(options))

    def _ways_to_trim(self, options: Options) -> str:
        """Advise how to make a solve that is too large fit into memory."""
        ways = "Use fewer sizes, above all for raises and on the river, a lower max_raises or narrower ranges."
        if options.bits == 16:
            return ways
        halved = self.footprint(options._replace(bits=16), threads=1)
        return f"With --bits 16 it needs {bytes_text(halved.memory)}. {ways}"

    def default_target(self) -> float:
        return _TARGET_SHARE_OF_POT * self._tree.pot

    def count_decisions(self) -> int:
        """Count the information sets, with those whose hand holds a turned card."""
        return Layout(self._tree).information_sets

    def agent(self, locks: tuple[str, ...] = ()) -> PostflopStrategy:
        return PostflopStrategy(digest=spot_digest(self._game), locks=locks)

    def stated_strategy(self, agent: Agent) -> Solution:
        """Return an agent's strategy.

        Any agent but a solution is asked on every board, since suits may matter to it.
        """
        if isinstance(agent, PostflopStrategy):
            return agent.solution(self._game)
        assert isinstance(self._game, IsPublicTree)
        layout = Layout(self._tree)
        if layout.information_sets > MAX_ASKED_DECISIONS:
            raise NoExactAnswerError(
                f"this spot has {layout.information_sets:,} information sets, and an agent is asked at no more than"
                f" {MAX_ASKED_DECISIONS:,}"
            )
        player = stating_player(self._game, agent)
        table = np.zeros(layout.cells, layout.number_type)
        for board, place in _decisions(layout):
            seat = self._tree.player(place.node)
            cells = layout.cell_numbers(board, place.node)
            place_of = partial(place_among, self._tree, place.node)
            is_live = self._tree.holdings.is_live(place.cards)
            for hand, own_cells in zip(layout.hands[seat].tolist(), cells.T, strict=True):
                if is_live[hand]:
                    view = self._game.view_at(place.node, seat, hand, cards=place.cards)
                    where = f"with {view.hand} at '{view.line}'"
                    table[own_cells] = stated_chances(player, view, place_of, where)
        return Solution(layout, table)

    def respond_to(self, stated: Solution) -> tuple[Response, Tensors]:
        marks = np.zeros(stated.layout.cells, stated.table.dtype)
        response = stated.best_response(marks)
        return response, postflop_weights(stated.layout, response.strategy, sums=None)


def _decisions(layout: Layout) -> Iterator[tuple[int, Place]]:
    """Yield every decision on every board, as the board's number and the place."""
    for board, runout in enumerate(layout.runouts.boards):
        for node in layout.decisions_on(len(runout.cards)).tolist():
            yield board, Place(node, runout.cards)
