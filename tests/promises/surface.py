"""Sparring's surface is all that a user's program can rely on: commands, keys, signatures, tables and URLs.

It is a dict of sections. A section maps each of its things, such as a command, to that thing's parts, such as flags.
A part's value is its default or its type, or else REQUIRED.
"""

import dataclasses
import importlib
import inspect
import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic_core import to_jsonable_python
from typer.main import get_command

from sparring.agents.learning.registry import learner_names, method_class
from sparring.agents.registry import agents_for
from sparring.cli.main import app
from sparring.engine import make_game
from sparring.engine.games.registry import all_games
from sparring.engine.specs import fields_of
from sparring.flows.jobs.registry import JOBS

REQUIRED = "(required)"
VARIES = "(varies)"
PRESENT = "(present)"
EXAMPLES = Path(__file__).parents[2] / "examples"
PACKAGES = ("sparring.engine", "sparring.agents", "sparring.agents.toolkit", "sparring.infra", "sparring.flows")
POSITION_METHODS = ("nim", "from_edges", "bipartite", "beneath", "covers", "__add__", "__sub__")
JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
MAPS = ("parameters", "house_agents", "spec", "versions", "rows", "default", "settings", "other_learners", "skipped")
"""The keys within these objects depend on the data."""

ECHOING_BOT = """#!/bin/sh
while read -r request; do
    echo "$request" >&2
    echo '{"observes": true, "action": "fold"}'
done
"""


def breaks(released, today):
    """List each way in which a program that was written for the released surface could fail on today's."""
    found = []
    for section, things in released.items():
        for thing, parts in things.items():
            place = f"{section}: {thing}"
            if thing in today[section]:
                found += [f"{place}: {change}" for change in _changes(parts, today[section][thing])]
            else:
                found.append(f"{place} is gone")
    return found


def _changes(released, today):
    for part, value in released.items():
        if part not in today:
            yield f"{part} is gone"
        elif value not in (REQUIRED, today[part]):
            yield f"{part} was {value!r}, and is {today[part]!r}"
    for part, value in today.items():
        if value == REQUIRED and part not in released:
            yield f"{part} is new, and required"


def freeze(surface, path):
    """Write a surface to a new file, with a line for each thing."""
    sections = []
    for section, things in surface.items():
        lines = [f"  {json.dumps(thing)}: {json.dumps(parts)}" for thing, parts in things.items()]
        sections.append(f" {json.dumps(section)}: {{\n" + ",\n".join(lines) + "\n }")
    with path.open("x") as file:
        file.write("{\n" + ",\n".join(sections) + "\n}\n")


def commands():
    """Describe each command's arguments by their places, and its flags by their names."""
    return dict(_commands_under(get_command(app), "sparring"))


def _commands_under(command, name):
    parts = {}
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for place, argument in enumerate(arguments, start=1):
        parts[f"argument {place}"] = REQUIRED if argument.required else PRESENT
        if argument.nargs == -1:
            parts[f"argument {place} repeats"] = PRESENT
    for option in command.params:
        if option.param_type_name == "option":
            parts |= _flags_of(option)
    yield name, parts
    for word, subcommand in getattr(command, "commands", {}).items():
        yield from _commands_under(subcommand, f"{name} {word}")


def _flags_of(option):
    parts = {}
    for flag in (*option.opts, *option.secondary_opts):
        if option.is_flag:
            parts[flag] = "(switch)"
        else:
            parts[flag] = REQUIRED if option.required else to_jsonable_python(option.default)
        if option.multiple:
            parts[f"{flag} repeats"] = PRESENT
    return parts


def defaults_of(model):
    """Return the default of each key that a user can give a settings model, and the words that it may choose from."""
    defaults = {}
    for key, field in fields_of(model).items():
        if field.is_required():
            defaults[key] = REQUIRED
        else:
            defaults[key] = VARIES if field.default_factory else to_jsonable_python(field.default)
        defaults |= {f"{key}={choice}": PRESENT for choice in _choices_in(field.annotation)}
    return defaults


def _choices_in(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [choice for inner in get_args(annotation) for choice in _choices_in(inner)]


def job_keys():
    return {kind: defaults_of(job.spec_model) for kind, job in JOBS.items()}


def game_and_agent_keys(sparring):
    """Describe the settings of each game and of the agents that play it, and name the house's agents."""
    things = {"house agents": sparring("list", "--json").json["house_agents"]}
    for name, game in all_games().items():
        agents = agents_for(game)
        things[name] = defaults_of(game)
        things[f"agents of {name}"] = dict.fromkeys(agents, PRESENT)
        things |= {agent: defaults_of(kind) for agent, kind in agents.items()}
    return things


def learner_keys():
    """Describe each learner's settings, under their former names too, in every game that has learners of its own."""
    things = {}
    for game in map(make_game, ("kuhn_poker", "holdem", "unit_war")):
        for name in learner_names(game):
            kind = method_class(name, game)
            defaults = defaults_of(kind)
            renamed = getattr(kind.learner_class, "renamed_settings", {})
            things[f"{name} in {game.name}"] = defaults | {old: defaults[new] for old, new in renamed.items()}
    return things


def python_names(packages=PACKAGES):
    """Describe the parameters of each public function and class, and of the methods that the docs name."""
    named = {}
    for package in map(importlib.import_module, packages):
        named |= {f"{package.__name__}.{name}": getattr(package, name) for name in package.__all__}
    game = make_game("unit_war")
    state = game.new_state(1)
    agent = named["sparring.agents.make_agent"](game, "random")
    named |= {f"Position.{name}": getattr(named["sparring.engine.Position"], name) for name in POSITION_METHODS}
    named |= {f"state.{name}": getattr(state, name) for name in ("view", "apply", "returns")}
    named |= {"game.new_state": game.new_state, "agent.new_player": agent.new_player}
    named["player.act"] = agent.new_player(game).act
    named["sparring.flows.Result"] = named["sparring.flows.Result"].to_dict  # users never make one
    return {name: _parameters_of(value) for name, value in named.items()}


def _parameters_of(function):
    if inspect.isclass(function) and issubclass(function, Exception):
        return {base.__name__: PRESENT for base in function.__mro__ if base.__module__ == "builtins"}
    parts = {}
    for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items(), start=1):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            parts[parameter.kind.description] = PRESENT
            continue
        if parameter.kind is not parameter.KEYWORD_ONLY:
            parts[f"argument {place}"] = name
        if parameter.default is parameter.empty:
            parts[name] = REQUIRED
        else:
            parts[name] = to_jsonable_python(parameter.default, fallback=lambda _: VARIES)
    return parts


def report_keys():
    """Describe the JSON of each kind of job by its schema, which also knows the keys of lists that are often empty."""
    things = {}
    for kind, job in JOBS.items():
        schema = job.report_model.model_json_schema(mode="serialization")
        things[kind] = dict(_keys_in_schema(schema, schema.get("$defs", {})))
    return things


def _keys_in_schema(schema, definitions, prefix=""):
    for form in _forms_of(schema, definitions):
        if form.get("type") == "array":
            yield from _keys_in_schema(form.get("items", {}), definitions, prefix)
        for key, inner in form.get("properties", {}).items():
            types = {each.get("type", "any").replace("integer", "number") for each in _forms_of(inner, definitions)}
            yield prefix + key, " or ".join(sorted(types - {"null"}))
            yield from _keys_in_schema(inner, definitions, f"{prefix}{key}.")


def _forms_of(schema, definitions):
    """List the alternatives of a schema, with its references followed."""
    if "$ref" in schema:
        return _forms_of(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return [form for alternative in schema["anyOf"] for form in _forms_of(alternative, definitions)]
    return [schema]


def keys_in(value, prefix=""):
    """Return the type of each key that has a value in some JSON. Nested keys are joined by dots."""
    keys = {}
    if isinstance(value, list):
        for item in value:
            keys |= keys_in(item, prefix)
    elif isinstance(value, dict):
        for key, inner in value.items():
            if inner is not None:
                keys[prefix + key] = JSON_TYPES[type(inner)]
            if key not in MAPS:
                keys |= keys_in(inner, f"{prefix}{key}.")
    return keys


def printed_keys(sparring, command_lines):
    """Describe the JSON that commands print, by running them."""
    return {name: keys_in(sparring(*arguments, "--json").json) for name, arguments in command_lines.items()}


def bot_protocol(sparring, folder):
    """Describe each game's view, the lines that a program reads, and what `check` says of its fault."""
    things = {}
    for name, game in all_games().items():
        fields = dataclasses.fields(game.view_class)
        things[f"view of {name}"] = {field.name: PRESENT for field in fields if field.repr}  # no bot sees the others
    program = folder / "echo.sh"
    program.write_text(ECHOING_BOT)
    program.chmod(0o755)
    report = json.loads(sparring("check", "unit_war", program, "--deals", 4, "--seed", 1, "--json").out)
    things["requests"] = keys_in([json.loads(line) for line in report["printed"].splitlines()])
    things["check"] = keys_in(report)
    return things


def tables(sparring):
    """Describe each result table's columns by their SQL types."""
    sql = "SELECT table_name, column_name, data_type FROM information_schema.columns ORDER BY 1, ordinal_position"
    things = {}
    for row in sparring("sql", sql, "--json").json["rows"]:
        things.setdefault(row["table_name"], {})[row["column_name"]] = row["data_type"]
    return things
