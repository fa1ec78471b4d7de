"""The docs' Python examples and the files in examples/ work."""

import re
import runpy
import shlex
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.main import get_command

from sparring import flows
from sparring.agents.registry import BUILT_INS
from sparring.cli.main import app
from sparring.engine import make_env
from sparring.engine.games.registry import GAMES
from sparring.flows.jobs.spec_files import read_spec_file
from sparring.infra.prefect_settings import import_prefect

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES_WITH_CODE = [page for page in PAGES if "```python" in page.read_text() and page.parent.name != "tutorials"]


@pytest.mark.parametrize("page", PAGES_WITH_CODE, ids=lambda page: page.name)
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


def anchors_on(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_on(page):
    """Give the file and the anchor of each link within the repository."""
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in links]


def test_links_lead_somewhere():
    links = [(page.name, file, anchor) for page in PAGES for file, anchor in links_on(page)]
    assert [link for link in links if not link[1].exists()] == []
    assert [
        (name, file.name, anchor) for name, file, anchor in links if anchor and anchor not in anchors_on(file)
    ] == []


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    assert set(PAGES[1:]) - {file for file, _ in links_on(index)} == {index}


@pytest.fixture(scope="module")
def generator():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "generate.py")))


def test_generated_tables_are_current(generator):
    stale = [page.name for page in PAGES if generator.regenerated(page.read_text()) != page.read_text()]
    assert not stale, "run `make docs`"


def test_every_model_with_settings_has_one_table(generator):
    asked = [found["request"] for page in PAGES for found in generator.BLOCK.finditer(page.read_text())]
    assert len(asked) == len(set(asked))
    games = generator.built_in_games()
    listed = {agent for name in GAMES if f"agents {name}" in asked for agent in generator.own_agents(name)}
    wanted = {f"game {name}" for name, game in GAMES.items() if game.model_fields}
    wanted |= {f"agent {agent.name}" for agent in BUILT_INS if agent.model_fields and agent not in listed}
    assert wanted - set(asked) == set()
    text = "".join(page.read_text() for page in PAGES)
    for game in games:
        for name in generator.fitting_learners(game):  # learners with the same settings share a table
            has_own = any(request.startswith(f"learner {name} ") for request in asked)
            assert has_own or generator.learner_table(name, game) in text, name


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


def commands_on(page):
    """tests/test_tutorials.py runs the blocks with output on the README and in the tutorials."""
    languages = "sh" if page.parent.name == "tutorials" or page.parent == ROOT else "sh|console"
    blocks = re.findall(rf"```(?:{languages})\n(.*?)```", page.read_text(), re.DOTALL)
    return re.findall(r"^(?:\$ )?(sparring .*)", "".join(blocks).replace("\\\n", ""), re.MULTILINE)


NEEDS_THE_READERS_OWN = re.compile(
    r"@|RUN_ID|mine\.py|submissions|hands\.phhs|spring|autumn|ada/|--cluster|bundle\.zip"
)
COMMANDS = list(dict.fromkeys(line for page in PAGES for line in commands_on(page)))


@pytest.mark.parametrize("line", COMMANDS)
def test_every_command_in_the_docs_is_understood(line, monkeypatch, sparring, tmp_path):
    """Its flags are parsed and its job is built, but the job is not run. Other commands are."""
    _, name, *arguments = shlex.split(line, comments=True)
    monkeypatch.chdir(tmp_path if name in ("plot", "new") else ROOT)  # these write to the current folder
    monkeypatch.setattr("sparring.cli.running.run_jobs", lambda build, *_: next(iter(build())))
    if NEEDS_THE_READERS_OWN.search(line) or name in ("play", "review", "dashboard", "up"):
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
