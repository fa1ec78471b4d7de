from .cards.equity import equities as equities
from .errors import IllegalActionError as IllegalActionError
from .errors import InputError as InputError
from .games.registry import make_game as make_game
from .games.upset_downset.position import Position as Position
from .games.upset_downset.solver import compare as compare
from .games.upset_downset.solver import outcome as outcome
from .zoo import pettingzoo_env as pettingzoo_env
