"""The docs' Python examples and the files in examples/ work."""

import re
import runpy
import shlex
import textwrap
from pathlib import Path

import pytest
from typer.main import get_command

from sparring import flows
from sparring.cli.main import app
from sparring.engine import make_env
from sparring.flows.jobs.spec_files import read_spec_file
from sparring.infra.prefect_settings import import_prefect

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page.name == "prefect.md":
        import_prefect()  # with its telemetry off, and as quiet as the other tests expect
    (tmp_path / "example.py").write_text("\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)))
    defined = runpy.run_path("example.py")
    assert [name for name in defined if not name.startswith("_")]


def test_the_first_bot_in_the_docs_plays_without_faults(bot):
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "own-agent.md").read_text(), re.DOTALL)[1]
    result = flows.tournament("unit_war", [bot(source.replace("MyBot", "Bot")), "random"], deals=300, record=False)
    assert result.standings["faults"].sum() == 0


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("path", sorted((ROOT / "examples").rglob("*.toml")), ids=lambda path: path.name)
def test_example_spec_files_are_valid(path):
    chain, _ = read_spec_file(path)
    chain.check()
    assert chain.build(0).title


def test_the_example_bot_plays_without_faults():
    assert flows.run_file(ROOT / "examples" / "own_bot.toml", record=False, deals=300).standings["faults"].sum() == 0


def test_the_tour_runs(capsys):
    runpy.run_path(str(ROOT / "examples" / "tour.py"))
    assert "Kuhn poker is worth -0.0555" in capsys.readouterr().out


def test_the_docs_game_is_the_example():
    shown = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "own-game.md").read_text(), re.DOTALL)[1]
    assert (ROOT / "examples" / "games" / "pig.py").read_text().endswith(shown)


COMMANDS = [
    line
    for page in PAGES
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL)
    for line in block.splitlines()
    if line.startswith("sparring ")
]


@pytest.mark.parametrize("line", COMMANDS)
def test_every_command_in_the_docs_is_understood(line, monkeypatch, sparring, tmp_path):
    """Its flags are parsed and its job is built, but the job is not run. Other commands are."""
    _, name, *arguments = shlex.split(line, comments=True)
    monkeypatch.chdir(tmp_path if name in ("plot", "new") else ROOT)  # these write to the current folder
    monkeypatch.setattr("sparring.cli.running.run_jobs", lambda build, *_: next(iter(build())))
    needs_the_readers_own = re.search(r"@|RUN_ID|mine\.py|submissions|hands\.phhs|spring|bundle\.zip", line)
    if needs_the_readers_own or name in ("play", "dashboard", "up"):
        get_command(app).commands[name].make_context(name, arguments)
    else:
        assert sparring(name, *arguments).status == 0


def test_the_docs_learner_is_the_example():
    shown = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "own-learner.md").read_text(), re.DOTALL)
    assert (ROOT / "examples" / "learners" / "q_learning.py").read_text().endswith("\n".join(shown))


def test_the_docs_encode_fits_pig(tmp_path):
    method = re.search(r"```text\n(def encode.*?)```", (ROOT / "docs" / "own-game.md").read_text(), re.DOTALL)[1]
    rules = (ROOT / "examples" / "games" / "pig.py").read_text()
    (tmp_path / "pig.py").write_text(rules + textwrap.indent(method, "    "))
    assert make_env(str(tmp_path / "pig.py")).features == {"scores": (2,), "at_stake": ()}
