"""A ranking in a sentence or two. It says first who beats whom, since a rating also rewards farming the weak."""

import itertools
from collections.abc import Sequence

from ..engine.formatting import number_text
from ..engine.game import Unit
from ..engine.ratings.standings import Pair, Ranking, Standing
from .cells import return_cell

PEEKS = "(peeks)"
"""This marks an agent that sees all hands."""

_MOST_GROUPS_NAMED = 3
_SAFEST_NASH_WEIGHT = 0.9


def shown_name(row: Standing) -> str:
    """Return an entrant's name, with a mark if it peeks."""
    return f"{row.agent} {PEEKS}" if row.peeks else row.agent


def groups_of(standings: Sequence[Standing]) -> list[list[Standing]]:
    """Split the rows into the groups that are each linked by games."""
    return [list(rows) for _, rows in itertools.groupby(standings, lambda row: row.group)]


def seen_by(agent: str, pair: Pair) -> Pair:
    """Return a pair from the side of one of its agents, which is then its `a`."""
    if pair.a == agent:
        return pair
    low, high = pair.ci95
    mean = 0 - pair.mean  # a plain minus would make -0.0 of a draw
    return pair.model_copy(update={"a": pair.b, "b": pair.a, "mean": mean, "ci95": (-high, -low)})


def leader_sentence(ranking: Ranking, unit: Unit) -> str:
    """Say who leads a ranking and whom it beats, for each of the first few groups that no games link."""
    groups = groups_of(ranking.standings)
    sentences = [_Group(rows, ranking, unit).headline() for rows in groups[:_MOST_GROUPS_NAMED]]
    if len(groups) == 1:
        return sentences[0]
    numbered = [f"Group {number}: {sentence}" for number, sentence in enumerate(sentences, start=1)]
    return " ".join([f"No games link these {len(groups)} groups, so none leads them all.", *numbered])


class _Group:
    """One group of a ranking. An agent beats another if their pair's interval leaves out zero."""

    def __init__(self, rows: Sequence[Standing], ranking: Ranking, unit: Unit) -> None:
        self._rows = {row.agent: row for row in rows}
        self._first = rows[0]
        self._shares_first_rank = len(rows) > 1 and rows[1].rank == rows[0].rank
        self._ranked_by = ranking.ranked_by
        self._unit = unit
        self._pairs = ranking.pairs
        self._bracket = ranking.bracket

    def headline(self) -> str:
        name = shown_name(self._first)
        if self._ranked_by == "return":
            return f"{name} {self._lead()}."
        if self._bracket:
            return self._knockout()
        pairs = self._pairs_of(self._first.agent)
        yardsticks = [pair.b for pair in pairs if pair.b not in self._rows]
        if yardsticks:
            return self._against(yardsticks[0])
        if losses := self._losses(self._first.agent):
            return self._beaten(losses)
        wins = [pair for pair in pairs if pair.is_decided]
        if len(self._rows) == 2:
            verb = "beats" if wins else "is not shown to beat"
            return f"{name} {verb} {shown_name(self._rows[pairs[0].b])} ({self._margin(pairs[0])})."
        return f"{name} {self._record(len(wins), len(pairs))}, and {self._lead()}{self._safest()}."

    def _pairs_of(self, agent: str) -> list[Pair]:
        return [seen_by(agent, pair) for pair in self._pairs if agent in (pair.a, pair.b)]

    def _losses(self, agent: str) -> list[Pair]:
        return [pair for pair in self._pairs_of(agent) if pair.ci95[1] < 0]

    def _margin(self, pair: Pair) -> str:
        return f"{return_cell(pair.mean, pair.ci95, self._unit)} {self._unit.shown}"

    def _lead(self) -> str:
        """Say by what measure the first row leads, as in `leads with a rating of ...`."""
        first = self._first
        verb = "leads"
        if self._shares_first_rank:
            verb = "jointly leads"
        elif first.tied_with_next:
            verb = "leads, though not significantly,"
        if self._ranked_by == "matches":
            return f"{verb} with {number_text(first.points or 0)} of {len(self._rows) - 1} points"
        if self._ranked_by == "runoff":
            return f"{verb} in the runoff"
        rating = return_cell(first.rating, first.rating_ci95, self._unit)
        return f"{verb} with a {self._ranked_by} of {rating} {self._unit.shown}"

    def _record(self, wins: int, met: int) -> str:
        """Say how many of those that it has met the first row beats. It loses to none."""
        others = len(self._rows) - 1
        whom = f"{met} others" if met == others else f"{met} of {others} others that it has met"
        if wins == met == others == 2:
            return "beats both others"
        if wins == met:
            return f"beats all {whom}" if met == others else f"beats the {whom}"
        if not wins:
            return "is not shown to beat anyone or to lose to anyone"
        return f"beats {wins} of the {whom}, is not shown to lose to any"

    def _safest(self) -> str:
        """Return a clause that names the agent which is hardest to beat, unless that is the leader."""
        safest = max(self._rows.values(), key=lambda row: row.nash_weight or 0)
        if safest is self._first or (safest.nash_weight or 0) <= _SAFEST_NASH_WEIGHT:
            return ""
        return f", but {shown_name(safest)} is the hardest to beat"

    def _beaten(self, losses: Sequence[Pair]) -> str:
        """Name the rival that beats the best-rated agent: one that nobody beats if there is one, else the widest."""
        loss = min(losses, key=lambda pair: (bool(self._losses(pair.b)), pair.mean))
        name = shown_name(self._first)
        sentence = f"{shown_name(self._rows[loss.b])} beats {name} ({self._margin(seen_by(loss.b, loss))})"
        if rivals_losses := self._losses(loss.b):
            worst = min(rivals_losses, key=lambda pair: pair.mean)
            sentence += f" but loses to {shown_name(self._rows[worst.b])}"
        else:
            sentence += " and is not shown to lose to anyone"
        measure = "By what it wins from the others" if self._ranked_by == "rating" else "All the same"
        return f"{sentence}. {measure}, {name} {self._lead()}."

    def _knockout(self) -> str:
        final = self._bracket[-1]
        assert final.b and final.mean is not None and final.ci95
        pair = Pair(a=final.a, b=final.b, mean=final.mean, ci95=final.ci95, games=final.games, winner=None)
        pair = seen_by(final.winner, pair)
        winner = shown_name(self._first)
        result = f"{shown_name(self._rows[pair.b])} in the final ({self._margin(pair)})"
        if final.decided:
            return f"{winner} wins the knockout, and beats {result}."
        return f"{winner} wins the knockout by its seed, and is not shown to beat {result}."

    def _against(self, yardstick: str) -> str:
        """Write the headline for entrants that each played alone among copies of one agent."""
        name = shown_name(self._first)
        pairs = [seen_by(pair.b, pair) for pair in self._pairs_of(yardstick)]
        winners = sum(pair.ci95[0] > 0 for pair in pairs)
        if len(pairs) == 1:
            if winners:
                verb = "beats"
            elif pairs[0].is_decided:
                verb = "loses to"
            else:
                verb = "is not shown to beat"
            return f"{name} {verb} {yardstick} ({self._margin(pairs[0])})."
        if winners:
            verb = "beats" if winners == 1 else "beat"
            summary = f"{winners} of {len(pairs)} entrants {verb} {yardstick}"
        else:
            summary = f"No entrant is shown to beat {yardstick}"
        return f"{summary}. Against it, {name} {self._lead()}."
