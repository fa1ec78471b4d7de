"""A learner's class with its settings, as a spec names it."""

import hashlib
import inspect
import json
import re
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

from pydantic import ConfigDict, Field, create_model

from ...engine.errors import InputError, StoppedError, located
from ...engine.specs import Settings, fields_of, plain_name, validate
from ...engine.user_code import load_class, users_errors
from .interface import REQUIRED_METHODS, Tensors, attribute
from .metrics import Metric
from .packing import unpack

ENCODING_KEY = "encoding_version"
_ENCODING_FIELD = Annotated[
    int, Field(ge=1, description="The version of the game's observations and actions that it learns from")
]
_SPARRINGS_FOLDER = str(Path(__file__).parents[2])
_HASH_DIGITS = 10
_LONGEST_STEM = 60


class LearnerError(Exception):
    """A user's learner raised, or broke its contract. The message has the traceback from the user's code on."""


@dataclass(frozen=True)
class Source:
    """The file that a user's learner is in, as it was when it was read."""

    content: bytes
    path: str
    """This is where the file was read from, which tracebacks show."""
    stem: str

    @property
    def file(self) -> str:
        """Return the name of the file's stored copy. It has a hash of the content, which tells versions apart."""
        return f"{self.stem}.{hashlib.sha256(self.content).hexdigest()[:_HASH_DIGITS]}.py"


class Method(Settings):
    """A learner's class together with values for its settings.

    `method_class_for` makes a subclass for each learner, with a field for each parameter of its `__init__`. The field
    for `width` is called `setting_width`, so that no parameter can clash with a member of this class.
    """

    model_config = ConfigDict(serialize_by_alias=True)

    learner_class: ClassVar[Any]
    source: ClassVar[Source | None]
    """This is the file of a user's learner. Built-in and installed learners have none."""
    is_built_in: ClassVar[bool]
    parameter_names: ClassVar[dict[str, str]]
    """For each key of a spec, this is the parameter's own spelling."""
    metrics: ClassVar[dict[str, Metric]]

    @classmethod
    def current_keys(cls, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Return the arguments under the settings' present names. A renamed setting still accepts its old name."""
        renamed = attribute(cls.learner_class, "renamed_settings")
        current = {renamed.get(plain_name(key), plain_name(key)): value for key, value in arguments.items()}
        if len(current) < len(arguments):
            raise InputError(f"{cls.name}: a key is given twice")
        return current

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        return super().from_arguments(cls.current_keys(arguments))

    @classmethod
    def fixed_keys(cls) -> list[str]:
        """List the settings that cannot change when training is continued."""
        keys = [*map(plain_name, attribute(cls.learner_class, "fixed_settings")), ENCODING_KEY]
        return [key for key in keys if key in fields_of(cls)]

    @property
    def settings(self) -> dict[str, Any]:
        """Return the value of every setting, by the key that users write."""
        return {key: getattr(self, f"setting_{key}") for key in fields_of(type(self))}

    @property
    def encoding_version(self) -> int | None:
        version: int | None = self.settings.get(ENCODING_KEY)
        return version

    def create(self) -> Any:
        """Make the learner. What a user's constructor raises is taken for a refusal of the settings."""
        given = {key: value for key, value in self.settings.items() if f"setting_{key}" in self.model_fields_set}
        arguments = {self.parameter_names[key]: value for key, value in given.items() if key != ENCODING_KEY}
        with users_errors(self.file_name()):
            return self.learner_class(**arguments)

    def for_this_machine(self) -> Self:
        """Return the method with `device=cpu` if its setting `device` names a GPU and there is none here."""
        if not str(self.settings.get("device")).startswith("cuda"):
            return self
        import torch

        return self if torch.cuda.is_available() else self.model_copy(update={"setting_device": "cpu"})

    @classmethod
    def has_own_weights(cls) -> bool:
        """Tell whether the learner plays from a part of its state, which its method `weights` gives."""
        return cls.is_built_in or hasattr(cls.learner_class, "load_weights")

    @classmethod
    def has_population(cls) -> bool:
        """Tell whether the learner's agent is a mixture of the members that its method `population` gives."""
        return callable(getattr(cls.learner_class, "population", None))

    def load_weights(self, learner: Any, weights: Tensors) -> None:
        """Give a started learner some weights. For one without weights of its own, those are a whole state."""
        load = learner.load_weights if self.has_own_weights() else learner.load
        load(unpack(weights))

    @classmethod
    def file_name(cls) -> str:
        """Return the path of the learner's file, by which its frames in a traceback are recognised."""
        return cls.source.path if cls.source else inspect.getfile(cls.learner_class)

    @classmethod
    @contextmanager
    def blaming_user(cls) -> Iterator[None]:
        """Turn whatever a user's learner raises into a LearnerError."""
        try:
            yield
        except (StoppedError, LearnerError):
            raise
        except (Exception, SystemExit) as error:
            if cls.is_built_in:
                raise
            raise LearnerError(_users_traceback(error, cls.learner_class.__name__, cls.file_name())) from error

    def __reduce__(self) -> tuple[Callable[..., "Method"], tuple[Any, ...]]:
        """Tell another process how to make this method. Its class is made at run time, so it cannot be imported."""
        settings = self.model_dump(mode="json", exclude_defaults=True)
        if self.source:
            return _from_source, (self.source, self.learner_class.__name__, settings)
        return _from_class, (self.learner_class, self.name, self.is_built_in, settings)


def _from_source(source: Source, class_name: str, settings: dict[str, Any]) -> Method:
    return method_in_source(source, class_name).from_arguments(settings)


def _from_class(learner: type, name: str, is_built_in: bool, settings: dict[str, Any]) -> Method:
    return method_class_for(learner, name, is_built_in=is_built_in).from_arguments(settings)


def _users_traceback(error: BaseException, class_name: str, file: str) -> str:
    """Write an error's traceback from the user's first frame on, without Sparring's own frames."""
    frames = traceback.extract_tb(error.__traceback__)
    first = next((place for place, frame in enumerate(frames) if frame.filename == file), len(frames))
    shown = [frame for frame in frames[first:] if frame.filename == file or not _is_sparrings(frame.filename)]
    summary = f"{type(error).__name__}: {error}"
    if not shown:
        return f"in {class_name}, {summary}"
    lines = "".join(traceback.format_list(shown))
    return f"{class_name} raised an error.\nTraceback (most recent call last):\n{lines}{summary}"


def _is_sparrings(file: str) -> bool:
    return file.startswith(tuple(f"{_SPARRINGS_FOLDER}/{folder}/" for folder in ("engine", "agents", "flows")))


def _is_plain(annotation: Any) -> bool:
    """Tell whether a spec can give a value of this type."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if origin is Annotated:
        return _is_plain(arguments[0])
    if origin in (Union, UnionType, tuple, list):
        return all(argument is ... or _is_plain(argument) for argument in arguments)
    return origin is Literal or annotation in (bool, int, float, str, type(None))


def _type_of(parameter: inspect.Parameter) -> Any:
    """Return the type that a setting accepts. Without a plain annotation, its default decides."""
    if _is_plain(parameter.annotation):
        return parameter.annotation
    if isinstance(parameter.default, bool):
        return bool
    if isinstance(parameter.default, int | float):
        return float | int | None
    return Any


def _is_setting(parameter: inspect.Parameter) -> bool:
    """Tell whether a spec can set a parameter. One whose default is a function or the like keeps that default."""
    if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
        return False
    try:
        json.dumps(None if parameter.default is parameter.empty else parameter.default)
    except (TypeError, ValueError):
        return False
    return True


def _parameters_of(learner: type) -> dict[str, inspect.Parameter]:
    """Return the parameters of a learner's `__init__` that are settings, by their keys in a spec."""
    try:
        signature = inspect.signature(learner, eval_str=True)
    except (NameError, AttributeError, SyntaxError):  # an annotation that only a type checker can read
        signature = inspect.signature(learner)
    return {plain_name(name): parameter for name, parameter in signature.parameters.items() if _is_setting(parameter)}


def _declared_metrics(learner: type) -> dict[str, Metric]:
    declared = attribute(learner, "metrics")
    if not isinstance(declared, Mapping) or not all(isinstance(about, Mapping | Metric) for about in declared.values()):
        raise InputError(f'{learner.__name__}.metrics must be a dict such as {{"loss": {{"title": "Loss"}}}}')
    metrics = {}
    for name, about in declared.items():
        with located(f"{learner.__name__}.metrics[{name!r}]"):
            metrics[str(name)] = about if isinstance(about, Metric) else validate(Metric, about)
    return metrics


def _check_methods(learner: type, is_built_in: bool) -> None:
    """Raise InputError if a learner lacks a method that it needs."""
    wanted = [*REQUIRED_METHODS, "agent" if is_built_in else "probabilities"]
    if callable(getattr(learner, "population", None)):
        wanted.append("load_weights")
    elif is_built_in or hasattr(learner, "load_weights"):
        wanted.append("weights")
    missing = [method for method in wanted if not callable(getattr(learner, method, None))]
    if missing:
        raise InputError(
            f"the learner {learner.__name__} needs the methods {', '.join(missing)}; see docs/own-learner.md"
        )


@cache
def method_class_for(
    learner: type, name: str, *, source: Source | None = None, is_built_in: bool = False
) -> type[Method]:
    """Make the subclass of `Method` for a learner's class, or raise InputError if that class is no learner."""
    _check_methods(learner, is_built_in)
    parameters = _parameters_of(learner)
    if ENCODING_KEY in parameters:
        raise InputError(f"{learner.__name__} needs another name for its parameter {ENCODING_KEY}, which is Sparring's")
    fields: dict[str, Any] = {}
    for key, parameter in parameters.items():
        default = ... if parameter.default is parameter.empty else parameter.default  # Pydantic's mark for "required"
        fields[f"setting_{key}"] = _type_of(parameter), Field(default, alias=key)
    if attribute(learner, "uses_encoding"):
        fields[f"setting_{ENCODING_KEY}"] = _ENCODING_FIELD, Field(1, alias=ENCODING_KEY)
    kind = create_model(learner.__name__, __base__=Method, __doc__=inspect.getdoc(learner) or "", **fields)
    kind.name = name
    kind.learner_class = learner
    kind.source = source
    kind.is_built_in = is_built_in
    kind.parameter_names = {key: parameter.name for key, parameter in parameters.items()}
    kind.metrics = _declared_metrics(learner)
    return kind


def method_in_source(source: Source, class_name: str | None) -> type[Method]:
    """Load a user's learner. Without a name it is the file's one class that has a method `probabilities`."""
    learner = load_class(source.content, source.path, class_name, "probabilities", fresh=False)
    return method_class_for(learner, f"{source.file}:{learner.__name__}", source=source)


def source_of(content: bytes, path: Path) -> Source:
    """Describe a learner's file. Its stem is made safe for a spec, and loses the hash that a stored copy's has."""
    stem = re.sub(rf"\.[0-9a-f]{{{_HASH_DIGITS}}}$", "", path.stem)
    safe_stem = re.sub(r"[^A-Za-z0-9]+", "_", stem)[:_LONGEST_STEM]
    return Source(content, str(path), safe_stem or "learner")


def lineage(method_name: str) -> str:
    """Return the part of a learner's name that stays when its file is edited or moved, which is the class's name."""
    return method_name.rpartition(":")[2]
