"""A person at the table."""

import itertools
from collections.abc import Sequence

from ..agents.registry import split_label
from ..engine.errors import IllegalActionError, InputError
from ..engine.game import State
from ..engine.referee import Seat, play_game, take_seat
from ..engine.specs import validate
from ..flows.jobs.job import JobSpec
from ..flows.jobs.pins import Pins
from .terminal import say


class HumanSeat:
    def begin(self, seed: int, deal: int, seat: int) -> None:
        self._seat = seat

    def move(self, state: State) -> None:
        say(f"\n{state.view(self._seat)}")
        while True:
            typed = input("> ").strip()
            if typed.lower() in ("q", "quit", "exit"):
                raise EOFError
            try:
                return state.apply(typed)
            except IllegalActionError as error:
                say(str(error), style="red")

    def end(self, state: State) -> None:
        say(f"\n{state.view(self._seat)}")


def play_in_terminal(game_spec: str, opponents: Sequence[str], games: int | None, seed: int | None) -> None:
    spec = validate(JobSpec, {"game": game_spec} | ({} if seed is None else {"seed": seed}))
    pins = Pins()
    game = pins.game(spec.game)
    if len(opponents) >= game.seats:
        raise InputError(f"{game.spec} has {game.seats} seats, so name at most {game.seats - 1} beside yourself")
    entered = [(label, pins.agent(game, text)) for label, text in map(split_label, opponents)]
    table: list[tuple[str, Seat]] = [("you", HumanSeat())]
    for place, (label, agent) in zip(range(1, game.seats), itertools.cycle(entered)):
        table.append((label, take_seat(game, agent, (spec.seed, place))))

    say(f"{game.spec}, seed {spec.seed}. Type one of the moves on offer, or quit.", style="bold")
    total, played = 0.0, 0
    try:
        while played != games:
            you = -played % game.seats  # the first seat passes to the left after each game
            labels, seats = zip(*(table[(seat - you) % game.seats] for seat in range(game.seats)), strict=True)
            say(f"\nGame {played + 1}. " + ", ".join(f"Seat {n}: {label}" for n, label in enumerate(labels)), "bold")
            state = game.new_state(spec.seed, played)
            for fault in play_game(state, seats, spec.seed, played):
                say(f"A fault by {labels[fault.seat]}: {fault.message}", style="red")
            won = state.returns()[you]
            total, played = total + won, played + 1
            say(
                f"You {'lose' if won < 0 else 'win'} {abs(won):,.6g}. Running total: {total:+z,.6g} {game.unit.raw}.",
                "bold",
            )
    except EOFError:
        say()
    say(f"Games played: {played}. Your total: {total:+z,.6g} {game.unit.raw}.")
