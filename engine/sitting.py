"""A person at the table, in the terminal or on a page."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .agent import Agent
from .capabilities import CarriesStacks
from .errors import InputError
from .formatting import number_text
from .game import Action, Game, State
from .referee import Fault, Seat, take_seat
from .seating import distinct_names

YOU = "you"


class Sitting:
    """Games one after another. The first seat passes to the left after each, and the agents move at once."""

    state: State

    def __init__(self, game: Game, opponents: Sequence[tuple[str, Agent]], seed: int) -> None:
        if len(opponents) >= game.seats:
            raise InputError(f"{game.spec} has {game.seats} seats, so name at most {game.seats - 1} beside yourself")
        self.game, self.seed, self.played, self.total = game, seed, 0, 0.0
        seated = list(itertools.islice(itertools.cycle(opponents), game.seats - 1))
        labels = distinct_names([label for label, _ in seated])
        self._table: list[tuple[str, Seat | None]] = [(YOU, None)]
        for place, (label, (_, agent)) in enumerate(zip(labels, seated, strict=True), start=1):
            self._table.append((label, take_seat(game, agent, (seed, place))))
        self.deal()

    def deal(self) -> None:
        self.you = -self.played % self.game.seats
        table = self._table[-self.you :] + self._table[: -self.you]
        self.names = [label for label, _ in table]
        self._seats = {number: seat for number, (_, seat) in enumerate(table) if seat}
        game, self.rebuys = self.game, list[int]()
        if isinstance(game, CarriesStacks):
            game, self.rebuys = game.next_cash_game(self.state if self.played else None)
        self.state, self.faults = game.new_state(self.seed, self.played), list[Fault]()
        for number, seat in self._seats.items():
            seat.begin(self.seed, self.played, number)
        self._wait_for_turn()

    @property
    def view(self) -> Any:
        return self.state.view(self.you)

    @property
    def total_text(self) -> str:
        return f"{number_text(self.total, 6, signed=True)} {self.game.unit.raw}"

    @property
    def result(self) -> str | None:
        """Once the game is over."""
        if self.state.to_move is not None:
            return None
        won = self.state.returns()[self.you]
        outcome = f"You {'lose' if won < 0 else 'win'} {number_text(abs(won), 6)}." if won else "You break even."
        return f"{outcome} Running total: {self.total_text}."

    def play(self, action: Action) -> None:
        """Or raise IllegalActionError, and change nothing."""
        self.state.apply(action)
        self._wait_for_turn()

    def hint(self, adviser: Agent) -> Action:
        """From your view alone."""
        return adviser.new_player(self.game).act(
            self.view, np.random.default_rng([self.played, len(self.state.history)])
        )

    def _wait_for_turn(self) -> None:
        faults = []
        while (mover := self.state.to_move) not in (None, self.you):
            faults.append(self._seats[mover or 0].move(self.state))
        if mover is None:
            faults += [seat.end(self.state) for seat in self._seats.values()]
            self.played, self.total = self.played + 1, self.total + self.state.returns()[self.you]
        self.faults += filter(None, faults)

    def close(self) -> None:
        for seat in self._seats.values():
            seat.__exit__()
