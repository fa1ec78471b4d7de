"""The agent of a population: it draws one member for each game."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PrivateAttr

from ...engine.agent import Player
from ...engine.compiled.policy import Policy
from ...engine.compiled.rules import CompiledGame
from ...engine.errors import InputError, NoExactAnswerError
from ...engine.game import Action, Game
from .exact import exact_game
from .interface import Tensors, in_parts, part_of
from .packing import pack
from .trained import TrainedAgent, draw_action

_SHARES = "shares"
_TOLERANCE = 1e-6
_PYTHON_MOVE_SECONDS = 150e-6


def population_weights(members: Sequence[Mapping[str, Any]], shares: Any) -> Tensors:
    """Return a mixture's weights, from what a learner's `population` gave. Members without a share are left out."""
    shares = np.asarray(shares, float)
    if shares.shape != (len(members),) or not (shares >= 0).all() or abs(shares.sum() - 1) > _TOLERANCE:
        raise ValueError("population must give a list of weights, and a share for each, which add up to one")
    kept = np.flatnonzero(shares).tolist()
    parts = {str(place): pack(members[member]) for place, member in enumerate(kept)}
    return in_parts(**parts) | {_SHARES: shares[kept] / shares.sum()}


def _count_own_moves(view: Any) -> int:
    return sum(move.seat == view.seat for move in view.history)


class MixturePlayer:
    """A player that draws one member at its first move of a game, and keeps to it.

    The probabilities that it states weigh each member by its share, and by its chance of the moves made so far.
    """

    def __init__(self, game: Game, agent: "Mixture") -> None:
        self._game = game
        self._agent = agent
        self._players: dict[int, Any] = {}
        self._member = 0
        self._moves: list[tuple[Any, Action]] = []
        """These are its views and actions so far in the game that it is playing."""

    @cached_property
    def _table_player(self) -> Any:
        """Return a player of the mixture's equivalent table, or None in a game that is too large for one."""
        table = self._agent.table(self._game)
        return table.new_player(self._game) if table else None

    def _player(self, member: int) -> Any:
        if member not in self._players:
            self._players[member] = self._agent.members[member].new_player(self._game)
        return self._players[member]

    def _follows_its_moves(self, view: Any) -> bool:
        """Tell whether this is the next decision of the game that it is playing."""
        if not self._moves or len(self._moves) != _count_own_moves(view):
            return False
        last, _ = self._moves[-1]
        return bool(last.seat == view.seat and last.history == view.history[: len(last.history)])

    def _earlier_moves(self, view: Any) -> list[tuple[Any, Action]]:
        """Return this seat's views and actions so far in the game.

        A compiled game is replayed from the view. In a plain game the player has to have made the moves itself.
        """
        if not _count_own_moves(view):
            return []
        if not isinstance(self._game, CompiledGame):
            if not self._follows_its_moves(view):
                raise NoExactAnswerError("in a game this large, a mixture only states probabilities while it plays")
            return self._moves
        state = self._game.opening(view, np.random.default_rng(0))
        moves: list[tuple[Any, Action]] = []
        for seat, action in view.history:
            if seat == view.seat:
                moves.append((state.view(seat), action))
            state.apply(action)
        return moves

    def _member_chances(self, view: Any) -> np.ndarray:
        """Return each member's chance of being the one that was drawn, given the moves so far, by Bayes' rule.

        A move that no member would make is ignored.
        """
        chances = self._agent.shares
        for seen, action in self._earlier_moves(view):
            reach = np.zeros(len(chances))
            for member in np.flatnonzero(chances).tolist():
                stated = self._player(member).action_probabilities(seen)
                reach[member] = sum(chance for own, chance in stated.items() if str(own) == str(action))
            if reach.any():
                chances = chances * reach / (chances @ reach)
        return chances

    def _mixed(self, view: Any, chances: np.ndarray) -> dict[Action, float]:
        """Return the mean of the members' probabilities, each weighted by its entry in `chances`."""
        mixed: dict[Action, float] = {}
        for member in np.flatnonzero(chances).tolist():
            for action, chance in self._player(member).action_probabilities(view).items():
                mixed[action] = mixed.get(action, 0.0) + float(chances[member]) * chance
        return mixed

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        if self._table_player:
            return dict(self._table_player.action_probabilities(view))
        return self._mixed(view, self._member_chances(view))

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        if not _count_own_moves(view):
            self._member = int(rng.choice(len(self._agent.shares), p=self._agent.shares))
            self._moves = []
        elif not self._follows_its_moves(view):
            return self._take_over(view, rng)
        action: Action = self._player(self._member).act(view, rng)
        self._moves.append((view, action))
        return action

    def _take_over(self, view: Any, rng: np.random.Generator) -> Action:
        """Move in a game that it did not begin, and for which it has therefore drawn no member."""
        self._moves = []
        try:
            chances = self.action_probabilities(view)
        except NoExactAnswerError:
            chances = self._mixed(view, self._agent.shares)
        return draw_action(chances, rng)


class Mixture(TrainedAgent):
    """Agents of one kind, with a share for each."""

    name: ClassVar[str] = "mixture"
    fixed_keys = ("member",)

    member: str
    """This is the spec of the agent that plays from each member's weights."""
    _recipe: TrainedAgent = PrivateAttr()
    _members: list[TrainedAgent] = PrivateAttr()
    _tables: dict[str, TrainedAgent | None] = PrivateAttr()

    @classmethod
    def of(cls, recipe: TrainedAgent, encoding_version: int) -> Self:
        """Make a mixture of agents like `recipe`. The version is the learner's, since a table has none of its own."""
        mixture = cls(member=recipe.spec, encoding_version=encoding_version)
        mixture._recipe = recipe
        return mixture

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        if _SHARES not in weights:
            raise InputError("its weights are not those of a mixture")
        return weights

    def with_weights(self, game: Game, weights: Tensors) -> Self:
        mixture = super().with_weights(game, weights)
        parts = (part_of(weights, str(place)) for place in range(len(mixture.shares)))
        mixture._members = [self._recipe.with_weights(game, part) for part in parts]
        mixture._tables = {}
        return mixture

    @property
    def members(self) -> list[TrainedAgent]:
        return self._members

    @property
    def shares(self) -> np.ndarray:
        return self._weights[_SHARES]

    def table(self, game: Game) -> TrainedAgent | None:
        """Return the one strategy that plays just as the mixture does (Kuhn's theorem), or None in a large game."""
        if game.identity not in self._tables:
            self._tables[game.identity] = self._tabulated(game)
        return self._tables[game.identity]

    def _tabulated(self, game: Game) -> TrainedAgent | None:
        try:
            exact = exact_game(game, self.encoding_version, self._recipe.reads_history)
        except InputError:  # it is too large, or its players forget
            return None
        strategy = exact.tree.mixed((exact.stated_strategy(member) for member in self._members), self.shares)
        return exact.tree.agent().with_weights(game, exact.tree.weights(strategy))

    def new_policy(self, game: Game) -> Policy | None:
        """Return the table's policy, if there is one. Compiled code could not remember which member it drew."""
        table = self.table(game)
        return table.new_policy(game) if table else None

    def new_player(self, game: Game) -> Player:
        return MixturePlayer(game, self)

    def move_cost(self, game: Game) -> float:
        return super().move_cost(game) if self.new_policy(game) else _PYTHON_MOVE_SECONDS
