"""Training a blueprint for heads-up no-limit hold'em."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from .....engine.env.batch_env import BatchEnv
from .....engine.errors import InputError
from .....engine.game import Game
from .....engine.games.holdem.game import Holdem
from .....engine.trees.streets import MAX_RAISES
from ....algorithms.blueprint.abstract_tree import MAX_STREETS, AbstractTree
from ....algorithms.blueprint.learner import Iterations, take_step
from ....algorithms.blueprint.solver import Dealer, SampledCfr, table_bytes
from ....algorithms.cfr.metrics import METRICS
from ....algorithms.cfr.walker import Threads
from ....learning.context import TrainContext
from ....learning.interface import Tensors
from ....learning.memory import Footprint, require_memory
from .abstraction import CENTRES, CardAbstraction, cluster, fit_abstraction
from .agent import BlueprintAgent, heads_up
from .buckets import FLOP, MAX_BUCKETS, PREFLOP_BUCKETS
from .deals import draw_deals
from .menu import DEPTH_SHARES, Betting, Menu, bettings_for, joined
from .playbook import blueprint_weights

SizesText = str | float
"""Sizes are text. A bare number is let through, so that the reader of sizes can say what to write."""
Buckets = Annotated[int, Field(ge=1, le=MAX_BUCKETS)]
USUAL_MENU = Menu(
    preflop="75%, 150%, 400%",
    flop="33%, 75%, 150%",
    turn="33%, 75%, 150%",
    river="33%, 75%, 150%",
    preflop_raises="60%, 125%",
    raises="75%",
    max_raises=2,
)
_MENUS = (
    USUAL_MENU,
    Menu(
        preflop="75%, 200%",
        flop="33%, 75%, 200%",
        turn="33%, 75%, 200%",
        river="33%, 75%, 200%",
        preflop_raises="100%",
        raises="75%",
        max_raises=1,
    ),
    Menu(
        preflop="75%, 200%",
        flop="33%, 100%",
        turn="50%, 150%",
        river="50%, 150%",
        preflop_raises="100%",
        raises="100%",
        max_raises=1,
    ),
    Menu(preflop="100%", flop="75%", turn="75%", river="75%", preflop_raises="100%", raises="100%", max_raises=1),
)
"""Deeper stacks make larger trees. A new run gets the first of these whose tree has at most _USUAL_NODES."""
_USUAL_NODES = 70_000
_INTERIM_BUCKETS = 8
"""The small blueprint of `interim_weights` has only so many buckets on each street after the flop."""
_BYTES_A_NODE = 12
_SAVING_BYTES_A_CELL = 40
"""While a table is rounded to be saved, each of its cells takes so much more memory."""


@lru_cache(maxsize=1)
def _betting(game: Holdem, menu: Menu, short_stacks: bool) -> Betting:
    return joined(bettings_for(game, menu, short_stacks))


@dataclass(kw_only=True)
class HoldemBlueprint:
    """Learns all of heads-up hold'em by sampled CFR with linear discounting, on buckets of hands and a menu of bets."""

    name: ClassVar = "blueprint"
    metrics: ClassVar = METRICS
    fixed_settings: ClassVar = (*Menu._fields, "flop_buckets", "turn_buckets", "river_buckets", "short_stacks")
    takes: ClassVar = ()
    tests: ClassVar = ("bots",)
    test_deals: ClassVar = 5000
    uses_encoding: ClassVar = False
    lends_state: ClassVar = True

    preflop: Annotated[SizesText, Field(description="The sizes of the first raise before the flop")] = (
        USUAL_MENU.preflop
    )
    flop: Annotated[SizesText, Field(description="The sizes of the first bet on the flop")] = USUAL_MENU.flop
    turn: Annotated[SizesText, Field(description="The sizes of the first bet on the turn")] = USUAL_MENU.turn
    river: Annotated[SizesText, Field(description="The sizes of the first bet on the river")] = USUAL_MENU.river
    preflop_raises: Annotated[SizesText, Field(description="The sizes of each further raise before the flop")] = (
        USUAL_MENU.preflop_raises
    )
    raises: Annotated[SizesText, Field(description="The sizes of a raise after the flop")] = USUAL_MENU.raises
    max_raises: Annotated[
        int, Field(ge=0, le=MAX_RAISES - 1, description="The most raises after a street's first bet; then only all-in")
    ] = USUAL_MENU.max_raises
    flop_buckets: Annotated[Buckets, Field(description="How many groups of hands it tells apart on the flop")] = 200
    turn_buckets: Annotated[Buckets, Field(description="How many groups of hands it tells apart on the turn")] = 200
    river_buckets: Annotated[Buckets, Field(description="How many groups of hands it tells apart on the river")] = 64
    short_stacks: Annotated[
        bool, Field(description="Whether it also learns 40%, 16% and 6% of the stack, down to four big blinds")
    ] = True
    iterations: Iterations = 10_000_000

    @staticmethod
    def settings_for(env: BatchEnv) -> dict[str, Any]:
        """Choose the richest menu whose tree is of the usual size for this game's stacks."""
        game = heads_up(env.game)
        for menu in _MENUS[:-1]:
            bettings = bettings_for(game, menu, short_stacks=True)
            with suppress(InputError):  # the tree is past any limit
                if sum(betting.size() for betting in bettings) <= _USUAL_NODES:
                    return menu._asdict()
        return _MENUS[-1]._asdict()

    @property
    def _bucket_counts(self) -> list[int]:
        return [PREFLOP_BUCKETS, self.flop_buckets, self.turn_buckets, self.river_buckets]

    @property
    def _menu(self) -> Menu:
        return Menu(*(getattr(self, key) for key in Menu._fields))

    def _betting_for(self, game: Game) -> Betting:
        return _betting(heads_up(game), self._menu, self.short_stacks)

    def footprint(self, game: Game, threads: int = 1) -> Footprint:
        """Work out the memory and the files that the training needs, or refuse it."""
        steps = self._betting_for(game).steps
        cells = AbstractTree(steps, self._bucket_counts).cells
        cards = CardAbstraction.blank(self._bucket_counts)
        card_tables = cards.flop_table.nbytes + cards.turn_table.nbytes
        solver_state, solver_tables = table_bytes(cells, threads)
        memory = solver_tables + card_tables + _SAVING_BYTES_A_CELL * cells
        require_memory(memory, "the blueprint's tables need", "Use fewer bet sizes, buckets or --workers.")
        tree = _BYTES_A_NODE * len(steps)
        interim_cells = AbstractTree(steps, [PREFLOP_BUCKETS, *[_INTERIM_BUCKETS] * len(CENTRES)]).cells
        state = solver_state + card_tables
        weights = tree + cells + cards.flop_table.nbytes
        interim_weights = tree + interim_cells
        return Footprint(memory, state, weights, interim_weights)

    def check(self, env: BatchEnv) -> None:
        self.footprint(env.game)

    def agent(self, env: BatchEnv) -> BlueprintAgent:
        menu = self._menu
        return BlueprintAgent(turn=menu.turn, river=menu.river, raises=menu.raises, max_raises=menu.max_raises)

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self.threads = Threads(context.workers, context.parallel)
        self.betting = self._betting_for(env.game)
        self.cards = CardAbstraction.blank(self._bucket_counts)
        self.solver = SampledCfr(AbstractTree(self.betting.steps, self._bucket_counts), context.seed, self.threads)

    def _dealer(self) -> Dealer:
        return partial(draw_deals, self.cards.record, np.array(DEPTH_SHARES[: len(self.betting.depths)]))

    def warm_up(self) -> None:
        self.cards.features(FLOP, self.cards.arrays["flops"][0])
        self.solver.warm_up(self._dealer())

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        """Run one step's iterations. The first step begins by grouping the hands into buckets."""
        if not self.solver.iterations:
            self.cards = fit_abstraction(self._bucket_counts, rng, self.threads, context.check)
        return take_step(self.solver, self._dealer(), self.iterations, context)

    def weights(self) -> Tensors:
        """Return the blueprint, with the flops' buckets, since each flop takes as long to work out as 49 turns."""
        weights = blueprint_weights(self.betting, self.cards, self.solver.weights())
        return weights | {"flop_table": self.cards.flop_table}

    def interim_weights(self) -> Tensors:
        """Merge the buckets after the flop into a few, which makes a weaker and much smaller blueprint."""
        table = self.solver.weights()
        centres = {}
        members = {0: np.eye(PREFLOP_BUCKETS)}  # by street, merged bucket and bucket
        for street, name in CENTRES.items():
            own = self.cards.centres[name]
            merged, labels = cluster(own, min(len(own), _INTERIM_BUCKETS), np.random.default_rng(0))
            used = np.unique(labels)
            centres[name] = merged[used]
            members[street] = used[:, None] == labels
        parts = []
        for section in range(2 * MAX_STREETS):
            part = self.solver.tree.part(table, section)
            if len(part):
                parts += [part[np.flatnonzero(group)].sum(axis=0) for group in members[section % MAX_STREETS]]
        return blueprint_weights(self.betting, CardAbstraction(centres), np.concatenate(parts))

    def state(self) -> Tensors:
        tables = {"flop_table": self.cards.flop_table, "turn_table": self.cards.turn_table}
        return self.solver.state() | self.cards.centres | tables

    def load(self, state: Tensors) -> None:
        self.solver.load(state)
        self.cards = CardAbstraction(state)
        self.cards.flop_table[:] = state["flop_table"]
        self.cards.turn_table[:] = state["turn_table"]
