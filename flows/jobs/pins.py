"""What a job's names meant when it started, so that a resumed run plays the very same agents."""

from pathlib import Path

from pydantic import BaseModel, Field

from ...agents.registry import resolve_agent
from ...agents.user_bot import UserBot
from ...engine.agent import Agent
from ...engine.errors import InputError
from ...engine.game import Game
from ...engine.games.registry import make_game


class Pins(BaseModel):
    folder: Path = Field(default_factory=Path.cwd)
    """Bot files are relative to it."""
    sources: dict[str, str] = {}
    identities: dict[str, str] = {}

    def game(self, spec: str) -> Game:
        game = make_game(spec)
        self._pin(spec, game.identity)
        return game

    def agent(self, game: Game, spec: str) -> Agent:
        agent = resolve_agent(game, spec, self.folder, self.sources)
        if isinstance(agent, UserBot):
            self.sources[spec] = agent.source
        self._pin(spec, agent.identity)
        return agent

    def _pin(self, spec: str, identity: str) -> None:
        if (before := self.identities.setdefault(spec, identity)) != identity:
            raise InputError(f"{spec} was {before} when this run started and is {identity} now; start a new run")
