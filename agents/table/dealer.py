"""Dealing games at a table, and telling each client what its seat may know of them."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Self

from ...engine.agent import Agent
from ...engine.game import Game, State
from ...engine.match import PlayedGame
from ...engine.referee import Fault, Limits, Seat, deal_seed, play_game, private_seed, take_seat
from .address import Invitation
from .messages import MAX_NAME, Greeting, Totals
from .narrator import Narrator
from .seat import ClientSeat
from .server import Server

_FAREWELL_SECONDS = 2.0


def slots_in(deal: int, seats: int) -> list[int]:
    """List who sits in each seat. The first seat passes to the left after each deal."""
    return [(deal + seat) % seats for seat in range(seats)]


@dataclass(kw_only=True)
class Dealer:
    """Deals one game after another for clients and agents. Use it in a `with`.

    A *slot* is a player's number, which stays the same as the seats rotate. The clients have the first slots, and the
    agents the rest.
    """

    game: Game
    agents: Sequence[Agent]
    names: list[str]
    """These are by slot, as are the totals."""
    totals: list[float]
    may_rename: bool
    """Until the first deal, a client may choose its name."""
    seed: int
    deals: int
    limits: Limits
    wait_seconds: float
    server: Server
    note: Callable[[str], None]
    """This tells the table's owner who comes and goes."""
    clients: list[ClientSeat] = field(default_factory=list, init=False)
    players: list[Seat] = field(default_factory=list, init=False)
    _narrator: Narrator | None = field(default=None, init=False)

    def __enter__(self) -> Self:
        for slot in range(self.game.seats - len(self.agents)):
            greeting = Greeting(
                game=self.game.spec,
                seed=private_seed(self.seed, slot),
                identity=self.game.identity,
                deals=self.deals,
                move_seconds=self.limits.move_seconds,
                wait_seconds=self.wait_seconds,
            )
            self.clients.append(ClientSeat(self.game, self.server, greeting, partial(self._on_presence, slot)))
        self.server.guests += self.clients
        self.players += self.clients
        with ExitStack() as stack:
            for slot, agent in enumerate(self.agents, start=len(self.clients)):
                self.players.append(stack.enter_context(take_seat(self.game, agent, (self.seed, slot), self.limits)))
            self._agents_seats = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        for client in self.clients:
            client.hang_up("the table was stopped")
        self._agents_seats.close()

    def invitations(self) -> list[Invitation]:
        return [
            Invitation(self.names[slot], self.server.address_of(client)) for slot, client in enumerate(self.clients)
        ]

    def wait_for_everyone(self) -> None:
        while not all(client.can_start for client in self.clients):
            self.server.serve()
        self.may_rename = False

    def wait_for_anyone(self) -> bool:
        """Tell whether there is a client to deal for, after waiting for those who may come back."""
        self.server.serve(0)
        while not any(client.connection for client in self.clients):
            if all(client.has_gone for client in self.clients):
                return False
            self.server.serve()
        return True

    def play(self, deal: int) -> PlayedGame:
        """Play one game. Nobody is told how it ended until `announce_result`, so that it can be stored first."""
        slots = slots_in(deal, self.game.seats)
        seed = deal_seed(self.seed, deal)
        state = self.game.new_state(seed, deal)
        clients = {seat: self.clients[slot] for seat, slot in enumerate(slots) if slot < len(self.clients)}
        names = [self.names[slot] for slot in slots]
        narrator = Narrator(self.game, state, names, clients, f"Game {deal + 1} of {self.deals}")
        self._narrator = narrator
        for client in self.clients:
            narrator.introduce(client)
        self.server.serve(0)

        def after_move(fault: Fault | None) -> None:
            narrator.moved(fault)
            self.server.serve(0)

        faults = play_game(state, [_NarratedSeat(self.players[slot], after_move) for slot in slots], seed, deal)
        for slot, won in zip(slots, state.returns(), strict=True):
            self.totals[slot] += won
        return PlayedGame(
            seed=seed,
            deal=deal,
            rotation=slots[0],
            slots=slots,
            moves=[move.action for move in state.history],
            returns=list(state.returns()),
            faults=faults,
        )

    def announce_result(self, played: PlayedGame) -> None:
        assert self._narrator
        self._narrator.end(played.faults, [self.totals[slot] for slot in played.slots])
        self._narrator = None

    def finish(self, totals: Totals) -> None:
        """Send the totals to those who watch, wait a moment for them to be taken, and close every connection."""
        for client in self.clients:
            if client.connection and client.watches:
                client.connection.tell({"end": totals})
        deadline = time.monotonic() + _FAREWELL_SECONDS
        while time.monotonic() < deadline and any(each.connection and each.connection.unsent for each in self.clients):
            self.server.serve()
        for client in self.clients:
            client.hang_up()

    def _on_presence(self, slot: int, words: str) -> None:
        """Tell everyone that a client has come or gone. `words` follow its name, as in "has left"."""
        client = self.clients[slot]
        if client.is_ready and self.may_rename:
            self._rename(slot, client.wanted_name)
        text = f"{self.names[slot]} {words}."
        self.note(text)
        for other in self.clients:
            if other is not client:
                other.tell("presence", text)
        if client.is_ready:
            self._welcome(slot)

    def _rename(self, slot: int, wanted: object) -> None:
        """Give a client the name that it wants, unless that cannot be printed. One that is taken is numbered."""
        name = " ".join(wanted.split())[:MAX_NAME] if isinstance(wanted, str) else ""
        if name and name.isprintable():
            taken = self.names[:slot] + self.names[slot + 1 :]
            choices = [name, *(f"{name} #{number}" for number in range(2, len(self.names) + 1))]
            self.names[slot] = next(choice for choice in choices if choice not in taken)

    def _welcome(self, slot: int) -> None:
        client = self.clients[slot]
        client.tell("presence", f"You are {self.names[slot]}.")
        if self._narrator:
            self._narrator.introduce(client)
            return
        absent = [self.names[other] for other, each in enumerate(self.clients) if not each.is_ready]
        if absent:
            client.tell("presence", f"Waiting for {', '.join(absent)}.")


class _NarratedSeat(Seat):
    """A seat whose moves are reported."""

    def __init__(self, seat: Seat, after_move: Callable[[Fault | None], None]) -> None:
        self._inner = seat
        self._after_move = after_move

    def begin(self, seed: int, deal: int, seat: int) -> None:
        self._inner.begin(seed, deal, seat)

    def move(self, state: State) -> Fault | None:
        fault = self._inner.move(state)
        self._after_move(fault)
        return fault

    def end(self, state: State) -> Fault | None:
        return self._inner.end(state)
