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

_SEED_LIMIT = 2**31
"""OpenSpiel's seeds are 32-bit integers."""


@dataclass(frozen=True)
class SpielPlayer:
    """Plays by one of OpenSpiel's bots."""

    settings: "OpenSpielBot"
    game: OpenSpiel

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        """Make a new bot for each move, and give it a sampled state, so that it sees no more than the view."""
        settings = self.settings
        seed = int(rng.integers(_SEED_LIMIT))
        if settings.bot == "random":  # it looks at nothing but the legal actions, so it needs no sampler
            bot = import_pyspiel().make_uniform_random_bot(view.seat, seed)
            return _action_numbered(view, bot.step(self.game.state_behind(view)))
        state = self.game.sample_state(view, rng).position
        try:
            bot = new_bot(self.game.rules.game, settings.bot, settings.c, settings.simulations, seed)
            number = bot.step(state)
        except import_pyspiel().SpielError as error:
            raise CannotPlayError(f"OpenSpiel's {settings.bot} cannot play {self.game.title}: {error}") from None
        return _action_numbered(view, number)


def _action_numbered(view: Any, number: int) -> Action:
    """Find the legal action that has this number in OpenSpiel."""
    return next(action for action in view.legal_actions if action.number == number)


class OpenSpielBot(BuiltIn):
    """Plays by one of OpenSpiel's own C++ bots."""

    name: ClassVar[str] = "openspiel_bot"
    game_class = OpenSpiel
    is_yardstick = False

    bot: Literal["mcts", "ismcts", "random"] = Field(
        "mcts", description="Which of OpenSpiel's bots plays: mcts, ismcts or random"
    )
    simulations: int = Field(1000, ge=2, le=10**7, description="How many simulations its search runs for each move")
    c: float = Field(2, ge=0, description="The exploration constant of its search; larger tries more moves")

    def check(self, game: Game) -> None:
        assert isinstance(game, OpenSpiel)
        if self.bot == "random":
            return
        game.check_sampling()
        problem = game.sampler_problem if self.bot == "ismcts" else None  # that bot samples for itself
        problem = problem or run_trial(game.title, self.bot)
        if problem:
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
