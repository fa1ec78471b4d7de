"""OpenSpiel's bots, in OpenSpiel's games."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ..engine.agent import Player
from ..engine.errors import InputError
from ..engine.game import Action, Game
from ..engine.games.plain.open_spiel import OpenSpiel, import_pyspiel
from .built_in import BuiltIn


@dataclass(frozen=True)
class SpielPlayer:
    settings: "OpenSpielBot"
    game: OpenSpiel

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        """A new bot for each move, on a sampled state, so that it sees no more than the view."""
        pyspiel, settings, seed = import_pyspiel(), self.settings, int(rng.integers(2**31))
        evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
        if settings.bot == "random":
            bot = pyspiel.make_uniform_random_bot(view.seat, seed)
        elif settings.bot == "ismcts":
            bot = pyspiel.ISMCTSBot(seed, evaluator, settings.c, settings.simulations)
        else:
            bot = pyspiel.MCTSBot(
                self.game.rules.game, evaluator, settings.c, settings.simulations, 1000, True, seed, False
            )
        number = bot.step(view.hidden if settings.bot == "random" else self.game.sample_state(view, rng).position)
        return next(action for action in view.legal_actions if action.number == number)


class OpenSpielBot(BuiltIn):
    """One of OpenSpiel's own C++ bots."""

    name: ClassVar[str] = "openspiel_bot"
    game_class = OpenSpiel
    is_yardstick = False

    bot: Literal["mcts", "ismcts", "random"] = Field("mcts", description="mcts, ismcts or random")
    simulations: int = Field(1000, ge=2, le=10**7, description="For each move")
    c: float = Field(2, ge=0, description="How much it explores")

    def check(self, game: Game) -> None:
        assert isinstance(game, OpenSpiel)
        if self.bot == "ismcts" and game.rules.sample is None:
            raise InputError(f"OpenSpiel's ismcts cannot play {game.title}")
        if self.bot != "random":
            game.check_sampling()

    def new_policy(self, game: Game) -> None:
        return None

    def new_player(self, game: Game) -> Player:
        assert isinstance(game, OpenSpiel)
        return SpielPlayer(self, game)

    def move_cost(self, game: Game) -> float:
        return 1e-5 * self.simulations
