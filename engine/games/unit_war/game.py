"""Unit War for Python code."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ...betting import CALL, bet_text, read_bet
from ...compiled.jit import Record, new_record
from ...compiled.rules import CompiledGame, CompiledState
from ...game import Action, Unit
from ...trees.public_tree import PublicTree
from .encoding import ENCODING
from .grid import grid_tree
from .picture import draw
from .rules import BETTING, FOLLOWING, RULES, STATE
from .view import UnitWarView


class UnitWarState(CompiledState):
    def view(self, seat: int) -> UnitWarView:
        to_move, stage, ante, strength, _, bet, _ = self.record.item()
        legal: tuple[str, ...] = ()
        least = None
        if seat == to_move:
            if stage == BETTING:
                legal, least = ("bet",), ante
            elif stage == FOLLOWING and bet < 1:
                legal, least = ("fold", "call", "raise"), math.nextafter(bet, 1)
            else:
                legal = ("fold", "call")
        shown = stage != BETTING and self.history[-1].action == "call"
        return UnitWarView(
            seat=seat,
            strength=float(strength[seat]),
            ante=ante,
            bet=None if stage == BETTING else bet,
            history=tuple(self.history),
            legal_actions=legal,
            min_bet=least,
            max_bet=None if least is None else 1.0,
            opponent_strength=float(strength[1 - seat]) if shown else None,
        )

    def read_action(self, action: Action) -> float:
        return read_bet(action, self.view(int(self.record["to_move"])))

    def move_text(self, move: float) -> str:
        return bet_text(move, facing_bet=move == CALL, opened=bool(self.history))


class UnitWar(CompiledGame):
    """One hand for two players, each with a private strength in [0, 1]: a bet, and at most one raise."""

    name: ClassVar[str] = "unit_war"
    rules = RULES
    state_class = UnitWarState
    view_class = UnitWarView
    tutorial = """
        You each hold a secret strength between 0 and 1. The leader bets, from the ante to 1. The follower folds and
        pays the ante, calls, or raises once; the leader then folds and pays the bet, or calls. At a showdown the
        higher strength wins the stake.
    """
    encodings: ClassVar = (ENCODING,)
    move_cost = 2e-9

    ante: float = Field(0.001, ge=0, le=1, description="The least bet, and what folding to the first bet costs")

    @property
    def seats(self) -> int:
        return 2

    @property
    def unit(self) -> Unit:
        return Unit("units", "units a hand")

    @property
    def typical_moves(self) -> float:
        return 2.5

    def blank_record(self) -> Record:
        return new_record(STATE, ante=self.ante)

    def opening(self, view: Any, rng: np.random.Generator) -> CompiledState:
        state = self.new_state(0)
        state.record["strength"][view.seat] = view.strength
        state.record["strength"][1 - view.seat] = rng.random()
        return state

    @property
    def public_tree(self) -> PublicTree:
        return grid_tree(self.ante)

    def draw(self, view: Any, names: Sequence[str]) -> str:
        return draw(view, names)

    def pair_details(self, mean: float, games: int) -> dict[str, float]:
        return {"reward": mean * games, "performance": (mean + 1) / 2}
