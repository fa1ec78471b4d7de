"""The command `export` with `--agent`: a strategy as a table, or a range as text."""

from dataclasses import dataclass
from pathlib import Path

from ..agents.algorithms.cfr.analysis import Analysis
from ..agents.algorithms.cfr.breakdown import given_board
from ..agents.algorithms.cfr.stated import stated_solution
from ..engine.agent import Agent
from ..engine.capabilities import HasPublicTree, IsPublicTree
from ..engine.errors import InputError, located
from ..engine.game import Game
from ..engine.games.registry import make_game
from ..engine.trees.public_tree import START
from ..infra.exports import write_new
from ..infra.library import find_checkpoint, is_saved, load_agent
from ..infra.strategy_files import openspiel_json, policy_csv, policy_json, range_text
from ..infra.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class PolicyExport:
    """The command's arguments as they were typed. One that was left out is None."""

    agent: str
    game: str | None
    path: Path
    for_openspiel: bool
    line: str | None
    player: int | None
    """This counts from 1."""
    action: str | None
    fold_is_zero: bool

    def carry_out(self, workspace: Workspace) -> None:
        """Write the file. A saved agent's game is by default its own."""
        self._check_options()
        game = self._game(workspace)
        agent = load_agent(game, self.agent, workspace=workspace.root)
        with located(self.agent):
            content = self._content(game, agent)
        write_new(self.path, content)

    @property
    def _suffix(self) -> str:
        return self.path.suffix.lower()

    def _check_options(self) -> None:
        if self.for_openspiel and self._suffix != ".json":
            raise InputError("--openspiel writes a .json file")
        if self._suffix not in (".csv", ".json", ".txt"):
            raise InputError("a strategy is written to a file that ends in .csv or .json, and a range to .txt")
        if self.for_openspiel and self.line is not None:
            raise InputError("--openspiel writes the whole policy, so it takes no --line")
        if self._suffix != ".txt" and (self.player is not None or self.action is not None):
            raise InputError("--player and --action choose a range, which is written to a file that ends in .txt")
        if self.fold_is_zero and self._suffix != ".csv":
            raise InputError("--fold-is-zero is for EVs, which only a .csv file has")

    def _game(self, workspace: Workspace) -> Game:
        if self.game:
            game = make_game(self.game)
        elif is_saved(self.agent):
            game = workspace.game(find_checkpoint(workspace, self.agent).game)
        else:
            raise InputError(f"{self.agent} is no saved agent, so say with --game which game it plays")
        if self._suffix == ".txt" and not isinstance(game, IsPublicTree):
            raise InputError(f"{game.name} has no ranges to write; postflop and the small pokers do")
        if (self.line is not None or self.fold_is_zero) and not isinstance(game, HasPublicTree):
            raise InputError(f"--line and --fold-is-zero are for a betting tree, which {game.name} does not have")
        return game

    def _content(self, game: Game, agent: Agent) -> str:
        if self.for_openspiel:
            return openspiel_json(game, agent)
        if self._suffix == ".json":
            return policy_json(game, agent, self.line)
        if self._suffix == ".csv":
            return policy_csv(game, agent, self.line, fold_is_zero=self.fold_is_zero)
        return self._range(game, agent) + "\n"

    def _range(self, game: Game, agent: Agent) -> str:
        analysis = Analysis(stated_solution(game, agent))
        place = analysis.tree.place(self.line or START)
        line = analysis.tree.line(*place)
        mover = analysis.tree.player(place.node)
        player = mover if self.player is None else self.player - 1
        if self.action is not None and player != mover:
            raise InputError(f"player {mover + 1} is to move at '{line}', so player {player + 1} takes no --action")
        text = range_text(analysis, place, player, given_board(game), self.action)
        if not text:
            raise InputError(f"no hand is left in that range of player {player + 1} at '{line}'")
        return text
