"""The fixtures of the tests of what holds a bot in."""

import os
import textwrap
import uuid

import pytest

from sparring.agents.outside import sandbox
from sparring.agents.outside.hosting import bubblewrap, processes

from .probes import FORGETFUL, OPEN, SANDBOX, user_bot


@pytest.fixture(params=["open", "without mounts", "forgetful", "sandbox"])
def limits(request, monkeypatch):
    """Each way in which a bot can be hosted."""
    if request.param == "sandbox":
        request.getfixturevalue("sandboxed")
    if request.param == "without mounts":
        monkeypatch.setattr(processes, "IS_LINUX", False)
    return {"forgetful": FORGETFUL, "sandbox": SANDBOX}.get(request.param, OPEN)


@pytest.fixture
def probe(tmp_path):
    """Make a bot in a folder, whose `act` has this body and whose file begins with `top`."""

    def make(body, top="", files=None, **values):
        folder = tmp_path / f"bot-{uuid.uuid4().hex}"
        lines = [
            f"# {folder.name}",
            "import ctypes, fcntl, mmap, os, signal, socket, subprocess, sys, time",
            "from pathlib import Path",
            *(f"{name} = {value!r}" for name, value in values.items()),
            textwrap.dedent(top),
            "class Bot:\n    def act(self, view, rng):",
            textwrap.indent(textwrap.dedent(body), " " * 8),
        ]
        for name, text in {"bot.py": "\n".join(lines), **(files or {})}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return user_bot(folder)

    return make


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """This is a folder of installed packages, as `pip install --target` makes one."""
    folder = tmp_path / "packages"
    (folder / "mine-1.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")]))
    caches = (bubblewrap.shown_paths, bubblewrap.is_shown_by_chance)
    monkeypatch.setattr(processes.Zygote, "_all", {})
    monkeypatch.setattr(sandbox, "_private", set())
    for cache in caches:
        cache.cache_clear()
    yield folder
    for cache in caches:
        cache.cache_clear()
