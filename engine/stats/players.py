"""Adding up what each player did."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from scipy import special

from ..game import Game, Unit
from ..transcripts import GameKey, PlacedGame, stats_definition_of
from .definition import WINNINGS, Breakdown, LeakTest, Participation, Statistic, StatsDefinition
from .ratios import NO_FIGURE, Figure, Ratio, wilson_interval

BIGGEST_KEPT = 10
FALSE_LEAKS = 0.01
"""A player without any of the leaks that are tested for is told of one at most this often."""
LEAST_LEAK_SAMPLES = 30

Ratios = dict[Hashable, Ratio]


class BigPot(NamedTuple):
    """This is one of a player's biggest pots or results, with where to find its game."""

    size: float
    game: GameKey
    first_move: int
    seat: int
    won: float
    cards: str
    title: str

    def flat(self) -> dict[str, Any]:
        about = {"title": self.title or None, "seat": self.seat, "size": self.size, "won": self.won}
        return self.game._asdict() | about | {"cards": self.cards}


class Group(NamedTuple):
    """A group has the hands of one player that have one label, such as a position."""

    label: str
    hands: int
    figures: dict[str, Figure]
    """Beside the breakdown's statistics, `share` is its part of the player's hands."""


@dataclass(frozen=True)
class PlayerStats:
    """These are one player's statistics."""

    player: str
    hands: int
    total: float
    """This is the sum of its results, in the records' own money."""
    figures: dict[str, Figure]
    groups: dict[str, list[Group]]
    """The groups are by the key of their breakdown."""
    biggest: list[BigPot]
    leak: str | None

    def flat(self) -> dict[str, Any]:
        """Lay it out as the JSON of `sparring stats`."""
        flat = {"player": self.player, "hands": self.hands, "total": self.total, **_flat(self.figures)}
        for key, groups in self.groups.items():
            flat[f"by_{key}"] = [{key: group.label, "hands": group.hands, **_flat(group.figures)} for group in groups]
        flat["biggest"] = [pot.flat() for pot in self.biggest]
        return flat | {"leak": self.leak}


def _flat(figures: Mapping[str, Figure]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, figure in figures.items():
        flat |= {key: figure.value, f"{key}_ci95": figure.ci95, f"{key}_count": figure.chances}
    return flat


@dataclass(frozen=True)
class Stats:
    """These are the statistics of all the players in some games."""

    definition: StatsDefinition
    unit: Unit
    games: int
    deals: int
    unfinished: int
    """These games count towards everything but results."""
    players: list[PlayerStats]
    """The players with the most hands come first."""


class _PlayerTally:
    """This adds up one player's counts, a hand at a time."""

    def __init__(self, definition: StatsDefinition, unit: Unit) -> None:
        self._definition = definition
        self._unit = unit
        self._hands = Ratio()
        self._ratios: Ratios = defaultdict(Ratio)
        self._groups: dict[tuple[str, str], Ratios] = defaultdict(lambda: defaultdict(Ratio))
        self._biggest: list[BigPot] = []

    def add(self, key: GameKey, title: str, part: Participation) -> None:
        self._hands.add(key.deal, part.won or 0)
        for name, count in part.counts.items():
            self._ratios[name].add(key.deal, *count)
        for breakdown in self._definition.breakdowns:
            if label := part.labels.get(breakdown.key):
                group = self._groups[breakdown.key, label]
                group["hands"].add(key.deal, 1)
                for statistic in breakdown.statistics:
                    if statistic.key in part.counts:
                        group[statistic.key].add(key.deal, *part.counts[statistic.key])
        if part.won is not None and part.size:
            pot = BigPot(part.size, key, part.first_move, part.seat, part.won, part.cards, title)
            heapq.heappush(self._biggest, pot)
            if len(self._biggest) > BIGGEST_KEPT:
                heapq.heappop(self._biggest)

    def stats(self, player: str) -> PlayerStats:
        groups = {breakdown.key: self._grouped(breakdown) for breakdown in self._definition.breakdowns}
        return PlayerStats(
            player=player,
            hands=self._hands.chances,
            total=round(self._hands.total, 8),
            figures=self._figures(self._ratios, self._definition.statistics),
            groups=groups,
            biggest=sorted(self._biggest, key=lambda pot: (-pot.size, pot.game)),
            leak=plainest_leak(self._definition.leak_tests(self._ratios)) if self._definition.leak_tests else None,
        )

    def _figures(self, ratios: Ratios, statistics: Iterable[Statistic]) -> dict[str, Figure]:
        largest = self._ratios[WINNINGS.key].largest if WINNINGS.key in self._ratios else 0.0
        figures = {}
        for statistic in statistics:
            if statistic.key not in ratios:
                figures[statistic.key] = NO_FIGURE
            elif statistic.is_share:
                figures[statistic.key] = ratios[statistic.key].share()
            else:
                figures[statistic.key] = ratios[statistic.key].mean(self._unit.scale, largest)
        return figures

    def _grouped(self, breakdown: Breakdown) -> list[Group]:
        found = sorted(label for key, label in self._groups if key == breakdown.key)
        groups = []
        ordered = [label for label in breakdown.order if label in found]
        for label in dict.fromkeys([*ordered, *found]):
            ratios = self._groups[breakdown.key, label]
            hands = ratios["hands"].chances
            share = hands / self._hands.chances
            figures = {"share": Figure(share, wilson_interval(share, self._hands.samples), self._hands.chances)}
            groups.append(Group(label, hands, figures | self._figures(ratios, breakdown.statistics)))
        return groups


def plainest_leak(leak_tests: Sequence[LeakTest]) -> str | None:
    """Name the leak with the most evidence, if that is enough after allowing for how many were tested."""
    tested = [test for test in leak_tests if test.samples >= LEAST_LEAK_SAMPLES]
    shown = [test for test in tested if special.stdtr(test.samples - 1, -test.evidence) < FALSE_LEAKS / len(tested)]
    return max(shown).sentence if shown else None


def stats_of(game: Game, played: Iterable[PlacedGame]) -> Stats:
    """Add up games that come in the order of their deals. One deal, at every table and rotation, is one sample."""
    definition = stats_definition_of(game)
    unit = definition.unit or game.unit
    tallies: dict[str, _PlayerTally] = defaultdict(lambda: _PlayerTally(definition, unit))
    games = Ratio()
    unfinished = 0
    for key, transcript in played:
        games.add(key.deal, 1)
        unfinished += transcript.returns is None
        for part in transcript.participations():
            tallies[part.player].add(key, transcript.title, part)
    players = [tally.stats(player) for player, tally in tallies.items()]
    players.sort(key=lambda player: (-player.hands, player.player))
    return Stats(definition, unit, games.chances, games.samples, unfinished, players)
