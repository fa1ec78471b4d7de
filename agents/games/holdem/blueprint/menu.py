"""The bet sizes that a blueprint knows, and the betting tree that they make.

In the tree, player 0 is the big blind, who acts first after the flop.
"""

from typing import NamedTuple

import numpy as np

from .....engine.errors import InputError, located
from .....engine.games.holdem.game import Holdem
from .....engine.trees.nodes import CHANCE, SHOWDOWN
from .....engine.trees.sizes import Measure, Size, Sizes, read_sizes
from .....engine.trees.streets import Opening, StreetBetting, StreetSizes
from ....algorithms.blueprint.abstract_tree import STEP, steps_of

MAX_SIZES = 6
"""A decision has at most so many sizes, beside the all-in that is always on offer."""
ALL_IN_THRESHOLD = 0.6
"""A bet that would bring a player's chips in the pot to this share of the stack becomes an all-in."""
_ALL_IN = Size(Measure.STACK)
_SHORTER_STACK_SHARE = 0.4
"""Each further tree has this share of the stack of the tree before it."""
_LEAST_BLINDS = 4
"""No further tree has a stack of fewer big blinds than this."""
DEPTH_SHARES = (0.85, 0.10, 0.04, 0.01)
"""These are the trees' shares of the training, from the deepest."""


class Menu(NamedTuple):
    """The sizes of bets and raises, as a user writes them. `HoldemBlueprint` says what each field means."""

    preflop: str
    flop: str
    turn: str
    river: str
    preflop_raises: str
    raises: str
    max_raises: int


class Betting(NamedTuple):
    """The betting trees of all depths of stack, under one root that has a child for each."""

    steps: np.ndarray
    sizes: np.ndarray
    """By node, this is the move that leads to it: FOLD, CALL, or by how many pots it raises after calling."""
    depths: np.ndarray
    """These are the stacks in big blinds, from the deepest."""


def _with_all_in(text: str, are_raises: bool) -> Sizes:
    """Read the sizes of one decision, and add the all-in."""
    sizes = {*read_sizes(text, are_raises=are_raises), _ALL_IN}
    if len(sizes) > MAX_SIZES + 1:
        raise InputError(f"{text!r} has more than the limit of {MAX_SIZES} sizes; leave some out")
    if any(size.measure == Measure.CHIPS for size in sizes):
        raise InputError(f'a blueprint sizes its bets by the pot, so write shares such as "50%, 100%", not {text!r}')
    return tuple(sorted(sizes))


def street_sizes(bets: str, raises: str, is_preflop: bool = False) -> StreetSizes:
    """Read one street's sizes, which are the same for both players. Before the flop, the first bet is a raise."""
    first = _with_all_in(bets, are_raises=is_preflop)
    later = _with_all_in(raises, are_raises=True)
    return StreetSizes(bets=(first, first), raises=(later, later), donk_bets=first)


def no_limit_betting(
    pot: int, stack: int, streets: tuple[StreetSizes, ...], max_raises: int, big_blind: int, opening: Opening
) -> StreetBetting:
    """Describe betting in which an all-in is on offer even after the last of `max_raises`."""
    return StreetBetting(
        pot=pot,
        stack=stack,
        streets=streets,
        max_raises=max_raises,
        last_raises=(_ALL_IN,),
        least_bet=big_blind,
        opening=opening,
        allin_threshold=ALL_IN_THRESHOLD,
    )


def bettings_for(game: Holdem, menu: Menu, short_stacks: bool) -> list[StreetBetting]:
    """Describe the betting for the game's effective stack, and for shorter ones if they are wanted."""
    small_blind, big_blind = game.blinds
    stacks = [min(game.stacks) - game.ante]
    if stacks[0] <= big_blind:
        raise InputError("a blueprint needs stacks that are larger than the big blind and the ante")
    least_stack = _LEAST_BLINDS * big_blind
    while short_stacks and len(stacks) < len(DEPTH_SHARES) and _SHORTER_STACK_SHARE * stacks[-1] >= least_stack:
        stacks.append(round(_SHORTER_STACK_SHARE * stacks[-1]))
    for key in ("preflop", "flop", "turn", "river", "preflop_raises", "raises"):
        with located(key):  # so that an error names its setting
            _with_all_in(getattr(menu, key), are_raises=key not in ("flop", "turn", "river"))
    streets = (
        street_sizes(menu.preflop, menu.preflop_raises, is_preflop=True),
        *(street_sizes(bets, menu.raises) for bets in (menu.flop, menu.turn, menu.river)),
    )
    blinds = Opening(player=1, matched=small_blind, standing=big_blind, are_blinds=True)
    return [no_limit_betting(2 * game.ante, stack, streets, menu.max_raises, big_blind, blinds) for stack in stacks]


def _sizes_in_pots(nodes: np.ndarray) -> np.ndarray:
    """Return each node's move, with a raise as a share of the pot after calling."""
    stakes = nodes["stakes"].max(axis=1)
    before = stakes[nodes["parent"]]
    return np.where(nodes["move"] > 0, (stakes - before) / (2 * before), nodes["move"])


def _one_depth(betting: StreetBetting) -> tuple[np.ndarray, np.ndarray]:
    """Return a tree's steps and sizes. A called all-in is a showdown at once, on its own street."""
    nodes, _ = betting.build()
    is_all_in = nodes["stakes"].min(axis=1) == betting.ante + betting.stack
    is_kept = ~is_all_in[nodes["parent"]]
    is_kept[0] = True
    steps = steps_of(nodes)
    steps["kind"][is_all_in] = SHOWDOWN
    steps["children"][is_all_in] = 0
    steps["first_child"] = (np.cumsum(is_kept) - 1)[steps["first_child"]]
    return steps[is_kept], _sizes_in_pots(nodes)[is_kept]


def joined(bettings: list[StreetBetting]) -> Betting:
    """Build the trees under one root. Its children are chance nodes, which stand side by side as siblings must."""
    head = np.zeros(1 + len(bettings), STEP)
    head["kind"] = CHANCE
    head["children"] = 1
    head[0]["children"] = len(bettings)
    head[0]["first_child"] = 1
    all_steps = [head]
    all_sizes = [np.zeros(len(head))]
    for number, betting in enumerate(bettings, start=1):
        steps, sizes = _one_depth(betting)
        start = sum(map(len, all_steps))
        head[number]["first_child"] = start
        steps["first_child"] += start
        all_steps.append(steps)
        all_sizes.append(sizes)
    depths = [(betting.ante + betting.stack) / betting.least_bet for betting in bettings]
    return Betting(np.concatenate(all_steps, dtype=STEP), np.concatenate(all_sizes, dtype=np.float32), np.array(depths))
