"""Every kind of trained agent, by the name in its saved description, and the methods that make them."""

from ..engine.game import Game
from ..engine.games.plain.game import PlainGame
from ..engine.games.unit_war.game import UnitWar
from .alphazero.player import Zero
from .alphazero.settings import AlphaZero
from .cfr.best_response import BestResponse
from .cfr.flat_strategy import FlatCfr, FlatResponse, FlatStrategy
from .cfr.solver import Cfr
from .cfr.strategy import Strategy
from .evolution.network import Network
from .learning import Method, TrainedAgent
from .ppo.player import PolicyAgent
from .ppo.settings import Imitation, Ppo
from .unit_war.best_reply import BestReply, GridReply
from .unit_war.networks import NetworkPair
from .unit_war.professional import GridCfr, Professional
from .unit_war.training import TrainArtichoke, TrainFig, TrainGrape, TrainHabanero

_TRAINED: tuple[type[TrainedAgent], ...] = (
    Network,
    Strategy,
    Zero,
    NetworkPair,
    GridReply,
    Professional,
    PolicyAgent,
    FlatStrategy,
)
TRAINED = {kind.name: kind for kind in _TRAINED}
TRAINERS: tuple[type[Method], ...] = (AlphaZero, Ppo, Imitation, TrainArtichoke, TrainFig, TrainGrape, TrainHabanero)
"""For `sparring train`."""


def solver_for(game: Game) -> type[Cfr]:
    return GridCfr if isinstance(game, UnitWar) else FlatCfr if isinstance(game, PlainGame) else Cfr


def responder_for(game: Game) -> type[Method]:
    return BestReply if isinstance(game, UnitWar) else FlatResponse if isinstance(game, PlainGame) else BestResponse
