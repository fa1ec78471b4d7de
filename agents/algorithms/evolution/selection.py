"""The two schemes that select the best of a large population, once in each epoch: `trials` and `original`.

`original` is the method of the project alexbeloi/nn-holdem, as that first described it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import HasTrainingTables
from ...learning.interface import Tensors
from .arena import Table
from .breeding import IDS_AN_EPOCH, Networks
from .epoch import TRAINING_BOTS, Epoch, Outcome, hall_row

INDUCTEES = 8
_TABLES = 100
_BOT_TABLES = 24
_FINALISTS = 16
_MOST_FAMOUS = 32
"""A pool has at most this many members of the hall of fame."""
_MOST_OPPONENTS = 64
_MOST_FAMOUS_IN_FREEZEOUTS = 256
_SECOND_ROUND = 4
_PLAY_OFF = 12
"""These two rounds have this many times the deals of the first."""
_BLENDS = 4
"""This many of the finalists are unmutated children of the best."""


class Ranked(NamedTuple):
    """The best networks of an epoch, with the score and the number of games of each inductee."""

    inductees: Networks
    """The best comes first. Those that are already in the hall are not added again."""
    scores: np.ndarray
    games: np.ndarray
    stock: Networks
    """This is the champion, and then the next epoch's other parents, best first."""


@dataclass
class Selection:
    """A scheme in which each epoch's best network is its champion. `select` breeds and ranks an epoch's pool."""

    select: Callable[[Epoch, Networks | None], Ranked]
    stock: Networks | None = None

    def step(self, epoch: Epoch) -> Outcome:
        ranked = self.select(epoch, self.stock)
        self.stock = ranked.stock
        new = np.flatnonzero(ranked.inductees.ids // IDS_AN_EPOCH == epoch.number)
        rows = [
            hall_row(ranked.inductees.pick([place]), place + 1, ranked.scores[place], ranked.games[place])
            for place in new.tolist()
        ]
        return Outcome(ranked.stock.weights[0], ranked.inductees.pick(new), {"hall": rows})

    def state(self) -> Tensors:
        assert self.stock
        return self.stock.tensors("stock")

    def load(self, state: Tensors) -> None:
        self.stock = Networks.from_tensors(state, "stock")


def by_trials(
    epoch: Epoch,
    stock: Networks | None,
    *,
    population: int,
    deals: int,
    parents: int,
    mutation: float,
    bot_weight: float,
) -> Ranked:
    """Breed a pool from the last epoch's `stock`, and rank it in three rounds, each with fewer networks and more deals.

    In a round every network plays the same deals against the same opponents. The best tenth of the pool reaches the
    second round, and the best twentieth becomes the next stock.
    """
    nursery = epoch.nursery
    if stock is None:
        pool = nursery.newcomers(population)
        opponents = pool
    else:
        famous = epoch.hall.draw(epoch.rng, max(1, min(population // 20, _MOST_FAMOUS)))
        fresh = nursery.newcomers(max(1, population // 50))
        born = population - famous.count - fresh.count
        children = nursery.children(stock, nursery.relatives(stock, born, parents), mutation)
        pool = Networks.join(children, famous, fresh)
        opponents = Networks.join(famous, stock.pick(slice(famous.count)))
    tables = _gauntlet(epoch, list(opponents.weights[:_MOST_OPPONENTS]), bot_weight)

    def trial(networks: Networks, count: int) -> np.ndarray:
        return epoch.arena.score(tables, networks.weights, count, epoch.seed())

    first = trial(pool, deals)
    kept = _best(first, max(_FINALISTS, population // 10))
    second = first[kept] + trial(pool.pick(kept), _SECOND_ROUND * deals)
    ranked = pool.pick(kept[_best(second, max(_FINALISTS, population // 20))])

    # The play-off adds unmutated children of the best, whose noise has averaged out, and the reigning champion.
    blends = nursery.children(ranked, nursery.relatives(ranked, count=_BLENDS, each=_FINALISTS), mutation=0.0)
    reigning = [stock.pick([0])] if stock else []
    finalists = Networks.join(*reigning, blends, ranked.pick(slice(_FINALISTS - blends.count - 1)))
    scores = trial(finalists, _PLAY_OFF * deals) / (_PLAY_OFF * deals)
    order = _best(scores, INDUCTEES)
    return Ranked(
        inductees=finalists.pick(order),
        scores=scores[order],
        games=np.full(len(order), _PLAY_OFF * deals),
        stock=Networks.join(finalists.pick(order[:1]), ranked),
    )


def _best(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the `count` highest scores, the highest first."""
    return np.argsort(-scores, kind="stable")[:count]


def _gauntlet(epoch: Epoch, networks: list[np.ndarray], bot_weight: float) -> list[Table]:
    """Seat the opponents of a trial.

    Most tables hold only networks. The others have one of each bot among the networks, or only copies of one bot.
    """
    bots = epoch.seated_bots(TRAINING_BOTS)
    tables = []
    for number, game in enumerate(epoch.training_games(_TABLES)):
        players: list[np.ndarray | Agent] = [networks[n] for n in epoch.rng.integers(len(networks), size=game.seats)]
        if number < _BOT_TABLES // 2:
            players = [bots[number % len(bots)]] * game.seats
        elif number < _BOT_TABLES:
            for seat, bot in zip(epoch.rng.permutation(game.seats), bots, strict=False):
                players[seat] = bot
        tables.append(Table(game, players, bot_weight if number < _BOT_TABLES else 1.0))
    return tables


def by_freezeouts(epoch: Epoch, stock: Networks | None, *, population: int) -> Ranked:
    """Rank a pool as nn-holdem does: a network that wins its table enters the hall and goes on, until one is left.

    The pool's parents come from the hall alone, so the stock is not used.
    """
    nursery = epoch.nursery
    groups = []
    if epoch.hall.size:
        famous = epoch.hall.draw(epoch.rng, min(population // 3, _MOST_FAMOUS_IN_FREEZEOUTS))
        couples = epoch.rng.integers(famous.count, size=(population // 3, 2))
        groups = [famous, nursery.children(famous, couples, mutation=0.0)]
    newcomers = nursery.newcomers(population - sum(group.count for group in groups))
    pool = Networks.join(*groups, newcomers)
    wins = np.zeros(pool.count)
    games = np.zeros(pool.count, int)
    left = np.arange(pool.count)
    while len(left) > 1:
        games[left] += 1
        left = _knock_out(epoch, pool, epoch.rng.permutation(left))
        wins[left] += 1
    order = _best(wins, max(1, int(np.count_nonzero(wins))))
    return Ranked(pool.pick(order), wins[order], games[order], pool.pick(order[:1]))


def _knock_out(epoch: Epoch, pool: Networks, entrants: np.ndarray) -> np.ndarray:
    """Return the networks that win their tables. Bots take two seats where there is room, and any that are spare."""
    game = epoch.game.knockout() if isinstance(epoch.game, HasTrainingTables) else epoch.game
    bots = epoch.seated_bots(TRAINING_BOTS[:2])
    size = max(2, game.seats - len(bots))
    lineups = []  # a network is its place in the pool, and bot b is -1 - b
    for start in range(0, len(entrants), size):
        networks = entrants[start : start + size].tolist()
        bot_numbers = [-1 - n % len(bots) for n in range(game.seats - len(networks))]
        lineups.append(np.array(networks + bot_numbers)[epoch.rng.permutation(game.seats)])
    tables = [Table(game, [pool.weights[n] if n >= 0 else bots[-1 - n] for n in lineup]) for lineup in lineups]
    winning_seats = epoch.arena.play(tables, epoch.seed()).argmax(axis=1)
    winners = np.array(lineups)[np.arange(len(tables)), winning_seats]
    return np.asarray(winners[winners >= 0])
