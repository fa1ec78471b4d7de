"""A person at the table."""

import itertools
from collections.abc import Sequence

from ..agents.registry import split_label
from ..engine.capabilities import CarriesStacks
from ..engine.errors import IllegalActionError, InputError
from ..engine.game import Game, State
from ..engine.games.registry import make_game
from ..engine.referee import Seat, play_game, take_seat
from ..engine.specs import parse_spec, validate
from ..flows.jobs.job import JobSpec
from ..flows.jobs.pins import Pins
from ..infra.library import find_checkpoint, is_saved
from ..infra.workspace import Workspace
from .terminal import say


class HumanSeat(Seat):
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


def _table_for(game_spec: str, opponents: Sequence[str]) -> Game:
    """A game named without parameters is played as the first saved agent was trained on it."""
    game = make_game(game_spec)
    saved = [spec for _, spec in map(split_label, opponents) if is_saved(spec)]
    if saved and not parse_spec(game_spec)[1]:
        trained_on = make_game(find_checkpoint(Workspace.open(), saved[0]).game)
        return trained_on if trained_on.name == game.name else game
    return game


def play_in_terminal(game_spec: str, opponents: Sequence[str], games: int | None, seed: int | None) -> None:
    seed = validate(JobSpec, {"game": game_spec} | ({} if seed is None else {"seed": seed})).seed
    game, pins = _table_for(game_spec, opponents), Pins()
    if len(opponents) >= game.seats:
        raise InputError(f"{game.spec} has {game.seats} seats, so name at most {game.seats - 1} beside yourself")
    entered = [(label, pins.agent(game, text)) for label, text in map(split_label, opponents)]
    table: list[tuple[str, Seat]] = [("you", HumanSeat())]
    for place, (label, agent) in zip(range(1, game.seats), itertools.cycle(entered)):
        table.append((label, take_seat(game, agent, (seed, place))))

    say(f"{game.spec}, seed {seed}. Type one of the moves on offer, or quit.", style="bold")
    total, played, state = 0.0, 0, None
    try:
        while played != games:
            you = -played % game.seats  # the first seat passes to the left after each game
            labels, seats = zip(*(table[(seat - you) % game.seats] for seat in range(game.seats)), strict=True)
            say(f"\nGame {played + 1}. From seat 0: {', '.join(labels)}", "bold")
            next_game, rebuys = game.next_cash_game(state) if isinstance(game, CarriesStacks) else (game, [])
            for seat in rebuys:
                say(f"A new stack for seat {seat} ({labels[seat]}).")
            state = next_game.new_state(seed, played)
            for fault in play_game(state, seats, seed, played):
                say(f"A fault by {labels[fault.seat]}: {fault.message}", style="red")
            won = state.returns()[you]
            total, played = total + won, played + 1
            result = f"You {'lose' if won < 0 else 'win'} {abs(won):,.6g}."
            say(f"{result} Running total: {total:+z,.6g} {game.unit.raw}.", "bold")
    except EOFError:
        say()
    say(f"Games played: {played}. Your total: {total:+z,.6g} {game.unit.raw}.")
