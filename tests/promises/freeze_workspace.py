"""Make a small workspace with real commands, and freeze it as test data.

    python tests/promises/freeze_workspace.py tests/data/format-F-release-N

This writes that folder, and beside it a JSON file of what today's code finds in it. Before the next release is frozen,
replace the commands below with ones that store what is new in it. Never freeze the same folder again.
"""

import io
import json
import lzma
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

from sparring import flows
from sparring.cli.main import main
from sparring.infra import query

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
SPARRING = Path(sys.executable).with_name("sparring")
MACHINES_OWN = ("mlflow", "prefect", "servers", "identity.json", "lock", "*.lock")
"""These are left out, since they are large or tell where the workspace was."""
LARGEST_PLAIN_FILE = 40_000
LONGEST_WAIT_SECONDS = 180

TINY_NETWORK = "width=4, decisions=64, games=16, batch=32"
JOBS = f"""
train kuhn_poker examples/learners/q_learning.py:QLearning(moves=5) --steps 1 --name own
train kuhn_poker "dqn({TINY_NETWORK}, buffer=64)" --against random --steps 1 --name dqn
train kuhn_poker "nfsp({TINY_NETWORK}, buffer=64, reservoir=64)" --steps 1 --name nfsp
train kuhn_poker "mmd({TINY_NETWORK})" --steps 1 --name mmd
train kuhn_poker "deep_cfr(width=4, iterations=1, traversals=8, reservoir=64, advantage_updates=2, policy_updates=2)" \
    --steps 1 --name deep_cfr
train kuhn_poker psro(responses=2) --steps 1 --name psro
train leduc_poker blueprint(iterations=500) --steps 1 --name leduc_blueprint
train holdem(stack=8) "blueprint(flop_buckets=1, turn_buckets=1, river_buckets=2, iterations=2000)" \
    --steps 1 --name blueprint
evolve holdem "coevolution(population=200, deals=100, hidden=2, test_deals=10)" --epochs 2 --name challenger
evolve kuhn_poker "coevolution(population=8, deals=10, hidden=4, test_deals=10)" --epochs 1 --name bred
train upset_downset(nodes=4) \
    "alphazero(width=2, layers=1, simulations=2, games=16, buffer=256, gate_starts=8, test_positions=8)" \
    --steps 1 --name alpha
solve "postflop(range1=\\"AA,87s\\", range2=\\"JJ\\", river=allin)" --iterations 4 --name turn
solve "postflop(range1=\\"AA,87s\\", range2=\\"JJ\\", river=allin)" --iterations 4 --bits 16 --name turn_16
solve "postflop(range1=\\"AA,87s\\", range2=\\"JJ\\", river=allin)" --iterations 4 --no-rivers --name turn_only
solve kuhn_poker --iterations 1 --name gated
history @gated --panel-deals 20
gate @gated
solve kuhn_poker --iterations 9 --name gated --continue
gate @gated --estimator aivat
tune kuhn_poker ismcts(simulations=4) --space c=0.5..4 --trials 3 --deals 20 --fresh-seeds 2
sweep kuhn_poker ismcts --grid simulations=2,4 --grid c=1,2 --deals 2
exploit holdem check_call --method "lbr(bets=fcpa, street=river)" --deals 4
exploit kuhn_poker @gated --method "learned(width=4, rounds=1, decisions=64)" --steps 1 --deals 200 --name exploiter
tournament kuhn_poker models:/gated@champion @psro random --estimator aivat --deals 20 --experiment aivat --tag a=b
tournament unit_war carrot daikon ilama --rank-by knockout --deals 8
league unit_war carrot --entrants class --roster roster.csv --name spring --fresh-deals --rank-by matches \
    --time-bank 10 --deals 4
stats holdem equity --against check_call --deals 4
"""
UNFINISHED = "tournament kuhn_poker models:/gated@champion caller.py random --deals 300 --seed 1 --workers 1"
CALLER = "class Caller:\n    def act(self, view, rng):\n        return view.legal_actions[-1]\n"
SCHEDULE = """
kind = "gate"
agent = "@gated"

[schedule]
interval = "10 seconds"
notify_on = ["failure"]
"""


def sparring(line, typed=""):
    """Run a command in this process, and return what it prints."""
    print("sparring", line, file=sys.stderr)
    printed = io.StringIO()
    with (
        patch.object(sys, "argv", ["sparring", *shlex.split(line)]),
        patch.object(sys, "stdin", io.StringIO(typed)),
        redirect_stdout(printed),
    ):
        try:
            main()
        except SystemExit as ended:
            if ended.code:
                raise
    return printed.getvalue()


def wait_until(condition):
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("waited in vain")
        time.sleep(0.005)


def write_users_files():
    shutil.copytree(EXAMPLES, "examples")
    Path("class").mkdir()
    shutil.copy("examples/bots/cautious.py", "class/student00.py")
    Path("roster.csv").write_text("name,file\nTeam Aces,student00\nTeam Blinds,student01\n")
    Path("caller.py").write_text(CALLER)
    Path("often.toml").write_text(SCHEDULE)


def host_a_table():
    command = [SPARRING, *shlex.split("table kuhn_poker random --deals 2 --seed 1 --json")]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as table:
        (seat,) = json.loads(table.stdout.readline())["seats"]
        sparring(f"join {seat['address']} random --name guest")
        table.communicate()


def fire_a_schedule(root):
    """Leave a schedule that has fired once. It is paused, since its notices would go to a port that is closed now."""

    def has_fired():
        return any('"completed"' in path.read_text() for path in root.glob("schedules/often/fired-*.json"))

    with socket.create_server(("127.0.0.1", 0)) as receiver:
        sparring(f"schedule add often.toml --notify json://127.0.0.1:{receiver.getsockname()[1]}/hook")
        subprocess.run([SPARRING, "up", "--no-dashboard"], check=True)
        wait_until(lambda: any(root.glob("schedules/often/fired-*.json")))
        sparring("schedule pause often")
        wait_until(has_fired)


def kill_a_run(root):
    """Leave a run that has stored a chunk of games, but no results."""
    with subprocess.Popen([SPARRING, *shlex.split(UNFINISHED)]) as job:
        wait_until(lambda: any(root.glob("runs/*/chunks/[!.]*")))
        job.kill()


def fill(root):
    write_users_files()
    for line in JOBS.strip().splitlines():
        workers = "" if line.startswith("stats") else "--workers 1"
        sparring(f"{line} --seed 1 {workers}")
    sparring("decisions examples/pokerstars.txt")
    knockout = query("SELECT run_id FROM runs WHERE kind = 'tournament' ORDER BY started DESC")["run_id"][0]
    sparring(f"decisions {knockout} --deals 4")
    sparring("play kuhn_poker random --games 2 --seed 1", typed="call\n" * 8)
    host_a_table()
    fire_a_schedule(root)
    kill_a_run(root)


def findings():
    """Return what the tests hold later releases to: each table's size, each agent's play, and the killed run's end."""
    tables = query("SHOW TABLES")["name"]
    rows = {table: int(query(f"SELECT count(*) AS rows FROM {table}")["rows"][0]) for table in tables}
    agents = {}
    for saved in json.loads(sparring("list --json"))["saved_agents"]:
        played = flows.tournament(
            saved["game"], [f"@{saved['name']}"], against="random", deals=40, seed=1, record=False
        )
        agents[saved["name"]] = {
            "game": saved["game"],
            "steps": saved["checkpoints"],
            "mean": played.standings["mean"][0],
        }
    unbroken = json.loads(sparring(f"{UNFINISHED} --no-record --json"))["standings"]
    return {"rows": rows, "agents": agents, "unfinished": {row["agent"]: row["mean"] for row in unbroken}}


def copy_trimmed(root, target):
    """Copy a workspace with its paths made relative, and its large files compressed."""
    shutil.copytree(root, target, ignore=shutil.ignore_patterns(*MACHINES_OWN))
    for path in target.rglob("*.json"):
        text = path.read_text().replace(f"{root.parent}/", "").replace(str(root.parent), ".")
        path.write_text(text.replace(json.dumps(str(Path.home())), '"~"'))
    for path in target.glob("agents/*/*.safetensors"):
        if path.stat().st_size > LARGEST_PLAIN_FILE:
            path.with_name(f"{path.name}.xz").write_bytes(lzma.compress(path.read_bytes()))
            path.unlink()
    for folder in sorted(target.rglob("*/"), reverse=True):
        with suppress(OSError):  # git would lose a folder that is empty
            folder.rmdir()


def freeze(target):
    if target.exists():
        sys.exit(f"{target} is frozen already")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        root = Path.cwd() / "workspace"
        os.environ["SPARRING_WORKSPACE"] = str(root)
        try:
            fill(root)
        finally:
            subprocess.run([SPARRING, "down"], check=True)
        target.with_suffix(".json").write_text(json.dumps(findings(), indent=1) + "\n")
        copy_trimmed(root, target)


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).resolve())
