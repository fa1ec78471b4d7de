"""Every kind of trained agent, by the name in its saved description, and the methods that make them."""

from ..engine.game import Game
from ..engine.games.plain.game import PlainGame
from ..engine.games.unit_war.game import UnitWar
from .algorithms.alphazero.player import Zero
from .algorithms.alphazero.settings import AlphaZero
from .algorithms.cfr.best_response import BestResponse
from .algorithms.cfr.flat_strategy import FlatCfr, FlatResponse, FlatStrategy
from .algorithms.cfr.solver import Cfr
from .algorithms.cfr.strategy import Strategy
from .algorithms.evolution.network import Network
from .algorithms.ppo.player import PolicyAgent
from .algorithms.ppo.settings import Imitation, Ppo
from .games.unit_war.best_reply import BestReply, GridReply
from .games.unit_war.networks import NetworkPair
from .games.unit_war.professional import GridCfr, Professional
from .games.unit_war.training import TrainArtichoke, TrainFig, TrainGrape, TrainHabanero
from .learning.interface import Method, TrainedAgent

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
