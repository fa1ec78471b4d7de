"""A person at the table, in the terminal or on a page."""

import inspect
import itertools
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .agent import Agent
from .bet_sizes import BetSizes, bet_size_text
from .capabilities import CarriesStacks, EndedHand, ExplainsEnding, PlaysHands, SizesBets
from .errors import IllegalActionError, InputError
from .formatting import chips_text
from .game import Action, Game, State
from .hints import Hint, hint_for
from .referee import Fault, Seat, take_seat
from .seating import distinct_names

YOU = "you"
COMMANDS = {"help": "This list, and how to play", "quit": "Leave the table"}
"""A person can type these at any table."""
_SIZES = {
    "12, raise 12": "Bet 12, or raise to a total of 12",
    "pot, 50%": "Call, and then add that share of the pot",
    "min, allin": "The smallest bet or raise, or the largest",
}

Recorder = Callable[[Game, int, Sequence[str], State], None]
"""A recorder is given each game that ends: the variant dealt, the deal's number, the names by seat and the state."""


class Sitting:
    """A sitting is a series of games. The first seat passes to the left after each, and the agents move at once.

    It is always either the person's turn, or a pause in which `result` says how a game or one of its hands ended.
    `play` is for the one, and `deal` ends the other.
    """

    state: State

    def __init__(
        self, game: Game, opponents: Sequence[tuple[str, Agent]], seed: int, record: Recorder | None = None
    ) -> None:
        if len(opponents) >= game.seats:
            raise InputError(f"{game.spec} has {game.seats} seats, so name at most {game.seats - 1} beside yourself")
        self.game = game
        self.seed = seed
        self._record = record
        self.played = 0
        self.total = 0.0
        self.position = 0
        """This counts the person's moves and deals, so that a choice can be matched with its position."""
        seated = list(itertools.islice(itertools.cycle(opponents), game.seats - 1))
        self._resets_stacks = any(agent.needs_reset_stacks for _, agent in seated)
        labels = distinct_names([label for label, _ in seated])
        self._table: list[tuple[str, Seat | None]] = [(YOU, None)]
        for place, (label, (_, agent)) in enumerate(zip(labels, seated, strict=True), start=1):
            self._table.append((label, take_seat(game, agent, (seed, place))))
        self._start_game()

    @property
    def view(self) -> Any:
        """Give what the person sees. In the pause after a hand, that is the hand's end."""
        return self._unseen_hands[0].view if self._unseen_hands else self.state.view(self.you)

    @property
    def is_between_hands(self) -> bool:
        """Tell whether the pause is within a game of several hands, such as a freeze-out."""
        return bool(self._unseen_hands)

    @property
    def is_paused(self) -> bool:
        return self.is_between_hands or self.state.to_move is None

    @property
    def total_text(self) -> str:
        return total_text(self.total, self.game.unit.raw)

    @property
    def result(self) -> str | None:
        """Say what the person won or lost, in a pause."""
        if self._unseen_hands:
            return hand_result(self._unseen_hands[0])
        if self.state.to_move is not None:
            return None
        return game_result(self.state.returns()[self.you], self.total_text)

    @property
    def explanation(self) -> Sequence[str]:
        """Say how the result came about, in a pause."""
        if self._unseen_hands:
            return self._unseen_hands[0].explanation
        if self.state.to_move is None and isinstance(self.game, ExplainsEnding):
            return self.game.explain_ending(self.state, self.names)
        return []

    @property
    def rebuy_notices(self) -> list[str]:
        """Name those who had to buy in again for this game."""
        return [
            f"A new stack for seat {seat} ({self.names[seat]}), which had no chips left: a rebuy of {chips:,}."
            for seat, chips in self.rebuys.items()
        ]

    @property
    def fault_notices(self) -> list[str]:
        return [f"A fault by {self.names[fault.seat]}: {fault.message}" for fault in self.faults]

    @property
    def bet_sizes(self) -> BetSizes | None:
        """Give the sizes that the person may bet or raise to now, if there are any."""
        return _bet_sizes(self.game, self.view)

    def play(self, action: Action) -> None:
        """Make the person's move, or raise IllegalActionError and change nothing. A size may be typed, as `50%`."""
        if self.is_paused:
            raise IllegalActionError("it is not your turn: deal first")
        self.state.apply(read_typed(self.game, self.view, action))
        self.position += 1
        self._wait_for_turn()

    def deal(self) -> None:
        """End a pause, and go on to the next hand or game."""
        if not self.is_paused:
            raise IllegalActionError("this game is still under way: play it to its end first")
        self.position += 1
        if self._unseen_hands:
            self._unseen_hands.popleft()
        else:
            self._start_game()

    def hint(self, adviser: Agent) -> Hint:
        """Ask an agent what it would play, from the person's view alone."""
        if self.is_paused:
            raise IllegalActionError("there is no move to give a hint for: deal first")
        return hint_for(self.game, self.state, adviser, np.random.default_rng([self.played, len(self.state.history)]))

    def close(self) -> None:
        for seat in self._seats.values():
            seat.__exit__()

    def _start_game(self) -> None:
        self.you = -self.played % self.game.seats
        table = self._table[-self.you :] + self._table[: -self.you]
        self.names = [label for label, _ in table]
        self._seats = {number: seat for number, (_, seat) in enumerate(table) if seat}
        game = self.game
        self.rebuys: dict[int, int] = {}
        if isinstance(game, CarriesStacks):
            carries_over = self.played > 0 and not self._resets_stacks
            game, self.rebuys = game.next_cash_game(self.state if carries_over else None)
        self._variant = game
        self.state = game.new_state(self.seed, self.played)
        self.faults: list[Fault] = []
        self._unseen_hands: deque[EndedHand] = deque()
        self._hands_noted = 0
        for number, seat in self._seats.items():
            seat.begin(self.seed, self.played, number)
        self._wait_for_turn()

    def _wait_for_turn(self) -> None:
        faults = []
        while (mover := self.state.to_move) is not None and mover != self.you:
            faults.append(self._seats[mover].move(self.state))
        if mover is None:
            faults += [seat.end(self.state) for seat in self._seats.values()]
            if self._record:
                self._record(self._variant, self.played, self.names, self.state)
            self.played += 1
            self.total += self.state.returns()[self.you]
        self.faults += filter(None, faults)
        if isinstance(self.game, PlaysHands):
            ended = self.game.earlier_hands(self.state, self.you, self.names, start=self._hands_noted)
            self._hands_noted += len(ended)
            self._unseen_hands += ended


def _bet_sizes(game: Game, view: Any) -> BetSizes | None:
    return game.bet_sizes(view) if isinstance(game, SizesBets) else None


def read_typed(game: Game, view: Any, action: Action) -> Action:
    """Turn a size that a person typed, such as `50%`, into an action. Anything else is left for the rules to judge."""
    if isinstance(action, str) and (sizes := _bet_sizes(game, view)):
        return sizes.read(action) or action
    return action


def help_text(game: Game, view: Any, commands: Mapping[str, str]) -> str:
    """Say how to play, what a person can type beside these commands, and the customary sizes for this turn."""
    paragraphs = [inspect.cleandoc(game.tutorial).replace("*", "")]
    entries = {"a move": "One of those on offer, as it is written"}
    if isinstance(game, SizesBets):
        entries |= _SIZES
    paragraphs.append("\n".join(f"  {typed:<14}{meaning}" for typed, meaning in {**entries, **commands}.items()))
    if (sizes := _bet_sizes(game, view)) and sizes.is_free:
        shortcuts = ", ".join(f"{name.lower()} {bet_size_text(amount)}" for name, amount in sizes.shortcuts().items())
        paragraphs.append(f"Here you may {sizes.verb}: {shortcuts}, or any amount between.")
    return "\n\n".join(filter(None, paragraphs))


def total_text(total: float, unit: str) -> str:
    return f"{chips_text(total, signed=True)} {unit}"


def hand_result(hand: EndedHand) -> str:
    """Say how one hand of a longer game ended for the person."""
    return f"Hand {hand.number} is over. {_outcome(hand.won)}"


def game_result(won: float, total: str) -> str:
    """Say how a game ended for the person, with the running total."""
    return f"{_outcome(won)} Running total: {total}."


def _outcome(won: float) -> str:
    if not won:
        return "You break even."
    verb = "lose" if won < 0 else "win"
    return f"You {verb} {chips_text(abs(won))}."
