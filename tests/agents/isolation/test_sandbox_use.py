"""Ordinary bots work in the sandbox, and a user who cannot have one is told why."""

import shutil
import subprocess
import sys

import pytest

from sparring import flows
from sparring.agents.outside import sandbox
from sparring.agents.outside.hosting import processes
from sparring.engine.errors import InputError

from .probes import GAME, LINUX_ONLY, SANDBOX, match, user_bot

pytestmark = LINUX_ONLY


def test_ordinary_work_goes_on_in_the_sandbox(probe, sandboxed):
    body = """
        database = sqlite3.connect("notes.db")
        database.executescript("CREATE TABLE t (x); INSERT INTO t VALUES (4)")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            total = sum(pool.map(abs, [-1, -2]))
        words = subprocess.run(["./tool"], stdout=subprocess.PIPE, text=True, check=True).stdout
        return [database.execute("SELECT x FROM t").fetchone()[0], total, words, getpass.getuser()]
    """
    top = "import getpass, multiprocessing, sqlite3\nfrom sparring.engine.errors import InputError"
    bot = probe(body, top, {"tool": "#!/usr/bin/env sh\necho thinking > /dev/stderr && echo done"})
    assert match(bot, SANDBOX) == [4, 3, "done\n", "bot"]


@pytest.mark.parametrize("name", ["cautious.py", "timid.pl"])
def test_the_sandbox_changes_no_game(sandboxed, repository, name):
    if name.endswith(".pl") and not shutil.which("perl"):
        pytest.skip("the example program is in Perl")
    agents = [str(repository / "examples" / "bots" / name), "random"]
    inside, outside = (
        flows.tournament("unit_war", agents, deals=300, seed=1, record=False, sandbox=flag) for flag in (True, False)
    )
    assert inside.faults.empty
    assert inside.pairs.equals(outside.pairs)


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_a_compiled_bot_plays_in_the_sandbox(sandboxed, tmp_path):
    source = r"""
        #include <stdio.h>
        int main(void) {
            for (int c; (c = getchar()) != EOF;)
                if (c == '\n') { puts("{\"action\": 7}"); fflush(stdout); }
        }
    """
    subprocess.run(["cc", "-x", "c", "-o", tmp_path / "bot", "-"], input=source, text=True, check=True)
    assert match(user_bot(tmp_path / "bot"), SANDBOX) == 7


def test_a_sandboxed_bot_never_runs_in_our_process(probe, sandboxed):
    bot = probe("return 1")
    with pytest.raises(InputError, match="cannot go with --sandbox"):
        bot.new_seat(GAME, 1, SANDBOX._replace(debug=True))
    bot.check(GAME, SANDBOX)
    with pytest.raises(InputError, match="is in a sandbox"):
        bot.new_player(GAME)


def test_without_bubblewrap_the_job_fails_and_no_bot_is_blamed(probe, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(processes.Zygote, "_all", {})
    sandbox.check_sandbox.cache_clear()
    with pytest.raises(InputError, match="apt install bubblewrap"):
        sandbox.check_sandbox()
    with pytest.raises(RuntimeError, match="apt install bubblewrap"):
        match(probe("return 1"), SANDBOX)


AS_ANOTHER_USER = """
import json, os, sys
from pathlib import Path
from sparring.agents.outside.bot import UserBot
from sparring.agents.outside.snapshot import Snapshot
from sparring.engine.errors import InputError
from sparring.engine.games.unit_war.view import UnitWarView
from sparring.engine.referee import Limits

class Game:
    spec, view_class = "unit_war", UnitWarView

bot = UserBot(Path("bot.py"), Snapshot({"bot.py": sys.argv[1].encode()}, "bot.py"), None, {})
for limits in (Limits(), Limits(sandbox=True)):
    try:
        bot.check(Game(), limits)
    except InputError as error:
        print(error)
"""


@pytest.mark.slow
@pytest.mark.parametrize("forbidden", [False, True], ids=["with namespaces", "without namespaces"])
def test_an_ordinary_user_gets_the_sandbox_or_is_told_what_to_set(sandboxed, tmp_path, forbidden):
    (tmp_path / "secret").touch()
    source = f"import os\nraise ValueError(os.path.exists({str(tmp_path / 'secret')!r}))"
    outer = ["bwrap", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--dev-bind", "/", "/"]
    if forbidden:
        outer.append("--disable-userns")
    ended = subprocess.run([*outer, sys.executable, "-c", AS_ANOTHER_USER, source], capture_output=True, text=True)
    plain, inside = ended.stdout.splitlines()
    assert plain == "bot.py, line 2: ValueError: True"
    assert ("apparmor_restrict_unprivileged_userns=0" if forbidden else "ValueError: False") in inside
