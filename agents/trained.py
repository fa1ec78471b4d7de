"""Every kind of trained agent, by the name in its saved description."""

from .evolution.network import Network
from .learning import TrainedAgent

TRAINED: dict[str, type[TrainedAgent]] = {kind.name: kind for kind in (Network,)}
