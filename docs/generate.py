"""Write the docs' tables of settings, flags and learners from the code. `make docs` runs this.

A page asks for a table with a line such as `<!-- generated: learner ppo holdem -->`. All that stands between it and the
next `<!-- end -->` is replaced. The tests fail while a page differs from what this would write.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python
from typer.main import get_command

from sparring.agents.built_in import BuiltIn
from sparring.agents.learning.registry import command_for, learner_names, learners_for
from sparring.agents.registry import BUILT_INS
from sparring.cli.flag_help import flags_of
from sparring.cli.groups import COMMAND_GROUPS
from sparring.cli.main import app
from sparring.engine import InputError, make_game
from sparring.engine.game import Game
from sparring.engine.games.registry import GAMES
from sparring.engine.specs import Settings, fields_of
from sparring.flows.jobs.registry import make_job

DOCS = Path(__file__).parent
EXAMPLES = DOCS.parent / "examples"
BLOCK = re.compile(r"<!-- generated: (?P<request>.+?) -->\n.*?<!-- end -->", re.DOTALL)
OTHER_GAMES = {
    "`holdem(players=6)`": "holdem(players=6)",
    "Your own, small: Bluff": str(EXAMPLES / "games" / "bluff.py"),
    "Your own, large: Pig": str(EXAMPLES / "games" / "pig.py"),
    "OpenSpiel's, small: Kuhn poker": 'openspiel(name="kuhn_poker")',
    "OpenSpiel's, large: connect four": 'openspiel(name="connect_four")',
}
EXPLOIT_METHODS = ("exact", "lbr", "learned")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Lay out a Markdown table."""
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in [header, *rows]]
    lines = [f"| {line} |" for line in lines]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def without_emphasis(text: str) -> str:
    """Keep a terminal's text from being read as Markdown's emphasis."""
    return text.replace("*", "\\*")


def value_text(value: Any) -> str:
    """Write a value as a spec would have it."""
    return "none" if value is None else f"`{json.dumps(to_jsonable_python(value))}`"


def default_text(field: FieldInfo) -> str:
    return "required" if field.is_required() else value_text(field.get_default(call_default_factory=True))


def meaning_of(kind: type[Settings], key: str) -> str:
    """Give a setting's description. A setting without one is a fault of its model."""
    description = fields_of(kind)[key].description
    if not description:
        raise ValueError(f"the setting {key} of {kind.name} needs a description")
    return description


def settings_table(kind: type[Settings], defaults: Mapping[str, Any], default_title: str = "Default") -> str:
    """List a model's settings. `defaults` replaces the model's own where new runs get others."""
    rows = [
        [f"`{key}`", value_text(defaults[key]) if key in defaults else default_text(field), meaning_of(kind, key)]
        for key, field in fields_of(kind).items()
    ]
    return table(["Setting", default_title, "Meaning"], rows)


def game_table(name: str) -> str:
    return settings_table(GAMES[name], {})


def agent_table(name: str) -> str:
    (agent,) = [agent for agent in BUILT_INS if agent.name == name]
    return settings_table(agent, {})


def games_played_by(agent: type[BuiltIn]) -> list[str]:
    return [name for name, game in GAMES.items() if agent.plays(game)]


def own_agents(game_name: str) -> list[type[BuiltIn]]:
    """List the built-in agents that play this game and no other."""
    return [agent for agent in BUILT_INS if games_played_by(agent) == [game_name]]


def agents_table(game_name: str) -> str:
    rows = []
    for agent in own_agents(game_name):
        settings = [
            f"`{key}` ({default_text(field)}): {meaning_of(agent, key)}" for key, field in fields_of(agent).items()
        ]
        rows.append([f"`{agent.name}`", agent.summary(), "<br>".join(settings)])
    return table(["Agent", "How it plays", "Settings, with their defaults"], rows)


@cache
def built_in_games() -> dict[str, Game]:
    """Make each built-in game with its default settings. OpenSpiel's games are among the others."""
    return {name: make_game(name) for name in GAMES if name != "openspiel"}


@cache
def fitting_learners(game_name: str) -> dict[str, Any]:
    found = learners_for(built_in_games()[game_name])
    return {name: learner for name, learner in found.items() if not isinstance(learner, InputError)}


def learner_table(name: str, game_name: str) -> str:
    """List a learner's settings, with the defaults that a new run gets in one game."""
    kind, defaults = fitting_learners(game_name)[name]
    return settings_table(kind, defaults, f"Default in `{game_name}`")


def with_subcommands(name: str) -> list[str]:
    """List a command and its subcommands. One that only gathers others is left out."""
    command = get_command(app).commands[name]
    subcommands = [f"{name} {subcommand}" for subcommand in getattr(command, "commands", ())]
    return subcommands if subcommands and not flags_of(name) else [name, *subcommands]


def flags_tables() -> str:
    """List every command's arguments and flags, under the headings of `sparring --help`."""
    parts = []
    for title, commands in COMMAND_GROUPS.items():
        parts.append(f"## {title}")
        for command in chain.from_iterable(map(with_subcommands, commands)):
            rows = [
                [f"`{flag.spelling}`", without_emphasis(flag.default), without_emphasis(flag.meaning)]
                for flag in flags_of(command)
            ]
            parts.append(f"### {command}")
            parts.append(table(["Argument", "Default", "Meaning"], rows) if rows else "It takes no arguments.")
    return "\n\n".join(parts)


def is_accepted(kind: str, **spec: Any) -> bool:
    """Tell whether a command would accept a job, by building it. Nothing is run."""
    try:
        make_job(kind, spec)
    except InputError:
        return False
    return True


def can_learn(game_spec: str, learner: str) -> bool:
    """Tell whether a learner fits a game."""
    if learner == "imitation":  # its job would need a file of each game's records, so only the learner is asked
        return not isinstance(learners_for(make_game(game_spec))[learner], InputError)
    return is_accepted(command_for(learner), game=game_spec, method=learner)


def fit_table(columns: Sequence[str], fits: Callable[[str, str], bool]) -> str:
    """Mark, for each game's spec, the columns that fit it."""
    games = {f"`{name}`": name for name in built_in_games()} | OTHER_GAMES
    rows = [[title, *("yes" if fits(spec, column) else "" for column in columns)] for title, spec in games.items()]
    return table(["Game", *(f"`{column}`" for column in columns)], rows)


def learners_by_game() -> str:
    """Tabulate which learners fit which game. Exploiters and a game's own learners have no column."""
    names_by_game = [learner_names(game) for game in built_in_games().values()]
    common = set(names_by_game[0]).intersection(*names_by_game)
    columns = [name for name in names_by_game[0] if name in common and command_for(name) != "exploit"]
    return fit_table(columns, can_learn)


def can_exploit(game_spec: str, method: str) -> bool:
    """Tell whether a method of `exploit` fits a game, given an agent that states its probabilities."""
    return is_accepted("exploit", game=game_spec, agent="random", method=method)


def exploiters_by_game() -> str:
    """Tabulate which methods of `exploit` fit which game."""
    return fit_table(EXPLOIT_METHODS, can_exploit)


TABLES: dict[str, Callable[..., str]] = {
    "game": game_table,
    "agent": agent_table,
    "agents": agents_table,
    "learner": learner_table,
    "flags": flags_tables,
    "learners-by-game": learners_by_game,
    "exploiters-by-game": exploiters_by_game,
}


def regenerated(text: str) -> str:
    """Give a page's text with each of its generated blocks written anew."""

    def block(found: re.Match[str]) -> str:
        kind, *arguments = found["request"].split()
        return f"<!-- generated: {found['request']} -->\n\n{TABLES[kind](*arguments)}\n\n<!-- end -->"

    return BLOCK.sub(block, text)


if __name__ == "__main__":
    for page in sorted(DOCS.rglob("*.md")):
        page.write_text(regenerated(page.read_text()))
