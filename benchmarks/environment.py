"""The batched environment. Each side takes random legal actions, and builds every mover's observation."""

import os
import random
from collections.abc import Callable

import numpy as np
import rlcard
from open_spiel.python import rl_environment

from sparring.engine import make_env

from .measure import race, rate

GAMES_AT_ONCE = 1024
OPENSPIELS_GAMES = ("tic_tac_toe", "connect_four", "leduc_poker", "backgammon", "chess", "hearts")


def our_steps(spec: str, size: int = GAMES_AT_ONCE) -> Callable[[], int]:
    """Make a function that steps our environment once. Picking the actions in NumPy counts toward its time."""
    env = make_env(spec, size, seed=1)
    rng = np.random.default_rng(1)
    batch = env.reset()

    def step() -> int:
        nonlocal batch
        noise = 1 + rng.random(batch.legal.shape, np.float32)
        batch = env.step((noise * batch.legal).argmax(axis=1))
        return size

    return step


def rl_environment_steps(name: str) -> Callable[[], int]:
    """Make a function that plays one game in OpenSpiel's rl_environment, and counts its steps."""
    peer = rl_environment.Environment(name)

    def play_game() -> int:
        seen = peer.reset()
        steps = 0
        while not seen.last():
            legal = seen.observations["legal_actions"][seen.observations["current_player"]]
            seen = peer.step([random.choice(legal)])
            steps += 1
        return steps

    return play_game


def pgx_steps(size: int) -> Callable[[], int]:
    """Make a function that steps pgx once. One compiled call picks the actions, steps, and restarts ended games."""
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
    import jax
    import pgx
    from pgx.experimental import auto_reset

    peer = pgx.make("leduc_holdem")
    step_each = jax.vmap(auto_reset(peer.step, peer.init))

    @jax.jit
    def step_all(state: pgx.State, key: jax.Array) -> tuple[pgx.State, jax.Array]:
        key, for_actions, for_deals = jax.random.split(key, 3)
        noise = 1 + jax.random.uniform(for_actions, state.legal_action_mask.shape)
        actions = (noise * state.legal_action_mask).argmax(axis=1)
        return step_each(state, actions, jax.random.split(for_deals, size)), key

    key = jax.random.key(1)
    state = jax.jit(jax.vmap(peer.init))(jax.random.split(key, size))

    def step() -> int:
        nonlocal state, key
        state, key = step_all(state, key)
        state.observation.block_until_ready()
        return size

    step()
    return step


def leduc_steps() -> None:
    """Steps of Leduc poker, against OpenSpiel's rl_environment and against pgx at its best batch size."""
    race("Against rl_environment", our_steps("leduc_poker"), rl_environment_steps("leduc_poker"), target=100)
    peers = {size: pgx_steps(size) for size in (1024, 8192, 65_536)}
    best = max(peers, key=lambda size: rate(peers[size]))
    race(f"Against pgx with {best:,} games", our_steps("leduc_poker"), peers[best], target=1)


def openspiel_steps() -> None:
    """Steps of OpenSpiel's own games, 64 at once, against its rl_environment."""
    for name in OPENSPIELS_GAMES:
        race(name, our_steps(f'openspiel(name="{name}")', size=64), rl_environment_steps(name), target=1, rounds=3)


def ppo_steps() -> None:
    """Steps of heads-up hold'em, against RLCard's no-limit game."""
    peer = rlcard.make("no-limit-holdem")

    def theirs() -> int:
        state, _ = peer.reset()
        steps = 0
        while not peer.is_over():
            state, _ = peer.step(random.choice(list(state["legal_actions"])))
            steps += 1
        peer.get_payoffs()
        return steps

    race("Steps", our_steps("holdem"), theirs, target=100)


BENCHMARKS = [leduc_steps, openspiel_steps, ppo_steps]
