"""Every kind of trained agent, by the name in its saved description."""

from collections.abc import Callable, Mapping
from typing import Any

from ..engine.errors import InputError
from ..engine.specs import parse_spec, plain_name
from .algorithms.alphazero.player import Zero
from .algorithms.cfr.flat_strategy import FlatStrategy
from .algorithms.cfr.postflop_strategy import PostflopStrategy
from .algorithms.cfr.strategy import Strategy
from .algorithms.evolution.network import Network
from .games.holdem.blueprint.agent import BlueprintAgent
from .games.unit_war.best_reply import GridReply
from .games.unit_war.networks import NetworkPair
from .games.unit_war.professional import Professional
from .learning.learner_agent import LearnerAgent
from .learning.method import Method
from .learning.mixture import Mixture
from .learning.policy_agent import PolicyAgent
from .learning.trained import TrainedAgent

_KINDS: tuple[type[TrainedAgent], ...] = (
    BlueprintAgent,
    FlatStrategy,
    GridReply,
    LearnerAgent,
    Mixture,
    Network,
    NetworkPair,
    PolicyAgent,
    PostflopStrategy,
    Professional,
    Strategy,
    Zero,
)
TRAINED = {kind.name: kind for kind in _KINDS}


def trained_agent(
    player: str, encoding_version: int, changes: Mapping[str, Any], find_method: Callable[[], Method]
) -> TrainedAgent:
    """Make the agent that a checkpoint describes, still without its weights. Only a user's learner needs its method."""
    name, saved = parse_spec(player)
    if name not in TRAINED or saved.get("encoding_version", 1) != encoding_version:
        raise InputError(f"this release cannot play a {name} with encoding version {encoding_version}")
    if fixed := set(map(plain_name, changes)).intersection(TRAINED[name].all_fixed_keys()):
        raise InputError(f"{fixed.pop()} is fixed by training")
    agent = TRAINED[name].from_arguments(saved | dict(changes))
    if isinstance(agent, Mixture):
        member_version = parse_spec(agent.member)[1].get("encoding_version", 1)
        return Mixture.of(trained_agent(agent.member, member_version, {}, find_method), encoding_version)
    return agent.with_method(find_method()) if isinstance(agent, LearnerAgent) else agent
