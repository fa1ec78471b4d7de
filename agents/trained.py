"""Every kind of trained agent, by the name in its saved description."""

from .alphazero.player import Zero
from .cfr.strategy import Strategy
from .evolution.network import Network
from .learning import TrainedAgent

TRAINED: dict[str, type[TrainedAgent]] = {kind.name: kind for kind in (Network, Strategy, Zero)}
