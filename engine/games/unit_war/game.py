"""Unit War for Python code."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from ...bet_sizes import BetSizes
from ...betting import CALL, bet_text, read_bet
from ...compiled.jit import Record, new_record
from ...compiled.rules import CompiledGame, CompiledState
from ...formatting import number_text
from ...game import Action, State, Unit
from ...trees.public_tree import PublicTree
from .encoding import ENCODING
from .grid import grid_tree
from .picture import draw
from .rules import BETTING, FOLLOWING, RULES, STATE
from .view import UnitWarView

_DECIMALS = 3
"""A person is offered sizes with this many decimals."""


class UnitWarState(CompiledState):
    """This is a hand in progress. A move is an amount, or the code of a fold or a call."""

    def view(self, seat: int) -> UnitWarView:
        to_move, stage, ante, strength, _, bet, _ = self.record.item()
        legal: tuple[str, ...] = ()
        least = None
        if seat == to_move:
            if stage == BETTING:
                legal = ("bet",)
                least = ante
            elif stage == FOLLOWING and bet < 1:
                legal = ("fold", "call", "raise")
                least = math.nextafter(bet, 1)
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
    decision_columns: ClassVar = {"strength": float, "pot": float, "to_call": float}
    tutorial = """
        You each hold a secret strength between 0 and 1. The leader bets, from the ante to 1. The follower folds and
        pays the ante, calls, or raises once; the leader then folds and pays the bet, or calls. At a showdown the
        higher strength wins the stake.
    """
    encodings: ClassVar = (ENCODING,)
    move_cost = 2e-9

    ante: float = Field(0.001, ge=0, le=1, description="The smallest bet, and what folding to the first bet costs")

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

    def bet_sizes(self, view: Any) -> BetSizes | None:
        """The rules allow a raise by any amount at all, so the least on offer is the next round number."""
        if view.min_bet is None:
            return None
        standing = max(view.stakes)
        least = view.min_bet
        if view.bet is not None:
            least = round(standing, _DECIMALS)
            if least <= standing:
                least = round(least + 10**-_DECIMALS, _DECIMALS)
        return BetSizes(
            kind=view.legal_actions[-1],
            least=least,
            most=view.max_bet,
            standing=standing,
            pot_after_call=2 * standing,
            decimals=_DECIMALS,
        )

    def explain_ending(self, state: State, names: Sequence[str]) -> list[str]:
        assert isinstance(state, UnitWarState)
        view = state.view(0)
        pot = f"The pot of {number_text(view.pot)}"
        if view.opponent_strength is None:
            return [f"{pot} goes to {names[1 - view.history[-1].seat]}, with no showdown."]
        strengths = [view.strength, view.opponent_strength]
        if view.strength == view.opponent_strength:
            return [f"{pot} is divided between equal strengths."]
        winner = names[strengths.index(max(strengths))]
        return [f"{pot} goes to {winner}, with {max(strengths):.3f} against {min(strengths):.3f}."]

    def pair_details(self, mean: float, games: int) -> dict[str, float]:
        return {"reward": mean * games, "performance": (mean + 1) / 2}
