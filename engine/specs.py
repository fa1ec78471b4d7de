"""Spec strings, `name(key=literal, ...)`, and the settings models that check them."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from .errors import InputError, located, unknown
from .limits import MAX_DIGITS, TOO_LONG, check_text, check_value

MAX_SPEC_LENGTH = 20_000
_LARGEST_WHOLE_FLOAT = 1e15
"""A float from this size on is written as a float, even if it is whole."""
_WORDS = {"true": True, "false": False, "none": None, "null": None}
MODELS = "models:/"
"""This starts the address of an agent in MLflow's registry."""

_PATH_SPEC = re.compile(r"(?P<path>.+?)\s*(?::\s*(?P<call>\w+\s*(?:\(.*\))?)|(?P<bare>\(\s*\w+\s*=.*\)))?", re.DOTALL)
_Model = TypeVar("_Model", bound=BaseModel)


def plain_name(name: str) -> str:
    """Write a name in its standard form, since case, spaces and `-` for `_` do not matter in names."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def check_spec(text: str) -> None:
    """Refuse a spec that is past the limits, before anything tries to read it."""
    if len(text) > MAX_SPEC_LENGTH:
        raise InputError(f"a spec can be at most {MAX_SPEC_LENGTH:,} characters long")
    if any(len(digits) > MAX_DIGITS for digits in re.findall(r"\d+", text)):
        raise InputError(TOO_LONG)
    check_text(text)


def parse_spec(text: str) -> tuple[str, dict[str, Any]]:
    """Split a spec into its name, as it was typed, and its arguments."""
    check_spec(text)
    name, bracket, rest = text.partition("(")
    if not bracket:
        return name.strip(), {}
    source = f"f({rest}".strip()
    call = _expression(source)
    if call is None:  # text that is pasted between quotes, such as a range, may have line breaks
        source = " ".join(line.strip() for line in source.splitlines())
        call = _expression(source)
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name) or call.args:
        raise InputError(f"cannot read {text!r}: write it as name(key=value, ...), with text values in quotes")
    arguments: dict[str, Any] = {}
    for keyword in call.keywords:
        if keyword.arg is None or keyword.arg in arguments:
            raise InputError(f"cannot read {text!r}: give each key once, as key=value")
        with located(f"{name.strip()}: {keyword.arg}"):
            arguments[keyword.arg] = _literal(keyword.value, source)
            check_value(arguments[keyword.arg])
    return name.strip(), arguments


def _expression(source: str) -> ast.expr | None:
    try:
        return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def split_path(spec: str) -> tuple[str, str] | None:
    """Split the spec of a user's file or folder into its path and its `Class(arguments)`, or return None for a name.

    A path has a slash, or a suffix such as .py.
    """
    check_spec(spec)
    found = _PATH_SPEC.fullmatch(spec.strip())
    if not found or spec.lstrip().startswith(("@", MODELS)):
        return None
    is_path = "/" in found["path"] or re.search(r"\.[a-zA-Z]\w*$", found["path"])
    if not is_path:
        return None
    return found["path"], found["call"] or found["bare"] or ""


def _literal(node: ast.expr, source: str) -> Any:
    """Read a number, text, a boolean or a list. A bare word is text."""
    match node:
        case ast.Name(id=word):
            return _WORDS.get(word.lower(), word)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item, source) for item in items]
        case ast.Constant(value=int() | float() | str() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
    raise InputError(f"{ast.get_source_segment(source, node)} is not a number, a list or text in quotes")


def format_spec(name: str, arguments: Mapping[str, Any]) -> str:
    """Write a spec, with its keys sorted. This is the inverse of `parse_spec`."""
    pairs = [f"{key}={json.dumps(_tidy(value), ensure_ascii=False)}" for key, value in sorted(arguments.items())]
    return f"{name}({', '.join(pairs)})" if pairs else name


def _tidy(value: Any) -> Any:
    """Turn whole floats into integers and tuples into lists, so that equal settings are written alike."""
    if isinstance(value, list | tuple):
        return [_tidy(item) for item in value]
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_WHOLE_FLOAT
    return int(value) if is_whole else value


def _as_json(value: Any) -> Any:
    """Convert what Python callers may pass and JSON lacks: NumPy's numbers and arrays, ranges and paths."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return list(value) if isinstance(value, range) else str(value)


def fields_of(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """Return a model's fields by the keys that users write."""
    return {field.alias or key: field for key, field in model.model_fields.items()}


def validate(model: type[_Model], values: Mapping[str, Any]) -> _Model:
    """Build a model from a user's keys and values, or name the first thing wrong with them."""
    check_value(values)
    plain = {plain_name(key): value for key, value in values.items()}
    if len(plain) < len(values):
        raise InputError("a key is given twice")
    extra = [key for key in plain if key not in fields_of(model)]
    if extra and model.model_config.get("extra") == "forbid":
        raise unknown("key", extra[0], fields_of(model))
    for key, field in fields_of(model).items():  # one of a few fixed words is a name too
        is_word = get_origin(field.annotation) is Literal and isinstance(plain.get(key), str)
        if is_word and plain[key] not in get_args(field.annotation):
            plain[key] = plain[key].strip().lower()
    try:
        # As JSON, strict mode lets a list fill a tuple but still refuses true or "1" for a number.
        return model.model_validate_json(
            json.dumps({key: _tidy(value) for key, value in plain.items()}, default=_as_json), strict=True
        )
    except ValidationError as error:
        raise InputError(_first_problem(error)) from None


def _first_problem(error: ValidationError) -> str:
    """Word the first of Pydantic's complaints for a user."""
    first = error.errors()[0]
    key = f"{first['loc'][0]}" if first["loc"] else ""
    if first["type"] == "missing" and len(first["loc"]) == 1:
        return f"{key} is required"
    if first["type"] == "value_error":
        reason = first["ctx"]["error"]
        return f"{key}: {reason}" if key else f"{reason}"
    problem = first["msg"].removeprefix("Input ")
    return f"{key} {problem[0].lower()}{problem[1:]} (got {first['input']!r})"


class Settings(BaseModel):
    """This is the base of whatever users name in a spec string. Its fields are the spec's keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
    name: ClassVar[str]

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """Build it from a user's keys and values, or raise InputError."""
        with located(cls.name):
            return validate(cls, arguments)

    def changed(self, arguments: Mapping[str, Any]) -> Self:
        """Return a checked copy with these settings changed."""
        return self.from_arguments({**self.model_dump(mode="json"), **arguments}) if arguments else self

    @classmethod
    def summary(cls) -> str:
        """Return the first line of the class's docstring, which `sparring list` shows."""
        return (cls.__doc__ or "").strip().partition("\n")[0]

    @property
    def spec(self) -> str:
        """The canonical spec. Defaults are left out, so a key added later changes no stored identity."""
        return format_spec(self.name, self.model_dump(mode="json", exclude_defaults=True))
