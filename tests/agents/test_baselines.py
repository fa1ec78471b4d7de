"""DQN, NFSP, Deep CFR, magnetic mirror descent and PSRO."""

import ast
import inspect
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from sparring import flows
from sparring.agents import make_agent
from sparring.agents.algorithms.cfr.trees import tree_of
from sparring.agents.learning.check import check_learner
from sparring.agents.learning.context import LocalHost, Plan
from sparring.agents.learning.fitting import fitting_settings
from sparring.agents.learning.registry import method_class
from sparring.agents.learning.trainer import Trainer
from sparring.engine import InputError, make_game
from sparring.engine.specs import format_spec

GAMES = Path(__file__).parents[2] / "examples" / "games"
TINY = {
    "dqn": {"width": 8, "decisions": 100, "games": 16, "batch": 32, "buffer": 200, "reuse": 1},
    "nfsp": {"width": 8, "decisions": 100, "games": 16, "batch": 32, "buffer": 200, "reservoir": 64, "reuse": 1},
    "deep_cfr": {
        "width": 8,
        "iterations": 2,
        "traversals": 8,
        "reservoir": 64,
        "advantage_updates": 2,
        "policy_updates": 2,
    },
    "mmd": {"width": 8, "decisions": 100, "games": 16, "batch": 32},
    "psro": {"responses": 2},
}
ON_KUHN = {
    "nfsp": (
        {
            "width": 16,
            "decisions": 100_000,
            "games": 512,
            "batch": 1024,
            "buffer": 10_000,
            "learning_rate": 0.02,
            "average_learning_rate": 0.02,
            "target_updates": 2,
            "exploration": 0.1,
        },
        5,
        0.08,
    ),
    "deep_cfr": (
        {"width": 16, "traversals": 400, "advantage_updates": 15, "policy_updates": 100, "learning_rate": 0.02},
        4,
        0.03,
    ),
    "mmd": (
        {
            "width": 16,
            "decisions": 100_000,
            "games": 1024,
            "learning_rate": 0.01,
            "magnet_rate": 0.005,
            "uniform_share": 0.05,
        },
        14,
        0.08,
    ),
    "psro": ({}, 3, 1e-6),
}
"""These are the settings, the steps and the exploitability to reach. Uniform play has 0.458."""


def plan_for(spec, learner, settings, opponents=()):
    game = make_game(spec)
    kind = method_class(learner, game)
    method = kind.from_arguments(fitting_settings(kind, game) | settings)
    return Plan(game, method, 1, {name: make_agent(game, name) for name in opponents})


def train(plan, steps):
    trainer = Trainer(plan, LocalHost())
    progress = [trainer.step(number) for number in range(1, steps + 1)]
    return trainer.agent(progress[-1].weights), progress


@pytest.mark.slow
@pytest.mark.parametrize("learner", ON_KUHN)
def test_it_converges_on_kuhn_and_openspiel_agrees(learner):
    from open_spiel.python.algorithms.exploitability import exploitability

    from sparring.agents import openspiel_policy

    settings, steps, target = ON_KUHN[learner]
    plan = plan_for("kuhn_poker", learner, settings)
    agent, progress = train(plan, steps)
    ours = progress[-1].figures["exploitability"].value
    assert ours < target
    assert progress[0].samples > 0
    policy = openspiel_policy(plan.game, agent)
    assert exploitability(policy.game, policy) == pytest.approx(ours, abs=1e-6)


def test_dqn_finds_the_value_of_the_exact_best_response():
    plan = plan_for("kuhn_poker", "dqn", {"width": 16, "decisions": 20_000}, opponents=["random"])
    agent, _ = train(plan, 3)
    tree = tree_of(plan.game)
    learnt = tree.stated_strategy(agent)
    uniform = tree.stated_strategy(plan.opponents["random"])
    is_first_seats = plan.game.public_tree.nodes["kind"][plan.game.public_tree.nodes["parent"], None] == 0
    leading = tree.returns(np.where(is_first_seats, learnt, uniform))[0]
    following = tree.returns(np.where(is_first_seats, uniform, learnt))[1]
    assert (leading, following) == pytest.approx((1 / 2, 5 / 12))


@pytest.mark.parametrize("learner", TINY)
def test_it_replays_resumes_and_plays_legally(learner):
    check = check_learner(plan_for("leduc_poker", learner, TINY[learner]), deals=20)
    assert (check.problems, all(check.kept.values())) == ([], True)


class NewThreadsHost(LocalHost):
    """It does each piece of work on a new thread, as a job does just after it is resumed."""

    def parallel(self, work, items, name=None):
        return [on_a_new_thread(work, item) for item in items]


def on_a_new_thread(work, item):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, item).result()


def test_new_threads_train_to_the_very_same_weights():
    plan = plan_for("leduc_poker", "learned", {"rounds": 2}, ["random"])
    here = Trainer(plan, LocalHost()).step(1)
    there = on_a_new_thread(Trainer(plan, NewThreadsHost()).step, 1)
    np.testing.assert_equal(there.weights, here.weights)


@pytest.mark.parametrize("learner", TINY)
def test_a_copy_of_its_file_trains_to_the_same_agent(learner, tmp_path):
    kind = method_class(learner, make_game("kuhn_poker")).learner_class
    copy = shutil.copy(inspect.getfile(kind), tmp_path / "mine.py")
    imports = [node for node in ast.walk(ast.parse(copy.read_text())) if isinstance(node, ast.ImportFrom)]
    assert {node.module for node in imports if node.level or "sparring" in node.module} == {"sparring.agents"}
    figures = [
        flows.train("kuhn_poker", format_spec(name, TINY[learner]), steps=2, seed=1, record=False).checkpoints[
            "metrics"
        ][1]
        for name in (learner, f"{copy}:{kind.__name__}")
    ]
    assert figures[1]["samples"] == figures[0]["samples"]
    assert figures[1]["exploitability"] == pytest.approx(figures[0]["exploitability"], abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("learner", "spec"),
    [
        *(("dqn", spec) for spec in ("unit_war", "schafkopf", "upset_downset(nodes=5)", str(GAMES / "pig.py"))),
        *((learner, "holdem(players=3, stack=30)") for learner in ("dqn", "nfsp", "deep_cfr", "mmd")),
        *((learner, str(GAMES / "bluff.py")) for learner in ("nfsp", "deep_cfr", "mmd", "psro")),
    ],
)
def test_it_trains_on_other_games(learner, spec):
    plan = plan_for(spec, learner, TINY[learner])
    trainer = Trainer(plan, LocalHost())
    trainer._learner.test_deals = 4
    first = trainer.step(1)
    second = trainer.step(2)
    assert second.samples > 0
    assert "bot/random" in second.figures
    assert trainer.agent(first.weights).identity != trainer.agent(second.weights).identity


@pytest.mark.slow
def test_psro_with_learned_responses_becomes_less_exploitable():
    plan = plan_for("kuhn_poker", "psro", {"oracle": "learned", "width": 16, "responses": 4, "decisions": 60_000})
    _, progress = train(plan, 2)
    assert progress[-1].figures["members"].value == 9
    assert progress[-1].figures["exploitability"].value < 0.15  # every pure strategy has at least 1/6


def test_psro_ends_at_an_equilibrium_or_at_its_limit():
    result = flows.train("kuhn_poker", "psro", steps=50, seed=1, record=False)
    assert result.steps < 5
    assert result.checkpoints["metrics"].iloc[-1]["exploitability"] < 1e-6
    limited = flows.train("leduc_poker", "psro(members=5)", steps=50, seed=1, record=False)
    assert (limited.steps, limited.checkpoints["metrics"][0]["members"]) == (1, 5)


@pytest.mark.parametrize(
    ("spec", "method", "message"),
    [
        (str(GAMES / "pig.py"), "deep_cfr", "too long for that; try nfsp or mmd"),
        ("holdem", "deep_cfr(traversals=1000000)", "too many at once|smaller buffers"),
        ("holdem", "psro(oracle=exact)", "too large for exact"),
        ("schafkopf", "dqn(buffer=100000000)", "smaller buffers"),
    ],
)
def test_what_cannot_work_is_refused_at_once(spec, method, message):
    with pytest.raises(InputError, match=message):
        flows.train(spec, method, record=False)
