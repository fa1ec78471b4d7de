"""OpenSpiel's bots, in OpenSpiel's games."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.agent import Player
from ....engine.errors import CannotPlayError, InputError
from ....engine.game import Action, Game
from ....engine.games.plain.open_spiel import OpenSpiel, import_pyspiel
from ....engine.games.plain.spiel_trials import new_bot, run_trial
from ...built_in import BuiltIn


@dataclass(frozen=True)
class SpielPlayer:
    settings: "OpenSpielBot"
    game: OpenSpiel

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        """A new bot for each move, on a sampled state, so that it sees no more than the view."""
        settings, seed = self.settings, int(rng.integers(2**31))
        if settings.bot == "random":  # it looks at nothing but the legal actions, so it needs no sampler
            bot = import_pyspiel().make_uniform_random_bot(view.seat, seed)
            return _numbered(view, bot.step(self.game.state_behind(view)))
        state = self.game.sample_state(view, rng).position
        try:
            number = new_bot(self.game.rules.game, settings.bot, settings.c, settings.simulations, seed).step(state)
        except import_pyspiel().SpielError as error:
            raise CannotPlayError(f"OpenSpiel's {settings.bot} cannot play {self.game.title}: {error}") from None
        return _numbered(view, number)


def _numbered(view: Any, number: int) -> Action:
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
        if self.bot == "random":
            return
        game.check_sampling()
        problem = game.sampler_problem if self.bot == "ismcts" else None  # that bot samples for itself
        if problem := problem or run_trial(game.title, self.bot):
            raise InputError(
                f"OpenSpiel's {self.bot} cannot play {game.title}: {problem}. Try Sparring's own {self.bot}."
            )

    def new_policy(self, game: Game) -> None:
        return None

    def new_player(self, game: Game) -> Player:
        assert isinstance(game, OpenSpiel)
        return SpielPlayer(self, game)

    def move_cost(self, game: Game) -> float:
        return 1e-5 * self.simulations
