"""Running the real `sparring` command, with today's code or the released code, in a workspace of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sparring.infra.servers.control import stop_all
from sparring.infra.workspace import Workspace

SPARRING = str(Path(sys.executable).with_name("sparring"))
RELEASED_COMMIT = "459fd31"
_RELEASED_FOLDERS = ("engine", "agents", "infra", "charts", "flows", "dashboards", "cli")
_REPOSITORY = Path(__file__).parents[1]


class Command(NamedTuple):
    """What a command printed as JSON, and its time and peak memory."""

    printed: dict[str, Any]
    wall_seconds: float
    megabytes: float


# A child's peak memory starts at its parent's, so a small process goes between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


def sparring(*arguments: object, **environment: str) -> Command:
    """Run the command with these arguments and `--json`. The keywords are environment variables."""
    command = [sys.executable, "-Sc", _LAUNCHER, SPARRING, *map(str, arguments), "--json"]
    start = time.perf_counter()
    ended = subprocess.run(command, capture_output=True, env=os.environ | environment, check=True)
    megabytes = int(ended.stderr) / (1e6 if sys.platform == "darwin" else 1e3)  # macOS counts bytes, and Linux kB
    return Command(json.loads(ended.stdout), time.perf_counter() - start, megabytes)


@contextmanager
def released() -> Iterator[dict[str, str]]:
    """Unpack the released code for a while, and yield the environment variables with which a new process runs it."""
    command = ["git", "archive", "--prefix=sparring/", RELEASED_COMMIT, *_RELEASED_FOLDERS]
    archive = subprocess.run(command, cwd=_REPOSITORY, stdout=subprocess.PIPE, check=True).stdout
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-xf", "-", "-C", folder], input=archive, check=True)
        # With this file it is a regular package, which comes before any installed folders of that name.
        Path(folder, "sparring", "__init__.py").touch()
        yield {"PYTHONPATH": folder}


@contextmanager
def scratch_workspace() -> Iterator[Path]:
    """Lend an empty folder for a workspace, and stop its servers afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield Path(folder)
        finally:
            stop_all(Workspace.open(folder))


def environment_for(workspace: Path) -> dict[str, str]:
    """Return the environment variables of a command that works in this workspace."""
    return os.environ | {"SPARRING_WORKSPACE": str(workspace)}
