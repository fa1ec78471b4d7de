"""Finding the saved agent that a spec such as `@name` or `@name:3` means, and loading it."""

import itertools
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..agents.learning.method import Method, method_in_source
from ..agents.learning.registry import method_class
from ..agents.learning.trained import TrainedAgent
from ..agents.registry import best_yardstick, built_ins_for, make_agent
from ..agents.saved import trained_agent
from ..engine.agent import Agent
from ..engine.errors import InputError, located, unknown
from ..engine.game import Game
from ..engine.games.registry import game_family, game_name, make_game
from ..engine.specs import MODELS, parse_spec, split_path
from .checkpoints import SHIPPED, Checkpoint, CheckpointStore, list_stores
from .workspace import Workspace

_MAX_CHAMPIONS = 8
"""`@name:*` stands for at most this many checkpoints."""


def house_agents() -> dict[str, str]:
    """Return the game that each shipped agent was trained on, by the agent's spec."""
    paths = sorted(SHIPPED.glob("*/000001.json"))
    return {f"@{path.parent.name}": Checkpoint.model_validate_json(path.read_bytes()).game for path in paths}


def house_agent(game: Game) -> str:
    """Choose a strong opponent for a game, and return its spec.

    The first choice is a shipped agent of this very variant, then one for as many seats, and then a built-in agent.
    """
    trained_on = {spec: make_game(own) for spec, own in house_agents().items() if game_name(own) == game.name}

    def mismatch(spec: str) -> tuple[bool, bool]:
        return trained_on[spec].spec != game.spec, trained_on[spec].seats != game.seats

    for spec in sorted(trained_on, key=mismatch):
        with suppress(InputError):
            load_agent(game, spec)
            return spec
    if game.win_lose and "mcts" in built_ins_for(type(game)):
        return "mcts(c=1.4)"
    return best_yardstick(game)


def is_saved(spec: str) -> bool:
    """Tell whether a spec names a saved agent, as `@name` does."""
    return spec.lstrip().startswith("@")


def is_model(spec: str) -> bool:
    """Tell whether a spec names a model in MLflow, as `models:/NAME@champion` does."""
    return spec.lstrip().startswith(MODELS)


def find_checkpoint(workspace: Workspace, spec: str) -> Checkpoint:
    """Find the checkpoint that `@name` or `@name:N` means."""
    name, colon, number = parse_spec(spec)[0].partition(":")
    store = CheckpointStore(workspace, name)
    steps = store.steps
    if not steps:
        saved = [f"@{other.name}" for other in list_stores(workspace)]
        raise unknown("saved agent", f"@{store.name}", [*saved, *house_agents()])
    if colon and not (number.strip().isdecimal() and 1 <= int(number) <= steps):
        raise InputError(f"@{store.name} has checkpoints 1 to {steps}, not {number!r}")
    return store.describe(int(number)) if colon else store.best()


def champions(workspace: Workspace, name: str) -> list[str]:
    """List the specs that `@name:*` stands for.

    They are the agent's best checkpoint after each of the last runs that trained it. If that is only one, the first
    checkpoint is added.
    """
    store = CheckpointStore(workspace, find_checkpoint(workspace, name).name)
    steps = list(itertools.islice(store.bests_by_run(), _MAX_CHAMPIONS))
    if len(steps) == 1:
        steps.append(1)
    return [f"@{store.name}:{step}" for step in dict.fromkeys(steps)]


def saved_method(store: CheckpointStore, game: Game, checkpoint: Checkpoint) -> Method:
    """Give the learner that made a checkpoint. A user's is loaded from the copy in the agent's folder."""
    if not checkpoint.code:
        name, arguments = parse_spec(checkpoint.method)
        return method_class(name, game).from_arguments(arguments)
    _, call = split_path(checkpoint.method) or ("", "")
    class_name, arguments = parse_spec(call)
    return method_in_source(store.source(checkpoint.code), class_name).from_arguments(arguments)


def open_checkpoint(
    workspace: Workspace, game: Game, checkpoint: Checkpoint, arguments: dict[str, Any]
) -> TrainedAgent:
    """Load a checkpoint of the workspace as an agent for this game."""
    return agent_from(CheckpointStore(workspace, checkpoint.name), game, checkpoint, arguments)


def agent_from(store: CheckpointStore, game: Game, checkpoint: Checkpoint, arguments: dict[str, Any]) -> TrainedAgent:
    """Load a checkpoint of any store as an agent, or raise InputError if it cannot play this game."""
    with located(f"@{checkpoint.name}"):
        if game_family(checkpoint.game) != game_family(game.spec):
            other = game.name if game_name(checkpoint.game) != game.name else game.spec
            raise InputError(f"it plays {checkpoint.game}, not {other}")
        find_method = partial(saved_method, store, game, checkpoint)
        agent = trained_agent(checkpoint.player, checkpoint.encoding_version, arguments, find_method)
        weights = store.tensors(checkpoint.step)
        with nullcontext() if checkpoint.game == game.spec else located(f"it was trained on {checkpoint.game}"):
            return agent.with_weights(game, weights)


def code_notice(checkpoint: Checkpoint) -> str | None:
    """Say that a saved agent carries a user's code, if it does."""
    if not checkpoint.code:
        return None
    return f"@{checkpoint.name} carries its learner's code, {checkpoint.code}, which runs in Sparring's own process."


def load_agent(game: Game, spec: str, *, workspace: str | Path | None = None, trust: bool = False) -> Agent:
    """Make an agent as `make_agent` does, or load a saved one: `@name`, `@name:N` or `models:/NAME@champion`.

    A model that carries code from elsewhere needs `trust`.
    """
    if not (is_saved(spec) or is_model(spec)):
        return make_agent(game, spec)
    opened = Workspace.open(workspace)
    name, arguments = parse_spec(spec)
    if is_saved(spec):
        return open_checkpoint(opened, game, find_checkpoint(opened, spec), arguments)
    from .tracking.fetching import fetch_model  # it builds on this module

    packed = fetch_model(opened, name)
    with located(name):
        return packed.agent(opened, game, spec, trust=trust)
