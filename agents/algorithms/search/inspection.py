"""A search's tree as data and as a picture, for people to look at."""

import json
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from ....engine.agent import Agent
from ....engine.compiled.rules import CompiledState
from ....engine.compiled.streams import new_stream
from ....engine.errors import InputError
from ....engine.formatting import number_text
from ....engine.game import State
from .agents import Searcher
from .tree import CHANCE, children_of, grown_tree

MAX_SHOWN_SIMULATIONS = 100_000
_THINNEST_EDGE = 0.5
_WIDTH_OF_ALL_VISITS = 8


class Branch(BaseModel):
    """A node of a search tree, with the move that leads to it."""

    id: int
    parent: int | None
    depth: int
    move: str
    seat: int | None
    """This seat made the move."""
    visits: int
    mean: float | None
    """This is that seat's mean return."""


def search_tree(state: State, agent: Agent, seed: int = 0) -> list[Branch]:
    """Search a position, and list its tree depth first, with the most visited children first.

    If the agent grows several trees, this is the first.
    """
    if not isinstance(agent, Searcher) or not isinstance(state, CompiledState):
        raise InputError("only mcts and ismcts have a tree to show")
    if agent.budget.simulations > MAX_SHOWN_SIMULATIONS:
        raise InputError(f"a tree to show can have at most {MAX_SHOWN_SIMULATIONS:,} simulations")
    nodes = grown_tree(*agent.ingredients(state.game), state.record, new_stream(seed))

    def below(parent: int, depth: int, position: CompiledState) -> Iterator[Branch]:
        for child in sorted(children_of(nodes, parent), key=lambda child: -nodes["visits"][child]):
            node = nodes[child]
            if node["move"] >= CHANCE:
                text = "a card"
                after = position
            else:
                text, after = position.suppose(float(node["move"]))
            yield Branch(
                id=child,
                parent=parent,
                depth=depth,
                move=text,
                seat=node["mover"],
                visits=node["visits"],
                mean=node["mean"],
            )
            yield from below(child, depth + 1, after)

    root = Branch(id=0, parent=None, depth=0, move="now", seat=None, visits=nodes["visits"][0], mean=None)
    return [root, *below(0, 1, state)]


def tree_depth(tree: Sequence[Branch]) -> int:
    """Count the moves of the longest line."""
    return max(branch.depth for branch in tree)


def chosen_branch(tree: Sequence[Branch]) -> Branch:
    """Find the move that the search plays: the most visited, and of several such, the one with the highest mean."""
    return max((branch for branch in tree if branch.depth == 1), key=lambda branch: (branch.visits, branch.mean))


def tree_dot(tree: Sequence[Branch]) -> str:
    """Write a tree in Graphviz's language."""
    lines = ["digraph search {", "  node [shape=box, style=rounded, fontname=Helvetica];"]
    for branch in tree:
        label = f"{branch.move}\n{branch.visits} visits"
        if branch.mean is not None:
            label = f"seat {branch.seat}: {label}\nmean {number_text(branch.mean, 3, signed=True)}"
            width = _THINNEST_EDGE + _WIDTH_OF_ALL_VISITS * branch.visits / tree[0].visits
            lines.append(f"  {branch.parent} -> {branch.id} [penwidth={width:.2f}];")
        lines.append(f"  {branch.id} [label={json.dumps(label)}];")
    return "\n".join([*lines, "}\n"])
