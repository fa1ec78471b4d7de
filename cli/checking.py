"""`sparring check`: a bot's try-out, or the conformance of a game or a learner."""

import sys
from contextlib import redirect_stdout
from typing import Any

import numpy as np
import typer

from ..agents.registry import split_label
from ..engine.conformance import check_game
from ..engine.formatting import number_text, with_margin
from ..engine.game import Game
from ..engine.ratings.estimate import bucket_sizes
from ..engine.ratings.tally import Tally
from ..engine.specs import validate
from ..flows.jobs.inputs import ResolvedInputs
from ..flows.jobs.job import BotsSpec
from ..flows.jobs.try_outs import try_out
from .compiling import compiling_notice
from .learner_check import names_learner, print_learner_check, try_learner
from .terminal import print_json, say


def run_check(deals: int, as_json: bool, bot: str | None = None, **values: Any) -> None:
    spec = validate(BotsSpec, values)
    inputs = ResolvedInputs()
    found: dict[str, Any] = {}
    with compiling_notice(), redirect_stdout(sys.stderr):
        game = inputs.game(spec.game)
        if bot is None:
            check_game(game, deals, spec.seed)
        elif names_learner(inputs, game, bot):
            found = try_learner(inputs, game, bot, spec.seed, deals)
        else:
            found = _try(game, inputs, split_label(bot)[1], spec, deals)
    passed = not (found.get("faults") or found.get("problems"))
    if as_json:
        print_json({"game": game.spec, "seed": spec.seed, "deals": deals, "passed": passed, **found})
    elif bot is None:
        say(f"{game.spec} kept its contract in {deals:,} random games (seed {spec.seed}).")
    elif "learner" in found:
        print_learner_check(found, game, spec.seed)
    else:
        _print(found, game, deals, spec.seed)
    raise typer.Exit(0 if passed else 1)


def _try(game: Game, inputs: ResolvedInputs, bot: str, spec: BotsSpec, deals: int) -> dict[str, Any]:
    played = try_out(game, inputs.agent(game, bot, spec.limits), spec.seed, spec.limits).play_refereed(0, deals)
    tally = Tally(bucket_sizes(0, deals) * game.seats, {0: np.array(played.totals[0])}, len(played.game_hashes))
    mean = tally.mean_of(0, game)
    faults = ({**dict(fault), "moves": game.moves[: fault.move]} for game in played.games for fault in game.faults)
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


def _print(found: dict[str, Any], game: Game, deals: int, seed: int) -> None:
    if found["printed"]:
        say(f"It printed:\n{found['printed'][:2000].rstrip()}\n", style="dim")
    result = f"{with_margin(found['mean'], found['ci95'], game.unit.scale)} {game.unit.shown}"
    milliseconds = number_text(1000 * found["seconds_per_move"], 2)
    say(f"{found['agent']} made {found['moves']:,} moves at {milliseconds} ms each.")
    say(f"Against random, on {deals:,} deals from seed {seed}, it won {result}.")
    if not (fault := found["first_fault"]):
        return say("No faults.", style="green")
    say(f"\n{found['faults']:,} faults. The first ({fault['kind']}): {fault['message']}", style="red")
    say(f"It was in seat {fault['seat']}, after: {', '.join(fault['moves']) or 'no move'}")
    say(fault["traceback"].rstrip(), style="dim")
