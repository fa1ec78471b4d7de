"""No run is lost: every kind of job is killed at random moments, resumed, and compared with an unbroken run."""

import itertools
import json
import random
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path
from typing import Any

from sparring.infra import query
from sparring.infra.runs import Run
from sparring.infra.tables import TABLES
from sparring.infra.workspace import Workspace

from .commands import SPARRING, environment_for, scratch_workspace
from .measure import show

KILLS = 100
SEED = 1
EXAMPLES = Path(__file__).parents[1] / "examples"
BOT = EXAMPLES / "bots" / "cautious.py"
SPOT = 'postflop(board="QsJh2h", range1="TT+,AKs", range2="JJ-99,KQs", river="allin")'
JOBS = {
    "tournament": ["tournament", "schafkopf", "expert(playouts=60)", "rules", "--deals", 3000],
    "league": ["league", "unit_war", BOT, "carrot", "ilama", "daikon", "--deals", 6000],
    "sweep": ["sweep", "schafkopf", "ismcts", "--grid", "simulations=20,40", "--deals", 15_000],
    "tune": ["tune", "unit_war", "fig(cycles=20, test_deals=100)", "--space", "spread=0.1..5", "--trials", 8],
    "solve": ["solve", "leduc_poker", "--iterations", 30_000],
    "postflop": ["solve", SPOT, "--iterations", 300],
    "exploit": ["exploit", "unit_war", "ilama"],
    "learned": ["exploit", "leduc_poker", "random", "--method", "learned", "--steps", 4, "--deals", 500_000],
    "evolve": ["evolve", "unit_war", "--population", 200, "--epochs", 6],
    "fig": ["train", "unit_war", "fig(cycles=60, test_deals=100)", "--against", "carrot", "--steps", 4, "--seeds", 2],
    "ppo": ["train", "kuhn_poker", "ppo(rounds=3, decisions=8192, width=16, test_games=64)", "--steps", 6],
    "nfsp": ["train", "leduc_poker", "nfsp(decisions=300000, reservoir=100000)", "--steps", 6],
    "deep_cfr": ["train", "leduc_poker", "deep_cfr(iterations=3, reservoir=100000)", "--steps", 6],
    "psro": ["train", "leduc_poker", "psro", "--steps", 12],
    "alphazero": ["train", "upset_downset(nodes=6)", "alphazero(games=256, width=8, test_positions=8)", "--steps", 5],
    "q_learning": [
        "train",
        EXAMPLES / "games" / "pig.py",
        f"{EXAMPLES}/learners/q_learning.py(moves=30)",
        "--steps",
        6,
    ],
}
_EARLY_SHARE = 0.2
"""This share of the kills is aimed at the start-up, and the rest at the work and its recording."""
_AGAIN_SHARE = 0.5
"""This share of the resumes is killed too."""
_PATIENCE_SECONDS = 600
_UNREPEATABLE = {"run_id", "mlflow_run_id", "prefect_flow_run_id", "name", "league", "seconds", "seconds_per_move"}


def _repeatable(value: Any, run_id: str) -> Any:
    """Leave out what depends on the clock, and the ids, including the run's own where a note quotes it."""
    if isinstance(value, dict):
        return {key: _repeatable(item, run_id) for key, item in value.items() if key not in _UNREPEATABLE}
    if isinstance(value, list):
        return [_repeatable(item, run_id) for item in value]
    if isinstance(value, str):
        return value.replace(run_id, "RUN_ID")
    return value


def _result(workspace: Workspace, printed: dict[str, Any]) -> dict[str, Any]:
    """Gather all that a run leaves: its report, its rows of every table, and every checkpoint's weights."""
    result = {"report": _repeatable(printed, printed["run_id"])}
    for table, schema in TABLES.items():
        columns = ", ".join(f'"{name}"' for name in schema.names if name not in _UNREPEATABLE)
        sql = f"SELECT {columns} FROM {table} WHERE run_id = ? ORDER BY ALL"
        result[table] = query(sql, [printed["run_id"]], workspace=workspace.root).to_json(double_precision=15)
    weights = sorted(workspace.agents.glob(f"run_{printed['run_id']}*/*.weights.safetensors"))
    return result | {"weights": [path.read_bytes() for path in weights]}


class Attempt:
    """One process that runs or resumes a job."""

    def __init__(self, workspace: Workspace, arguments: list[Any]) -> None:
        self._process = subprocess.Popen(
            [SPARRING, *map(str, arguments), "--json"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=environment_for(workspace.root),
        )
        said = next((line for line in self._process.stderr if line.startswith("Run ")), None)
        if said is None:
            raise RuntimeError(f"{arguments} did not start a run")
        self.run = Run(workspace.runs / said.split()[1])

    def wait_for_work(self) -> None:
        """Wait until the run's record names a new flow run, which it does just before the work begins."""
        earlier = self.run.stored().prefect_flow_run_id
        while self.run.stored().prefect_flow_run_id == earlier and self._process.poll() is None:
            time.sleep(0.01)

    def wait_for_completion(self) -> None:
        while self.run.stored().status == "running" and self._process.poll() is None:
            time.sleep(0.01)

    def kill(self) -> bool:
        """Kill the process, and tell whether that landed in mid-run."""
        self._process.kill()
        self._process.communicate()
        return self._process.returncode == -signal.SIGKILL and self.run.read().status == "interrupted"

    def finish(self) -> dict[str, Any]:
        out, err = self._process.communicate(timeout=_PATIENCE_SECONDS)
        if self._process.returncode:
            raise RuntimeError(f"run {self.run.run_id} failed: {err}")
        return json.loads(out)


class Victim:
    """A job, with the result and the timing of its unbroken run."""

    def __init__(self, workspace: Workspace, command: list[Any]) -> None:
        self._workspace = workspace
        self._command = command
        self._numbers = itertools.count()
        self._start().finish()  # this compiles, so that the timed run is as quick as those that are killed
        attempt = self._start()
        started = time.monotonic()
        attempt.wait_for_work()
        self._start_up_seconds = time.monotonic() - started
        attempt.wait_for_completion()
        self._work_seconds = time.monotonic() - started - self._start_up_seconds
        self._unbroken = _result(workspace, attempt.finish())

    def _start(self) -> Attempt:
        new_league = ["--name", f"league{next(self._numbers)}"] if self._command[0] == "league" else []
        return Attempt(self._workspace, [*self._command, *new_league, "--seed", SEED])

    def kill_and_resume(self, rng: random.Random, most_kills: int) -> tuple[int, list[str]]:
        """Return how many kills landed, and the parts of the result that differ from the unbroken run's."""
        attempt = self._start()
        landed = 0
        resume = ["resume", attempt.run.run_id]
        while True:
            if rng.random() < _EARLY_SHARE:
                time.sleep(rng.uniform(0, self._start_up_seconds))
            else:
                attempt.wait_for_work()
                time.sleep(rng.uniform(0, self._work_seconds / (1 + landed)))  # a resume has less left to do
            has_landed = attempt.kill()
            if has_landed:
                landed += 1
            if not has_landed or landed == most_kills or rng.random() >= _AGAIN_SHARE:
                break
            attempt = Attempt(self._workspace, resume)
        ended = subprocess.run(
            [SPARRING, *resume, "--json"], capture_output=True, text=True, env=environment_for(self._workspace.root)
        )
        if ended.returncode:
            return landed, [f"all, since its resume failed: {ended.stderr}"]
        result = _result(self._workspace, json.loads(ended.stdout))
        return landed, [part for part in result if result[part] != self._unbroken[part]]


def kills() -> None:
    """`kill -9` at seeded random moments. Only a kill that lands in mid-run counts."""
    landed = Counter[str]()
    survived = Counter[str]()
    with scratch_workspace() as folder:
        victims = {name: Victim(Workspace.open(folder), command) for name, command in JOBS.items()}
        for number in itertools.count():
            if landed.total() == KILLS:
                break
            name = min(JOBS, key=landed.__getitem__)
            rng = random.Random(f"{SEED}/{number}")
            count, differences = victims[name].kill_and_resume(rng, most_kills=KILLS - landed.total())
            landed[name] += count
            if differences:
                print(f"  Run {number}, of {name}, differs in: {', '.join(differences)}", flush=True)
            else:
                survived[name] += count
    print(f"  {number} runs, with these kills: {', '.join(f'{name} {count}' for name, count in landed.items())}")
    show(f"Of {KILLS} kills, resumed to the unbroken result", survived.total(), "", at_least=KILLS)


LONG_BENCHMARKS = [kills]
