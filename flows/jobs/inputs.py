"""Turning the specs that a job names into games, agents and learners."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ...agents.learning.method import Method, method_in_source, source_of
from ...agents.learning.registry import method_class
from ...agents.registry import distinct_labels, resolve_agent, split_label
from ...engine.agent import Agent
from ...engine.capabilities import DoubtsSettings
from ...engine.conformance import check_game
from ...engine.errors import InputError, located
from ...engine.files import user_path
from ...engine.game import Game
from ...engine.games.plain.users import UsersGame
from ...engine.games.registry import make_game
from ...engine.referee import Limits
from ...engine.specs import parse_spec, split_path
from ...engine.user_code import defined_methods
from ...infra.checkpoints import Checkpoint, CheckpointStore
from ...infra.library import champions, code_notice, find_checkpoint, is_model, is_saved, open_checkpoint, saved_method
from .input_files import InputFiles

_CHECKED_DEALS = 10
"""A user's game is played for this many deals before a job takes it."""


class ResolvedInputs(InputFiles):
    """A job's way to load whatever its spec names. It records each, so that a resumed run gets the same again."""

    def game(self, spec: str) -> Game:
        """Make the game of a spec. A user's game is checked, and a resumed run takes it from the workspace's copy."""
        is_stored = split_path(spec) and spec in self.identities
        if split_path(spec) and not is_stored:
            self.check_unsealed(spec)
        game = self._stored_game(spec) if is_stored else make_game(spec, self.folder)
        self._game = game
        if isinstance(game, UsersGame):
            check_game(game, deals=_CHECKED_DEALS)
        self.note_doubts(game)
        self.pin(spec, game.identity)
        return game

    def note_doubts(self, game: Game) -> None:
        """Note the settings of a game that were probably meant otherwise."""
        if isinstance(game, DoubtsSettings):
            for doubt in game.doubts():
                self.note(doubt)

    def game_of(self, checkpoint: Checkpoint) -> Game:
        """Give the game that a checkpoint was trained on."""
        game = self.workspace.game(checkpoint.game)
        self._game = game
        self.pin(checkpoint.game, game.identity)
        return game

    def agent(self, game: Game, spec: str, limits: Limits | None = None) -> Agent:
        """Load any agent: a built-in one, a user's bot, a saved agent or a model. The spec has no label."""
        if is_saved(spec):
            agent = self._saved(game, spec)
        elif is_model(spec):
            packed = self._model(spec)
            with located(parse_spec(spec)[0]):
                agent = packed.agent(self.workspace, game, spec, trust=self.trust)
            self._note_origin(game, packed.checkpoint)
        else:
            limits = limits or Limits()
            read = partial(self.snapshot, follow_links=not limits.sandbox)
            agent = resolve_agent(game, spec, self.folder, read, limits)
        self.pin(spec, agent.identity)
        return agent

    def labelled_agents(self, game: Game, texts: Sequence[str], limits: Limits | None = None) -> dict[str, Agent]:
        """Load agents that are written as `SPEC` or `LABEL=SPEC`, and return them by their distinct labels."""
        labels = distinct_labels(texts)
        agents = [self.agent(game, split_label(text)[1], limits) for text in texts]
        return dict(zip(labels, agents, strict=True))

    def expand_wildcards(self, texts: Sequence[str]) -> list[str]:
        """Replace each `@name:*` among these specs with that agent's champions."""
        for text in texts:
            if is_saved(text) and text.rstrip().endswith(":*") and text not in self.lists:
                self.lists[text] = champions(self.workspace, text.rpartition(":")[0])
        return [spec for text in texts for spec in self.lists.get(text, [text])]

    def method_of(self, game: Game, spec: str) -> Method:
        """Give the learner that made a saved agent or a model."""
        if is_model(spec):
            self.agent(game, spec)  # this refuses code that is not trusted
            return saved_method(self._model(spec).store, game, self._model(spec).checkpoint)
        checkpoint = self.checkpoint(spec)
        return saved_method(CheckpointStore(self.workspace, checkpoint.name), game, checkpoint)

    def checkpoint(self, spec: str) -> Checkpoint:
        """Find the checkpoint that a saved agent's spec means, or that it meant when the run started."""
        checkpoint = find_checkpoint(self.workspace, self.checkpoints.get(spec, spec))
        self.checkpoints[spec] = f"@{checkpoint.name}:{checkpoint.step}"
        return checkpoint

    def _saved(self, game: Game, spec: str) -> Agent:
        checkpoint = self.checkpoint(spec)
        agent = open_checkpoint(self.workspace, game, checkpoint, parse_spec(spec)[1])
        self._note_origin(game, checkpoint)
        return agent

    def _note_origin(self, game: Game, checkpoint: Checkpoint) -> None:
        """Note what a user should know of where a saved agent comes from."""
        if checkpoint.game != game.spec:
            self.note(f"@{checkpoint.name} was trained on {checkpoint.game}.")
        if checkpoint.is_interim and not checkpoint.is_stateless:
            self.note(f"@{checkpoint.name}:{checkpoint.step} did not end its run, so only a weaker stand-in was kept.")
        if notice := code_notice(checkpoint):
            self.note(notice)

    def learner(self, game: Game, spec: str) -> tuple[type[Method], dict[str, Any]]:
        """Find the learner that a spec names, and give its arguments too. A user's file is read as a bot's is."""
        file = split_path(spec)
        if not file:
            name, arguments = parse_spec(spec)
            return method_class(name, game), arguments
        written_path, call = file
        name, arguments = parse_spec(call)
        path = user_path(written_path, self.folder)
        snapshot = self.snapshot(path)
        if len(snapshot.files) > 1 or not snapshot.is_python:
            raise InputError(
                f"a learner is one .py file, which {path} is not; or put it in a package, with an entry point"
            )
        source = source_of(snapshot.files[snapshot.entry], path / snapshot.entry if path.is_dir() else path)
        return method_in_source(source, name or None), arguments

    def methods_in(self, spec: str) -> set[str]:
        """Name the methods of the class that a path stands for, without running its file. A program can `act`."""
        path, call = split_path(spec) or (spec, "")
        snapshot = self.snapshot(user_path(path, self.folder))
        if not snapshot.is_python:
            return {"act"}
        return defined_methods(snapshot.files[snapshot.entry], parse_spec(call)[0] or None)
