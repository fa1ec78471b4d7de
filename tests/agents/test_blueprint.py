"""The blueprint learns, whatever the threads, and reads a real table's betting as its method says."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sparring import flows
from sparring.agents import make_agent, range_probabilities
from sparring.agents.games.holdem.blueprint.learner import USUAL_MENU, HoldemBlueprint
from sparring.agents.games.holdem.blueprint.menu import bettings_for, joined
from sparring.agents.games.holdem.stated_ranges import range_policy
from sparring.agents.learning.context import LocalHost, Plan
from sparring.agents.learning.fitting import fitting_settings
from sparring.agents.learning.playing import mean_return
from sparring.agents.learning.registry import learners_for, method_class
from sparring.agents.learning.trainer import Trainer
from sparring.engine import InputError, make_game
from sparring.engine.betting import CALL, FOLD
from sparring.engine.match import Match
from sparring.engine.trees.nodes import CHANCE, FOLDED, SHOWDOWN
from sparring.infra import load_agent
from sparring.infra.library import house_agent

GAME = make_game("holdem")


class ThreeThreads(LocalHost):
    workers = 3

    def parallel(self, work, items, name=None):
        with ThreadPoolExecutor(self.workers) as pool:
            return list(pool.map(work, items))


@pytest.fixture(scope="module")
def house():
    return load_agent(GAME, "@house_headsup")


def plan_for(game, **settings):
    return Plan(game, method_class("blueprint", game).from_arguments(settings), seed=1)


def chances_after(agent, line, game=GAME):
    """Give each action's probability by hand."""
    state = game.new_state(3)
    for action in line:
        state.apply(action)
    stated = range_probabilities(game, agent, state.view(state.to_move))
    return dict(zip(stated.actions, stated.probabilities.T, strict=True))


def share_of(agent, line, action, hand, game=GAME):
    hands = range_probabilities(GAME, make_agent(GAME, "check_call"), GAME.new_state(3).view(0)).hands
    return chances_after(agent, line, game)[action][hands.index(hand)]


@pytest.mark.parametrize(("game", "first", "last"), [("kuhn_poker", 0.02, 0.003), ("leduc_poker", 0.2, 0.03)])
def test_it_approaches_an_equilibrium_of_a_small_game(game, first, last):
    report = flows.train(game, "blueprint(iterations=100000)", steps=12, seed=1, workers=1, record=False)
    curve = [point["metrics"]["exploitability"] for point in report.to_dict()["checkpoints"]]
    assert curve[0] < first
    assert curve[-1] < min(last, curve[0] / 2)


def test_threads_and_a_resume_change_no_bit():
    plan = plan_for(make_game("leduc_poker"), iterations=5000)
    alone = Trainer(plan, LocalHost())
    resumed = Trainer(plan, ThreeThreads(), alone.step(1).state)
    assert np.array_equal(alone.step(2).state["regrets"], resumed.step(2).state["regrets"])


@pytest.mark.slow
def test_it_learns_holdem_and_goes_on_from_a_checkpoint():
    game = make_game("holdem(stack=16)")
    plan = plan_for(game, flop_buckets=12, turn_buckets=12, river_buckets=12, iterations=200_000)
    trainer = Trainer(plan, ThreeThreads())
    state = {name: array.copy() for name, array in trainer.step(1).state.items()}
    progress = trainer.step(2)
    assert np.array_equal(Trainer(plan, LocalHost(), state).step(2).weights["strategy"], progress.weights["strategy"])
    for bot in ("random", "check_call", "check_fold", "all_in"):
        assert progress.figures[f"bot/{bot}"].ci95[0] > 0
    for weights in (progress.weights, progress.interim_weights):
        agent = trainer.agent(weights)
        assert share_of(agent, ["raise 16"], "call", "AsAh", game) == 1
        assert share_of(agent, ["raise 16"], "fold", "7s2h", game) == 1
    assert len(progress.interim_weights["strategy"]) < len(progress.weights["strategy"])


@pytest.mark.parametrize("spec", ["holdem(stack=60)", "holdem(stack=[170, 90], blinds=[3, 5], ante=2)"])
def test_its_tree_follows_the_rules(spec):
    game = make_game(spec).changed({"all_in_equity": False})
    steps, sizes, _ = joined(bettings_for(game, USUAL_MENU, short_stacks=False))
    rng = np.random.default_rng(0)
    endings = set()
    for deal in range(300):
        state = game.new_state(0, deal)
        node = 0
        while (step := steps[node])["kind"] <= CHANCE:
            node = step["first_child"] + rng.choice(step["children"])
            if step["kind"] == CHANCE:
                continue
            view = state.view(state.to_move)
            assert (step["kind"], step["street"]) == (view.seat == view.button, state.record["street"])
            total = max(view.bets) + round(float(sizes[node]) * (view.pot + view.to_call))
            state.apply({FOLD: "fold", CALL: "call"}.get(sizes[node]) or max(total, view.min_bet))
        endings.add(step["kind"])
        assert state.returns()[1] in ([step["won"]] if step["kind"] == FOLDED else [step["won"], 0, -step["won"]])
    assert endings == {FOLDED, SHOWDOWN}


def test_a_bet_off_the_menu_is_read_by_the_pseudo_harmonic_rule(house):
    """Raises to 5, 6 and 8 are by 0.75, 1 and 1.5 pots."""
    share = (1.5 - 1) * (1 + 0.75) / ((1.5 - 0.75) * (1 + 1))
    small, between, large = (chances_after(house, [f"raise {total}"]) for total in (5, 6, 8))
    assert np.abs(small["fold"] - large["fold"]).max() > 0.5
    assert between["fold"] == pytest.approx(share * small["fold"] + (1 - share) * large["fold"], abs=1e-6)

    # Its own call then tells which way it read the raise, as if it had tossed a coin and remembered it.
    after_small, after, after_large = (chances_after(house, [f"raise {total}", "call"])["check"] for total in (5, 6, 8))
    weights = share * small["call"], (1 - share) * large["call"]
    calls = sum(weights) > 0.01
    expected = (weights[0] * after_small + weights[1] * after_large)[calls] / sum(weights)[calls]
    assert after[calls] == pytest.approx(expected, abs=1e-3)


def test_a_short_stack_is_played_by_a_tree_of_its_own(house):
    short = make_game("holdem(stack=[300, 13])")
    assert chances_after(house, ["raise 200"])["call"].mean() < 0.15
    assert chances_after(house, ["raise 300"], short)["call"].mean() > 0.35


@pytest.mark.parametrize(
    "table",
    ["stack=[7, 3000]", "stack=20000, blinds=[50, 100], ante=25", "stack=[2, 9], ante=1", "stack=30, freezeout=true"],
)
def test_it_states_legal_moves_whatever_was_played_before(house, table):
    game = make_game(f"holdem({table})")
    policy = range_policy(game, house)
    rng = np.random.default_rng(0)
    for deal in range(12):
        state = game.new_state(0, deal)
        while state.to_move is not None:
            moves, chances = policy(state)
            assert all(game.rules.is_legal(state.record, move) for move in moves)
            assert set(chances.sum(axis=0).round(9)) <= {0, 1}
            view = state.view(state.to_move)
            state.apply(view.min_bet if view.min_bet and rng.random() < 0.6 else "call")
    assert Match(game, [house, make_agent(game, "random")], seed=0).play(0, 200).faults == [0, 0]


def test_it_calls_once_a_hand_is_too_long_to_remember(house):
    assert list(chances_after(house, ["raise"] * 40)) == ["call"]


def test_the_house_beats_the_yardstick_and_the_bot_that_stabs(house, repository):
    for opponent, deals in (("equity", 4000), (str(repository / "examples" / "bots" / "stabber.py"), 1000)):
        assert mean_return(GAME, house, make_agent(GAME, opponent), deals, 1, lambda: None).ci95[0] > 0


@pytest.mark.parametrize(
    ("table", "agent"),
    [
        ("holdem", "@house_headsup"),
        ("holdem(stack=60, freezeout=true)", "@house_headsup"),
        ("holdem(players=3)", "@house_holdem"),
        ("holdem(players=8)", "@house_holdem"),
    ],
)
def test_the_house_sends_the_agent_that_fits_the_table(table, agent):
    assert house_agent(make_game(table)) == agent


def test_it_is_listed_only_for_games_that_it_fits():
    fits = {name: isinstance(learners_for(make_game(name))["blueprint"], tuple) for name in ("unit_war", "kuhn_poker")}
    assert fits == {"unit_war": False, "kuhn_poker": True}


def test_deeper_stacks_get_smaller_menus():
    kind = method_class("blueprint", GAME)
    assert fitting_settings(kind, GAME) == USUAL_MENU._asdict()
    for stack in (400, 10**8):
        game = make_game(f"holdem(stack={stack})")
        assert HoldemBlueprint(**fitting_settings(kind, game)).footprint(game).weights < 15e6


@pytest.mark.parametrize(
    ("game", "learner", "words"),
    [
        ("holdem(players=3)", "blueprint", "a blueprint plays heads-up holdem"),
        ("holdem(stack=2)", "blueprint", "larger than the big blind"),
        ("holdem", "blueprint(flop=20)", 'write shares such as "50%, 100%"'),
        ("holdem", "blueprint(river=0.5)", 'write "50%" for that share of the pot'),
        ("holdem", "blueprint(turn='10%,20%,30%,40%,50%,60%,70%')", "more than the limit of 6 sizes"),
        ("schafkopf", "blueprint", "needs heads-up holdem or one of the small pokers"),
    ],
)
def test_what_it_cannot_learn_is_refused(refused, game, learner, words):
    refused(["train", game, learner], words)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("strategy", lambda tensor: tensor[:-1]),
        ("first_child", lambda tensor: tensor * 2),
        ("street", lambda tensor: tensor + 1),
        ("flop_table", lambda tensor: np.full_like(tensor, 255)),
        ("turn_centres", lambda tensor: tensor * np.nan),
    ],
)
def test_weights_that_would_mislead_its_kernels_are_refused(house, name, spoil):
    with pytest.raises(InputError, match="not those of a blueprint"):
        house.with_weights(GAME, house.weights | {name: spoil(house.weights[name])})
