"""The checks, before any training, of whether a learner fits its game, its settings and its inputs."""

from collections.abc import Mapping
from typing import Any

from ...engine.env.backend import Setup
from ...engine.env.batch_env import BatchEnv, read_lineups
from ...engine.errors import InputError
from ...engine.game import Game
from ...engine.user_code import users_errors
from .context import Plan, TrainContext
from .interface import attribute, call
from .learner_agent import LearnerAgent
from .memory import Footprint
from .method import ENCODING_KEY, Method
from .trained import TrainedAgent


def fitting_settings(kind: type[Method], game: Game, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """Return the learner's defaults for this game, or raise InputError if it does not fit the game.

    The defaults may depend on the settings that the user has `given`.
    """
    env = BatchEnv(Setup(game, size=1, seed=0, lineups=read_lineups(None, game.seats)))
    settings = {}
    if hasattr(kind.learner_class, "settings_for"):
        with users_errors(kind.file_name()):
            suggested = call(kind.learner_class.settings_for, env, given=dict(given or {}))
            settings = kind.current_keys(suggested)
    if attribute(kind.learner_class, "uses_encoding"):
        settings.setdefault(ENCODING_KEY, env.encoding.version)
    return settings


def check_plan(plan: Plan) -> None:
    """Raise InputError for what can be told to be wrong before any training."""
    method = plan.method
    given = {"against": plan.opponents, "start": plan.start, "histories": plan.histories}
    for flag, value in given.items():
        if value and flag not in attribute(method.learner_class, "takes"):
            raise InputError(f"{method.name} takes no --{flag}")
    learner = method.create()
    with users_errors(method.file_name()):
        context = TrainContext(plan, learner)
        if method.encoding_version:
            assert context.env.backend  # it is made on first use, which refuses a game that cannot be encoded
        if hasattr(learner, "check"):
            call(learner.check, context.env, context=context)
    if plan.start:
        _check_start(plan, plan.start, recipe_of(method, learner, context))


def footprint_of(plan: Plan, threads: int = 1) -> Footprint | None:
    """Return the memory and the disk space that a plan needs, or None unless its learner lends its state."""
    if not plan.method.is_built_in or not hasattr(plan.method.learner_class, "footprint"):
        return None
    footprint: Footprint | None = plan.method.create().footprint(plan.game, threads)
    return footprint


def recipe_of(method: Method, learner: Any, context: TrainContext) -> TrainedAgent:
    """Return the agent, without weights, that plays for a learner.

    A built-in learner names a quick agent of its own. A user's learner plays through its `probabilities`.
    """
    if not method.is_built_in:
        return LearnerAgent.of(method, learner, context)
    agent: TrainedAgent = learner.agent(context.env)
    return agent


def _check_start(plan: Plan, start: TrainedAgent, recipe: TrainedAgent) -> None:
    if type(start) is not type(recipe) or start.shape != recipe.shape:
        raise InputError(f"the agent to start from is a {start.spec}, but {plan.method.spec} trains a {recipe.spec}")
