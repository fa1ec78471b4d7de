"""Tuning an agent that does not learn, such as a search. As in a sweep, all trials play the same deals."""

import itertools
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ....agents.learning.metrics import Measurement
from ....agents.outside.sandbox import SANDBOX_IN_FORCE
from ....agents.registry import split_label, with_arguments
from ....engine.agent import Agent
from ....engine.errors import InputError, located
from ....engine.game import Game
from ....engine.match import Match
from ....engine.ratings.estimate import Estimate
from ....engine.specs import Settings, fields_of, split_path
from ..inputs import ResolvedInputs
from ..played_rows import FirstFault, first_faults
from ..runner import Runner
from ..tables_in_play import PlayedTable, alone_among, lone_tally, play_deals, warm_up_matches
from .attempts import Attempt
from .objectives import return_against
from .space import Range, probes, read_space
from .spec import TuneSpec
from .subject import Comparison, Subject, derived_seed

DEFAULT_DEALS = 1000
_STAGES = (0.3, 0.6, 1.0)
"""A trial is judged after each of these shares of its deals."""
_LEAST_DEALS = 2
_TUNED = ""
"""This is the label of the agent that is tuned, which no opponent can have."""


@dataclass
class _Contest:
    """One setting's games, at a table for each opponent."""

    tables: list[PlayedTable]
    means: dict[int, Estimate] = field(default_factory=dict)
    """This has the mean return after each number of deals at which the setting was judged."""
    faults: dict[int, list[FirstFault]] = field(default_factory=dict)
    """This has the faults up to each of those numbers of deals."""


class AgentSubject(Subject):
    """An agent that is tuned for its mean return against some opponents."""

    def __init__(self, spec: TuneSpec, inputs: ResolvedInputs, game: Game, shared: Mapping[str, Any]) -> None:
        self._spec = spec
        self._inputs = inputs
        self._game = game
        self._shared = shared
        self._base = split_label(spec.agent)[1]
        untuned = self._untuned()
        spec.refuse(
            ("steps", "minutes", "metric", "better", "histories", "name"),
            f"{self._base} does not learn, so it is judged by its return on --deals, and leaves nothing to save",
        )
        if spec.sandbox:
            inputs.note(SANDBOX_IN_FORCE)
        self.defaults = self._base if untuned else None
        fields = fields_of(type(untuned)) if isinstance(untuned, Settings) else None
        self.space = read_space(spec.space, fields)
        with located("the space"):
            self._examples = [self._agent(self.spec_with(parameters)) for parameters in probes(self.space)]
        for key, dimension in self.space.items():
            if fields is None and isinstance(dimension, Range) and dimension.is_whole:
                inputs.note(
                    f"{key} was tried in whole numbers, as its range is written. For any number, write 1.0 for 1."
                )
        self._opponents = inputs.labelled_agents(game, spec.opponents or ["random"], spec.limits)
        self.objective = return_against(list(self._opponents))
        self._deals = spec.deals or DEFAULT_DEALS
        self.budget_text = f"{self._deals:,} deals"
        self.fresh_text = f"{self._deals * spec.fresh_seeds:,} fresh deals"
        self._contests: dict[tuple[str, int], _Contest] = {}

    def _untuned(self) -> Agent | None:
        """Load the agent as it was given. Return None for a user's bot that only loads with the space's settings."""
        if not split_path(self._base):
            return self._agent(self._base)
        with suppress(InputError):
            return self._agent(self._base)
        return None

    def _agent(self, spec: str) -> Agent:
        return self._inputs.agent(self._game, spec, self._spec.limits)

    def _matches(self, agent: Agent, seed: int) -> list[Match]:
        lineups = [alone_among(agent, opponent, self._game.seats) for opponent in self._opponents.values()]
        return [Match(self._game, lineup, seed, self._spec.limits, kept_deals=0) for lineup in lineups]

    def spec_with(self, parameters: Mapping[str, Any]) -> str:
        return with_arguments(self._base, parameters) if parameters else self._base

    def is_default(self, parameters: Mapping[str, Any]) -> bool:
        tuned = self._agent(self.spec_with(parameters))
        return self.defaults is not None and tuned.identity == self._agent(self.defaults).identity

    def warm_up(self) -> None:
        warm_up_matches([match for agent in self._examples for match in self._matches(agent, self._spec.seed)])

    def trial_seed(self, number: int) -> int:
        return self._spec.seed

    def fresh_seeds(self) -> list[int]:
        """Return one seed. Deals are independent of each other, so one seed with more of them stands for several."""
        return [derived_seed(self._spec.seed, 1)]

    def try_all(self, runner: Runner, attempts: Sequence[Attempt]) -> None:
        stops = sorted({max(_LEAST_DEALS, round(share * self._deals)) for share in _STAGES})
        self._play(runner, [attempt for attempt in attempts if not attempt.result], stops)

    def _play(self, runner: Runner, attempts: Sequence[Attempt], stops: Sequence[int]) -> None:
        """Play the attempts side by side, and judge each after each of these numbers of deals."""
        matches: dict[tuple[str, int], list[Match]] = {}
        for attempt in attempts:
            try:
                matches[attempt.agent, attempt.seed] = self._matches(self._agent(attempt.agent), attempt.seed)
            except InputError as error:
                attempt.fail(error)
        for first, last in itertools.pairwise([0, *stops]):
            running = [attempt for attempt in attempts if not attempt.result]
            share = sum(attempt.share for attempt in running) * (last - first) / stops[-1]
            keys = [(attempt.agent, attempt.seed) for attempt in running]
            self._add_deals(runner, {key: matches[key] for key in keys}, range(first, last), share)
            for attempt in running:
                self._judge(attempt, last, last / stops[-1])
        for attempt in attempts:
            settings = {f"agent.{key}": value for key, value in attempt.parameters.items()}
            with attempt.recorded({**self._shared, **settings}):
                pass  # its games were played with those of the others

    def _add_deals(
        self, runner: Runner, matches: Mapping[tuple[str, int], list[Match]], deals: range, share: float
    ) -> None:
        """Play these deals for each setting that lacks them. One that is drawn again would play the very same games."""
        for key in matches:
            self._contests.setdefault(key, _Contest([PlayedTable.empty(self._game.seats) for _ in self._opponents]))
        behind = {key: self._contests[key] for key in matches if deals.stop not in self._contests[key].means}
        if not behind:
            runner.advance(share)
            return
        tables = [table for contest in behind.values() for table in contest.tables]
        play_deals(runner, [match for key in behind for match in matches[key]], tables, deals, share)
        labels = [alone_among(_TUNED, label, self._game.seats) for label in self._opponents]
        for contest in behind.values():
            each = [lone_tally(table, deals.stop).mean_of(0, self._game) for table in contest.tables]
            contest.means[deals.stop] = Estimate.weighted_sum([1 / len(each)] * len(each), each)
            contest.faults[deals.stop] = first_faults(contest.tables, labels)

    def _judge(self, attempt: Attempt, deals: int, budget_used: float) -> None:
        """Give an attempt its mean so far. A fault fails it, since the referee's moves would count as its own."""
        contest = self._contests[attempt.agent, attempt.seed]
        if own := [fault for fault in contest.faults[deals] if fault.agent == _TUNED]:
            attempt.observe(None, budget_used, deals=deals)
            attempt.fail(f"it had a fault ({own[0].kind}): {own[0].message}")
        else:
            attempt.observe(Measurement.of(contest.means[deals]), budget_used, deals=deals)

    def compare(self, runner: Runner, winners: Sequence[Attempt], defaults: Sequence[Attempt]) -> Comparison:
        deals = self._deals * self._spec.fresh_seeds
        self._play(runner, [*winners, *defaults], [deals])
        winner = winners[0]
        if self._agent(winner.agent).peeks:
            self._inputs.note("The winner sees all hands. To play fair, leave such settings out of the space.")
        ours = self._mean_of(winner, deals)
        theirs = self._mean_of(defaults[0], deals) if defaults else None
        contest = self._contests.get((winner.agent, winner.seed))
        return Comparison(
            winner=Measurement.of(ours) if ours else None,
            defaults=Measurement.of(theirs) if theirs else None,
            difference=Measurement.of(ours - theirs) if ours and theirs else None,
            faults=[fault for fault in contest.faults[deals] if fault.agent != _TUNED] if contest else [],
        )

    def _mean_of(self, attempt: Attempt, deals: int) -> Estimate | None:
        return None if attempt.ended.reason else self._contests[attempt.agent, attempt.seed].means[deals]
