"""A game from a user's file, or from an installed package."""

import hashlib
import re
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import create_model

from ...env.encoding import Encoding
from ...errors import InputError
from ...files import read_text
from ...specs import format_spec
from ...user_code import constructor_fields, load_class, users_errors
from .encoding import plain_encoding
from .game import PlainGame

_METHODS = ("start", "to_move", "legal_actions", "apply", "returns")


class UsersGame(PlainGame):
    """This is the base of the classes that are made for users' games. Their fields are the rules' own parameters."""

    rules_class: ClassVar[Any]
    source: ClassVar[str | None] = None
    loaded_from: ClassVar[str] = ""
    file: ClassVar[str]
    """This is what its file is called in a workspace, which tells its versions apart."""

    def make_rules(self) -> Any:
        with users_errors(self.file):
            rules = self.rules_class(**dict(self))
        if not isinstance(getattr(rules, "seats", None), int) or rules.seats < 2:
            raise InputError(f"{self.rules_class.__name__} needs `seats`, a whole number from 2")
        return rules

    @cached_property
    def encodings(self) -> tuple[Encoding, ...]:
        with users_errors(self.loaded_from or self.name):
            return (plain_encoding(self),)

    @property
    def spec(self) -> str:
        arguments = self.model_dump(mode="json", exclude_defaults=True)
        return format_spec(f"{self.file}:{self.rules_class.__name__}" if self.source else self.name, arguments)

    def __iter__(self) -> Any:
        return ((key, getattr(self, key)) for key in type(self).model_fields)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        """Its class is made at run time, so another process has to make that again."""
        if self.source:
            return _from_text, (self.source, self.rules_class.__name__, self.loaded_from, dict(self))
        return _from_package, (self.rules_class, self.name, dict(self))


def _from_text(source: str, class_name: str, file: str, arguments: dict[str, Any]) -> Any:
    return class_in_text(source, class_name, file)(**arguments)


def _from_package(rules: type, name: str, arguments: dict[str, Any]) -> Any:
    return game_class_for(rules, name)(**arguments)


def _digest(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()[:10]


def is_sound_copy(path: Path) -> bool:
    """Tell whether a workspace's copy of a game still has the hash that is in its name."""
    return path.is_file() and path.name.endswith(f".{_digest(path.read_bytes())}.py")


@cache
def game_class_for(rules: type, name: str, source: str | None = None) -> type[UsersGame]:
    """Make the `Game` class for a class of plain rules. One from a file comes with that file's `source`."""
    missing = [method for method in _METHODS if not callable(getattr(rules, method, None))]
    if missing:
        raise InputError(f"the game {rules.__name__} needs the methods {', '.join(missing)}")
    kind = create_model(rules.__name__, __base__=UsersGame, __doc__=rules.__doc__, **constructor_fields(rules))
    kind.name = name
    kind.rules_class = rules
    kind.source = source
    kind.win_lose = getattr(rules, "win_lose", False)
    kind.rules_version = getattr(rules, "version", 1)
    kind.file = f"{name}.{_digest((source or '').encode())}.py"
    return kind


@cache
def class_in_text(source: str, class_name: str | None, file: str) -> type[UsersGame]:
    """Run a file's text, and make the `Game` class for the rules that it defines."""
    rules = load_class(source.encode(), file, class_name, "legal_actions", fresh=False)
    snake_case_name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", rules.__name__).lower()
    kind = game_class_for(rules, snake_case_name, source)
    kind.loaded_from = file
    return kind


def class_in_file(path: Path, class_name: str | None) -> type[UsersGame]:
    return class_in_text(read_text(path), class_name, str(path))
