"""`sparring check GAME LEARNER`: holding a learner to its contract."""

from typing import Any

from ..agents.learning.check import RULES, STEPS, check_learner
from ..agents.learning.context import Plan
from ..agents.learning.fitting import check_plan, fitting_settings
from ..agents.learning.registry import trainable_names
from ..agents.registry import agents_for, split_label
from ..engine.formatting import number_text, with_margin
from ..engine.game import Game
from ..engine.specs import parse_spec, plain_name, split_path
from ..flows.jobs.inputs import ResolvedInputs
from ..infra.library import is_saved
from .terminal import say

_VERDICTS = {True: ("yes", "green"), False: ("NO", "red"), None: ("not tried", "dim")}
"""These are the word and the style for a rule that was kept, broken or not reached."""


def names_learner(inputs: ResolvedInputs, game: Game, text: str) -> bool:
    """Tell whether a spec names a learner rather than an agent. A name that is both stands for the agent."""
    spec = split_label(text)[1]
    if split_path(spec):
        methods = inputs.methods_in(spec)
        return "act" not in methods and not methods.isdisjoint({"step", "probabilities"})
    name = "" if is_saved(spec) else plain_name(parse_spec(spec)[0])
    return name in trainable_names(game) and name not in agents_for(type(game))


def try_learner(inputs: ResolvedInputs, game: Game, text: str, seed: int, deals: int) -> dict[str, Any]:
    """Train a learner for a few steps, and return the keys that `--json` prints about it."""
    kind, arguments = inputs.learner(game, split_label(text)[1])
    given = kind.current_keys(arguments)
    settings = fitting_settings(kind, game, given) | given
    plan = Plan(game, kind.from_arguments(settings), seed)
    check_plan(plan)
    check = check_learner(plan, deals)
    last = check.last
    return {
        "learner": text,
        **check.kept,
        "problems": check.problems,
        "seconds_per_step": last.seconds if last else None,
        "samples_per_step": last.samples if last else None,
        "against_random": last.figures.get("bot/random") if last else None,
    }


def print_learner_check(found: dict[str, Any], game: Game, seed: int) -> None:
    """Print what `try_learner` found: a verdict on each rule, the learner's speed, and its problems."""
    say(f"{found['learner']} on {game.spec}, for {STEPS} steps from seed {seed}:")
    for rule, words in RULES.items():
        verdict, style = _VERDICTS[found[rule]]
        say(f"  {words}: {verdict}", style=style)
    if found["seconds_per_step"] is not None:
        say(f"A step took {number_text(found['seconds_per_step'], 2)} s, for {found['samples_per_step']:,} samples.")
    if won := found["against_random"]:
        say(f"Against random it then won {with_margin(won.value, won.ci95, game.unit.scale)} {game.unit.shown}.")
    for problem in found["problems"]:
        say(f"\n{problem}", style="red")
