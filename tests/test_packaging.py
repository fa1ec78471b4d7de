"""Sparring installed outside the checkout. Its dependencies are borrowed from the test environment."""

import json
import shutil
import site
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest


def run(*command, cwd=None):
    return subprocess.check_output([str(part) for part in command], cwd=cwd, text=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_an_installed_copy_runs_a_tournament(repository, tmp_path, source, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    copy, environment = tmp_path / "copy", tmp_path / "venv"
    folders = tomllib.loads((repository / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"].values()
    for folder in folders:
        shutil.copytree(repository / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(repository / name, copy)
    modules = {path.relative_to(copy) for folder in folders for path in (copy / folder).rglob("*.*")}
    modules = {module for module in modules if "deploy" not in module.parts}

    run(sys.executable, "-m", "venv", "--without-pip", environment)
    python = environment / "bin" / "python"
    packages = Path(run(python, "-c", "import site; print(site.getsitepackages()[0])").strip())
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    offline = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        run(python, "-m", "pip", "wheel", *offline, "--wheel-dir", tmp_path, copy)
        (target,) = tmp_path.glob("*.whl")
    else:
        for command in (
            ["init", "-q"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "t"],
        ):
            run("git", *command, cwd=copy)
        target = f"git+{copy.as_uri()}"
    run(python, "-m", "pip", "install", *offline, "--ignore-installed", target)

    assert [module for module in modules if not (packages / "sparring" / module).exists()] == []
    assert str(packages) in run(python, "-c", "import sparring.engine as e; print(e.__file__)", cwd=tmp_path)
    printed = run(
        environment / "bin" / "sparring", "tournament", "schafkopf", "rules", "random", "--no-record", "--json"
    )
    assert json.loads(printed)["standings"][0]["agent"] == "rules"
