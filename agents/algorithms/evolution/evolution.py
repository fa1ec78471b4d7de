"""The epochs of coevolution: select, induct, and test the champion."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ....engine.agent import Agent
from ....engine.compiled.rules import CompiledGame
from ....engine.compiled.streams import MAX_SEED
from ....engine.game import Game
from ...learning.interface import Bench, Learner, Measurement, Progress, Tensors, alone_against, first_slots_return
from ...registry import yardsticks
from .breeding import IDS_AN_EPOCH, Hall, Networks, Nursery
from .network import Shape, encoding_of
from .selection import Epoch, Ranked, by_freezeouts, by_trials
from .settings import Coevolution
from .trials import STYLE_BINS, kernels_for, lay_tables

_SCHEMES = {"trials": by_trials, "original": by_freezeouts}


class Evolution(Learner):
    def __init__(
        self, settings: Coevolution, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None
    ) -> None:
        assert isinstance(game, CompiledGame)
        self._settings, self._game, self._seed, self._bench = settings, game, seed, bench
        self._shape = Shape(encoding_of(game), settings.hidden)
        self._hall = Hall(bench, state["hall_sizes"] if state else np.zeros(1, np.int64))
        self._stock = Networks.from_tensors(state, "stock") if state else None
        self._bots = yardsticks(game)

    def warm_up(self) -> None:
        weights, memo = self._shape.scales, self._shape.encoding.memo
        tables = lay_tables([(self._game, [self._shape.policy(weights)] * self._game.seats, 1.0)])
        kernels_for(self._game.rules, self._shape).try_networks(tables, weights[None], memo, 0, 0, 0, np.zeros(1))
        self._style(weights, 0, deals=0)
        for opponent in (*self._bots.values(), self._player({"champion": weights})):
            alone_against(self._game, self._player({"champion": weights}), opponent, 0).warm_up()

    def step(self, number: int) -> Progress:
        rng = np.random.default_rng([self._seed, number])
        test_seed = int(rng.integers(MAX_SEED))
        nursery = Nursery(number, self._shape.scales, rng)
        epoch = Epoch(self._settings, self._game, self._shape, self._bench, self._hall, rng, nursery)
        ranked = _SCHEMES[self._settings.scheme](epoch, self._stock)
        new = np.flatnonzero(ranked.inductees.ids // IDS_AN_EPOCH == number)
        self._hall.grow(len(new))
        self._stock = ranked.stock
        champion = ranked.stock.weights[0]
        weights = {"champion": champion} | ranked.inductees.pick(new).tensors("hall")
        return Progress(
            weights=weights,
            state={"hall_sizes": self._hall.sizes} | ranked.stock.tensors("stock"),
            figures=self._test(weights, number, test_seed) | {"hall_of_fame": Measurement(value=self._hall.size)},
            best=number,  # the reigning champion has won the latest play-off
            rows={
                "hall": [_member(ranked, int(place)) for place in new],
                "styles": self._style(champion, test_seed, 2 * self._settings.test_deals),
            },
        )

    def _player(self, weights: Tensors) -> Agent:
        return self._settings.player(self._game).with_weights(self._game, weights)

    def _test(self, weights: Tensors, number: int, seed: int) -> dict[str, Measurement]:
        """The champion alone at tables of each bot and of earlier champions, on deals that selection never sees."""
        opponents = {f"bot/{name}": bot for name, bot in self._bots.items()}
        if number > 1:
            opponents["champion/first"] = self._player(self._bench.weights(1))
            opponents["champion/halfway"] = self._player(self._bench.weights(number // 2))

        def test(opponent: Agent) -> Measurement:
            match = alone_against(self._game, self._player(weights), opponent, seed)
            return first_slots_return(match, self._settings.test_deals, self._bench)

        return dict(zip(opponents, self._bench.parallel(test, list(opponents.values())), strict=True))

    def _style(self, champion: np.ndarray, seed: int, deals: int) -> list[dict[str, Any]]:
        """What the champion does at a table of its own copies."""
        encoding, policy = self._shape.encoding, self._shape.policy(champion)
        tables = lay_tables([(self._game, [policy] * self._game.seats, 1.0)])
        counts = np.zeros((STYLE_BINS, len(encoding.kinds)), np.int64)
        kernels_for(self._game.rules, self._shape).tally_style(tables, encoding.memo, seed, deals, counts)
        return [
            {"equity": (cell + 0.5) / STYLE_BINS, "action": encoding.kinds[kind], "moves": int(counts[cell, kind])}
            for cell, kind in np.argwhere(counts).tolist()
        ]


def _member(ranked: Ranked, place: int) -> dict[str, Any]:
    networks = ranked.inductees
    return {
        "network": int(networks.ids[place]),
        "family": int(networks.families[place]),
        "parents": sorted(set(networks.parents[place].tolist()) - {0}),
        "place": place + 1,
        "score": float(ranked.scores[place]),
        "games": int(ranked.games[place]),
    }
