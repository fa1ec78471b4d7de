"""A user's agent: a class in a Python file."""

import hashlib
import linecache
import sys
import threading
import traceback
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ..engine.agent import Agent, Player
from ..engine.errors import InputError, unknown
from ..engine.game import Game
from ..engine.specs import format_spec

_loading = threading.RLock()


@dataclass(frozen=True)
class UserBot(Agent):
    path: Path
    source: str
    """The file as it was read. Later edits do not reach a run that has started."""
    class_name: str
    arguments: dict[str, Any]

    @cached_property
    def _digest(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()[:16]

    @property
    def identity(self) -> str:
        return f"{format_spec(self.class_name, self.arguments)}#{self._digest}"

    @cached_property
    def _code(self) -> CodeType:
        name = str(self.path)
        linecache.cache[name] = (len(self.source), None, self.source.splitlines(keepends=True), name)  # for tracebacks
        return compile(self.source, name, "exec", dont_inherit=True)

    def _load(self) -> ModuleType:
        """A new module each time, so that not even globals carry cards from one rotation to the next."""
        module = ModuleType(f"sparring_bot_{self._digest}")
        module.__file__ = str(self.path)
        with _loading:
            sys.modules[module.__name__] = module  # dataclasses look their module up
            exec(self._code, vars(module))  # noqa: S102 - this is how Python imports a file
        return module

    def new_player(self, game: Game) -> Player:
        player: Player = getattr(self._load(), self.class_name)(**self.arguments)
        return player

    def check(self) -> None:
        """Make one player, or say why that cannot be done."""
        try:
            module = self._load()
            classes = {name: value for name, value in vars(module).items() if isinstance(value, type)}
            player = classes[self.class_name](**self.arguments) if self.class_name in classes else None
        except SyntaxError as error:
            raise InputError(f"{self.path}, line {error.lineno}: {error.msg}") from None
        except (Exception, SystemExit) as error:
            lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(self.path)]
            place = f"{self.path}, line {lines[-1]}" if lines else self.path
            raise InputError(f"{place}: {type(error).__name__}: {error}") from None
        if player is None:
            raise unknown(
                f"class in {self.path}", self.class_name, [n for n, c in classes.items() if hasattr(c, "act")]
            )
        if not callable(getattr(player, "act", None)):
            raise InputError(f"{self.path}: {self.class_name} needs a method act(self, view, rng)")
