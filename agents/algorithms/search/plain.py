"""The search of tree.py in plain Python. It serves games that are not compiled, and tests compare the two."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....engine.capabilities import SamplesStates
from ....engine.game import Action, State
from .tree import VOTE, Budget


@dataclass
class Node:
    """A node of the tree. Its fields are those of the compiled search's NODE."""

    mover: int = -1
    visits: int = 0
    offered: int = 0
    total: float = 0.0
    children: dict[Action, "Node"] = field(default_factory=dict)

    @property
    def mean(self) -> float:
        return self.total / self.visits

    def most_visited(self) -> Action:
        """Return the action of the most visited child. Ties go to the higher mean, and then to the newer child."""
        return max(
            reversed(self.children), key=lambda action: (self.children[action].visits, self.children[action].mean)
        )


def grow(next_world: Callable[[], State], budget: Budget, pick: Callable[[Sequence[Action]], Action]) -> Node:
    """Grow one tree, and return its root. `next_world` makes a state to play out, and `pick` draws an action."""
    root = Node()
    for _ in range(budget.simulations):
        state = next_world()
        path = [root]
        while state.to_move is not None and (path[-1] is root or path[-1].visits):
            action = _choose(path[-1], state, budget, pick)
            path.append(path[-1].children[action])
            state.apply(action)
        while state.to_move is not None:
            state.apply(pick(state.legal_actions()))
        returns = state.returns()
        for node in path:
            node.visits += 1
            node.total += returns[node.mover]
    return root


def _choose(parent: Node, state: State, budget: Budget, pick: Callable[[Sequence[Action]], Action]) -> Action:
    """Add a child for a random untried action, or else choose the one with the highest upper confidence bound."""
    assert state.to_move is not None
    legal = state.legal_actions()
    offered = {action: child for action, child in reversed(parent.children.items()) if action in legal}
    for child in offered.values():
        child.offered += 1
    untried = [action for action in legal if action not in offered]
    if untried:
        action = pick(untried)
        parent.children[action] = Node(state.to_move, offered=1)
        return action

    def bound(action: Action) -> float:
        child = offered[action]
        chances = child.offered if budget.redeals_each_simulation else parent.visits
        return child.mean + budget.c * math.sqrt(2 * math.log(chances)) * (1 / math.sqrt(child.visits))

    return max(offered, key=bound)


@dataclass(frozen=True)
class PlainSearcher:
    """The player of `mcts` and `ismcts` in a game that is not compiled."""

    game: SamplesStates
    budget: Budget

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        if len(view.legal_actions) == 1:
            return view.legal_actions[0]

        def sample() -> State:
            return self.game.sample_state(view, rng)

        def pick(actions: Sequence[Action]) -> Action:
            return actions[int(rng.integers(len(actions)))]

        votes: Counter[Action] = Counter()
        for _ in range(self.budget.trees):
            worlds = sample if self.budget.redeals_each_simulation else sample().copy
            tree = grow(worlds, self.budget, pick)
            winner = tree.most_visited()
            votes[winner] += VOTE + tree.children[winner].visits
        return max(votes, key=votes.__getitem__)
