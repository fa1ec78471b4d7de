"""Histories and gates, on agents whose true strength is known."""

import copy

import numpy as np
import pytest

from sparring import flows
from sparring.engine import InputError, make_game
from sparring.flows.jobs.registry import make_job
from sparring.flows.jobs.runner import Runner, Watcher
from sparring.infra import load_agent, query
from sparring.infra.checkpoints import CheckpointStore
from sparring.infra.promotions import champion_of, promotions_of

LEARNER = """
    import numpy as np
    class Bot:
        tests = ()
        def __init__(self, boldness=0.5):
            self.boldness = boldness
        def start(self, env, rng):
            self.chance = np.zeros(1)
        def step(self, env, rng):
            self.chance = np.array([self.boldness])
        def state(self):
            return {"chance": self.chance}
        def load(self, state):
            self.chance = state["chance"]
        def probabilities(self, observation, legal):
            order = legal.cumsum(axis=1)
            return legal * np.where(order == 1, 1 - self.chance[0], self.chance[0])
"""
"""At Kuhn poker it bets or calls with a set chance, whatever its card. The bolder of two such agents wins."""


@pytest.fixture
def night(store, bot):
    """Continue @a for one step, which gives it this boldness."""
    learner = bot(LEARNER)

    def train(boldness):
        store("train", game="kuhn_poker", method=f"{learner}(boldness={boldness})", name="a", continue_=True, steps=1)

    return train


@pytest.fixture
def gate(store):
    return lambda agent="@a", **options: store("gate", agent=agent, **{"panel_deals": 600, "seed": 1} | options)


def true_mean(game, first, second):
    """Add up every deal and line of play of two players who state their probabilities, from both seats."""

    def value(state, players, seat):
        if state.to_move is None:
            return state.returns()[seat]
        total = 0.0
        for action, chance in players[state.to_move].action_probabilities(state.view(state.to_move)).items():
            after = copy.deepcopy(state)
            after.apply(action)
            total += chance * value(after, players, seat)
        return total

    starts = {str((start.view(0), start.view(1))): start for start in (game.new_state(1, deal) for deal in range(100))}
    assert len(starts) == 6
    a, b = first.new_player(game), second.new_player(game)
    return np.mean([(value(start, (a, b), 0) + value(start, (b, a), 1)) / 2 for start in starts.values()])


@pytest.mark.slow
def test_only_a_win_moves_the_champion_and_the_name_keeps_its_meaning(night, gate, workspace):
    saved, verdicts = CheckpointStore(workspace, "a"), []
    for boldness in (0.3, 0.9, 0.1, 0.901, 0.9):
        night(boldness)
        report = gate(deals=1024)
        verdicts.append((report.verdict, report.events(), champion_of(saved).step, saved.best().step))
    assert verdicts == [
        ("first", [], 1, 1),
        ("promoted", ["promotion"], 2, 2),
        ("regression", ["regression"], 2, 3),
        ("kept", [], 2, 4),
        ("unchanged", [], 2, 5),
    ]
    rows = query("SELECT verdict, deals FROM gates ORDER BY challenger")
    assert list(rows["deals"]) == [0, 256, 256, 1024, 0]  # a clear match stops at the first look
    assert gate("@a:2").verdict == "unchanged"
    assert sorted(query("FROM history")["step"]) == [1, 2, 3, 4, 5]


def test_figures_are_on_one_scale_and_hold_the_true_value(night, store):
    for boldness in (0.9, 0.2, 0.9):
        night(boldness)
        report = store("history", agent="@a", panel=["random"], panel_deals=1500)
    game = make_game("kuhn_poker")
    for point in report.history:
        truth = true_mean(game, load_agent(game, f"@a:{point.step}"), load_agent(game, "random"))
        assert point.ci95[0] < truth < point.ci95[1]
    first, _, third = report.history
    assert (first.mean, first.ci95) == (third.mean, third.ci95)  # the same weights, two nights apart
    assert [point.regression for point in report.history] == [False, True, False]
    assert report.measured == [3]


def test_the_panel_stays_until_another_is_given_which_measures_all_again(night, store, sparring, tmp_path, monkeypatch):
    night(0.5)
    (tmp_path / "rival.py").write_text(
        "class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]"
    )
    monkeypatch.chdir(tmp_path)
    first = store("history", agent="@a", panel=["rival.py", "self=@a"], panel_deals=50)
    night(0.9)
    monkeypatch.chdir("/")
    second = store("history", agent="@a")
    assert (second.panel, second.panel_deals, second.measured) == (["rival.py", "self"], 50, [2])
    assert second.history[0] == first.history[0]
    other = store("history", game="kuhn_poker", agent="@a", panel=["random"])
    assert other.measured == [1, 2]
    assert any("new scale" in note for note in other.notes)
    assert "Against the panel" in sparring("history", "@a", "--no-record").out
    assert sparring("plot", "@a", "--chart", "history", "--out", tmp_path / "history.svg").status == 0


@pytest.mark.slow
def test_equal_players_are_seldom_told_apart_although_the_match_is_looked_at_often(store, workspace):
    """Kuhn poker has many equilibria, and any two of them draw."""
    for name, algorithm in (("k", "dcfr"), ("other", "pcfr+")):
        store("solve", game="kuhn_poker", name=name, algorithm=algorithm, iterations=2000)
    saved, other = CheckpointStore(workspace, "k"), CheckpointStore(workspace, "other")
    last = saved.steps
    grafted = saved.describe(last).model_copy(update={"step": last + 1, "best": last + 1})
    saved.save(grafted, other.tensors(other.steps), {})
    options = {"deals": 2048, "panel_deals": 2, "record": False, "workers": 1}
    reports = [flows.gate(f"@k:{last}", seed=seed, **options) for seed in range(60)]
    assert sum(report.verdict != "kept" for report in reports) <= 3
    assert len({report.mean for report in reports}) > 20  # each seed has deals of its own
    assert promotions_of(saved) == []


def test_a_gate_does_not_overrule_one_that_ended_meanwhile(night, gate):
    night(0.1)
    gate()
    night(0.6)
    slow, runner = make_job("gate", {"agent": "@a", "seed": 1}), Runner(1, Watcher())
    night(1.0)
    assert gate().promoted
    runner.journal.run_id = "slow"
    with pytest.raises(InputError, match="another gate has moved the champion"):
        slow.run(runner)


@pytest.mark.parametrize("players", [2, 3])
def test_a_gate_seats_any_number_of_players(store, players):
    store("evolve", game=f"holdem(players={players})", name="h", population=8, epochs=2, seed=1)
    report = store("gate", agent="@h:1", deals=300, panel=["random"], panel_deals=20, seed=1)
    assert (report.challenger, report.champion) == (1, 2)
    assert report.verdict == "first" or report.ci95[0] < report.mean < report.ci95[1]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["gate", "random"], "name a saved agent"),
        (["gate", "@nobody"], "unknown saved agent"),
        (["gate", "@house_kuhn_poker"], "comes with Sparring"),
        (["history", "leduc_poker", "@house_kuhn_poker"], "it plays kuhn_poker"),
        (["history", "a", "b", "c"], "takes one saved agent"),
    ],
)
def test_bad_input_is_refused(refused, arguments, words):
    refused(arguments, words)
