"""Playing in the terminal."""

import itertools
from collections.abc import Sequence
from contextlib import closing
from typing import NamedTuple

from ..agents.registry import split_label
from ..charts.spec_text import game_text
from ..engine.agent import Agent
from ..engine.errors import IllegalActionError, InputError
from ..engine.game import Game
from ..engine.games.registry import make_game
from ..engine.sitting import COMMANDS, Sitting, help_text
from ..engine.specs import parse_spec
from ..flows.jobs.inputs import ResolvedInputs
from ..flows.jobs.job import JobSpec
from ..infra.library import find_checkpoint, house_agent, is_saved
from ..infra.opponents import other_table_notice, usual_adviser
from ..infra.workspace import Workspace
from .compiling import renew_notice
from .given_flags import spec_from_flags
from .terminal import say, say_notes

QUIT_WORDS = ("q", "quit", "exit")
_COMMANDS = {"hint, ?": "What the hints' agent would play here, with its probabilities"} | COMMANDS


class _Adviser(NamedTuple):
    """The agent that gives hints, with the spec that names it."""

    spec: str
    agent: Agent


def _table_for(game_spec: str, opponents: Sequence[str]) -> Game:
    """Make the game to play. One that is named without parameters is as the first saved opponent was trained on it."""
    inputs = ResolvedInputs()
    game = inputs.game(game_spec)
    say_notes(inputs.notes)
    saved = [spec for _, spec in map(split_label, opponents) if is_saved(spec)]
    if not saved or parse_spec(game_spec)[1]:
        return game
    trained_on = find_checkpoint(Workspace.open(), saved[0]).game
    trained_name, _ = parse_spec(trained_on)
    return make_game(trained_on) if trained_name == game.name else game


def _give_hint(sitting: Sitting, adviser: _Adviser) -> None:
    try:
        say(sitting.hint(adviser.agent).text(adviser.spec), style="cyan")
    except InputError as error:
        say(f"There is no hint: {error}", style="red")
    if notice := other_table_notice(sitting.game, adviser.spec):
        say(notice, style="yellow")


def _take_turn(sitting: Sitting, adviser: _Adviser) -> None:
    """Ask until a legal move is typed, and play it. Quitting raises EOFError, as the end of the input does."""
    say(f"\n{sitting.view}")
    while True:
        typed = input("> ").strip()
        renew_notice()
        try:
            match typed.lower():
                case word if word in QUIT_WORDS:
                    raise EOFError
                case "hint" | "?":
                    _give_hint(sitting, adviser)
                case "help":
                    say(help_text(sitting.game, sitting.view, _COMMANDS))
                case _:
                    sitting.play(typed)
                    return
        except IllegalActionError as error:
            say(str(error), style="red")


def _show_ending(sitting: Sitting) -> None:
    say(f"\n{sitting.view}")
    for line in sitting.explanation:
        say(line)
    say(sitting.result or "", style="bold")


def _play_one(sitting: Sitting, number: int, adviser: _Adviser) -> None:
    say(f"\nGame {number}. From seat 0: {', '.join(sitting.names)}", style="bold")
    for notice in sitting.rebuy_notices:
        say(notice)
    while sitting.is_between_hands or not sitting.is_paused:
        if sitting.is_between_hands:
            _show_ending(sitting)
            sitting.deal()
        else:
            _take_turn(sitting, adviser)
    for notice in sitting.fault_notices:
        say(notice, style="red")
    _show_ending(sitting)


def play_in_terminal(
    game_spec: str,
    opponents: Sequence[str],
    *,
    games: int | None,
    hints: str | None,
    seed: int | None,
    is_recorded: bool,
) -> None:
    """Seat the user against these agents, until they quit or have played so many games."""
    seed = spec_from_flags(JobSpec, game=game_spec, seed=seed).seed
    game = _table_for(game_spec, opponents)
    inputs = ResolvedInputs()
    hints = hints or usual_adviser(game, opponents)
    adviser = _Adviser(hints, inputs.agent(game, hints))
    opponents = opponents or [house_agent(game)]
    entered = [(label, inputs.agent(game, text)) for label, text in map(split_label, opponents)]
    recorder = None
    if is_recorded:
        from ..infra.game_runs import PlayRecorder  # storing needs DuckDB and pandas, which are slow to import

        recorder = PlayRecorder(Workspace.open(), game, opponents, seed)
    with closing(Sitting(game, entered, seed, recorder)) as sitting:
        say(f"{game_text(game)}, seed {seed}. Type one of the moves on offer, hint, help or quit.", style="bold")
        try:
            for number in itertools.count(1):
                _play_one(sitting, number, adviser)
                if number == games:
                    break
                sitting.deal()
        except EOFError:
            say()
        say(f"Games played: {sitting.played}. Your total: {sitting.total_text}.")
        if recorder and recorder.run_id:
            say(f"To go over your decisions: sparring review {recorder.run_id}", style="dim")
