"""Making a saved agent again, from the spec that its checkpoint holds."""

from collections.abc import Callable, Mapping
from typing import Any

from ..engine.errors import InputError
from ..engine.specs import parse_spec, plain_name
from .learning.learner_agent import LearnerAgent
from .learning.method import Method
from .learning.mixture import Mixture
from .learning.policy_agent import PolicyAgent
from .learning.registry import own_agent_kinds
from .learning.trained import TrainedAgent

_SHARED_KINDS: tuple[type[TrainedAgent], ...] = (LearnerAgent, Mixture, PolicyAgent)
"""These serve many learners. The kinds that belong to one learner are named in its entry in learning/registry.py."""
TRAINED = {kind.name: kind for kind in (*_SHARED_KINDS, *own_agent_kinds())}
"""This holds every kind of trained agent, by the name that its spec starts with."""


def trained_agent(
    player: str, encoding_version: int, changes: Mapping[str, Any], find_method: Callable[[], Method]
) -> TrainedAgent:
    """Make the agent that a checkpoint describes, still without its weights.

    `player` is the saved spec, and `changes` are the keys of `@name(key=value)`. `find_method` loads the learner's
    code, and is called only for the agent of a user's learner.
    """
    name, saved = parse_spec(player)
    if name not in TRAINED or saved.get("encoding_version", 1) != encoding_version:
        raise InputError(f"this release cannot play a {name} with encoding version {encoding_version}")
    kind = TRAINED[name]
    fixed = kind.all_fixed_keys().intersection(map(plain_name, changes))
    if fixed:
        raise InputError(f"{fixed.pop()} is fixed by training")
    agent = kind.from_arguments(saved | dict(changes))
    if isinstance(agent, Mixture):
        member_version = parse_spec(agent.member)[1].get("encoding_version", 1)
        member = trained_agent(agent.member, member_version, {}, find_method)
        return Mixture.of(member, encoding_version)
    if isinstance(agent, LearnerAgent):
        return agent.with_method(find_method())
    return agent
