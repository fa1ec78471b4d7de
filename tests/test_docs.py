"""The docs' Python examples and the files in examples/ work."""

import re
import runpy
from pathlib import Path

import pytest

from sparring import flows
from sparring.flows.jobs.spec_files import read_spec_file

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text()], ids=lambda page: page.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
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


@pytest.mark.parametrize("path", sorted((ROOT / "examples").glob("*.toml")), ids=lambda path: path.name)
def test_example_spec_files_are_valid(path):
    chain, _ = read_spec_file(path)
    chain.check()
    assert chain.build(0).title


def test_the_example_bot_plays_without_faults():
    assert flows.run_file(ROOT / "examples" / "own_bot.toml", record=False, deals=300).standings["faults"].sum() == 0
