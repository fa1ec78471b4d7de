"""Playing in the terminal."""

import itertools
from collections.abc import Sequence
from contextlib import closing

from ..agents.registry import split_label
from ..engine.betting import rounded
from ..engine.errors import IllegalActionError
from ..engine.game import Game
from ..engine.games.registry import make_game
from ..engine.sitting import Sitting
from ..engine.specs import parse_spec, validate
from ..flows.jobs.inputs import ResolvedInputs
from ..flows.jobs.job import JobSpec
from ..infra.library import find_checkpoint, house_agent, is_saved, load_agent
from ..infra.workspace import Workspace
from .terminal import say


def _table_for(game_spec: str, opponents: Sequence[str]) -> Game:
    """A game named without parameters is played as the first saved agent was trained on it."""
    game = ResolvedInputs().game(game_spec)
    saved = [spec for _, spec in map(split_label, opponents) if is_saved(spec)]
    if saved and not parse_spec(game_spec)[1]:
        trained_on = find_checkpoint(Workspace.open(), saved[0]).game
        return make_game(trained_on) if parse_spec(trained_on)[0] == game.name else game
    return game


def _take_turn(sitting: Sitting, adviser: str) -> None:
    say(f"\n{sitting.view}")
    while True:
        typed = input("> ").strip()
        if typed.lower() in ("q", "quit", "exit"):
            raise EOFError
        if typed.lower() in ("hint", "?"):
            say(f"{adviser} would play: {rounded(sitting.hint(load_agent(sitting.game, adviser)))}", style="cyan")
            continue
        try:
            return sitting.play(typed)
        except IllegalActionError as error:
            say(str(error), style="red")


def _play_one(sitting: Sitting, number: int, adviser: str) -> None:
    say(f"\nGame {number}. From seat 0: {', '.join(sitting.names)}", "bold")
    for seat in sitting.rebuys:
        say(f"A new stack for seat {seat} ({sitting.names[seat]}).")
    while not sitting.result:
        _take_turn(sitting, adviser)
    say(f"\n{sitting.view}")
    for fault in sitting.faults:
        say(f"A fault by {sitting.names[fault.seat]}: {fault.message}", style="red")
    say(sitting.result, "bold")


def play_in_terminal(
    game_spec: str, opponents: Sequence[str], games: int | None, hints: str | None, seed: int | None
) -> None:
    seed = validate(JobSpec, {"game": game_spec} | ({} if seed is None else {"seed": seed})).seed
    game, inputs = _table_for(game_spec, opponents), ResolvedInputs()
    adviser = hints or house_agent(game)
    inputs.agent(game, adviser)
    entered = [(label, inputs.agent(game, text)) for label, text in map(split_label, opponents or [house_agent(game)])]
    with closing(Sitting(game, entered, seed)) as sitting:
        say(f"{game.spec}, seed {seed}. Type one of the moves on offer, hint, or quit.", style="bold")
        try:
            for number in itertools.count(1):
                _play_one(sitting, number, adviser)
                if number == games:
                    break
                sitting.deal()
        except EOFError:
            say()
        say(f"Games played: {sitting.played}. Your total: {sitting.total_text}.")
