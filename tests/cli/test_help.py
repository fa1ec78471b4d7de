"""`sparring --help`, each command's own help, and `--version`."""

import re
import subprocess
import sys
import tomllib

import pytest
from typer.main import get_command

from sparring.cli.flag_help import Flag, flags_of, summary_of
from sparring.cli.groups import COMMAND_GROUPS
from sparring.cli.main import app
from sparring.flows.jobs.tournament import TournamentSpec

TOP_LEVEL = get_command(app).commands
COMMANDS = TOP_LEVEL | {
    f"{name} {word}": subcommand
    for name, command in TOP_LEVEL.items()
    for word, subcommand in getattr(command, "commands", {}).items()
}
HEAVY = {"numpy", "numba", "pandas", "pydantic", "prefect", "mlflow", "duckdb", "streamlit", "altair"}


def default_in(command, spelling):
    (flag,) = [flag for flag in flags_of(command) if flag.spelling == spelling]
    return flag.default


def test_every_command_is_in_exactly_one_group():
    assert sorted(name for names in COMMAND_GROUPS.values() for name in names) == sorted(TOP_LEVEL)


def test_each_command_has_its_whole_summary_on_one_line_under_its_group(sparring, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = [" ".join(line.split()) for line in sparring("--help").out.splitlines()]
    for title, names in COMMAND_GROUPS.items():
        first = lines.index(f"{title}:") + 1
        assert lines[first : first + len(names)] == [f"{name} {summary_of(TOP_LEVEL[name])}" for name in names]


def heavy_imports(*arguments):
    call = f"app({list(arguments)}, standalone_mode=False)"
    code = f"import sys; from sparring.cli.main import app; {call}; print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    return HEAVY.intersection(printed.splitlines()[-1].split())


def test_the_list_of_commands_imports_nothing_heavy():
    assert heavy_imports("--help") == set()


def test_a_commands_help_imports_the_models_only_if_it_has_defaults_to_look_up():
    assert heavy_imports("sql", "--help") <= {"pydantic"}  # Typer itself reads arguments with it


def test_the_version_is_the_packages(sparring, repository):
    version = tomllib.loads((repository / "pyproject.toml").read_text())["project"]["version"]
    assert sparring("--version").out == f"sparring {version}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_every_flag_is_explained_and_types_no_default_by_hand(name, sparring):
    printed = "".join(sparring(*name.split(), "--help").out.split())
    for flag in flags_of(name):
        assert flag.meaning.endswith("."), flag
        assert "[default" not in flag.meaning, flag
        assert "".join(f"{flag.spelling} {flag.meaning}".split()) in printed
    in_words = [parameter.show_default for parameter in COMMANDS[name].params]
    assert not [words for words in in_words if re.search(r"\d", str(words))]


def test_a_changed_default_of_a_model_shows_in_the_help(sparring, monkeypatch):
    assert default_in("tournament", "--deals N") == "10000"
    monkeypatch.setattr(TournamentSpec.model_fields["deals"], "default", 4321)
    assert default_in("tournament", "--deals N") == "4321"
    assert "[default: 4321]" in " ".join(sparring("tournament", "--help").out.split())


def test_a_default_that_is_in_no_model_follows_its_constant(monkeypatch):
    monkeypatch.setattr("sparring.flows.jobs.evolve.DEFAULT_EPOCHS", 77)
    assert default_in("evolve", "--epochs N") == "77, unless --minutes is given"


def test_a_shared_flag_has_each_commands_own_default():
    defaults = [default_in(command, "--move-seconds SECONDS") for command in ("tournament", "check", "table")]
    assert defaults == ["5", "5", "60"]


def test_the_flags_of_a_subcommand_are_listed_in_order():
    flags = flags_of("schedule add")
    assert [flag.spelling for flag in flags] == ["FILE.toml", "--name NAME", "--replace", "--notify ADDRESS"]
    assert flags[1] == Flag("--name NAME", "the file's name", "Give the schedule this name.")
