"""The interface of local best response, which lets a job use one without importing any game."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from ..engine.agent import Agent
from ..engine.errors import InputError
from ..engine.game import Game


class LocalResponse(Protocol):
    """A response that knows one agent's probabilities, and looks only one move ahead."""

    @property
    def variants(self) -> Collection[str]:
        """These are the specs of the ways to play it that were asked for."""

    def deal_seconds(self, variants: Sequence[str]) -> float:
        """Guess how long a deal of these variants takes on one core. The guess is the same on every machine."""

    def play(self, variants: Sequence[str], seed: int, deals: range) -> np.ndarray:
        """Return the scores by deal, variant and term, as means over the seats.

        The first term is an unbiased estimate of the winnings. The others measure luck, and have a mean of zero.
        """


def local_response(game: Game, target: Agent, arguments: Mapping[str, Any]) -> LocalResponse:
    """Set up the variants that agree with the arguments, or raise InputError if the game or the agent does not fit."""
    from ..engine.games.holdem.game import Holdem
    from .games.holdem.lbr.response import HoldemResponse

    if not isinstance(game, Holdem):
        raise InputError(
            f"local best response is for heads-up holdem, not {game.name}. Leave out --method to get one that fits"
        )
    return HoldemResponse.against(game, target, arguments)
