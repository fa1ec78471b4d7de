"""Upset-Downset played by the exact solver."""

from typing import ClassVar

from ....engine.compiled.jit import Record, kernel
from ....engine.compiled.policy import Policy
from ....engine.compiled.streams import random_bit
from ....engine.errors import InputError
from ....engine.game import Game
from ....engine.games.upset_downset.game import UpsetDownset
from ....engine.games.upset_downset.rules import legal_nodes
from ....engine.games.upset_downset.search import LOST, advance, begin
from ....engine.games.upset_downset.solver import new_search
from ...built_in import BuiltIn

MAX_NODES = 32
_NO_STEP_LIMIT = 1 << 62


@kernel
def _play_perfectly(state: Record, search: Record, stream: Record) -> float:
    """Try the legal nodes in a random order, and take the first that leaves the opponent lost, or else the last."""
    search.generation += 1  # the solver's table may be of another game, so this sets its entries aside
    untried = legal_nodes(state)
    node = 0
    while untried:
        node = random_bit(stream, untried)
        untried ^= 1 << node
        removed = 1 << node | state.beyond[state.to_move, node]
        begin(search, state.alive & ~removed, 1 - state.to_move)
        if advance(state, search, _NO_STEP_LIMIT) == LOST:
            break
    return float(node)


class Perfect(BuiltIn):
    """Solves the position, and makes a winning move whenever there is one. Otherwise it moves at random."""

    name: ClassVar[str] = "perfect"
    game_class = UpsetDownset

    def check(self, game: Game) -> None:
        assert isinstance(game, UpsetDownset)
        if game.nodes > MAX_NODES:
            raise InputError(f"perfect plays positions of up to {MAX_NODES} nodes, not {game.nodes}")

    def new_policy(self, game: Game) -> Policy:
        assert isinstance(game, UpsetDownset)
        search, table = new_search(game.nodes)
        return Policy(_play_perfectly, search, [table])

    def move_cost(self, game: Game) -> float:
        assert isinstance(game, UpsetDownset)
        return float(1e-8 * 1.6**game.nodes)
