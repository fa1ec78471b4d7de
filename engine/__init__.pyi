from .cards.equity import equities as equities
from .errors import IllegalActionError as IllegalActionError
from .errors import InputError as InputError
from .games.registry import make_game as make_game
