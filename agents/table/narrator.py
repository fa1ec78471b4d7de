"""The news of one game, for the clients that watch. Whatever a client is told of the play comes from its own view."""

from collections.abc import Iterator, Mapping, Sequence

from ...engine.betting import rounded
from ...engine.capabilities import ExplainsEnding, PlaysHands
from ...engine.game import Game, State
from ...engine.referee import Fault
from ...engine.sitting import game_result, hand_result, total_text
from .seat import ClientSeat


class Narrator:
    """Tells each client that watches what its seat sees of one game."""

    def __init__(
        self, game: Game, state: State, names: Sequence[str], clients: Mapping[int, ClientSeat], title: str
    ) -> None:
        """The names and the clients are by seat."""
        self._game = game
        self._state = state
        self._names = names
        self._clients = clients
        self._title = title
        self._shown = dict.fromkeys(clients, "")
        """By seat, this is the text of the last view that was sent."""
        self._hands_told = dict.fromkeys(clients, 0)

    def introduce(self, client: ClientSeat) -> None:
        """Say where a client sits, at the start of the game or when it comes back."""
        for seat, watcher in self._watchers():
            if watcher is client:
                client.tell("game", f"{self._title}. From seat 0: {', '.join(self._names)}")
                self._shown[seat] = ""
                self._tell_hands(seat)
                self._show_view(seat)

    def moved(self, fault: Fault | None) -> None:
        """Tell of the last move. A seat whose view does not list that move is shown its view instead."""
        move = self._state.history[-1]
        for seat, client in self._watchers():
            if fault and fault.seat == seat:
                played = f"The referee plays {rounded(move.action)} for you."
                client.tell("own_fault", f"Your fault ({fault.kind}): {fault.message}. {played}")
            seen_moves = getattr(self._state.view(seat), "history", ())
            is_seen = move in seen_moves[-1:]
            if is_seen and move.seat != seat:
                client.tell("move", f"{self._names[move.seat]}: {rounded(move.action)}")
            self._tell_hands(seat)
            if not is_seen:
                self._show_view(seat)

    def end(self, faults: Sequence[Fault], totals: Sequence[float]) -> None:
        """Tell how the game ended. Of another's fault only the kind is told, since its message may name their cards."""
        game = self._game
        state = self._state
        for seat, client in self._watchers():
            others_faults = dict.fromkeys((fault.seat, fault.kind) for fault in faults if fault.seat != seat)
            for offender, kind in others_faults:
                client.tell("fault", f"A fault by {self._names[offender]} ({kind}).")
            explanation = game.explain_ending(state, self._names) if isinstance(game, ExplainsEnding) else []
            client.tell("view", "\n".join([str(state.view(seat)), *explanation]))
            client.tell("result", game_result(state.returns()[seat], total_text(totals[seat], game.unit.raw)))

    def _watchers(self) -> Iterator[tuple[int, ClientSeat]]:
        return ((seat, client) for seat, client in self._clients.items() if client.watches)

    def _show_view(self, seat: int) -> None:
        """Send a seat its view if that has changed. The mover gets it with the question, and all do at the end."""
        if self._state.to_move in (seat, None):
            return
        text = str(self._state.view(seat))
        if text != self._shown[seat]:
            self._shown[seat] = text
            self._clients[seat].tell("view", text)

    def _tell_hands(self, seat: int) -> None:
        """In a game of several hands, tell a seat of those that have ended since it was last told."""
        if not isinstance(self._game, PlaysHands):
            return
        for hand in self._game.earlier_hands(self._state, seat, self._names, start=self._hands_told[seat]):
            self._hands_told[seat] += 1
            self._clients[seat].tell("view", "\n".join([str(hand.view), *hand.explanation]))
            self._clients[seat].tell("result", hand_result(hand))
