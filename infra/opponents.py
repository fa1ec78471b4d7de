"""Whether an agent suits the table that a person has chosen."""

from collections.abc import Sequence

from ..agents.learning.learner_agent import LearnerAgent
from ..agents.registry import split_label
from ..engine.capabilities import spot_tree
from ..engine.errors import InputError
from ..engine.game import Game
from ..engine.games.registry import game_family
from ..engine.specs import parse_spec
from .library import find_checkpoint, house_agent, is_saved, load_agent
from .workspace import Workspace


def can_play(game: Game, spec: str) -> bool:
    """Tell whether a built-in or saved agent can play this game with these settings. It runs no user's code."""
    try:
        checkpoint = find_checkpoint(Workspace.open(), spec) if is_saved(spec) else None
        if checkpoint and checkpoint.code and game_family(checkpoint.game) == game_family(game.spec):
            arguments = parse_spec(checkpoint.player)[1]
            if "member" in arguments:  # a mixture of such agents
                arguments = parse_spec(arguments["member"])[1]
            LearnerAgent.from_arguments(arguments).encoding(game)
        else:
            load_agent(game, spec)
    except InputError:
        return False
    return True


def usual_adviser(game: Game, opponents: Sequence[str]) -> str:
    """Choose the agent that advises a person, which is normally the house agent.

    The house agent knows only one post-flop spot, so in any other a saved opponent gives the advice.
    """
    house = house_agent(game)
    saved = [spec for _, spec in map(split_label, opponents) if is_saved(spec)]
    return saved[0] if saved and spot_tree(game) and not is_saved(house) else house


def other_table_notice(game: Game, spec: str) -> str | None:
    """Say that a saved agent was trained with other settings than this game's, if it was."""
    if not is_saved(spec):
        return None
    trained_on = find_checkpoint(Workspace.open(), spec).game
    if trained_on == game.spec:
        return None
    return f"{spec} was trained for another table, {trained_on}, so it may play badly at this one."
