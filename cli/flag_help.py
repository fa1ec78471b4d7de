"""The help of the commands: each argument and flag with its meaning and its default. The docs show the same."""

import inspect
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from typer import Typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption
from typer.main import get_command

from .flag_defaults import default_of
from .groups import COMMAND_GROUPS

if TYPE_CHECKING:
    from typer._click import Command, Context, HelpFormatter


class Flag(NamedTuple):
    """An argument or a flag of a command, as its help describes it."""

    spelling: str
    """This is how it is typed, such as `GAME` or `--deals N`."""
    default: str
    """This is what holds when it is left out. It is empty if there is nothing to say."""
    meaning: str


def flags_of(name: str) -> list[Flag]:
    """List the arguments and flags of a command such as `tournament` or `schedule add`, without `--help`."""
    from .main import app  # that module imports this one

    command = get_command(app)
    for word in name.split():
        assert isinstance(command, TyperGroup)
        command = command.commands[word]
    return _flags(name, command)


def summary_of(command: "Command") -> str:
    """Return the first line of a command's help, which says what it does."""
    return inspect.cleandoc(command.help or "").partition("\n")[0]


def use_own_help(commands: Typer) -> None:
    """Make these commands, and those of all their groups, show this module's help in place of Typer's."""
    for command in commands.registered_commands:
        command.cls = _CommandWithHelp
    for group in commands.registered_groups:
        assert group.typer_instance
        group.cls = GroupWithHelp
        use_own_help(group.typer_instance)


def _flags(name: str, command: "Command") -> list[Flag]:
    flags = []
    for parameter in command.params:
        assert isinstance(parameter, TyperArgument | TyperOption)
        flags.append(Flag(_spelling(parameter), _default_text(name, parameter), parameter.help or ""))
    return flags


def _spelling(parameter: TyperArgument | TyperOption) -> str:
    placeholder = parameter.metavar or str(parameter.name).upper()
    if isinstance(parameter, TyperArgument):
        return placeholder
    names = ", ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {placeholder}"


def _default_text(command_name: str, parameter: TyperArgument | TyperOption) -> str:
    """Take the words that are declared with a flag, or else its own default, or else that of the code it is for."""
    if isinstance(parameter.show_default, str):
        return parameter.show_default
    if parameter.required:
        return ""
    default: Any = parameter.default
    if default is None:
        default = default_of(command_name, str(parameter.name))
    if default is None or default is False or default in ([], {}):
        return ""
    if default is True:
        return parameter.opts[0]
    from ..engine.formatting import number_text

    return number_text(default) if isinstance(default, float) else str(default)


def _command_name(context: "Context") -> str:
    """Return the words after `sparring` that lead to a command, such as `schedule add`."""
    if context.parent is None:
        return ""
    return f"{_command_name(context.parent)} {context.info_name}".strip()


def _write_section(formatter: "HelpFormatter", title: str, rows: Iterable[tuple[str, str]]) -> None:
    listed = list(rows)
    if listed:
        with formatter.section(title):
            formatter.write_dl(listed)


def _write_flags(formatter: "HelpFormatter", context: "Context") -> None:
    arguments: dict[str, str] = {}
    options: dict[str, str] = {}
    for flag in _flags(_command_name(context), context.command):
        section = options if flag.spelling.startswith("-") else arguments
        section[flag.spelling] = f"{flag.meaning} [default: {flag.default}]" if flag.default else flag.meaning
    options["--help"] = "Show this help."
    _write_section(formatter, "Arguments", arguments.items())
    _write_section(formatter, "Options", options.items())


class _CommandWithHelp(TyperCommand):
    """A command whose help looks its flags' defaults up, which it does only when the help is shown."""

    def collect_usage_pieces(self, ctx: "Context") -> list[str]:
        arguments = [_spelling(parameter) for parameter in self.params if isinstance(parameter, TyperArgument)]
        return [*arguments, "[OPTIONS]"]

    def format_options(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        _write_flags(formatter, ctx)


class GroupWithHelp(TyperGroup):
    """A command with subcommands, whose help gives each one's whole summary. `sparring` lists its own by group."""

    def format_options(self, ctx: "Context", formatter: "HelpFormatter") -> None:
        groups = COMMAND_GROUPS if ctx.parent is None else {"Commands": list(self.commands)}
        width = max(map(len, self.commands))  # so that the summaries of all groups are in line
        for title, names in groups.items():
            _write_section(formatter, title, ((name.ljust(width), summary_of(self.commands[name])) for name in names))
        _write_flags(formatter, ctx)
