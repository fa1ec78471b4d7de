"""Local best response against one agent, as the platform asks for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .....engine.agent import Agent
from .....engine.errors import InputError
from .....engine.games.holdem.game import Holdem
from .....engine.games.holdem.view import STREETS
from ....outside.bot import UserBot
from ....uniform import Random
from ..stated_ranges import PreflopCache, StatesRanges, range_policy
from .scores import TERMS, SeatScorer
from .spots import Holding, Spot
from .variants import Variant, variants_to_try

_SEATS = 2
_KEPT_PREFLOP_LINES = 512
_DEAL_SECONDS = 1.8e-3
"""A deal's showdowns take about so long, on one core."""
_SPOT_SECONDS = 120e-6
"""Following a range to a spot takes about so long, without asking the target."""
_RANGE_SECONDS = 100e-6
"""An agent that works out all hands together takes at least so long to answer."""
_BOT_HAND_SECONDS = 15e-6
"""A user's bot is asked in this process, and takes about so long for each hand."""
_HAND_SECONDS = 50e-9
"""Any other agent takes about so long for each hand, besides its move."""
_HANDS = 1200
"""A board leaves about so many hands."""
_USUAL_QUESTIONS = 6
"""In a deal, the target is asked about so often for its own moves after the flop."""
_QUESTIONS_FOR_A_BET = 1.3
"""It is asked about so often in a deal for each size of a bet, on each street after the flop where that is weighed."""


@dataclass(frozen=True)
class HoldemResponse:
    """Hold'em's `LocalResponse`. It holds no state of play, so it can be sent to other processes."""

    game: Holdem
    target: Agent
    variants: Mapping[str, Variant]

    @classmethod
    def against(cls, game: Holdem, target: Agent, arguments: Mapping[str, Any]) -> Self:
        """Set up the response to one agent, or raise InputError if the table or the agent does not fit."""
        variants = variants_to_try(arguments)
        if game.players != _SEATS or game.freezeout:
            raise InputError(
                f"local best response is for single hands between two players, which {game.spec} is not."
                " Leave out players and freezeout, or use --method learned"
            )
        try:
            range_policy(game, target)
        except InputError as error:
            reason = str(error).rstrip(".")
            raise InputError(
                f"local best response must know how the agent plays each hand, but {reason}."
                " Use --method learned, which needs only its moves"
            ) from None
        return cls(game, target, {variant.spec: variant for variant in variants})

    def deal_seconds(self, variants: Sequence[str]) -> float:
        bets = {
            (street, share)
            for variant in map(self.variants.__getitem__, variants)
            for street in range(max(1, variant.first_street), len(STREETS))
            for share in variant.pot_shares
        }
        # Variants soon part ways, and share little after that.
        questions = (_USUAL_QUESTIONS + _QUESTIONS_FOR_A_BET * len(bets)) * len(variants) ** 0.5
        return float(_DEAL_SECONDS + questions * (_SPOT_SECONDS + self._answer_seconds()))

    def _answer_seconds(self) -> float:
        """Guess how long the target takes to state its probabilities for all hands."""
        if isinstance(self.target, StatesRanges | Random):
            return max(_RANGE_SECONDS, self.target.move_cost(self.game))
        if isinstance(self.target, UserBot):
            return _HANDS * _BOT_HAND_SECONDS
        return _HANDS * (_HAND_SECONDS + self.target.move_cost(self.game))

    def play(self, variants: Sequence[str], seed: int, deals: range) -> np.ndarray:
        target = PreflopCache(range_policy(self.game, self.target), _KEPT_PREFLOP_LINES)
        scores = np.zeros((len(deals), len(variants), len(TERMS)))
        for row, deal in enumerate(deals):
            opening = self.game.new_state(seed, deal)
            for seat in range(_SEATS):
                holding = Holding(opening, seat, target, np.random.default_rng([seed, deal, seat]))
                scorer = SeatScorer(Spot.first(holding, opening))
                scores[row] += [scorer.score(self.variants[spec]) for spec in variants]
        return scores / _SEATS
