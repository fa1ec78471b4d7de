"""Tuning a learner: each trial is a training run, whose checkpoints go when it ends."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from ....agents.learning.context import Plan
from ....agents.learning.fitting import check_plan, fitting_settings
from ....agents.learning.method import LearnerError
from ....agents.learning.metrics import Measurement
from ....agents.learning.registry import command_for
from ....agents.registry import with_arguments
from ....charts.wording import counted
from ....engine.errors import InputError, located, unknown
from ....engine.formatting import number_text
from ....engine.game import Game
from ....engine.ratings.estimate import Estimate
from ....engine.specs import fields_of, parse_spec, split_path
from ....infra.checkpoints import Checkpoint, CheckpointStore, agent_name
from ....infra.memory_store import MemoryStore
from ....infra.workspace import Workspace
from ..continuing import trainable_store
from ..inputs import ResolvedInputs
from ..learning_reports import mean_across_seeds
from ..runner import Journal, Runner
from ..steps import warm_up_learner
from ..training import Budget, Training, Trial
from .attempts import Attempt
from .objectives import is_declared, learner_objective, objective_in
from .space import probes, read_space
from .spec import TuneSpec
from .subject import Comparison, Subject, derived_seed

DEFAULT_STEPS = 5
DEFAULT_SOLVER_STEPS = 16
"""A solver's steps end at round numbers of iterations, and this one at 1,000."""
_NUMERICAL_ERRORS = (ArithmeticError, RuntimeError, ValueError)
"""A built-in learner that diverges raises one of these, from NumPy or torch."""


class LearnerSubject(Subject):
    """A learner that is tuned for a metric of its best checkpoint."""

    def __init__(self, spec: TuneSpec, inputs: ResolvedInputs, game: Game, shared: Mapping[str, Any]) -> None:
        spec.refuse(("deals",), "a learner's trials are given --steps or --minutes")
        spec.refuse(("sandbox",), "a learner runs in Sparring's own process")
        self._spec = spec
        self._inputs = inputs
        self._game = game
        self._shared = shared
        self._kind, given = inputs.learner(game, spec.agent)
        if command_for(self._kind.name) == "exploit":
            raise InputError(f"{self._kind.name} has nothing to tune; see sparring exploit")
        self._given = self._kind.current_keys(given)
        self._suitable = inputs.defaults.setdefault("", fitting_settings(self._kind, game, self._given))
        self._opponents = inputs.labelled_agents(game, spec.opponents, spec.limits)
        self._histories = inputs.text_file(spec.histories) if spec.histories else None
        self.space = read_space(self._kind.current_keys(spec.space), fields_of(self._kind))
        with located("the space"):
            plans = [self._plan(parameters, spec.seed) for parameters in probes(self.space)]
        self.defaults, self._example = self._defaults_and_example(plans)
        self.objective = learner_objective(self._example, spec.metric, spec.better)
        if spec.opponents and not spec.metric and self.objective.metrics == ["exploitability"]:
            label = next(iter(self._opponents))
            inputs.note(f"To tune for the return against {label} instead, add --metric 'bot/{label}'.")
        is_solver = command_for(self._kind.name) == "solve"
        self._budget = Budget.asked(spec.steps, spec.minutes, DEFAULT_SOLVER_STEPS if is_solver else DEFAULT_STEPS)
        self.prunes = not is_solver  # half of a solver's steps are a few iterations, which say little of the rest
        self.budget_text = _budget_text(self._budget)
        self.fresh_text = f"{spec.fresh_seeds} fresh seeds"
        self.name = self._free_name(spec.name) if spec.name is not None else None
        self._saved: Attempt | None = None
        self._reported: set[str] = set()

    def _defaults_and_example(self, probed: Sequence[Plan]) -> tuple[str | None, Plan]:
        """Return the spec of the defaults if the learner accepts them, and some plan that it accepts.

        A plan that it refuses only fails its trial, unless it refuses them all.
        """
        with suppress(InputError):
            plan = self._plan({}, self._spec.seed)
            check_plan(plan)
            return self.spec_with({}), plan
        for plan in probed[:-1]:
            with suppress(InputError):
                check_plan(plan)
                return None, plan
        check_plan(probed[-1])
        return None, probed[-1]

    def _free_name(self, text: str) -> str:
        store = trainable_store(self._inputs.workspace, agent_name(text))
        if store.name not in self._inputs.steps_before and store.steps:  # else this run is being resumed
            raise InputError(f"@{store.name} exists, and is never overwritten: choose another name")
        self._inputs.steps_before[store.name] = 0
        return store.name

    def _plan(self, parameters: Mapping[str, Any], seed: int) -> Plan:
        method = self._kind.from_arguments({**self._suitable, **self._given, **parameters})
        return Plan(self._game, method, seed, self._opponents, histories=self._histories)

    def spec_with(self, parameters: Mapping[str, Any]) -> str:
        file = split_path(self._spec.agent)
        bare = f"{file[0]}:{self._kind.learner_class.__name__}" if file else parse_spec(self._spec.agent)[0]
        return with_arguments(bare, {**self._given, **parameters})

    def is_default(self, parameters: Mapping[str, Any]) -> bool:
        return self.defaults is not None and self._plan(parameters, 0).method.spec == self._plan({}, 0).method.spec

    def warm_up(self) -> None:
        with suppress(LearnerError):  # a trial with this fault reports it
            warm_up_learner(self._example)

    def trial_seed(self, number: int) -> int:
        return derived_seed(self._spec.seed, number)

    def fresh_seeds(self) -> list[int]:
        return [self.trial_seed(self._spec.trials + number) for number in range(1, self._spec.fresh_seeds + 1)]

    def try_all(self, runner: Runner, attempts: Sequence[Attempt]) -> None:
        waiting = [attempt for attempt in attempts if not attempt.result]
        is_first_wave = attempts[0].role == "trial" and attempts[0].number == 1
        if runner.cluster:
            runner.parallel(self._try, waiting, "trial")
        else:
            for attempt in waiting:
                self._try(attempt)
        if is_first_wave and len(waiting) == len(attempts):
            self._check_metric_exists()

    def _check_metric_exists(self) -> None:
        """Refuse an objective that the learner neither declares nor has reported in the first trials."""
        for metric in self.objective.metrics:
            if self._reported and metric not in self._reported and not is_declared(metric, self._kind.metrics):
                raise unknown("metric", metric, self._reported)

    def _try(self, attempt: Attempt) -> None:
        plan = self._plan(attempt.parameters, attempt.seed)
        store = self._store_for(attempt)
        attempt.name = store.name
        settings = {f"agent.{key}": value for key, value in plan.method.model_dump(mode="json").items()}
        with attempt.recorded({**self._shared, **settings}):
            try:
                check_plan(plan)
            except InputError as error:
                attempt.fail(error)
            else:
                self._train(attempt, plan, store)

    def _store_for(self, attempt: Attempt) -> CheckpointStore:
        run_id = attempt.runner.journal.run_id
        if self.name and run_id and (attempt.role, attempt.number) == ("winner", 1):
            return CheckpointStore(self._inputs.workspace, self.name)
        name = f"run_{run_id}_{attempt.role}_{attempt.number}"
        return CheckpointStore(Workspace(attempt.folder), name) if attempt.folder else MemoryStore(name)

    def _train(self, attempt: Attempt, plan: Plan, store: CheckpointStore) -> None:
        trial = Trial(suffix="", plan=plan, parameters=attempt.parameters, steps_before=0, against=self._spec.opponents)
        training = Training(trial, store, attempt.runner, attempt.mlflow_run_id)
        try:
            training.run(self._budget, attempt.share, partial(self._should_stop, attempt, store))
        except InputError:  # it concerns the workspace, not these settings
            raise
        except LearnerError as error:
            attempt.fail(error)
        except _NUMERICAL_ERRORS as error:
            attempt.fail(f"{type(error).__name__}: {error}")
        if not attempt.result:
            attempt.fail(f"it ended without a finite value for {', '.join(self.objective.metrics)}")

    def _should_stop(self, attempt: Attempt, store: CheckpointStore, latest: Checkpoint, budget_used: float) -> bool:
        """Tell whether an attempt ends here. It is judged by its best checkpoint, as the report of `train` is."""
        self._reported.update(latest.figures)
        work = {"steps": latest.step, "seconds": latest.seconds}
        if diverged := [name for name, figure in latest.figures.items() if not math.isfinite(figure.value)]:
            attempt.observe(None, budget_used, **work)
            attempt.fail(f"it diverged: {diverged[0]} was not finite at step {latest.step}")
        else:
            best = latest if latest.best == latest.step else store.describe(latest.best)
            attempt.observe(objective_in(best.figures, self.objective), budget_used, **work)
        return attempt.result is not None

    def compare(self, runner: Runner, winners: Sequence[Attempt], defaults: Sequence[Attempt]) -> Comparison:
        for attempt in (*winners, *defaults):
            attempt.restore()
        self.try_all(runner, [*winners, *defaults])
        if self.name and winners[0].ended.reason:
            self._inputs.note(f"The training of @{self.name} failed, so it has at most the checkpoints before that.")
            self.name = None
        self._saved = winners[0]
        ours = self._figures_by_seed(winners)
        theirs = self._figures_by_seed(defaults)
        gaps = np.array([ours[seed].value - theirs[seed].value for seed in ours if seed in theirs])
        return Comparison(
            winner=mean_across_seeds(list(ours.values())) if len(ours) > 1 else None,
            defaults=mean_across_seeds(list(theirs.values())) if len(theirs) > 1 else None,
            difference=Measurement.of(Estimate.of_ratio(gaps, np.ones(len(gaps)))) if len(gaps) > 1 else None,
        )

    def _figures_by_seed(self, attempts: Sequence[Attempt]) -> dict[int, Measurement]:
        results = [attempt.ended for attempt in attempts]
        return {each.seed: self.objective.measured(each.value, each.ci95) for each in results if each.value is not None}

    def publish(self, journal: Journal) -> None:
        if self.name and self._saved:
            large = self._spec.upload_large
            step = CheckpointStore(self._inputs.workspace, self.name).best().step
            journal.log_model(self._saved.mlflow_run_id, self.name, step, register=True, upload_large=large)
            journal.move_champion(self._saved.mlflow_run_id, self.name, upload_large=large)


def _budget_text(budget: Budget) -> str:
    limits = []
    if budget.steps:
        limits.append(counted(budget.steps, "step"))
    if budget.seconds:
        limits.append(f"{number_text(budget.seconds)} s")
    return " or ".join(limits)
