"""Stepping many games from Python, one at a time. This serves games that are not compiled, and Python players."""

import warnings

import numpy as np

from ..game import State
from ..referee import Fault, Seat, take_seat
from .backend import MAX_EMPTY_GAMES, Setup
from .encoding import Batch
from .simulator import simulator_for


class PlainBackend:
    """This back end keeps a `State` for each game, and has the referee's seats move for the seated agents."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._encoding = setup.encoding
        self._has_warned = False
        self.deals = np.zeros(setup.size, np.int64)
        self.games: list[State] = []
        self._seats = [self._take_seats(row) for row in range(setup.size)]

    def __getstate__(self) -> dict[str, object]:
        """An encoding may hold kernels, which another process finds for itself."""
        return {name: value for name, value in vars(self).items() if name != "_encoding"}

    def __setstate__(self, attributes: dict[str, object]) -> None:
        vars(self).update(attributes)
        self._encoding = self._setup.encoding

    def _take_seats(self, row: int) -> dict[int, Seat]:
        """Every game has players of its own, since a player may remember the game that it is in."""
        setup = self._setup
        return {
            seat: take_seat(setup.game, agent, (setup.seed, row, seat))
            for seat, agent in enumerate(setup.lineups[row % len(setup.lineups)])
            if agent is not None
        }

    def start(self, deals: np.ndarray) -> Batch:
        self.deals = deals.copy()
        batch = self._encoding.empty_batch(len(deals), self._setup.game.seats)
        self.games = [self._deal(row, batch) for row in range(len(deals))]
        return batch

    def step(self, actions: np.ndarray) -> Batch:
        batch = self._encoding.empty_batch(len(actions), self._setup.game.seats)
        for row, (state, action) in enumerate(zip(self.games, actions.tolist(), strict=True)):
            if state.to_move is not None:
                self._play(row, state, action)
                if self._play_to_decision(row, state, batch):
                    continue
            self._encoding.write(state, batch, row)
            if self._setup.auto_reset:
                self.deals[row] += len(actions)
                self.games[row] = self._deal(row, batch)
        return batch

    def _deal(self, row: int, batch: Batch) -> State:
        """Start a row's next game that has a decision for the caller, and write that decision into the batch."""
        setup = self._setup
        for _ in range(MAX_EMPTY_GAMES):
            deal = int(self.deals[row])
            state = setup.game.new_state(setup.seed, deal)
            for number, seat in self._seats[row].items():
                seat.begin(setup.seed, deal, number)
            if self._play_to_decision(row, state, batch):
                return state
            if not setup.auto_reset:
                self._encoding.write(state, batch, row)
                return state
            self.deals[row] += setup.size
        raise setup.nothing_to_decide()

    def _play(self, row: int, state: State, action: int) -> None:
        if self._seats[row] or self._setup.exact_history:
            state.apply(self._encoding.action_for(state, action))
        else:
            self._encoding.play(state, action)

    def _play_to_decision(self, row: int, state: State, batch: Batch) -> bool:
        """Write the caller's next decision into the batch. The answer is False if the game ends first."""
        seats = self._seats[row]
        while (mover := state.to_move) is not None:
            if mover in seats:
                self._warn_of(seats[mover].move(state))
                continue
            self._encoding.write(state, batch, row)
            if not self._setup.skip_forced or np.count_nonzero(batch.legal[row]) > 1:
                return True
            forced = int(batch.legal[row].argmax())
            batch.observation[row] = 0
            batch.legal[row] = False
            self._play(row, state, forced)
        for seat in seats.values():
            self._warn_of(seat.end(state))
        return False

    def _warn_of(self, fault: Fault | None) -> None:
        if fault and not self._has_warned:
            self._has_warned = True
            message = f"a seated agent had a fault ({fault.kind}: {fault.message}), so the referee moves for it"
            warnings.warn(message, stacklevel=1)

    def states(self) -> np.ndarray:
        return simulator_for(self._setup.game, self._setup.version).from_states(self.games)

    def close(self) -> None:
        for seats in self._seats:
            for seat in seats.values():
                seat.__exit__()
