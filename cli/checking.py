"""`sparring check`: a bot's try-out, or the conformance of a game or a learner."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from ..agents.outside.sandbox import SANDBOX_IN_FORCE
from ..agents.registry import split_label
from ..engine.conformance import check_game
from ..engine.errors import InputError
from ..engine.files import user_path
from ..engine.formatting import number_text, with_margin
from ..engine.game import Game, as_plain
from ..engine.match import PlayedGame
from ..engine.ratings.estimate import bucket_sizes
from ..engine.ratings.tally import Tally
from ..engine.referee import Fault
from ..flows.jobs.inputs import ResolvedInputs
from ..flows.jobs.job import BotsSpec
from ..flows.jobs.try_outs import try_out
from .compiling import compiling_notice
from .learner_check import names_learner, print_learner_check, try_learner
from .saved_views import Answer, SavedView, put_view, read_view_file, view_file_text
from .terminal import print_json, say, say_notes

_MOST_PRINTED_LETTERS = 2000


def run_check(spec: BotsSpec, bot: str | None, deals: int, as_json: bool) -> bool:
    """Check a bot or a learner, or without one the game. Print what was found, and tell whether it passed."""
    inputs = ResolvedInputs()
    found: dict[str, Any] = {}
    with compiling_notice(), redirect_stdout(sys.stderr):
        game = inputs.game(spec.game)
        say_notes(inputs.notes)
        if bot is None:
            check_game(game, deals, spec.seed)
        elif not spec.sandbox and names_learner(inputs, game, bot):  # a learner would run in this process
            found = try_learner(inputs, game, bot, spec.seed, deals)
        else:
            found = _try_bot(game, inputs, split_label(bot)[1], spec, deals)
    passed = not (found.get("faults") or found.get("problems"))
    if as_json:
        print_json({"game": game.spec, "seed": spec.seed, "deals": deals, "passed": passed, **found})
    elif bot is None:
        say(f"{game.spec} kept its contract in {deals:,} random games (seed {spec.seed}).")
    elif "learner" in found:
        print_learner_check(found, game, spec.seed)
    else:
        if spec.sandbox:
            say(SANDBOX_IN_FORCE, style="dim")
        _print_try_out(found, game, deals, spec.seed)
    return passed


def _try_bot(game: Game, inputs: ResolvedInputs, bot: str, spec: BotsSpec, deals: int) -> dict[str, Any]:
    """Play a bot against random agents, and return the keys that `--json` prints about it. The bot has slot 0."""
    played = try_out(game, inputs.agent(game, bot, spec.limits), spec.seed, spec.limits).play_refereed(0, deals)
    games_by_bucket = bucket_sizes(0, deals) * game.seats
    tally = Tally(games_by_bucket, {0: np.array(played.totals[0])}, len(played.game_hashes))
    mean = tally.mean_of(0, game)
    faults = (_fault_in(kept, fault) for kept in played.games for fault in kept.faults)
    return {
        "agent": bot,
        "mean": mean.mean,
        "ci95": mean.ci95,
        "moves": played.timed_moves[0],
        "seconds_per_move": played.seconds[0] / max(1, played.timed_moves[0]),
        "faults": played.faults[0],
        "first_fault": next(faults, None),
        "printed": played.printed[0],
    }


def _fault_in(played: PlayedGame, fault: Fault) -> dict[str, Any]:
    """Describe a fault with the moves before it. One after the last move was in `observe`, so it has the returns."""
    returns = played.returns if fault.move == len(played.moves) else None
    return {**dict(fault), "moves": played.moves[: fault.move], "returns": returns}


def _print_bots_output(printed: str) -> None:
    if printed:
        say(f"It printed:\n{printed[:_MOST_PRINTED_LETTERS].rstrip()}\n", style="dim")


def _print_try_out(found: dict[str, Any], game: Game, deals: int, seed: int) -> None:
    _print_bots_output(found["printed"])
    result = f"{with_margin(found['mean'], found['ci95'], game.unit.scale)} {game.unit.shown}"
    milliseconds = number_text(1000 * found["seconds_per_move"], 2)
    say(f"{found['agent']} made {found['moves']:,} moves at {milliseconds} ms each.")
    say(f"Against random, on {deals:,} deals from seed {seed}, it won {result}.")
    fault = found["first_fault"]
    if not fault:
        say("No faults.", style="green")
        return
    say(f"\n{found['faults']:,} faults. The first ({fault['kind']}): {fault['message']}", style="red")
    say(f"It was in seat {fault['seat']}, after: {', '.join(fault['moves']) or 'no move'}")
    say(fault["traceback"].rstrip(), style="dim")
    say("\nTo put its view to it again, save this line as view.json and add --view view.json:")
    say(view_file_text(fault["view"], fault["returns"]))


def run_view_check(spec: BotsSpec, bot: str | None, view: Path, as_json: bool) -> bool:
    """Put the view in a file to a bot. Print its answer, and tell whether that was free of faults."""
    if bot is None:
        raise InputError("--view needs a bot to put the view to, as in: sparring check GAME bot.py --view view.json")
    inputs = ResolvedInputs()
    bot = split_label(bot)[1]
    with compiling_notice(), redirect_stdout(sys.stderr):
        game = inputs.game(spec.game)
        saved = read_view_file(game, user_path(view))
        answer = put_view(game, inputs.agent(game, bot, spec.limits), saved, spec.seed, spec.limits)
    if as_json:
        about = {"game": game.spec, "seed": spec.seed, "agent": bot, "passed": answer.fault is None}
        fault = answer.fault.model_dump(exclude={"move"}) if answer.fault else None
        print_json(about | answer._asdict() | {"fault": fault})
    else:
        _print_answer(bot, saved, answer)
    return answer.fault is None


def _print_answer(bot: str, saved: SavedView, answer: Answer) -> None:
    say(f"{saved.view}\n")
    _print_bots_output(answer.printed)
    if answer.fault:
        say(f"{bot} has a fault ({answer.fault.kind}): {answer.fault.message}", style="red")
        if answer.fault.traceback:
            say(answer.fault.traceback.rstrip(), style="dim")
    elif saved.returns is not None:
        say(f"The game is over, and {bot} had no fault in observing that.", style="green")
    else:
        action = json.dumps(answer.action, ensure_ascii=False, default=as_plain)
        milliseconds = number_text(1000 * answer.seconds, 2)
        say(f"{bot} answered {action} in {milliseconds} ms, which the view allows.", style="green")
