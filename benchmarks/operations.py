"""Bots in their own processes, a cluster and a full workspace."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from sparring import flows
from sparring.flows.jobs.registry import make_job
from sparring.flows.jobs.runner import Runner, Watcher
from sparring.infra.results import write_table
from sparring.infra.runs import Run, RunRecord
from sparring.infra.workspace import Workspace

from .commands import released, scratch_workspace, sparring
from .measure import medians, show

ECHO = "import os\nwhile line := os.read(0, 999): os.write(1, line)"
FIRST_LEADERBOARD = """
import sys, time
from sparring.infra.leaderboard import leaderboard
start = time.perf_counter()
assert len(leaderboard("unit_war", workspace=sys.argv[1])) == 100
print(time.perf_counter() - start)
"""
LEADERBOARD_ROUNDS = 5
ISOLATED_MATCHES = (("schafkopf", "random", 1024, 32), ("unit_war", "daikon(bet=0)", 8192, 2))
"""Each is a game, an opponent, the deals, and the bot's moves in all rotations of a deal."""


def _round_trip(trips: int = 20_000) -> float:
    """Return the seconds that a short message takes to another Python process and back, over bare pipes."""
    with subprocess.Popen([sys.executable, "-c", ECHO], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as echo:
        for count in (1, trips):  # the first waits for it to start
            start = time.perf_counter()
            for _ in range(count):
                os.write(echo.stdin.fileno(), b"x" * 200)
                os.read(echo.stdout.fileno(), 999)
        return (time.perf_counter() - start) / trips


def _added_seconds(game: str, bot: Path, against: str, deals: int) -> float:
    """Return how much longer a tournament takes with the bot in processes of its own than in Sparring's."""
    options = {"against": against, "deals": deals, "workers": 1, "record": False}
    apart = flows.tournament(game, [str(bot)], debug=False, **options).seconds
    within = flows.tournament(game, [str(bot)], debug=True, **options).seconds
    return apart - within


def isolation() -> None:
    """What its own process adds to a Python bot's move, with starting one for each match, against a bare pipe."""
    with tempfile.TemporaryDirectory() as folder:
        bot = Path(folder) / "bot.py"
        bot.write_text("class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]")
        for game, against, deals, moves_a_deal in ISOLATED_MATCHES:
            moves = deals * moves_a_deal
            turns = [(_added_seconds(game, bot, against, deals) / moves, _round_trip()) for _ in range(5)]
            added, trip = (1e6 * seconds for seconds in medians(turns))
            show(f"{game}: {added:.0f} µs against {trip:.0f} µs", added / trip, at_most=5)


def _on_workers(count: int, deals: int, folder: Path) -> float:
    """Start a Dask cluster with so many workers on this machine, and return a tournament's seconds on it."""
    dask = str(Path(sys.executable).with_name("dask"))
    about = folder / f"scheduler-{count}.json"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", about]
    scheduler = ["scheduler", "--port", "0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny"]
    commands = [scheduler] + [worker] * count
    processes = [subprocess.Popen([dask, *command, *local], stderr=subprocess.DEVNULL) for command in commands]
    try:
        time.sleep(8)
        address = json.loads(about.read_text())["address"]
        job = ["tournament", "schafkopf", "expert", "rules", "--cluster", address]
        sparring(*job, "--deals", 400, SPARRING_WORKSPACE=str(folder))  # so that the workers have compiled
        return sparring(*job, "--deals", deals, SPARRING_WORKSPACE=str(folder)).printed["seconds"]
    finally:
        for process in processes:
            process.kill()


def cluster() -> None:
    """A recorded job of two minutes on one Dask worker, and on two."""
    trial = sparring("tournament", "schafkopf", "expert", "rules", "--deals", 300, "--workers", 1, "--no-record")
    deals = int(120 * 300 / trial.printed["seconds"])
    with scratch_workspace() as folder:
        one = _on_workers(1, deals, folder)
        two = _on_workers(2, deals, folder)
    show(f"Two workers ({two:.0f} s) against one ({one:.0f} s)", one / two, at_least=1.6)


def _store_tournaments(workspace: Workspace, numbers: range, rng: np.random.Generator) -> None:
    """Play and store a tournament of five of the 100 agents for each number."""
    for number in numbers:
        field = [*rng.choice(np.delete(np.arange(100), number % 100), 4, replace=False), number % 100]
        values = {"game": "unit_war", "agents": [f"daikon(bet={n / 100})" for n in field], "keep_deals": 0}
        job = make_job("tournament", values | {"deals": 256})
        run = Run.new(workspace)
        about = {"kind": job.kind, "game": job.game.identity, "title": job.title, "seed": job.spec.seed}
        record = RunRecord(run_id=run.run_id, spec=values, status="completed", **about)
        run.write(record)
        for table, rows in job.run(Runner(1, Watcher())).tables.items():
            write_table(workspace, record, table, rows)


def _first_leaderboard(folder: Path, **environment: str) -> float:
    """Return the seconds that the first leaderboard takes in a new process, without its imports."""
    command = [sys.executable, "-c", FIRST_LEADERBOARD, str(folder)]
    ended = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | environment, check=True)
    return float(ended.stdout.split()[-1])  # DuckDB may draw a progress bar before it


def full_workspace() -> None:
    """The leaderboard of 100 agents, from 100 and from 1,000 stored tournaments of five, and with the released code."""
    rng = np.random.default_rng(1)
    with scratch_workspace() as folder, released() as release:
        workspace = Workspace.open(folder)
        workspace.create()
        _store_tournaments(workspace, range(100), rng)
        small = median(_first_leaderboard(folder) for _ in range(LEADERBOARD_ROUNDS))
        _store_tournaments(workspace, range(100, 1000), rng)
        turns = [(_first_leaderboard(folder), _first_leaderboard(folder, **release)) for _ in range(LEADERBOARD_ROUNDS)]
    full, before = medians(turns)
    show(f"1,000 runs ({full:.2f} s) against 100 ({small:.2f} s)", full / small, at_most=10)
    ratio = median(ours / theirs for ours, theirs in turns)
    show(f"1,000 runs ({full:.2f} s) against the released code ({before:.2f} s)", ratio, at_most=0.2)


BENCHMARKS = [isolation]
LONG_BENCHMARKS = [cluster, full_workspace]
