"""Playing an environment's games to their ends, and testing an agent on fresh deals."""

import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ...engine.agent import Agent
from ...engine.compiled.rules import CompiledGame
from ...engine.compiled.streams import MAX_SEED
from ...engine.env.backend import Lineup, Setup
from ...engine.env.batch_env import BatchEnv, largest_size
from ...engine.env.encoding import Batch
from ...engine.game import Game
from ...engine.match import Match
from ...engine.ratings.estimate import BUCKETS, Estimate, bucket_sizes
from ...engine.ratings.tally import Tally
from .remembering import remember_last
from .trained import EncodedAgent

MAX_PLAIN_DECISIONS = 1000
"""In training and its tests, a plain game is a draw after this many decisions, since it might never end."""

_GAMES_AT_ONCE = 1024
_SAMPLED_GAMES = 128
_SLOW_MOVE_SECONDS = 2e-5
"""An opponent whose moves take at least this long is slow."""
_SLOW_TEST_SECONDS = 2.0
"""A test against a slow opponent is cut to about this long, by an estimate that is the same on any machine."""
_LEAST_DEALS = 32
_COMPILED_MOVE_SECONDS = 1e-6
_REFEREED_MOVE_SECONDS = 1.5e-4
_HASH_FACTOR = 1_000_003

Choose = Callable[[Batch, np.ndarray], np.ndarray]
"""Given a batch of the waiting games and their rows in the environment, it returns an action for each."""


def sample_actions(probabilities: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Pick an action for each row of `probabilities` [row, action], by that row's uniform draw from [0, 1).

    A row need not add up to one. An action without weight is never picked.
    """
    cumulative = probabilities.cumsum(axis=1)
    return np.asarray((cumulative > draws[:, None] * cumulative[:, -1:]).argmax(axis=1))


def play_out(env: BatchEnv, choose: Choose, deals: np.ndarray | None = None) -> np.ndarray:
    """Play each game of an environment without `auto_reset` once, and return the returns as [game, seat]."""
    batch = env.reset(deals)
    actions = np.zeros(env.size, np.int64)
    decisions = 0
    while not batch.done.all():
        if decisions == MAX_PLAIN_DECISIONS and not isinstance(env.game, CompiledGame):
            break
        rows = np.flatnonzero(~batch.done)
        waiting = batch if len(rows) == env.size else batch.pick(rows)
        actions[rows] = choose(waiting, rows)
        batch = env.step(actions)
        decisions += 1
    return batch.returns


def sample_env(game: Game, size: int, version: int) -> BatchEnv:
    """Make an environment for a fixed sample of games: its seed is always the same, and all of its seats are free."""
    return BatchEnv(Setup(game, size, seed=0, lineups=[[None] * game.seats], version=version, auto_reset=False))


class RandomGames(NamedTuple):
    """What a sample of games between random players was like."""

    returns: np.ndarray
    """These are by game and seat."""
    mean_decisions: float
    mean_squares: np.ndarray
    """For each feature of the situation, this is the mean of its square over all decisions."""
    shares_set: np.ndarray
    """For each of those features, this is the share of the decisions at which it is not zero."""


@remember_last
def random_games(game: Game, version: int) -> RandomGames:
    """Play a fixed sample of games at random, for a sense of how long they are and what they pay."""
    env = sample_env(game, _SAMPLED_GAMES, version)
    rng = np.random.default_rng(0)
    squares = np.zeros(env.encoding.situation_size)
    times_set = np.zeros(env.encoding.situation_size)

    def choose(batch: Batch, rows: np.ndarray) -> np.ndarray:
        situations = batch.observation[:, : len(squares)]
        squares[:] += np.square(situations, dtype=float).sum(axis=0)
        times_set[:] += np.count_nonzero(situations, axis=0)
        return sample_actions(batch.legal, rng.random(len(rows)))

    returns = play_out(env, choose)
    decisions = max(1, env.samples)
    return RandomGames(returns, env.samples / env.size, squares / decisions, times_set / decisions)


def typical_return(env: BatchEnv) -> float:
    """Return the spread of returns in random play, which is a good unit for a network's values."""
    return float(random_games(env.game, env.encoding.version).returns.std()) or 1.0


def in_turn(opponent: Agent | None, seats: int) -> list[Lineup]:
    """List the line-ups in which one seat is free, each in turn, and the opponent has the others."""
    return [[None if seat == free else opponent for seat in range(seats)] for free in range(seats)]


def alone_against(game: Game, agent: Agent, opponent: Agent, seed: int) -> Match:
    """Make the match in which an agent sits alone among copies of an opponent."""
    return Match(game, [agent, *[opponent] * (game.seats - 1)], seed, kept_deals=0)


def move_seconds(game: Game, agent: Agent) -> float:
    """Estimate what an agent's move costs, with the referee's work where that is not compiled code."""
    is_compiled = isinstance(game, CompiledGame) and agent.new_policy(game) is not None
    return agent.move_cost(game) + (_COMPILED_MOVE_SECONDS if is_compiled else _REFEREED_MOVE_SECONDS)


def affordable_deals(game: Game, opponent: Agent, deals: int) -> int:
    """Return how many of the wanted deals a test should play, which is fewer against a slow opponent."""
    cost = opponent.move_cost(game)
    if cost < _SLOW_MOVE_SECONDS:
        return deals
    seconds_a_deal = cost * game.typical_moves * (game.seats - 1)
    affordable = int(_SLOW_TEST_SECONDS / seconds_a_deal)
    return min(deals, max(_LEAST_DEALS, affordable))


def mean_return(
    game: Game, agent: Agent, opponent: Agent, deals: int, seed: int, check: Callable[[], None]
) -> Estimate:
    """Measure what an agent wins alone among copies of an opponent. It plays each deal from every seat."""
    match = alone_against(game, agent, opponent, seed)
    if isinstance(agent, EncodedAgent) and not match.is_compiled:
        totals, distinct = _play_in_batches(game, agent, opponent, deals, seed, check)
    else:
        played = match.play(0, deals, lambda _: check())
        totals = np.array(played.totals[0])
        distinct = len(played.game_hashes)
    games_by_bucket = bucket_sizes(0, deals) * game.seats
    return Tally(games_by_bucket, {0: totals}, distinct).mean_of(0, game)


def _can_share_batch(agent: EncodedAgent, opponent: EncodedAgent) -> bool:
    """Tell whether two agents read the same observations."""
    return (agent.encoding_version, agent.reads_history) == (opponent.encoding_version, opponent.reads_history)


def _batches(deals: int, seats: int, lineups: list[Lineup]) -> Iterator[np.ndarray]:
    """Yield, for one batch after another, the number of each game's deal. A deal comes once for each seat."""
    each = max(1, largest_size(lineups, _GAMES_AT_ONCE) // seats)
    for first in range(0, deals, each):
        yield np.arange(first, min(first + each, deals)).repeat(seats)


def _play_in_batches(
    game: Game, agent: EncodedAgent, opponent: Agent, deals: int, seed: int, check: Callable[[], None]
) -> tuple[np.ndarray, int]:
    """Play an agent against an opponent in the environment, which is quicker than a move at a time.

    Return the agent's total returns by bucket of deals. In a game without chance, where deals may repeat each other,
    also return a lower bound on the number of distinct games, and otherwise zero.
    """
    policies = [agent.batch_policy(game)]
    if isinstance(opponent, EncodedAgent) and _can_share_batch(agent, opponent):
        policies.append(opponent.batch_policy(game))
    lineups = in_turn(opponent if len(policies) == 1 else None, game.seats)
    rng = np.random.default_rng(seed)
    totals = np.zeros(BUCKETS)
    distinct: set[int] = set()

    def choose(env: BatchEnv, hashes: np.ndarray, batch: Batch, rows: np.ndarray) -> np.ndarray:
        check()
        chances = np.zeros(batch.legal.shape)
        is_opponents = batch.seat != rows % game.seats
        for side, policy in enumerate(policies):
            own = np.flatnonzero(is_opponents == side)
            if len(own):
                chances[own] = policy(batch.pick(own), partial(_states_in, env, rows[own]))
        actions = sample_actions(chances, rng.random(len(rows)))
        if not game.has_chance:  # an observation shows what a seated opponent did
            seen = [zlib.crc32(observation) for observation in batch.observation]
            hashes[rows] = (hashes[rows] * _HASH_FACTOR + seen) * _HASH_FACTOR + actions
        return actions

    for numbers in _batches(deals, game.seats, lineups):
        setup = Setup(
            game,
            len(numbers),
            int(rng.integers(MAX_SEED)),
            lineups,
            version=agent.encoding_version,
            history=agent.reads_history,
            auto_reset=False,
            skip_forced=True,
        )
        own_seats = np.arange(len(numbers)) % game.seats
        hashes = own_seats.copy()
        with BatchEnv(setup) as env:
            returns = play_out(env, partial(choose, env, hashes), numbers)
        own_returns = returns[np.arange(len(numbers)), own_seats]
        totals += np.bincount(numbers % BUCKETS, weights=own_returns, minlength=BUCKETS)
        distinct.update(hashes.tolist())
    return totals, 0 if game.has_chance else len(distinct)


def _states_in(env: BatchEnv, rows: np.ndarray) -> np.ndarray:
    return np.asarray(env.states()[rows])
