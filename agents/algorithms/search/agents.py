"""The search agents."""

import re
from abc import abstractmethod
from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.agent import Player
from ....engine.capabilities import HasDiscreteMoves, SamplesStates
from ....engine.compiled.discrete import Discrete
from ....engine.compiled.policy import Policy
from ....engine.compiled.rules import CompiledGame, CompiledState, Rules
from ....engine.compiled.streams import stream_from
from ....engine.errors import InputError
from ....engine.game import Game, State
from ...built_in import BuiltIn
from .guides import guide_for
from .plain import PlainSearcher
from .tree import Budget, RolloutMove, children_of, grown_tree, search_policy

_VALUING_TREES = 40
_COMPILED_SECONDS_A_MOVE = 12e-9
_PLAIN_SECONDS_A_MOVE = 10e-6
"""One move of a play-out takes about this long, in a compiled game and in a plain one."""
_Work = Annotated[int, Field(ge=1, le=5 * 10**6)]


class Searcher(BuiltIn):
    """What `mcts` and `ismcts` share. They differ only in their `budget`."""

    needs = "a game with discrete moves"
    is_yardstick = False

    c: float = Field(
        20,
        ge=0,
        description="The exploration constant of UCT, in the game's unit; about 1 suits a game that is won or lost",
    )
    rollouts: Literal["random", "rules"] = Field(
        "random", description="Who plays a game out: random moves, or rules for the game's rule player where it has one"
    )
    voids: bool = Field(True, description="Whether sampled deals respect the suits that players have failed to follow")

    @property
    @abstractmethod
    def budget(self) -> Budget:
        """Return how much it searches for a move, and when it deals the unseen cards again."""

    @classmethod
    def plays(cls, game: type[Game]) -> bool:
        kind: object = game
        return isinstance(kind, HasDiscreteMoves if issubclass(game, CompiledGame) else SamplesStates)

    def check(self, game: Game) -> None:
        if self.rollouts == "rules" and guide_for(game).rules is None:
            raise InputError(f"{game.name} has no rules player for rollouts")
        if isinstance(game, SamplesStates):
            game.check_sampling()
        if self.peeks and not isinstance(game, CompiledGame):
            raise InputError(f"samples=0 looks at hidden cards, which {game.name} does not offer")

    def ingredients(self, game: Game) -> tuple[Rules, Discrete, RolloutMove, Budget]:
        """Return the first four arguments of `search_policy` and `grown_tree`, with the game's guide applied."""
        assert isinstance(game, CompiledGame)
        assert isinstance(game, HasDiscreteMoves)
        guide = guide_for(game)
        guided_move = guide.rules if self.rollouts == "rules" else guide.random
        rollout_move = guided_move or game.rules.random_move
        discrete = replace(game.discrete, legal_moves=guide.considered or game.discrete.legal_moves)
        return game.rules, discrete, rollout_move, self.budget

    def new_policy(self, game: Game) -> Policy | None:
        return search_policy(*self.ingredients(game)) if isinstance(game, CompiledGame) else None

    def new_player(self, game: Game) -> Player:
        return PlainSearcher(game, self.budget) if isinstance(game, SamplesStates) else super().new_player(game)

    def move_values(self, game: Game, state: State, rng: np.random.Generator) -> dict[str, list[float]]:
        """Grow several trees, and list each tree's mean return for each move that all of them tried.

        The result is empty in a plain game.
        """
        if not isinstance(state, CompiledState):
            return {}
        ingredients = self.ingredients(game)
        means: dict[float, list[float]] = defaultdict(list)
        for _ in range(_VALUING_TREES):
            nodes = grown_tree(*ingredients, state.record, stream_from(rng))
            for child in children_of(nodes, 0):
                means[float(nodes["move"][child])].append(float(nodes["mean"][child]))
        return {state.suppose(move)[0]: found for move, found in means.items() if len(found) == _VALUING_TREES}

    def move_cost(self, game: Game) -> float:
        seconds_a_move = _COMPILED_SECONDS_A_MOVE if isinstance(game, CompiledGame) else _PLAIN_SECONDS_A_MOVE
        seconds_a_playout = seconds_a_move * game.typical_moves
        return self.budget.trees * self.budget.simulations * seconds_a_playout


class Mcts(Searcher):
    """Deals the unseen cards several times, searches each deal, and lets the trees vote."""

    name: ClassVar[str] = "mcts"
    samples: int = Field(
        20,
        ge=0,
        le=10**5,
        description="Deals of the unseen cards that are searched for each move; 0 looks at all hands instead",
    )
    playouts: _Work = Field(50, description="Games that are played out in the search of each deal")

    @classmethod
    def shorthand(cls, name: str) -> dict[str, Any] | None:
        """Read a name such as `mcts_20_50_200`, which is samples, playouts and c. `off` stands for samples=0."""
        found = re.fullmatch(r"mcts_(off|\d+)_(\d+)_(\d+(?:\.\d+)?)", name)
        if not found:
            return None
        samples, playouts, c = found.groups()
        return {"samples": 0 if samples == "off" else int(samples), "playouts": int(playouts), "c": float(c)}

    @property
    def peeks(self) -> bool:
        return self.samples == 0

    @property
    def budget(self) -> Budget:
        return Budget(
            trees=max(1, self.samples),
            simulations=self.playouts,
            c=self.c,
            redeals_each_tree=not self.peeks,
            redeals_each_simulation=False,
            blind=not self.voids,
        )


class Ismcts(Searcher):
    """Grows one tree over its information sets, dealing the unseen cards anew for every simulation."""

    name: ClassVar[str] = "ismcts"
    simulations: _Work = Field(
        1000, description="Games that are played out for each move, each on a new deal of the unseen cards"
    )

    @property
    def budget(self) -> Budget:
        return Budget(
            trees=1,
            simulations=self.simulations,
            c=self.c,
            redeals_each_tree=False,
            redeals_each_simulation=True,
            blind=not self.voids,
        )
