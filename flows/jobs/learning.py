"""What all jobs that learn share: a trial for each setting and seed, its checkpoints, and its report."""

import itertools
from abc import abstractmethod
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import Field

from ...agents.algorithms.cfr.locks import lock_doubts
from ...agents.learning.context import Plan
from ...agents.learning.fitting import check_plan, fitting_settings, footprint_of
from ...agents.learning.method import Method
from ...agents.learning.registry import method_class
from ...agents.learning.trained import TrainedAgent
from ...agents.saved import trained_agent
from ...charts.spec_text import brief
from ...engine.capabilities import HasPublicTree
from ...engine.compiled.streams import MAX_SEED
from ...engine.errors import InputError, unknown
from ...engine.game import Game
from ...engine.specs import fields_of, format_spec, parse_spec, plain_name
from ...infra.checkpoints import Checkpoint, CheckpointStore, agent_name
from ...infra.library import code_notice
from ...infra.memory_store import MemoryStore
from ...infra.workspace import Workspace
from .continuing import checkpoint_to_continue, continued_method
from .grid import Grid, grid_cells
from .inputs import ResolvedInputs
from .job import Job, JobSpec, Outcome, game_parameters
from .learning_reports import CurvePoint, LearningReport, TrialReport, setting_report
from .resources import check_disk, resources_notice
from .runner import Journal, Runner
from .steps import warm_up_learner
from .training import Budget, Training, Trial, curve_of, curve_rows

if TYPE_CHECKING:
    from ...charts.style import Chart

MAX_SEEDS = 100
MAX_STEPS = 10**6


class LearningSpec(JobSpec):
    """The settings that all jobs which learn share."""

    method: str | None = None
    minutes: float | None = Field(None, gt=0)
    name: str | None = None
    continue_: bool = False
    grid: Grid = Field(default_factory=dict)
    seeds: int = Field(1, ge=1, le=MAX_SEEDS)
    upload_large: bool = False


def _with_plain_keys(cell: Mapping[str, Any]) -> dict[str, Any]:
    return {plain_name(key): value for key, value in cell.items()}


_Spec = TypeVar("_Spec", bound=LearningSpec)
_Report = TypeVar("_Report", bound=LearningReport)


class LearningJob(Job[_Spec, _Report], Generic[_Spec, _Report]):
    """A job that trains one learner, once for each cell of its grid and each of its seeds."""

    def __init__(self, spec: _Spec, inputs: ResolvedInputs) -> None:
        super().__init__(spec, inputs)
        if spec.continue_ and spec.name is None:
            raise InputError("--continue needs the --name of a saved agent")
        self.name = None if spec.name is None else agent_name(spec.name)
        self.method_class, arguments = self.choose_method()
        self._given = self.method_class.current_keys(arguments)
        self.cells = [_with_plain_keys(cell) for cell in grid_cells(spec.grid, repeats=spec.seeds)]
        seeds = [(spec.seed + offset) % (MAX_SEED + 1) for offset in range(spec.seeds)]
        pairs = list(itertools.product(self.cells, seeds))
        suffixes = [f"_{number}" for number in range(1, len(pairs) + 1)] if len(pairs) > 1 else [""]
        self._games: dict[str, Game] = {}
        self.trials = [self._trial(suffix, *pair) for suffix, pair in zip(suffixes, pairs, strict=True)]
        self.stores: list[CheckpointStore] = []
        self._mlflow_run_ids: dict[str, str | None] = {}

    @abstractmethod
    def choose_method(self) -> tuple[type[Method], dict[str, Any]]:
        """Give the learner, and the settings that the spec and its flags name."""

    @property
    @abstractmethod
    def budget(self) -> Budget:
        """This is how long each trial trains in this run."""

    @abstractmethod
    def report(self, common: dict[str, Any], best: Checkpoint) -> _Report:
        """Build the report from the fields that all learning jobs have, and the first trial's best checkpoint."""

    def built_in_method(self, name: str, **flags: Any) -> tuple[type[Method], dict[str, Any]]:
        """Choose the method of a command that has only one learner. A flag that was not given is None."""
        kind = method_class(name, self.game)
        typed, arguments = parse_spec(self.spec.method or kind.name)
        if plain_name(typed) != kind.name:
            raise unknown("method", typed, [kind.name])
        return kind, kind.current_keys(arguments) | {key: value for key, value in flags.items() if value is not None}

    def opponents(self, last: Checkpoint | None) -> list[str]:
        """List the specs of the agents to train against. `last` is the checkpoint that is continued, if any."""
        return []

    def completed(self, plan: Plan, last: Checkpoint | None) -> Plan:
        """Add to a plan what only this kind of job gives a learner."""
        return plan

    def ends_small(self, game: Game) -> bool:
        """Tell whether a large trial leaves only its interim weights, and no state."""
        return False

    def ways_to_save_disk(self) -> list[str]:
        """Suggest flags of this kind of job that would make its checkpoints smaller."""
        return []

    def _trial(self, suffix: str, cell: dict[str, Any], seed: int) -> Trial:
        """Plan and check the training of one cell of the grid from one seed."""
        game, given = self._game_and_settings(cell)
        last = None
        if self.name:
            last = checkpoint_to_continue(self.inputs, self.name + suffix, may_continue=self.spec.continue_)
        if last:
            method = continued_method(self.inputs, self.method_class, game, given, last)
        else:
            method = self._new_method(game, given, suffix)
        against = self.opponents(last)
        plan = self.completed(Plan(game, method, seed, self.inputs.labelled_agents(game, against)), last)
        check_plan(plan)
        self._note_doubts(game, method)
        return Trial(
            suffix=suffix,
            plan=plan,
            parameters=cell,
            steps_before=last.step if last else 0,
            against=against,
            footprint=footprint_of(plan, self.spec.workers),
            ends_small=self.ends_small(game),
        )

    def _game_and_settings(self, cell: Mapping[str, Any]) -> tuple[Game, dict[str, Any]]:
        """Apply a cell of the grid. A key is the learner's if the learner has it, and otherwise the game's."""
        method_keys = fields_of(self.method_class)
        game_keys = fields_of(type(self.game))
        values = self.method_class.current_keys(cell)
        for key in values:
            if key not in method_keys and key not in game_keys:
                raise unknown("grid key", key, [*method_keys, *game_keys])
        game = self.game.changed({key: value for key, value in values.items() if key not in method_keys})
        game = self._games.setdefault(game.spec, game)  # so that seeds share what a game works out once
        return game, self._given | {key: value for key, value in values.items() if key in method_keys}

    def _note_doubts(self, game: Game, method: Method) -> None:
        """Note the ranges that were probably meant otherwise, in a trial's game and in the solver's locks."""
        self.inputs.note_doubts(game)
        locks = () if method.source else method.settings.get("locks")
        if locks and isinstance(game, HasPublicTree):
            for doubt in lock_doubts(game.public_tree, locks):
                self.inputs.note(doubt)

    def _new_method(self, game: Game, given: Mapping[str, Any], suffix: str) -> Method:
        """Make a fresh learner. Settings that suit the game are recorded, so that a later release resumes with them."""
        suitable = fitting_settings(self.method_class, game, given)
        if self.inputs.fits_settings and not self.is_resumed:
            self.inputs.defaults[suffix] = suitable
        return self.method_class.from_arguments(self.inputs.defaults.get(suffix, {}) | dict(given))

    @property
    def shared_method(self) -> str:
        """This is the learner's spec without the settings that differ between trials."""
        first, *others = (trial.plan.method.model_dump(mode="json", exclude_defaults=True) for trial in self.trials)
        shared = {key: value for key, value in first.items() if all(other.get(key) == value for other in others)}
        return format_spec(self.method_class.name, shared)

    @property
    def title(self) -> str:
        title = self.shared_method
        for key, values in self.spec.grid.items():
            title += f" over {key}={brief(','.join(map(str, values)))}"
        if self.name:
            title += f" as @{self.name}"
        return f"{title}, {len(self.trials)} trials" if len(self.trials) > 1 else title

    def check_resources(self, *, is_recorded: bool) -> str | None:
        on_cluster = bool(self.spec.cluster)
        if is_recorded and not self.is_resumed:
            check_disk(self.trials, self.inputs.workspace.root, self.ways_to_save_disk(), on_cluster=on_cluster)
        return resources_notice(self.trials, is_recorded=is_recorded, on_cluster=on_cluster)

    def warm_up(self) -> None:
        distinct_plans = {(trial.plan.method.spec, trial.plan.game.spec): trial.plan for trial in self.trials}
        for plan in distinct_plans.values():
            warm_up_learner(plan)

    def _trial_parameters(self, trial: Trial) -> dict[str, Any]:
        """Return a trial's parameters for MLflow. A user's setting gets a prefix if the job has one of that name."""
        of_job = super().parameters() | game_parameters(trial.plan.game)
        taken = set(of_job) if not self.method_class.is_built_in else set()
        settings = trial.plan.method.model_dump(mode="json")
        return of_job | {f"method.{key}" if key in taken else key: value for key, value in settings.items()}

    def parameters(self) -> dict[str, Any]:
        """Return the parameters of all trials. One that differs between them lists its values."""
        each = [self._trial_parameters(trial) for trial in self.trials]
        values = {key: list(dict.fromkeys(str(parameters[key]) for parameters in each)) for key in each[0]}
        return {key: ", ".join(values[key]) if len(values[key]) > 1 else value for key, value in each[0].items()}

    @property
    def saves(self) -> bool:
        """This tells whether a recorded run leaves its agents in the workspace."""
        return True

    def _store_for(self, name: str, trial: Trial, journal: Journal) -> CheckpointStore:
        """Choose where a trial's checkpoints go. A recorded run keeps even unsaved ones until it is complete."""
        if journal.run_id and self.saves:
            return CheckpointStore(self.inputs.workspace, name)
        if journal.scratch:
            return CheckpointStore(Workspace(journal.scratch), name)
        return MemoryStore(name if journal.run_id else f"trial{trial.suffix}")

    def after_training(self, runner: Runner) -> None:
        """Do what else the report needs, once all trials have ended."""

    def run(self, runner: Runner) -> Outcome[_Report]:
        train = partial(self._train, runner)
        self.stores = runner.parallel(train, self.trials, "trial") if runner.cluster else list(map(train, self.trials))
        self.after_training(runner)
        best = self.stores[0].best()
        is_recorded = bool(runner.journal.run_id)
        if is_recorded and (notice := code_notice(best)):
            self.inputs.note(notice)
        return Outcome(self.report(self._common_fields(is_saved=is_recorded and self.saves), best))

    def _train(self, runner: Runner, trial: Trial) -> CheckpointStore:
        """Train one trial, in an MLflow run of its own if the job has several."""
        journal = runner.journal
        name = (self.name or f"run_{journal.run_id}") + trial.suffix
        store = self._store_for(name, trial, journal)
        parameters = trial.parameters | self._trial_parameters(trial) | {"seed": trial.plan.seed, "name": name}
        with journal.child(name if trial.suffix else None, parameters) as mlflow_run_id:
            self._mlflow_run_ids[store.name] = mlflow_run_id
            steps = self.inputs.steps_taken.get(store.name)
            budget = self.budget if steps is None else Budget(steps=steps, seconds=None)
            Training(trial, store, runner, mlflow_run_id).run(budget, share=1 / len(self.trials))
        if trial.suffix:
            store.release()
        return store

    def _common_fields(self, *, is_saved: bool) -> dict[str, Any]:
        """After the training, return the fields of a `LearningReport`."""
        trials = [
            TrialReport(
                name=store.name if is_saved else None,
                parameters=trial.parameters,
                seed=trial.plan.seed,
                steps=store.steps,
                figures=store.best().figures,
            )
            for trial, store in zip(self.trials, self.stores, strict=True)
        ]
        seeds = self.spec.seeds
        return self.heading() | {
            "name": trials[0].name,
            "method": self.shared_method,
            "checkpoints": [CurvePoint.of(each) for each in curve_of(self.stores[0], self.stores[0].steps)],
            "trials": trials,
            "settings": [setting_report(trials[first : first + seeds]) for first in range(0, len(trials), seeds)],
        }

    def metrics(self, report: _Report) -> dict[str, float]:
        return {"steps": sum(trial.steps for trial in report.trials)}

    def publish(self, journal: Journal, report: _Report) -> None:
        """Log each trial's best checkpoint as a model. An agent that the user named is registered too."""
        if not self.saves:
            return
        large = self.spec.upload_large
        for store in self.stores:
            run_id = self._mlflow_run_ids[store.name]
            journal.log_model(run_id, store.name, store.best().step, register=bool(self.name), upload_large=large)
            if self.name:
                journal.move_champion(run_id, store.name, upload_large=large)

    def trained(self) -> TrainedAgent:
        """After `run`, load the first trial's best checkpoint as an agent."""
        plan = self.trials[0].plan
        store = self.stores[0]
        best = store.best()
        agent = trained_agent(best.player, best.encoding_version, {}, lambda: plan.method)
        return agent.with_weights(plan.game, store.tensors(best.step))

    def learning_charts(self) -> dict[str, "Chart"]:
        """After `run`, draw the curves and how the first trial plays."""
        from ...charts.policies import policy_charts

        return self.curve_charts() | policy_charts(self.trials[0].plan.game, self.trained())

    def curve_charts(self) -> dict[str, "Chart"]:
        """After `run`, draw the curves of all trials, and the charts of the first one's best checkpoint."""
        import pandas as pd

        from ...charts.lines import lines_for
        from ...charts.training import learner_charts
        from ...infra.tables import flatten

        curves = pd.DataFrame(
            flatten(row) for store in self.stores for point in curve_of(store, store.steps) for row in curve_rows(point)
        )
        return learner_charts(curves, lines_for(self.stores, self._games.__getitem__), self.stores[0].best())
