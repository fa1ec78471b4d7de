"""The batched environment and the simulator, against the games themselves and against OpenSpiel."""

import copy
import pickle
import textwrap
from collections import Counter
from pathlib import Path

import numpy as np
import pyspiel
import pytest
from open_spiel.python import rl_environment

from sparring.agents import make_agent
from sparring.engine import IllegalActionError, InputError, make_env, make_game, pettingzoo_env
from sparring.engine.compiled.rules import CompiledGame
from sparring.engine.games import registry

EXAMPLES = Path(__file__).parents[2] / "examples"
PIG = f"{EXAMPLES}/games/pig.py:Pig(goal=8)"
BLUFF = f"{EXAMPLES}/games/bluff.py"
COMPILED = [
    "unit_war",
    "holdem(players=3, stack=30)",
    "holdem(freezeout=true, stack=12)",
    "leduc_poker",
    "river_poker",
    "postflop(board=QsJh2h)",
    "schafkopf",
    "schafkopf(contracts=all)",
    "upset_downset(nodes=6, green=0.3)",
]
TESTED_RULES = {make_game(spec).rules for spec in COMPILED}
COMPILED += [  # a new game is tested without being listed above
    name
    for name, kind in registry.GAMES.items()
    if issubclass(kind, CompiledGame) and hasattr(kind, "encodings") and kind.rules not in TESTED_RULES
]
GAMES = [*COMPILED, PIG, BLUFF, 'openspiel(name="tic_tac_toe")', 'openspiel(name="leduc_poker")']
NIM = """
    import numpy as np
    class Nim:
        seats = 2
        def start(self): return (2, 11), 0
        def to_move(self, state): return state[1] if any(state[0]) else None
        def legal_actions(self, state):
            return [(heap, n) for heap, size in enumerate(state[0]) for n in range(1, size + 1)]
        def apply(self, state, action):
            return tuple(size - action[1] * (heap == action[0]) for heap, size in enumerate(state[0])), 1 - state[1]
        def returns(self, state): return (1, -1) if state[1] else (-1, 1)
"""


def short(spec):
    return spec.rpartition("/")[2]


def any_legal(batch, rng):
    return (rng.random(batch.legal.shape) * batch.legal).argmax(axis=1)


@pytest.fixture
def nim(tmp_path):
    def write(*members):
        (tmp_path / "nim.py").write_text(textwrap.dedent(NIM) + "".join(f"    {line}\n" for line in members))
        return str(tmp_path / "nim.py")

    return write


@pytest.mark.parametrize("spec", GAMES, ids=short)
def test_it_plays_the_real_games_and_shows_what_a_player_sees(spec):
    """Each game is followed by a state of its own, which refuses an illegal action, and is encoded from its view."""
    game = make_game(spec)
    rng = np.random.default_rng(0)
    env = make_env(game, size=5, seed=7, history=True)
    deals = list(range(5))

    def fresh(row):
        while (state := game.new_state(7, deals[row])).to_move is None:
            deals[row] += 5
        return state

    states = [fresh(row) for row in range(5)]
    batch = env.reset()
    ended = 0
    for _ in range(80):
        viewed = [env.encoding.state_for(game, state.view(state.to_move)) for state in states]
        expected = env.encoding.batch_of(viewed, game.seats)
        assert (batch.observation.dtype, batch.legal.dtype) == (np.float32, bool)
        for name in ("observation", "legal", "seat"):
            assert np.array_equal(getattr(batch, name), getattr(expected, name)), name
        actions = any_legal(batch, rng)
        batch = env.step(actions)
        for row, state in enumerate(states):
            state.apply(env.encoding.action_for(state, actions[row]))
            assert batch.done[row] == (state.to_move is None)
            assert batch.returns[row] == pytest.approx(state.returns() if batch.done[row] else [0] * game.seats)
            if batch.done[row]:
                ended += 1
                deals[row] += 5
                states[row] = fresh(row)
    assert (ended >= 5, env.samples) == (True, 400)


@pytest.mark.parametrize(("spec", "count"), [("kuhn_poker", 12), ("leduc_poker", 288), (BLUFF, 12)])
def test_each_information_set_has_an_observation_of_its_own(spec, count):
    simulator = make_env(spec).simulator
    states, _ = simulator.openings()
    pairs = set()
    while len(states):
        batch = simulator.observe(states)
        live = ~batch.done
        pairs |= set(zip(simulator.information_sets(states[live]), map(bytes, batch.observation[live]), strict=True))
        rows, actions = np.nonzero(batch.legal)
        states = simulator.apply(states[rows], actions, np.random.default_rng(0))
    assert len(pairs) == len({key for key, _ in pairs}) == len({seen for _, seen in pairs}) == count


@pytest.mark.parametrize("spec", ["leduc_poker", 'openspiel(name="leduc_poker")'])
def test_listed_chances_give_the_known_value_of_random_play(spec):
    simulator = make_env(spec).simulator

    def value(states, chances):
        batch = simulator.observe(states)
        total = chances @ batch.returns[:, 0]
        for row, action in zip(*np.nonzero(batch.legal), strict=True):
            total += chances[row] / batch.legal[row].sum() * value(*simulator.outcomes(states, row, action))
        return total

    assert value(*simulator.openings()) == pytest.approx(-0.078125)


def test_a_branch_draws_its_own_dice_and_leaves_the_game_alone():
    env = make_env(PIG, seed=1)
    env.reset()
    copies = env.states().repeat(600)
    rolled = env.simulator.apply(copies, [env.actions.index("roll")] * 600, np.random.default_rng(0))
    counts = Counter(env.simulator.information_sets(rolled).tolist())
    assert len(counts) == 6
    assert min(counts.values()) > 70
    assert [state.history for state in (copies[0], env.states()[0])] == [[], []]


@pytest.mark.parametrize("name", ["tic_tac_toe", "connect_four", "leduc_poker", "backgammon", "liars_dice"])
def test_openspiels_games_show_what_rl_environment_shows(name):
    env = make_env(f'openspiel(name="{name}")', seed=1)
    peer = rl_environment.Environment(name)
    kind = peer.game.get_type()
    hides = kind.information == pyspiel.GameType.Information.IMPERFECT_INFORMATION
    rng = np.random.default_rng(0)
    batch = env.reset()
    for _ in range(30):
        state = env.states()[0].position
        assert batch.observation[0].tolist() == (
            state.information_state_tensor() if hides else state.observation_tensor()
        )
        assert np.flatnonzero(batch.legal[0]).tolist() == state.legal_actions()
        batch = env.step(any_legal(batch, rng))
    assert env.action_count == peer.action_spec()["num_actions"]


def test_features_have_names():
    env = make_env("leduc_poker", size=3, seed=1)
    env.reset()
    parts = env.split(env.step([2, 1, 2]).observation)
    assert env.features == {"seat": (2,), "hand": (3,), "board": (3,), "betting": (2, 4, 2)}
    assert parts["betting"][:, 0, 0].tolist() == [[0, 1], [1, 0], [0, 1]]
    assert parts["seat"].tolist() == [[0, 1]] * 3


class Caller:
    def act(self, view, rng):
        return "call"


def test_any_agent_takes_a_seat(bot):
    game = make_game("holdem(players=3)")
    from_file = make_agent(game, bot("class Bot:\n    def act(self, view, rng):\n        return 'call'"))
    stories = []
    for caller in (make_agent(game, "check_call"), Caller(), from_file):
        rng = np.random.default_rng(0)
        with make_env(game, size=4, seed=2, players=[[None, caller, caller], [caller, None, caller]]) as env:
            batches = [env.reset()]
            for _ in range(20):
                batches.append(env.step(any_legal(batches[-1], rng)))
        assert all(batch.seat.tolist() == [0, 1, 0, 1] for batch in batches)
        stories.append([column.tolist() for batch in batches for column in batch])
    assert stories[0] == stories[1] == stories[2]
    with pytest.raises(InputError, match="size can be at most 64"):
        make_env(game, size=100, players=[None, from_file, from_file])


def test_a_seated_bots_fault_is_told():
    with pytest.warns(UserWarning, match="illegal"):
        make_env(PIG, players=[Caller(), None]).reset()


@pytest.mark.parametrize("spec", ["schafkopf", PIG], ids=short)
def test_games_can_stay_finished_and_forced_moves_be_skipped(spec):
    env = make_env(spec, size=6, seed=1, auto_reset=False, skip_forced=True)
    rng = np.random.default_rng(0)
    batch = env.reset(deals=[3, 3, 4, 5, 6, 7])
    assert np.array_equal(batch.observation[0], batch.observation[1])
    while not batch.done.all():
        assert (batch.legal.sum(axis=1) > 1).tolist() == (~batch.done).tolist()
        batch = env.step(any_legal(batch, rng))
    assert np.array_equal(env.step([0] * 6).returns, batch.returns)
    assert (batch.seat.tolist(), np.abs(batch.returns).sum() > 0) == ([-1] * 6, True)


@pytest.mark.parametrize("spec", ["kuhn_poker", BLUFF], ids=short)
def test_a_bad_action_is_refused_and_changes_nothing(spec):
    env, twin = (make_env(spec, size=2, seed=1) for _ in range(2))
    with pytest.raises(InputError, match=r"reset\(\)"):
        env.step([1, 1])
    legal = env.reset().legal
    fine = twin.reset().legal.argmax(axis=1)
    forbidden = int(legal[1].argmin())
    legal[:] = True
    for actions in ([fine[0], forbidden], [fine[0], -1], [fine[0], 99], fine[:1], fine / 2, [fine], "ab"):
        with pytest.raises(IllegalActionError):
            env.step(actions)
        with pytest.raises(IllegalActionError):
            env.simulator.apply(env.states(), actions, np.random.default_rng(0))
    assert np.array_equal(env.step(fine).observation, twin.step(fine).observation)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"size": 0}, "whole number from 1"),
        ({"size": 10**9}, "at most"),
        ({"seed": -1}, "seed must be"),
        ({"players": [None]}, "each of the 2 seats"),
        ({"players": [None, "random"]}, "make_agent"),
        ({"encoding_version": 3}, "choose from 1, 2"),
    ],
)
def test_bad_arguments_name_their_cause(options, words):
    with pytest.raises(InputError, match=words):
        make_env("kuhn_poker", **options)


def test_a_table_that_leaves_no_decision_is_refused():
    game = make_game("holdem")
    with pytest.raises(InputError, match="no decision"):
        make_env(game, players=[make_agent(game, "check_fold"), None]).reset()


@pytest.mark.parametrize("spec", ["leduc_poker", "holdem", PIG, 'openspiel(name="leduc_poker")'], ids=short)
def test_a_copy_plays_on_by_itself(spec):
    game = make_game(spec)
    env = make_env(game, size=3, seed=1, players=[None, make_agent(game, "random")])
    first = env.reset()
    stories = []
    for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):  # noqa: S301
        rng = np.random.default_rng(0)
        batches = [first]
        for _ in range(10):
            batches.append(each.step(any_legal(batches[-1], rng)))
        stories.append([column.tolist() for batch in batches for column in batch])
    assert stories[0] == stories[1] == stories[2]


def test_a_plain_game_without_encode_tells_all_of_its_states_apart(nim):
    env = make_env(nim(), size=50, seed=1)
    assert env.actions == [str((heap, n)) for heap, size in enumerate((2, 11)) for n in range(1, size + 1)]
    rng = np.random.default_rng(0)
    batch = env.reset()
    pairs = set()
    for _ in range(40):
        pairs |= {(state.position, bytes(seen)) for state, seen in zip(env.states(), batch.observation, strict=True)}
        batch = env.step(any_legal(batch, rng))
    assert len(pairs) == len({seen for _, seen in pairs}) > 50


def test_a_board_in_text_is_read_a_character_at_a_time(nim):
    env = make_env(nim("def observe(self, state, seat): return f'{state[0][0]}{state[0][1]:2}{seat}'"))
    assert env.features == {"seat to move": (2,), "0": (3,), "1": (2,), "2": (10,), "3": (2,)}


def test_a_games_own_encode_and_actions_are_used(nim):
    spec = nim(
        "actions = [(1, n) for n in range(1, 12)] + [(0, 1), (0, 2)]",
        "def encode(self, seen): return {'heaps': np.arange(11) < np.c_[list(seen[0])]}",
    )
    env = make_env(spec)
    env.reset()
    assert env.split(env.step([8]).observation)["heaps"].sum(axis=2).tolist() == [[2, 2]]
    assert env.encoding.board == (1, 2, 11)


def test_an_action_without_a_number_is_told(nim):
    with pytest.warns(UserWarning, match="attribute `actions`"):
        make_env(nim("actions = [(0, 1)]")).reset()


@pytest.mark.parametrize(
    ("member", "words"),
    [
        ("def encode(self, seen): return 'text'", "array of numbers"),
        ("def encode(self, seen): return [float('nan')]", "finite"),
        ("def encode(self, seen): return []", "some numbers"),
        ("def encode(self, seen): return seen[5]", r"nim.py, line 12: IndexError"),
        ("def encode(self, seen): return [1] * sum(seen[0])", "same shapes"),
        ("def observe(self, state, seat): return [state[0]] * 400", r"needs a method encode\(observation\)"),
    ],
)
def test_what_is_wrong_with_an_encoding_is_named(nim, member, words):
    def use():
        env = make_env(nim(member))
        env.reset()
        env.step([0])

    with pytest.raises(InputError, match=words):
        use()


@pytest.mark.parametrize(
    ("spec", "shape", "actions", "total"),
    [
        ("holdem", (46,), 7, -29.469835),
        ("leduc_poker", (43,), 32, 34.461049),
        ("schafkopf", (111,), 32, -422.65893),
        ("schafkopf(contracts=all)", (131,), 42, -374.42843),
        ("unit_war", (5,), 11, 30.109893),
        ("upset_downset", (110,), 10, 71.000441),
    ],
)
def test_pettingzoo_keeps_its_released_observations(spec, shape, actions, total):
    """Each total is a weighted sum over five games, which the release gives too."""
    env = pettingzoo_env(spec)
    assert (env.observation_space("player_0")["observation"].shape, env.action_space("player_0").n) == (shape, actions)
    rng = np.random.default_rng(0)
    found = 0.0
    for seed in range(5):
        env.reset(seed=seed)
        for _ in env.agent_iter():
            seen, reward, ended, *_ = env.last()
            numbers = np.append(seen["observation"], seen["action_mask"])
            found += reward + numbers @ np.cos(np.arange(len(numbers)))
            env.step(None if ended else rng.choice(np.flatnonzero(seen["action_mask"])))
    assert found == pytest.approx(total)


def test_pettingzoo_renders_in_the_mode_that_is_asked_for(capsys):
    quiet = pettingzoo_env(PIG, render_mode="ansi")
    quiet.reset(seed=1)
    assert (quiet.render().startswith("Scores: [0, 0]"), capsys.readouterr().out) == (True, "")
    pettingzoo_env(PIG, render_mode="human").reset(seed=1)
    assert capsys.readouterr().out == quiet.render() + "\n"
    with pytest.raises(InputError, match="Choose from: ansi, human"):
        pettingzoo_env(PIG, render_mode="rgb_array")
