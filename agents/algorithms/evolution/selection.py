"""Two ways to find an epoch's best networks."""

import itertools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....engine.capabilities import SuppliesInputs
from ....engine.compiled.policy import Policy
from ....engine.compiled.rules import CompiledGame
from ....engine.compiled.streams import MAX_SEED
from ....engine.match import slices
from ...learning.interface import Bench
from ...registry import built_ins_for
from .breeding import Hall, Networks, Nursery
from .network import Shape
from .settings import Coevolution
from .trials import Tables, kernels_for, lay_tables

TRAINING_BOTS = ("check_call", "random", "all_in")
"""The original scheme seats the first two."""
INDUCTEES = 8
_TABLES = 100
_BOT_TABLES = 24
_FINALISTS = 16
_BLOCKS = 16  # of deals in a round, whatever the number of workers, so that sums are taken alike


class Ranked(NamedTuple):
    """An epoch's result."""

    inductees: Networks
    """Best first. Those already in the hall are not added again."""
    scores: np.ndarray
    games: np.ndarray
    stock: Networks
    """The champion, and then the next epoch's other parents, best first."""


@dataclass(frozen=True)
class Epoch:
    settings: Coevolution
    game: CompiledGame
    shape: Shape
    bench: Bench
    hall: Hall
    rng: np.random.Generator
    nursery: Nursery

    def bots(self, names: tuple[str, ...]) -> list[Policy]:
        available = built_ins_for(type(self.game))
        return [policy for name in names if name in available and (policy := available[name]().new_policy(self.game))]

    def seed(self) -> int:
        return int(self.rng.integers(MAX_SEED))


def by_trials(epoch: Epoch, stock: Networks | None) -> Ranked:
    """Every network plays the same deals against the same opponents. Each of three rounds has fewer, for longer."""
    settings, nursery = epoch.settings, epoch.nursery
    if stock is None:
        pool = opponents = nursery.newcomers(settings.population)
    else:
        famous = epoch.hall.draw(epoch.rng, max(1, min(settings.population // 20, 32)))
        fresh = nursery.newcomers(max(1, settings.population // 50))
        born = settings.population - famous.count - fresh.count
        children = nursery.children(stock, nursery.relatives(stock, born, settings.parents), settings.mutation)
        pool = Networks.join(children, famous, fresh)
        opponents = Networks.join(famous, stock.pick(slice(famous.count)))
    policies = [epoch.shape.policy(weights) for weights in opponents.weights[:64]], epoch.bots(TRAINING_BOTS)
    tables = _gauntlet(epoch, *policies)

    def trial(networks: Networks, deals: int) -> np.ndarray:
        return _try_networks(epoch, tables, networks, deals)

    first = trial(pool, settings.deals)
    kept = _best(first, max(_FINALISTS, settings.population // 10))
    second = first[kept] + trial(pool.pick(kept), 4 * settings.deals)
    ranked = pool.pick(kept[_best(second, max(_FINALISTS, settings.population // 20))])

    # The play-off adds unmutated children of the best, whose noise has averaged out, and the reigning champion.
    blends = nursery.children(ranked, nursery.relatives(ranked, _FINALISTS // 4, _FINALISTS), 0.0)
    finalists = Networks.join(
        *([stock.pick([0])] if stock else []), blends, ranked.pick(slice(_FINALISTS - blends.count - 1))
    )
    deals = 12 * settings.deals
    scores = trial(finalists, deals) / deals
    order = _best(scores, INDUCTEES)
    return Ranked(
        finalists.pick(order),
        scores[order],
        np.full(len(order), deals),
        Networks.join(finalists.pick(order[:1]), ranked),
    )


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-scores, kind="stable")[:count]


def _gauntlet(epoch: Epoch, networks: list[Policy], bots: list[Policy]) -> Tables:
    """Most tables hold networks alone. The others have one of each bot among them, or nothing but one bot."""
    assert isinstance(epoch.game, SuppliesInputs)
    games, shares = zip(*epoch.game.training_tables(), strict=True)
    tables = []
    for number, choice in enumerate(epoch.rng.choice(len(games), _TABLES, p=shares)):
        game = games[choice]
        players = [networks[n] for n in epoch.rng.integers(len(networks), size=game.seats)]
        if number < _BOT_TABLES // 2:
            players = [bots[number % len(bots)]] * game.seats
        elif number < _BOT_TABLES:
            for seat, bot in zip(epoch.rng.permutation(game.seats), bots, strict=False):
                players[seat] = bot
        tables.append((game, players, epoch.settings.bot_weight if number < _BOT_TABLES else 1.0))
    return lay_tables(tables)


def _try_networks(epoch: Epoch, tables: Tables, networks: Networks, deals: int) -> np.ndarray:
    play, seed = kernels_for(epoch.game.rules, epoch.shape).try_networks, epoch.seed()

    def block(span: tuple[int, int]) -> np.ndarray:
        totals = np.zeros(networks.count)
        for first, last in slices(*span):
            epoch.bench.check()
            play(tables, networks.weights, epoch.shape.encoding.memo, seed, first, last, totals)
        return totals

    edges = [deals * number // _BLOCKS for number in range(_BLOCKS + 1)]
    return np.asarray(np.sum(epoch.bench.parallel(block, list(itertools.pairwise(edges))), axis=0))


def by_freezeouts(epoch: Epoch, stock: Networks | None) -> Ranked:
    """The original: a network that wins its table enters the hall and goes on, until one is left."""
    population, nursery = epoch.settings.population, epoch.nursery
    groups = []
    if epoch.hall.size:
        famous = epoch.hall.draw(epoch.rng, min(population // 3, 256))
        groups = [famous, nursery.children(famous, epoch.rng.integers(famous.count, size=(population // 3, 2)), 0.0)]
    pool = Networks.join(*groups, nursery.newcomers(population - sum(group.count for group in groups)))
    wins, games = np.zeros(pool.count), np.zeros(pool.count, int)
    left = np.arange(pool.count)
    while len(left) > 1:
        games[left] += 1
        winners = _knock_out(epoch, pool, epoch.rng.permutation(left))
        wins[winners] += 1
        left = winners
    order = _best(wins, max(1, int(np.count_nonzero(wins))))
    return Ranked(pool.pick(order), wins[order], games[order], pool.pick(order[:1]))


def _knock_out(epoch: Epoch, pool: Networks, entrants: np.ndarray) -> np.ndarray:
    """The networks that win their tables. Bots take two seats where there is room, and any that are spare."""
    assert isinstance(epoch.game, SuppliesInputs)
    game, bots = epoch.game.knockout(), epoch.bots(TRAINING_BOTS[:2])
    assert isinstance(game, CompiledGame)
    size = max(2, game.seats - len(bots))
    lineups: list[list[tuple[int, Policy]]] = []
    for start in range(0, len(entrants), size):
        networks = [(int(n), epoch.shape.policy(pool.weights[n])) for n in entrants[start : start + size]]
        seated = networks + [(-1, bots[n % len(bots)]) for n in range(game.seats - len(networks))]
        lineups.append([seated[n] for n in epoch.rng.permutation(game.seats)])
    tables = lay_tables([(game, [policy for _, policy in lineup], 1.0) for lineup in lineups])
    play, seed = kernels_for(game.rules, epoch.shape).play_table, epoch.seed()

    def winner(table: int) -> int:
        epoch.bench.check()
        returns = np.zeros(game.seats)
        play(tables, seed, table, returns)
        return lineups[table][int(returns.argmax())][0]

    return np.array([n for n in epoch.bench.parallel(winner, range(len(lineups))) if n >= 0], int)
