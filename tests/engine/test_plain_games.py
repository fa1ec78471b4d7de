"""Users' games, OpenSpiel's, and ours in PettingZoo."""

import pickle
import shutil
import subprocess
import sys
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from pettingzoo.test import api_test, seed_test

from sparring import flows
from sparring.engine import make_game, pettingzoo_env
from sparring.engine.conformance import check_game
from sparring.engine.games.registry import GAMES
from sparring.infra import leaderboard

EXAMPLES = Path(__file__).parents[2] / "examples" / "games"
PIG, BLUFF = f"{EXAMPLES}/pig.py:Pig", f"{EXAMPLES}/bluff.py"


def spiel(name):
    return f'openspiel(name="{name}")'


@pytest.mark.parametrize(
    "spec", [PIG, BLUFF, *map(spiel, ["connect_four", "leduc_poker", "backgammon"]), spiel("kuhn_poker(players=3)")]
)
def test_plain_games_keep_the_contract(spec):
    check_game(make_game(spec), deals=3)


def test_the_docs_game_is_recorded_with_mcts_on_top_and_outlives_its_file(served, tmp_path):
    shutil.copy(EXAMPLES / "pig.py", tmp_path)
    result = flows.tournament(
        f"{tmp_path}/pig.py:Pig(goal=10)", ["mcts(samples=4, playouts=15)", "random"], deals=150, seed=1
    )
    assert result.standings["agent"][0].startswith("mcts")
    assert result.standings["ci95_low"][0] > 0
    assert len((EXAMPLES / "pig.py").read_text().splitlines()) < 80
    (tmp_path / "pig.py").write_text((tmp_path / "pig.py").read_text() + "# edited")
    assert leaderboard(f"{tmp_path}/pig.py:Pig(goal=10)").empty
    assert leaderboard(f"{PIG}(goal=10)")["elo"][0] > 0
    assert served.game(result.game).new_state(1).to_move == 0


def test_a_users_game_takes_bots_sweeps_people_and_a_cluster(bot, sparring, monkeypatch):
    greedy = bot("class Bot:\n  def act(_, view, rng): return 'hold' if view.observation['at_stake'] > 11 else 'roll'")
    assert (
        flows.tournament(PIG, [greedy], against="random", deals=200, seed=1, record=False).standings["ci95_low"][0] > 0
    )
    assert len(flows.sweep(BLUFF, "ismcts", {"simulations": [2, 9]}, deals=9, record=False).cells) == 2
    monkeypatch.setattr("builtins.input", lambda _: "Roll ")
    assert "Games played: 1" in sparring("play", PIG, "random", "--games", 1, "--seed", 1).out
    for game in map(make_game, (f"{BLUFF}(cards=4)", spiel("hex"))):
        assert pickle.loads(pickle.dumps(game)).identity == game.identity  # noqa: S301


def test_hidden_cards_are_sampled_by_their_chances():
    game, rng = make_game(f"{BLUFF}(cards=4)"), np.random.default_rng(0)
    view = game.new_state(1).view(0)
    others = Counter(game.sample_state(view, rng).position[0][1] for _ in range(3000))
    assert sorted(others) == sorted(set(range(4)) - {view.observation["card"]})
    assert min(others.values()) > 900


def test_solving_a_users_game_gives_kuhns_value(store):
    solved = store("solve", game=BLUFF, target=1e-5, name="gto")
    assert solved.value == pytest.approx(-1 / 18, abs=2e-5)
    assert store("exploit", game=BLUFF, agent="@gto").exploitability == pytest.approx(solved.exploitability, abs=1e-6)
    assert store("exploit", game=BLUFF, agent="random", name="reply").exploitability == pytest.approx(11 / 24)
    played = flows.tournament(BLUFF, ["@reply"], against="random", deals=3000, seed=1, record=False).standings
    assert played["ci95_low"][0] < 11 / 24 < played["ci95_high"][0]


@pytest.mark.parametrize("name", ["leduc_poker", "kuhn_poker(players=3)"])
@pytest.mark.parametrize(("algorithm", "peer"), [("cfr", pyspiel.CFRSolver), ("cfr+", pyspiel.CFRPlusSolver)])
def test_flat_cfr_is_openspiels(name, algorithm, peer):
    game = pyspiel.load_game(name)
    solver = peer(game)
    for _ in range(10):
        solver.evaluate_and_update_policy()
    ours = flows.solve(spiel(name), algorithm=algorithm, iterations=10, record=False)
    assert ours.exploitability == pytest.approx(pyspiel.exploitability(game, solver.average_policy()), rel=1e-6)


def test_openspiels_bots_can_enter():
    field = ["openspiel_bot(simulations=200)", "mcts(samples=1, playouts=60, c=1.4)", "openspiel_bot(bot=random)"]
    result = flows.tournament(spiel("tic_tac_toe"), field, deals=10, seed=1, record=False)
    assert (result.standings["agent"][2], result.faults.empty) == (field[2], True)
    hidden = flows.tournament(
        spiel("kuhn_poker"),
        ["openspiel_bot(bot=ismcts, simulations=20)", "ismcts(simulations=9)"],
        deals=5,
        record=False,
    )
    assert hidden.faults.empty


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("else -stake", "else 0", "returns must sum to zero, but are"),
        ("1 / len(self.deals)", "__import__('random').random()", "must replay the game"),
        ('return ["fold", "call"] if', "return [] if", "must have legal actions, after "),
        ("stake = 2 if", "stake = 1 / 0 if", "ZeroDivisionError: division by zero in returns, line"),
        ("else len(moves) % 2", "else len(moves)", "2 is to move, but is no seat, after check, bet"),
        ("def returns", "def payoffs", "needs the methods returns"),
        ("seats = 2", "", "needs `seats`"),
    ],
)
def test_a_broken_game_gets_the_rule_and_the_moves(tmp_path, refused, old, new, words):
    (tmp_path / "game.py").write_text(Path(BLUFF).read_text().replace(old, new))
    refused(["check", tmp_path / "game.py"], words)


def test_other_bad_games(tmp_path, refused, monkeypatch):
    (tmp_path / "pig.py").write_text(
        (EXAMPLES / "pig.py")
        .read_text()
        .replace('return state | {"rolling": True}', "state['rolling'] = True; return state")
    )
    refused(["tournament", tmp_path / "pig.py", "mcts", "random"], "leave the old one as it was")
    refused(["solve", spiel("chess")], "and the limit is 3,000,000")
    refused(["solve", PIG], "its tree has")
    refused(["tournament", spiel("goofspiel"), "random", "random"], "not a game of turns")
    refused(["tournament", spiel("conect_four"), "random", "random"], "Did you mean connect_four")
    refused(["tournament", spiel("skat"), "ismcts", "random"], "to be searched")
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    refused(["check", spiel("hex")], "pip install '.[openspiel]'")


def test_packages_register_games_and_agents(tmp_path, spawn):
    shutil.copy(EXAMPLES / "bluff.py", tmp_path)
    (tmp_path / "lab_bots.py").write_text(
        "class Last:\n def __init__(me, n=-1): me.n = n\n def act(me, view, rng): return view.legal_actions[me.n]"
    )
    (about := tmp_path / "lab-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: lab\nVersion: 1")
    (about / "entry_points.txt").write_text(
        "[sparring.games]\nbluff = bluff:Bluff\n[sparring.agents]\nlast = lab_bots:Last"
    )
    path = ":".join([str(tmp_path), *sys.path])
    out, err = spawn(
        "tournament", "bluff(cards=5)", "last", "last(n=0)", "--deals", 9, "--no-record", PYTHONPATH=path
    ).communicate()
    assert "+1.000 ± 0.000" in out, err


ENCODED_GAMES = sorted(name for name, kind in GAMES.items() if hasattr(kind, "encodings"))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("spec", [*ENCODED_GAMES, "schafkopf(contracts=all)", "holdem(players=6)", BLUFF])
def test_pettingzoos_own_tests_pass(spec):
    api_test(pettingzoo_env(spec), num_cycles=30)
    seed_test(lambda: pettingzoo_env(spec), num_cycles=10)


def test_a_bots_process_loads_no_compiler():
    modules = {game.view_class.__module__ for game in GAMES.values()} | {"sparring.agents.outside.hosting.zygote"}
    subprocess.run(
        [sys.executable, "-c", f"import sys, {', '.join(modules)}; assert 'numba' not in sys.modules"], check=True
    )


def test_bots_that_never_end_a_game_draw(bot, monkeypatch):
    monkeypatch.setattr("sparring.engine.games.plain.game.MAX_MOVES", 300)
    stubborn = bot("class Bot:\n    def act(self, view, rng):\n        return 'roll'")
    assert flows.tournament(PIG, [stubborn, stubborn], deals=2, record=False, debug=True).standings["mean"].eq(0).all()


def test_a_state_may_be_an_array_and_an_action_a_tuple(tmp_path, bot):
    (tmp_path / "nim.py").write_text(
        textwrap.dedent("""
        import numpy as np
        class Nim:
            seats = 2
            def start(self): return np.array([1, 2, 0])  # two heaps, and the turn
            def to_move(self, state): return int(state[2]) if state[:2].any() else None
            def legal_actions(self, state): return [(heap, n + 1) for heap in (0, 1) for n in range(state[heap])]
            def apply(self, state, move): return state - np.eye(3, dtype=int)[move[0]] * move[1] ^ [0, 0, 1]
            def returns(self, state): return (1, -1) if state[2] else (-1, 1)
        """)
    )
    assert flows.solve(f"{tmp_path}/nim.py", record=False).value == pytest.approx(1, abs=1e-3)
    first = bot("class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]")
    assert flows.tournament(f"{tmp_path}/nim.py", [first, "random"], deals=9, record=False).faults.empty
