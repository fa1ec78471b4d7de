"""Every public game, state, agent and environment survives a copy, and a pickle into another process."""

import copy
import gc
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

from sparring.agents import make_agent
from sparring.agents.registry import built_ins_for
from sparring.engine import make_game, pettingzoo_env
from sparring.engine.games.registry import GAMES
from sparring.infra.library import house_agents, load_agent

ROOT = Path(__file__).parents[2]
COMPILED = [*sorted(set(GAMES) - {"openspiel"}), "schafkopf(contracts=all)"]
PLAIN = ["openspiel", 'openspiel(name="leduc_poker")', f"{ROOT}/examples/games/bluff.py"]
SMALL = {"mcts": "(samples=1, playouts=3)", "ismcts": "(simulations=3)", "openspiel_bot": "(simulations=3)"}
OWN_STATE_CLASS = """
    from dataclasses import dataclass
    @dataclass
    class Heap:
        stones: int
        turn: int
    class Nim:
        seats = 2
        def start(self): return Heap(7, 0)
        def to_move(self, heap): return heap.turn if heap.stones > 0 else None
        def legal_actions(self, heap): return [1, 2]
        def apply(self, heap, taken): return Heap(heap.stones - taken, 1 - heap.turn)
        def returns(self, heap): return (1, -1) if heap.turn else (-1, 1)
"""


def play_out(thing):
    """Use a state, an environment, or a game with an agent, and tell all that happened."""
    rng = np.random.default_rng(1)
    if hasattr(thing, "agent_iter"):
        story = []
        for _ in thing.agent_iter():
            seen, reward, ended, *_ = thing.last()
            story.append((seen["observation"].tolist(), reward))
            thing.step(None if ended else rng.choice(np.flatnonzero(seen["action_mask"])))
        return story
    game, agent = thing if isinstance(thing, tuple) else (thing.game, make_agent(thing.game, "random"))
    state = game.new_state(2) if isinstance(thing, tuple) else thing
    player = agent.new_player(game)
    while state.to_move is not None:
        state.apply(player.act(state.view(state.to_move), rng))
    return [move.action for move in state.history], state.returns()


def things_of(spec):
    game = make_game(spec)
    state = game.new_state(1)
    state.apply(state.default_action())
    things = [state, *((game, make_agent(game, name + SMALL.get(name, ""))) for name in built_ins_for(type(game)))]
    things += [(game, load_agent(game, name)) for name, trained_on in house_agents().items() if trained_on == game.spec]
    if hasattr(game, "encodings"):
        environment = pettingzoo_env(spec)
        environment.reset(seed=1)
        things.append(environment)
    return things


def overwrite_freed_memory():
    gc.collect()
    return [np.full(size, 255, np.uint8) for size in range(8, 20_000, 8) for _ in range(3)]


@pytest.mark.parametrize("spec", COMPILED + PLAIN, ids=lambda spec: spec.rpartition("/")[2])
def test_a_deep_copy_outlives_its_original(spec):
    copies = copy.deepcopy(things_of(spec))
    litter = overwrite_freed_memory()
    assert [play_out(thing) for thing in copies] == [play_out(thing) for thing in things_of(spec)]
    del litter


@pytest.mark.parametrize("spec", ["leduc_poker", "openspiel"])
def test_a_shallow_copy_of_a_state_plays_on_by_itself(spec):
    state = make_game(spec).new_state(1)
    before = state.view(0)
    play_out(copy.copy(state))
    assert state.view(0) == before


def test_a_compiled_player_can_be_copied_and_its_bare_policy_cannot():
    game = make_game("unit_war")
    view, agent = game.new_state(1).view(0), make_agent(game, "grape(seed=3)")
    twin = pickle.loads(pickle.dumps(agent.new_player(game)))  # noqa: S301
    assert twin.act(view, np.random.default_rng(1)) == agent.new_player(game).act(view, np.random.default_rng(1))
    with pytest.raises(TypeError, match="ask its agent"):
        copy.deepcopy(agent.new_policy(game))


@pytest.mark.slow
def test_everything_plays_the_same_in_another_process(tmp_path):
    (tmp_path / "nim.py").write_text(textwrap.dedent(OWN_STATE_CLASS))
    things = [thing for spec in (*COMPILED, *PLAIN, str(tmp_path / "nim.py")) for thing in things_of(spec)]
    things.append((make_game("unit_war"), make_agent(make_game("unit_war"), f"{ROOT}/examples/bots/cautious.py")))
    sent = pickle.dumps(things)
    (tmp_path / "nim.py").unlink()
    code = (
        f"import pickle, runpy, sys; play_out = runpy.run_path({__file__!r})['play_out'];"
        "print(list(map(play_out, pickle.load(sys.stdin.buffer))))"
    )
    theirs = subprocess.check_output([sys.executable, "-c", code], input=sent, cwd=tmp_path)
    assert theirs.decode().strip() == str([play_out(thing) for thing in things])
