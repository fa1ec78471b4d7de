"""A user's learner gets all that a built-in one gets."""

import json
import os
import shutil
import signal
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyspiel
import pytest
import torch

from sparring import flows
from sparring.agents import torch_network
from sparring.agents.learning.context import LocalHost, Plan
from sparring.agents.learning.method import LearnerError, method_class_for
from sparring.agents.learning.packing import pack, unpack
from sparring.agents.learning.trainer import Trainer
from sparring.engine import InputError, make_game
from sparring.engine.conformance import check_agent
from sparring.infra import load_agent, query
from sparring.infra.checkpoints import CheckpointStore
from sparring.infra.runs import Run
from sparring.infra.tracking import Tracker

EXAMPLES = Path(__file__).parents[2] / "examples"
Q_LEARNING = EXAMPLES / "learners" / "q_learning.py"
PIG = f"{EXAMPLES}/games/pig.py:Pig(goal=8)"
KUHN = make_game("kuhn_poker")
COUNTER = """
    import numpy as np
    class Mine:
        '''It counts how often it takes each action.'''
        env_size = 4
        test_deals = 10
        def __init__(self, Moves=3, name="x", act=np.tanh):
            self.moves = Moves
        def start(self, env, rng):
            self.counts = np.ones(env.action_count)
        def step(self, env, rng, context):
            batch = env.reset()
            for _ in range(self.moves):
                actions = (rng.random(batch.legal.shape) * batch.legal).argmax(axis=1)
                np.add.at(self.counts, actions, 1)
                batch = env.step(actions)
            return {"total (all)": self.counts.sum()}
        def state(self):
            return {"counts": self.counts}
        def load(self, state):
            self.counts = state["counts"]
        def probabilities(self, observation, legal):
            return legal * self.counts / (legal @ self.counts)[:, None]
"""
REINFORCE = """
    import torch
    class Mine:
        def start(self, env, rng):
            self.network = torch.nn.Linear(env.observation_size, env.action_count)
            self.optimiser = torch.optim.Adam(self.network.parameters(), lr=0.1)
        def policy(self, observation, legal):
            return self.network(torch.tensor(observation)).masked_fill(~torch.tensor(legal), -1e9).softmax(1)
        def step(self, env, rng):
            batch = env.reset()
            for _ in range(30):
                policy = torch.distributions.Categorical(self.policy(batch.observation, batch.legal))
                actions, seats = policy.sample(), batch.seat
                batch = env.step(actions)
                loss = -(policy.log_prob(actions) * torch.tensor(batch.returns[range(env.size), seats])).mean()
                self.optimiser.zero_grad()
                loss.backward()
                self.optimiser.step()
            return {"loss": loss}
        def state(self):
            return {"network": self.network.state_dict(), "optimiser": self.optimiser.state_dict()}
        def load(self, state):
            self.network.load_state_dict(state["network"])
            self.optimiser.load_state_dict(state["optimiser"])
        def weights(self):
            return self.network.state_dict()
        def load_weights(self, weights):
            self.network.load_state_dict(weights)
        def probabilities(self, observation, legal):
            return self.policy(observation, legal)
"""


@pytest.fixture
def learner(tmp_path):
    """Write a learner's file, with pieces of its text replaced, and give its spec."""

    def write(*changes, source=COUNTER):
        text = textwrap.dedent(source)
        for old, new in changes:
            assert old in text
            text = text.replace(old, new)
        (tmp_path / "my learner.py").write_text(text)
        return f"{tmp_path}/my learner.py:Mine"

    return write


@pytest.mark.parametrize("game", [PIG, 'openspiel(name="tic_tac_toe")'], ids=["pig", "tic_tac_toe"])
@pytest.mark.slow
def test_the_example_learns_to_beat_random(store, game):
    report = store("train", game=game, method=f"{Q_LEARNING}(moves=100)", steps=2, seed=1, name="q")
    assert [point.metrics["samples"] for point in report.checkpoints] == [25_600, 51_200]
    result = flows.tournament(game, ["@q"], against="random", deals=300, seed=99, record=False)
    assert (result.standings["ci95_low"][0] > 0.1, result.standings["faults"].sum()) == (True, 0)


def test_settings_grids_and_continuing_work_as_for_any_learner(store, learner):
    grid = store("train", game="kuhn_poker", method=learner(), grid={"moves": [1, 2]}, steps=3, seed=1, name="g")
    assert [trial.figures["samples"].value for trial in grid.trials] == [12, 24]
    for steps in (1, 2):
        store("train", game="kuhn_poker", method=f"{learner()}(moves=2)", steps=steps, seed=1, name="p", continue_=True)
    assert load_agent(KUHN, "@p").identity == load_agent(KUHN, "@g_2").identity != load_agent(KUHN, "@g_1").identity
    assert list(query("SELECT value FROM curves WHERE name = 'p' AND metric = 'samples' ORDER BY step")["value"]) == [
        8,
        16,
        24,
    ]


def test_an_agent_that_trained_on_a_gpu_plays_where_there_is_none(store, learner, monkeypatch):
    spec = learner(
        ("import numpy as np", "import numpy as np, torch"),
        ('name="x"', 'device="cpu"'),
        ("self.moves = Moves", 'self.moves = Moves\n        assert device == "cpu" or torch.cuda.is_available()'),
    )
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    store("train", game="kuhn_poker", method=f"{spec}(device=cuda)", steps=1, seed=1, name="mine")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    agent = load_agent(KUHN, "@mine")
    with ThreadPoolExecutor(1) as new_thread:  # the thread that trained keeps the learner that it started
        new_thread.submit(check_agent, KUHN, agent, agent).result()


def test_a_saved_agent_carries_its_code_and_says_so(store, learner, sparring, workspace, tmp_path, monkeypatch):
    spec = learner()
    store("train", game="kuhn_poker", method=spec, steps=1, seed=1, name="mine")
    Path(spec.removesuffix(":Mine")).unlink()
    shutil.copytree(workspace.agents / "mine", tmp_path / "elsewhere" / "agents" / "mine")
    monkeypatch.setenv("SPARRING_WORKSPACE", str(tmp_path / "elsewhere"))
    agent = load_agent(KUHN, "@mine")
    check_agent(KUHN, agent, agent)
    played = sparring("tournament", "kuhn_poker", "@mine", "random", "--deals", 9, "--no-record")
    assert "@mine carries its learner's code" in played.out
    assert "carry a learner's code, which runs when they play: @mine" in sparring("list").out
    assert flows.train("kuhn_poker", "@mine", steps=1, record=False).trials["figures"][0]["total (all)"]["value"] == 27
    (copy,) = (tmp_path / "elsewhere" / "agents" / "mine").glob("*.py")
    copy.write_text(copy.read_text() + "\nraise SystemExit")
    with pytest.raises(InputError, match="is damaged"):
        load_agent(KUHN, "@mine")


def test_the_exploitability_of_a_checkpoint_is_the_one_that_exploit_finds(store, learner):
    for game in ("leduc_poker", f"{EXAMPLES}/games/bluff.py"):
        name = Path(game).stem
        figure = store("train", game=game, method=learner(), steps=1, name=name).trials[0].figures["exploitability"]
        assert figure.value == pytest.approx(flows.exploit(game, f"@{name}", record=False).exploitability)
        assert (figure.ci95, figure.better) == (None, "lower")


def test_opponents_fill_the_other_seats(learner, bot):
    only_against = (
        "batch = env.step(actions)",
        "batch = env.step(actions)\n            assert list(batch.seat) == [0, 1] * 2",
    )
    rival = bot("class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[-1]")
    result = flows.train("kuhn_poker", learner(only_against), against=[f"rival={rival}"], steps=1, record=False)
    assert {"bot/random", "bot/rival"} <= set(result.checkpoints["metrics"][0])


def test_metrics_are_stored_as_they_were_declared(store, learner):
    declared = 'metrics = {"total (all)": {"title": "Moves", "unit": "moves", "panel": "Mine", "better": "higher"}}'
    spec = learner(("env_size = 4", declared), ('return {"total', 'return {"gap": np.nan, "plain_loss": 2, "total'))
    store("train", game="kuhn_poker", method=spec, steps=1)
    rows = query("SELECT metric, title, unit, panel, better FROM curves").set_index("metric").fillna("")
    assert list(rows.loc["total (all)"]) == ["Moves", "moves", "Mine", "higher"]
    assert (list(rows.loc["plain_loss"]), "gap" in rows.index) == (["Plain loss", "", "training", ""], False)


def test_training_time_leaves_out_tests_and_recording(store, learner, monkeypatch):
    """The clock moves only when the learner or the store moves it."""
    now = [0.0]
    monkeypatch.setattr("time.perf_counter", lambda: now[0])
    monkeypatch.setattr("time.spend", lambda seconds: now.append(now.pop() + seconds), raising=False)
    save = CheckpointStore.save
    monkeypatch.setattr(CheckpointStore, "save", lambda *arguments: (now.append(now.pop() + 20), save(*arguments)))
    spec = learner(
        ("batch = env.reset()", "batch = env.reset(); __import__('time').spend(2)"),
        ("    def state(", "    def evaluate(self, env, rng): __import__('time').spend(5)\n    def state("),
    )
    report = store("train", game="kuhn_poker", method=spec, minutes=1)
    assert [point.seconds for point in report.checkpoints] == [2, 4, 6]


def test_an_error_fails_the_run_with_its_traceback_and_loses_no_checkpoint(served, learner, fork):
    spec = learner(("batch = env.reset()", "batch = env.reset(); 1 / (3 - context.step)"))
    process = fork("train", "kuhn_poker", spec, "--name", "broken", "--seed", 1)
    said = process.communicate()[1]
    assert process.returncode == 1
    for words in ('my learner.py", line 12, in step', "1 / (3 - context.step)", "ZeroDivisionError"):
        assert words in said
    assert "trainer.py" not in said
    assert Run.find(served, CheckpointStore(served, "broken").describe(2).run_id).read().status == "failed"
    mended = flows.train("kuhn_poker", learner(), name="broken", continue_=True, steps=1, seed=1)
    assert (mended.steps, "has changed since" in mended.notes[0]) == (3, True)
    assert load_agent(KUHN, "@broken:2").weights["counts"].sum() == 27


def test_a_killed_grid_resumes_from_its_snapshot_and_shows_in_mlflow(served, learner, fork, eventually):
    spec = learner()
    options = {"steps": 12, "seed": 3, "seeds": 2, "grid": {"cards": [3, 4]}}
    unbroken = flows.train("one_card_poker", spec, record=False, **options)
    flags = ["--steps", 12, "--seed", 3, "--seeds", 2, "--grid", "cards=3,4", "--name", "cut"]
    process = fork("train", "one_card_poker", spec, *flags)
    run_id = process.stderr.readline().split()[1]
    eventually(lambda: CheckpointStore(served, "cut_1").steps >= 2)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert CheckpointStore(served, "cut_4").steps < 12
    learner(("Moves=3", "Moves=300"))
    assert list(flows.resume(run_id).trials["figures"]) == list(unbroken.trials["figures"])
    child = Tracker(served)._client.get_run(CheckpointStore(served, "cut_4").describe(12).mlflow_run_id).data
    assert [child.params[key] for key in ("game.cards", "moves", "method.name", "name")] == ["4", "3", "x", "cut_4"]
    assert child.params["game"] == "one_card_poker(cards=4)"
    assert child.metrics["samples"] == 144
    assert [value for name, value in child.metrics.items() if name.startswith("total_all")] == [147]


@pytest.mark.slow
def test_a_torch_learner_needs_no_code_for_seeds_or_its_optimiser(store, learner, sparring):
    spec = learner(source=REINFORCE)
    assert sparring("check", "kuhn_poker", spec, "--json").json["passed"]
    report = store("train", game="kuhn_poker", method=spec, against=["random"], steps=1, seed=1, name="r")
    assert report.trials[0].figures["bot/random"].ci95[0] > 0.1
    agent = load_agent(KUHN, "@r")
    network = torch_network(KUHN, agent)
    view = KUHN.new_state(1).view(0)
    chances = network.module(*network.inputs(view))[0, 1:].softmax(0).tolist()
    assert list(agent.new_player(KUHN).action_probabilities(view).values()) == pytest.approx(chances, abs=1e-6)
    assert set(agent.weights) == {"weight", "bias", "__structure__"}


@pytest.mark.parametrize(
    ("change", "verdicts", "words"),
    [
        (("env_size", "env_size"), [True, True, True], ""),
        (("rng.random", "np.random.default_rng().random"), [False, None, True], "Take all randomness from rng"),
        (('self.counts = state["counts"]', "pass"), [True, False, True], "after step 2, in counts"),
        (("legal * self.counts / (legal @", "self.counts / (np.ones_like(legal) @"), [None] * 3, "not legal"),
        (("/ (legal @ self.counts)[:, None]", ""), [None] * 3, "do not add up to one"),
        (("env.step(actions)", "env.step(actions * 0)"), [None] * 3, "action 0 is not legal in game 0"),
        (('{"counts": self.counts}', '{"counts": object()}'), [None] * 3, "counts is a object"),
        (("self.counts.sum()}", "self.counts}"), [None] * 3, "must be one number"),
    ],
)
def test_check_finds_what_a_learner_gets_wrong(learner, sparring, change, verdicts, words):
    ended = sparring("check", "kuhn_poker", learner(change, ("Moves=3", "Moves=30")), "--json")
    found = json.loads(ended.out)
    assert [found[rule] for rule in ("replays", "resumes", "plays_legally")] == verdicts
    assert (words in " ".join(found["problems"]), ended.status) == (True, int(bool(words)))


@pytest.mark.parametrize(
    ("change", "call", "words"),
    [
        (("def load(", "def lode("), "", "needs the methods load"),
        (("def start(self, env, rng):", "def start(self env):"), "", "line 9"),
        (("env_size = 4", "metrics = {'a': {'better': 'more'}}"), "", "metrics['a']: better should be"),
        (("env_size = 4", "env_size = '\0'"), "", "my learner.py: source code string cannot contain null bytes"),
        (("env_size = 4", "env_size = 0"), "", "whole number from 1"),
        (("self.moves = Moves", "assert Moves > 0, 'no moves'"), "(moves=0)", "line 8: AssertionError: no moves"),
        (("env_size", "env_size"), "(move=1)", "Did you mean moves"),
        (("env_size", "env_size"), "(moves=many)", "moves should be a valid number"),
    ],
)
def test_bad_learners_are_refused_before_anything_is_stored(refused, learner, change, call, words):
    refused(["train", "kuhn_poker", learner(change) + call], words)


def test_a_file_with_a_byte_order_mark_and_windows_line_ends_trains_alike(learner):
    spec = learner()
    clean = flows.train("kuhn_poker", spec, steps=1, seed=1, record=False).checkpoints["metrics"][0]
    path = Path(spec.removesuffix(":Mine"))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert flows.train("kuhn_poker", str(path), steps=1, seed=1, record=False).checkpoints["metrics"][0] == clean


@pytest.mark.slow
def test_a_package_registers_a_learner(tmp_path, spawn):
    (tmp_path / "lab.py").write_text(textwrap.dedent(COUNTER))
    (about := tmp_path / "lab-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: lab\nVersion: 1")
    (about / "entry_points.txt").write_text("[sparring.learners]\ncounter = lab:Mine")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    out, err = spawn(
        "train", "kuhn_poker", "counter(moves=2)", "--steps", 1, "--no-record", PYTHONPATH=path
    ).communicate()
    assert "1 step of counter(encoding_version=2, moves=2)" in out, err
    assert "It counts how often" in spawn("list", "kuhn_poker", PYTHONPATH=path).communicate()[0]


def test_any_state_comes_back_as_it_was():
    state = {
        "a/b": np.arange(6).reshape(2, 3).T,
        "a": {"b": np.float32(0.1), 3: [None, True, 0.1, "é", (2**70, b"\0")], (1, "x"): np.array(5)},
        "tensor": torch.arange(3),
    }
    assert repr(unpack(pack(state))) == repr(state)


class ExternalSamplingCfr:
    """Monte Carlo CFR, which uses all that a branching algorithm is given."""

    tests = ("exploitability",)

    def start(self, env, rng, context):
        self.rows = {key: row for row, key in enumerate(context.exact.keys.tolist())}
        self.decisions = context.exact.decisions
        self.regret, self.total = np.zeros((2, *self.decisions.legal.shape))

    def walk(self, simulator, states, player, rng):
        batch = simulator.observe(states)
        if batch.done[0]:
            return batch.returns[0, player]
        row = self.rows[simulator.information_sets(states)[0]]
        policy = self.regret[row].clip(0) + 1e-9 * batch.legal[0]
        policy /= policy.sum()
        if batch.seat[0] != player:
            self.total[row] += policy
            return self.walk(simulator, simulator.apply(states, [rng.choice(len(policy), p=policy)], rng), player, rng)
        values = np.zeros(len(policy))
        for action in np.flatnonzero(batch.legal[0]):
            values[action] = self.walk(simulator, simulator.apply(states, [action], rng), player, rng)
        self.regret[row] += batch.legal[0] * (values - policy @ values)
        return policy @ values

    def step(self, env, rng, context):
        for number in range(2000):
            self.walk(env.simulator, env.simulator.deal(1, rng), number % 2, rng)
        response = context.exact.best_response(self.total)
        first_seat = self.decisions.seat[:, None] == 0
        won = context.exact.returns(np.where(first_seat, response.probabilities, self.total))[0]
        uniform = context.exact.best_response(self.decisions.legal)
        return {"own": response.exploitability, "gap": won - response.returns[0], "uniform": uniform.exploitability}

    def state(self):
        return {"regret": self.regret, "total": self.total}

    def load(self, state):
        self.regret, self.total = state["regret"], state["total"]

    def probabilities(self, observation, legal):
        total = self.total[(observation[:, None] == self.decisions.observation).all(axis=2).argmax(axis=1)]
        return total / total.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("spec", ["kuhn_poker", 'openspiel(name="kuhn_poker")'])
def test_an_algorithm_that_branches_solves_kuhn_poker(spec):
    method = method_class_for(ExternalSamplingCfr, "mccfr").from_arguments(
        {"encoding_version": 1 + (spec == "kuhn_poker")}
    )
    figures = Trainer(Plan(make_game(spec), method, seed=1), LocalHost()).step(1).figures
    peer = pyspiel.load_game("kuhn_poker")
    assert figures["uniform"].value == pytest.approx(pyspiel.exploitability(peer, pyspiel.UniformRandomPolicy(peer)))
    assert figures["own"].value == pytest.approx(figures["exploitability"].value)
    assert (figures["own"].value < 0.04, figures["gap"].value) == (True, pytest.approx(0))
    with pytest.raises(LearnerError, match="too large for exact"):
        Trainer(Plan(make_game("holdem"), type(method)(), seed=1), LocalHost())


@pytest.mark.slow
def test_a_learner_that_meets_its_own_agents_still_resumes_exactly(learner, sparring):
    """Making an agent draws from torch's global generator, which the step goes on to use."""
    meeting = """context):
        if context.step > 1:
            lead = context.mean_return(context.agent(self.weights()), context.checkpoint(context.step - 1), 9, rng)
            assert lead.ci95[0] <= lead.mean"""
    spec = learner(("def step(self, env, rng):", f"def step(self, env, rng, {meeting}"), source=REINFORCE)
    assert json.loads(sparring("check", "kuhn_poker", spec, "--json").out)["problems"] == []


def test_a_measured_return_keeps_its_interval(store, learner):
    measured = (
        'return {"won": context.mean_return(context.agent(self.state()), context.bots["random"], 50, rng), "total'
    )
    won = (
        store("train", game="kuhn_poker", method=learner(('return {"total', measured)), steps=1)
        .trials[0]
        .figures["won"]
    )
    assert won.ci95[0] < won.value < won.ci95[1]
