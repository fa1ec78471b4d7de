"""Tuning, against objectives whose truth is known."""

import math
import shutil

import numpy as np
import pytest

from sparring import flows
from sparring.engine import InputError
from sparring.engine.errors import StoppedError
from sparring.flows.bundles.comparing import differences
from sparring.flows.jobs.registry import make_job
from sparring.flows.jobs.runner import Runner, Watcher
from sparring.flows.jobs.tuning.space import Choices, Range
from sparring.infra import query
from sparring.infra.checkpoints import CheckpointStore, list_stores

BOWL = """
    import math, pathlib, random
    from sparring.agents.learning.metrics import Measurement

    class Bot:
        '''Its loss is least at rate=0.01, depth=7 and shape="round", and falls by a known amount with the steps.'''

        metrics = {"loss": {"better": "lower"}}
        tests = ()
        env_size = 1

        def __init__(self, rate=1.0, depth: int = 7, shape="round", noise=0.0, scale=1.0, fault=None):
            if fault == "refuses":
                raise ValueError("not with me")
            self.loss = scale * ((math.log10(rate) + 2) ** 2 + (depth - 7) ** 2 / 10 + (shape != "round"))
            self.rate, self.noise, self.fault = rate, noise, fault

        def start(self, env, rng):
            self.steps = 0

        def step(self, env, rng):
            self.steps += 1
            with pathlib.Path(TMP_PATH, "steps").open("a") as log:
                log.write(".")
            if self.fault == "raises" or (self.fault == "sometimes" and rng.random() < 0.5):
                raise ZeroDivisionError("oh dear")
            if self.fault == "diverges" and self.steps > 1:
                return {"loss": math.nan}
            if self.fault == "overflows":  # as an exact test of a built-in learner's broken weights would
                return {"loss": 0, "exploitability": Measurement(value=math.inf)}
            luck = random.Random(f"{self.rate} {rng.random()}").gauss()
            loss = self.loss + 1 / self.steps + self.noise * luck
            return {"loss": loss, "gain": -loss}

        def state(self):
            return {"steps": self.steps}

        def load(self, state):
            self.steps = int(state["steps"])

        def probabilities(self, observation, legal):
            return legal / legal.sum(axis=1, keepdims=True)
"""
RATE = {"rate": "1e-5..1:log"}


@pytest.fixture
def bowl(bot):
    return bot(BOWL)


def tune(agent, space, game="kuhn_poker", **options):
    options = {"seed": 1, "fresh_seeds": 2, "record": False} | options
    return flows.tune(game, agent, space, **options).to_dict()


def true_loss(rate=1.0, depth=7, shape="round"):
    return (math.log10(rate) + 2) ** 2 + (depth - 7) ** 2 / 10 + (shape != "round")


def test_it_finds_a_known_optimum_and_prunes_on_the_way(bowl):
    space = RATE | {"depth": "1..20", "shape": ["square", "round"]}
    result = tune(bowl, space, metric="loss", trials=60, steps=4)
    trials = result["trials"]
    for trial in trials:
        assert trial["value"] == pytest.approx(true_loss(**trial["parameters"]) + 1 / trial["steps"])
        assert (trial["state"] == "pruned") == (trial["steps"] < 4)
    assert sum(trial["state"] == "pruned" for trial in trials) > 10
    assert true_loss(**result["best"]["parameters"]) < 0.2
    losses = [true_loss(**trial["parameters"]) for trial in trials]
    assert np.median(losses[-20:]) < np.median(losses[:12]) / 2
    assert result["defaults"]["fresh"]["value"] == pytest.approx(4.25)
    assert result["difference"]["value"] == pytest.approx(result["best"]["value"] - 4.25)
    assert result["beats_defaults"]
    pasted = flows.train("kuhn_poker", result["best"]["agent"], steps=4, record=False)
    assert pasted.checkpoints["metrics"].iloc[-1]["loss"] == result["best"]["value"]


def test_a_direction_is_followed_and_pruning_can_be_off(bowl):
    result = tune(bowl, RATE, metric="gain", better="higher", trials=12, steps=2, prune=False)
    assert {trial["state"] for trial in result["trials"]} == {"complete"}
    assert result["best"]["value"] == max(trial["value"] for trial in result["trials"])
    assert result["beats_defaults"]


@pytest.mark.slow
def test_on_pure_noise_the_winner_flatters_and_its_fresh_figure_does_not(bowl):
    options = {"metric": "loss", "trials": 8, "steps": 1, "fresh_seeds": 4}
    results = [tune(f"{bowl}(noise=1, scale=0)", RATE, seed=seed, **options) for seed in range(20)]
    truth = 1.0
    assert np.mean([result["best"]["value"] for result in results]) < truth - 1  # the least of 8 is 1.42 below
    fresh = [result["best"]["fresh"] for result in results]
    assert np.mean([figure["value"] for figure in fresh]) == pytest.approx(truth, abs=0.35)
    assert sum(figure["ci95"][0] < truth < figure["ci95"][1] for figure in fresh) >= 17
    assert sum(result["beats_defaults"] for result in results) <= 2
    for result in results:
        searched = {trial["seed"] for trial in result["trials"]}
        assert searched.isdisjoint(again["seed"] for again in result["fresh_winner"])


def test_the_report_says_when_the_defaults_are_not_beaten(sparring, bowl):
    common = ["--metric", "loss", "--trials", 3, "--steps", 1, "--seed", 1, "--no-record"]
    noise = sparring("tune", "kuhn_poker", f"{bowl}(noise=1, scale=0)", "--space", "rate=0.1..1", *common).out
    assert "It is not shown to beat the defaults" in noise
    assert 'The objective is "Loss" after 1 step; lower is better.' in noise
    worse = sparring("tune", "kuhn_poker", bowl, "--space", "depth=9..11", *common).out
    assert "It is worse than the defaults by 0.400 ± 0.000, so keep those." in worse
    assert f"The winner is: {bowl}(depth=9)" in worse
    same = sparring("tune", "kuhn_poker", bowl, "--space", "depth=6..8", *common).out
    assert "These are the default settings." in same


def test_a_trial_that_fails_has_its_reason_and_the_study_goes_on(bowl):
    result = tune(
        bowl, {"fault": ["refuses", "raises", "diverges", "overflows", "no"]}, metric="loss", trials=5, steps=2
    )
    assert [trial["state"] for trial in result["trials"]] == ["failed"] * 4 + ["complete"]
    reasons = [trial["reason"] for trial in result["trials"]]
    assert "not with me" in reasons[0]
    assert "ZeroDivisionError: oh dear" in reasons[1]
    assert "without a finite value for loss" in reasons[2]
    assert reasons[3] == "it diverged: exploitability was not finite at step 1"
    with pytest.raises(InputError, match=r"(?s)every trial failed.*oh dear"):
        tune(f"{bowl}(fault=raises)", RATE, metric="loss", trials=5)


def test_a_winner_that_fails_on_a_fresh_seed_beats_nothing(bowl):
    result = tune(f"{bowl}(fault=sometimes)", RATE, metric="loss", trials=12, steps=1, fresh_seeds=12)
    assert {again["state"] for again in result["fresh_winner"]} == {"complete", "failed"}
    assert result["difference"]["ci95"][1] < 0
    assert not result["beats_defaults"]


def test_a_mistyped_metric_ends_the_study_after_one_wave(bowl, tmp_path):
    with pytest.raises(InputError, match=r"unknown metric 'gains'\. Did you mean gain"):
        tune(bowl, RATE, metric="gains", better="higher", trials=100, steps=1)
    assert len((tmp_path / "steps").read_text()) == 4


def test_a_learner_without_defaults_is_tuned_but_compared_with_nothing(bot):
    result = tune(bot(BOWL.replace("rate=1.0", "rate")), RATE, metric="loss", trials=2, minutes=1e-9)
    assert (result["defaults"], result["beats_defaults"], result["best"]["steps"]) == (None, False, 1)


class Interrupting(Watcher):
    def __init__(self, at):
        self.at = at

    def progress(self, fraction):
        self.fraction = fraction
        if fraction > self.at:
            raise StoppedError


def test_it_resumes_to_the_unbroken_result_without_repeating_its_work(bowl, tmp_path):
    spec = {"game": "kuhn_poker", "agent": f"{bowl}(noise=0.3)", "space": RATE, "metric": "loss", "seed": 2}

    def run(stop_at, workers, scratch):
        runner = Runner(workers, Interrupting(stop_at))
        runner.journal.scratch = scratch
        report = make_job("tune", spec | {"trials": 12, "steps": 4, "fresh_seeds": 2}).run(runner).report
        assert runner.watcher.fraction == pytest.approx(1)
        return report.model_dump(mode="json")

    unbroken = run(2, 1, None)
    assert "pruned" in [trial["state"] for trial in unbroken["trials"]]
    steps = (tmp_path / "steps").read_text()
    (tmp_path / "steps").unlink()
    for stop_at in (0.1, 0.33, 0.4, 0.6, 0.8):
        with pytest.raises(StoppedError):
            run(stop_at, 2, tmp_path / "scratch")
    assert list(differences(1, unbroken, run(2, 3, tmp_path / "scratch"))) == []
    assert (tmp_path / "steps").read_text() == steps
    assert not list((tmp_path / "scratch").rglob("*.safetensors"))


def test_a_solver_tries_each_choice_and_is_judged_by_exact_exploitability():
    names = ["cfr", "cfr+", "pcfr+"]
    result = tune("cfr", {"algorithm": "cfr,cfr+,pcfr+"}, trials=3, steps=6)
    solved = [flows.solve("kuhn_poker", algorithm=name, iterations=10, record=False).exploitability for name in names]
    assert [trial["value"] for trial in result["trials"]] == solved
    assert result["best"]["fresh"]["value"] == min(solved)


def test_the_usual_objective_suits_the_game(repository):
    def objective(game, agent, space, **options):
        return make_job("tune", {"game": game, "agent": agent, "space": space} | options).subject.objective

    own = f"{repository}/examples/learners/q_learning.py"
    rate = {"learning_rate": "0.1..1"}
    assert objective("kuhn_poker", own, rate).metrics == ["exploitability"]
    assert objective("schafkopf", "coevolution", {"mutation": "0..1"}).title == "Return against rules"
    assert objective("unit_war", "fig", rate, against=["a=carrot", "ilama"]).metrics == ["bot/a", "bot/ilama"]


def test_an_agents_trials_are_what_a_sweep_finds_and_its_winner_meets_fresh_deals():
    options = {"game": "unit_war", "deals": 2000, "trials": 10, "against": "ilama"}
    result = tune("daikon", {"bet": "0.1..1"}, workers=1, **options)
    assert list(differences(1, result, tune("daikon", {"bet": "0.1..1"}, workers=3, **options))) == []
    for trial in (result["best"], next(trial for trial in result["trials"] if trial["state"] == "pruned")):
        grid = {"bet": [trial["parameters"]["bet"]]}
        cell = flows.sweep("unit_war", "daikon", grid, against="ilama", deals=trial["deals"], seed=1, record=False)
        assert trial["ci95"] == pytest.approx(cell.to_dict()["cells"][0]["ci95"])
    fresh = result["fresh_winner"][0]
    assert (fresh["seed"] != 1, fresh["deals"]) == (True, 4000)
    grid = {"bet": [result["best"]["parameters"]["bet"]]}
    swept = flows.sweep("unit_war", "daikon", grid, against="ilama", deals=4000, seed=fresh["seed"], record=False)
    assert result["best"]["fresh"]["value"] == pytest.approx(swept.cells["mean"][0])


def test_several_opponents_count_alike():
    def values(against):
        result = tune("daikon", {"bet": [0.2, 0.9]}, game="unit_war", deals=100, trials=3, against=against)
        return np.array([trial["value"] for trial in result["trials"]])

    assert values(["ilama", "carrot"]) == pytest.approx((values("ilama") + values("carrot")) / 2)


@pytest.mark.slow
def test_a_users_bot_is_tuned_and_one_that_has_faults_fails(bot):
    spec = bot("""
        class Bot:
            def __init__(self, Pick):
                self.pick = Pick
            def act(self, view, rng):
                return view.legal_actions[self.pick]
    """)
    result = tune(spec, {"Pick": [0, -1, 9]}, trials=3, deals=60)
    assert [trial["state"] for trial in result["trials"]] == ["complete", "complete", "failed"]
    assert "IndexError" in result["trials"][2]["reason"]
    assert (result["best"]["parameters"], result["defaults"]) == ({"Pick": -1}, None)


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("c", "1..300", Range(1, 300, is_log=False, is_whole=False)),
        ("C", " .5 .. 3E2 : LOG ", Range(0.5, 300, is_log=True, is_whole=False)),
        ("simulations", "10..1e3:log", Range(10, 1000, is_log=True, is_whole=True)),
        ("voids", "true, false", Choices([True, False])),
        ("c", [1, 20], Choices([1, 20])),
    ],
)
def test_a_range_is_whole_or_real_as_its_setting_is(key, text, expected):
    job = make_job("tune", {"game": "schafkopf", "agent": "ismcts", "space": {key: text}})
    assert job.subject.space == {key.lower(): expected}


def test_rounding_keeps_a_narrow_range_apart_and_within_its_ends():
    narrow = Range(0.99901, 0.99989, is_log=True, is_whole=False)
    values = [narrow.rounded(value) for value in np.linspace(narrow.low, narrow.high, 100).tolist()]
    assert (len(set(values)), min(values), max(values)) == (100, narrow.low, narrow.high)
    assert Range(1e-6, 1, is_log=True, is_whole=False).rounded(0.000123456) == 0.000123


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ismcts", "say what to tune"),
        ("ismtcs --space c=1..2", "Did you mean ismcts"),
        ("ismcts --space c", "write it as KEY="),
        ("ismcts --space simulation=1..9", "Did you mean simulations"),
        ("ismcts --space c=1..2 --space C=3..4", "a key twice"),
        ("ismcts --space c=9..1", "must come first"),
        ("ismcts --space c=0..9:log", "a log scale cannot reach 0"),
        ("ismcts --space c=1...9", "cannot read"),
        ("ismcts --space c=0,5..1,5", "cannot read"),
        ("ismcts --space c=1..1e999", "must lie between"),
        ("ismcts --space c=-1..9", "c should be greater than or equal to 0"),
        ("ismcts --space simulations=1.5..9", "must be whole"),
        ("ismcts --space rollouts=1..2", "is no number"),
        ("ismcts --space rollouts=rules,best", "'random' or 'rules'"),
        ("ismcts --space c=1,1", "each once"),
        ("ismcts --space c=1..9 --steps 3", "does not learn"),
        ("ismcts --space c=1..9 --trials 501", "less than or equal to 500"),
        ("coevolution --space mutation=0..11", "less than or equal to 10"),
        ("coevolution --space mutation=0..1 --deals 9", "--steps or --minutes"),
        ("coevolution --space mutation=0..1 --against rules", "takes no --against"),
        ("coevolution --space mutation=0..1 --metric bot/rulez", "Did you mean bot/rules"),
        ("coevolution --space mutation=0..1 --metric exploitability", "no exact exploitability"),
        ("coevolution --space mutation=0..1 --metric hall_of_fame", "add --better"),
        ("coevolution --space mutation=0..1 --name house_schafkopf", "comes with Sparring"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(refused, arguments, words):
    refused(["tune", "schafkopf", *arguments.split()], words)


def test_only_a_named_winner_is_saved_and_a_bundle_repeats_the_study(store, bowl, workspace, sparring, tmp_path):
    spec = {"game": "kuhn_poker", "agent": f"{bowl}(noise=1)", "space": RATE, "metric": "loss", "seed": 1}
    spec |= {"trials": 6, "steps": 2, "fresh_seeds": 2}
    store("tune", **spec)
    assert list_stores(workspace) == []
    report = store("tune", name="kept", **spec)
    assert [saved.name for saved in list_stores(workspace)] == ["kept"]
    assert CheckpointStore(workspace, "kept").best().figures["loss"].value == report.fresh_winner[0].value
    with pytest.raises(InputError, match="@kept exists"):
        store("tune", name="kept", **spec)
    joined = query(
        "SELECT role, trials.value = curves.value AS same FROM trials JOIN curves USING (run_id, name, metric)"
        " WHERE run_id = ? AND step = steps",
        [report.run_id],
    )
    assert (joined["role"].value_counts().to_dict(), joined["same"].all()) == (
        {"trial": 6, "winner": 2, "defaults": 2},
        True,
    )
    assert sparring("export", tmp_path / "bundle.zip", "--run", report.run_id).status == 0
    timed = store("tune", minutes=5, **spec)
    assert "tuned by the clock" in sparring("export", tmp_path / "timed.zip", "--run", timed.run_id).err
    shutil.rmtree(workspace.root)
    assert sparring("run", tmp_path / "bundle.zip", "--trust", "--json").json["matches"]


def test_trials_are_child_runs_and_the_winner_is_a_model(served, bowl):
    from sparring.infra.runs import Run
    from sparring.infra.tracking.store import open_client

    space = {"fault": ["raises", "no"]}
    result = tune(bowl, space, metric="loss", trials=2, steps=2, name="tuned_bowl", record=True)
    run = Run(served.runs / result["run_id"])
    record = run.read()
    client = open_client(served)
    below = f"tags.`mlflow.parentRunId` = '{record.mlflow_run_id}'"
    children = {child.info.run_name: child for child in client.search_runs([record.mlflow_experiment_id], below)}
    assert len(children) == 6
    failed, complete = children["trial 1"], children["trial 2"]
    assert (failed.info.status, "oh dear" in failed.data.tags["sparring.error"]) == ("FAILED", True)
    assert (complete.info.status, complete.data.params["agent.fault"]) == ("FINISHED", "no")
    assert [point.value for point in client.get_metric_history(complete.info.run_id, "loss")] == [5, 4.5]
    assert client.get_run(record.mlflow_run_id).data.metrics["fresh/value"] == 4.5
    champion = client.get_model_version_by_alias("tuned_bowl", "champion")
    assert champion.run_id == children["winner, fresh seed 1"].info.run_id
    stored = query("SELECT mlflow_run_id FROM trials WHERE run_id = ?", [record.run_id])
    assert sorted(stored["mlflow_run_id"]) == sorted(child.info.run_id for child in children.values())
    assert not run.scratch.exists()
