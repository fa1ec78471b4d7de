"""What all jobs that learn share: names, budgets, continuing, and grids over seeds."""

import itertools
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from ...agents.algorithms.cfr.locks import lock_doubts
from ...agents.learning.context import Plan
from ...agents.learning.fitting import check_plan, fitting_settings, footprint_of
from ...agents.learning.method import Method, lineage
from ...agents.learning.metrics import Measurement
from ...agents.learning.registry import method_class
from ...agents.learning.trained import TrainedAgent
from ...agents.registry import distinct_labels, split_label
from ...agents.saved import trained_agent
from ...charts.findings import counted, setting_text
from ...charts.metric_text import figure_phrase, figure_text, shown_figures, unit_text
from ...charts.solve_findings import brief
from ...engine.capabilities import HasPublicTree
from ...engine.compiled.streams import MAX_SEED
from ...engine.errors import InputError, unknown
from ...engine.game import Game
from ...engine.ratings.estimate import Estimate
from ...engine.specs import fields_of, format_spec, parse_spec, plain_name, split_path
from ...infra.checkpoints import Checkpoint, CheckpointStore, agent_name
from ...infra.library import code_notice
from ...infra.memory_store import MemoryStore
from ...infra.stored_metrics import Measurements
from ...infra.workspace import Workspace
from .grid import Grid, grid_cells
from .inputs import ResolvedInputs
from .job import Job, JobSpec, Outcome, Report, game_parameters
from .room import check_disk, room_notice
from .runner import Journal, Runner
from .steps import warm_up_learner
from .training import Budget, Training, Trial, curve_of, curve_rows

if TYPE_CHECKING:
    from ...charts.style import Chart

MAX_SEEDS = 100


class LearningSpec(JobSpec):
    method: str | None = None
    minutes: float | None = Field(None, gt=0)
    name: str | None = None
    continue_: bool = False
    grid: Grid = Field(default_factory=dict)
    seeds: int = Field(1, ge=1, le=MAX_SEEDS)
    upload_large: bool = False


class CurvePoint(BaseModel):
    step: int
    seconds: float
    metrics: dict[str, float]


class TrialReport(BaseModel):
    name: str | None
    parameters: dict[str, Any]
    seed: int
    steps: int
    figures: Measurements
    """Of its best checkpoint."""


class SettingReport(BaseModel):
    parameters: dict[str, Any]
    figures: Measurements
    """With several seeds, the intervals are across seeds."""


class LearningReport(Report):
    """With several trials, the name and the checkpoints are the first one's."""

    name: str | None
    method: str
    checkpoints: list[CurvePoint]
    trials: list[TrialReport]
    settings: list[SettingReport]

    def finding(self) -> str:
        who = f"@{self.name}" if self.name else self.method
        if len(self.settings) > 1:
            return f"{len(self.settings)} settings of {self.method} were trained, from {who} on."
        figures = list(shown_figures(self.settings[0].figures).values())
        steps = f"{who} has {counted(self.trials[0].steps, 'checkpoint')}"
        return f"{steps}. At its best, {figure_phrase(figures[0], self.units)}." if figures else f"{steps}."

    def table(self) -> list[dict[str, str]]:
        return [
            ({"Setting": setting_text(setting.parameters)} if setting.parameters else {})
            | {
                "Metric": figure.title,
                "Value": figure_text(figure, self.units),
                "Unit": unit_text(figure.unit, self.units),
            }
            for setting in self.settings
            for figure in shown_figures(setting.figures).values()
        ]


def trainable_store(workspace: Workspace, name: str) -> CheckpointStore:
    """Open the checkpoints of a name that a run is to train, or raise InputError if it is not free for that."""
    store = CheckpointStore(workspace, name)
    if store.is_shipped:
        raise InputError(f"@{name} comes with Sparring; choose another name")
    if store.is_in_training:
        raise InputError(f"@{name} is being trained by another run")
    return store


_Spec = TypeVar("_Spec", bound=LearningSpec)
_Report = TypeVar("_Report", bound=LearningReport)


class LearningJob(Job[_Spec, _Report], Generic[_Spec, _Report]):
    def __init__(self, spec: _Spec, inputs: ResolvedInputs) -> None:
        self._is_resumed = bool(inputs.identities)
        super().__init__(spec, inputs)
        if spec.continue_ and spec.name is None:
            raise InputError("--continue needs the --name of a saved agent")
        self.name = None if spec.name is None else agent_name(spec.name)
        self.method_class, arguments = self.choose_method()
        self._given = self.method_class.current_keys(arguments)
        self.cells = [{plain_name(k): v for k, v in cell.items()} for cell in grid_cells(spec.grid, spec.seeds)]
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
    def budget(self) -> Budget: ...

    @abstractmethod
    def report(self, common: dict[str, Any], best: Checkpoint) -> _Report: ...

    def built_in_method(self, name: str, **flags: Any) -> tuple[type[Method], dict[str, Any]]:
        """For a command that has one learner. A flag that was not given is None."""
        kind = method_class(name, self.game)
        typed, arguments = parse_spec(self.spec.method or kind.name)
        if plain_name(typed) != kind.name:
            raise unknown("method", typed, [kind.name])
        return kind, kind.current_keys(arguments) | {key: value for key, value in flags.items() if value is not None}

    def opponents(self, last: Checkpoint | None) -> list[str]:
        return []

    def completed(self, plan: Plan, last: Checkpoint | None) -> Plan:
        """Add to a plan what only this kind of job gives a learner."""
        return plan

    def ends_small(self, game: Game) -> bool:
        """Tell whether a large trial leaves only its interim weights, and no state."""
        return False

    def _trial(self, suffix: str, cell: dict[str, Any], seed: int) -> Trial:
        keys, game_keys = fields_of(self.method_class), fields_of(type(self.game))
        values = self.method_class.current_keys(cell)
        if strange := [key for key in values if key not in keys and key not in game_keys]:
            raise unknown("grid key", strange[0], [*keys, *game_keys])
        game = self.game.changed({key: value for key, value in values.items() if key not in keys})
        game = self._games.setdefault(game.spec, game)  # so that seeds share what a game works out once
        given = self._given | {key: value for key, value in values.items() if key in keys}
        last = self._checkpoint_to_continue(self.name + suffix) if self.name else None
        method = self._continued_method(game, given, last) if last else self._new_method(game, given, suffix)
        against = self.opponents(last)
        agents = [self.inputs.agent(game, split_label(text)[1]) for text in against]
        plan = self.completed(Plan(game, method, seed, dict(zip(distinct_labels(against), agents, strict=True))), last)
        check_plan(plan)
        self._note_doubts(game, method)
        footprint = footprint_of(plan, self.spec.workers)
        return Trial(suffix, plan, cell, last.step if last else 0, against, footprint, self.ends_small(game))

    def _note_doubts(self, game: Game, method: Method) -> None:
        """A grid may give a trial ranges of its own, and the built-in solver's locks have ranges too."""
        self.inputs.note_doubts(game)
        locks = () if method.source else method.settings.get("locks")
        if locks and isinstance(game, HasPublicTree):
            for doubt in lock_doubts(game.public_tree, locks):
                self.inputs.note(doubt)

    def _checkpoint_to_continue(self, name: str) -> Checkpoint | None:
        store = trainable_store(self.inputs.workspace, name)
        if name not in self.inputs.steps_before:  # else this run is being resumed
            if store.steps and not self.spec.continue_:
                raise InputError(f"@{name} exists, and is never overwritten: add --continue, or choose another name")
            self.inputs.steps_before[name] = store.steps
            if store.steps:
                latest = store.latest() or store.describe(store.steps)
                if latest.is_stateless:
                    raise InputError(
                        f"@{name} was saved without its rivers and its state, so it cannot be continued."
                        " Solve it again under another name, with --keep-rivers"
                    )
                self.inputs.steps_before[name] = latest.step
                store.verify(latest.step, "state")
            elif self.spec.continue_:
                self.inputs.notes.append(f"There was no @{name} to continue, so it was started.")
        return store.describe(self.inputs.steps_before[name]) if self.inputs.steps_before[name] else None

    def _new_method(self, game: Game, given: Mapping[str, Any], suffix: str) -> Method:
        """The settings that suit the game are written out, so that a stored spec means the same in every release."""
        suitable = fitting_settings(self.method_class, game, given)
        if not self._is_resumed:
            self.inputs.defaults[suffix] = suitable
        return self.method_class.from_arguments(self.inputs.defaults.get(suffix, {}) | dict(given))

    def _continued_method(self, game: Game, given: Mapping[str, Any], last: Checkpoint) -> Method:
        """When training is continued, settings that are not given stay as they were."""
        kind = self.method_class
        file = split_path(last.method)
        name, arguments = parse_spec(file[1] if file else last.method)
        if name != lineage(kind.name) or bool(file) != bool(kind.source) or last.game != game.spec:
            raise InputError(f"@{last.name} was trained by {name} on {last.game}, and can only be continued so")
        if kind.source and kind.source.file != last.code:
            self.inputs.note(f"The file of {name} has changed since @{last.name} was last trained.")
        known = {key: value for key, value in kind.current_keys(arguments).items() if key in fields_of(kind)}
        method = kind.from_arguments(known | dict(given))
        for key in kind.fixed_keys():
            before = (
                kind.from_arguments({**given, **known}).settings[key] if key in known else fields_of(kind)[key].default
            )
            if method.settings[key] != before:
                raise InputError(
                    f"@{last.name} was trained with {key}={before!r}, which cannot change:"
                    f" leave {key} out, or choose another name"
                )
        return method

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

    def check_room(self, *, is_recorded: bool) -> str | None:
        is_afar = bool(self.spec.cluster)
        if is_recorded and not self._is_resumed:
            check_disk(self.trials, self.inputs.workspace.root, is_afar=is_afar)
        return room_notice(self.trials, is_recorded=is_recorded, is_afar=is_afar)

    def warm_up(self) -> None:
        for trial in {(trial.plan.method.spec, trial.plan.game.spec): trial for trial in self.trials}.values():
            warm_up_learner(trial.plan)

    def _trial_parameters(self, trial: Trial) -> dict[str, Any]:
        """A user's setting that has the name of one of the job's own parameters gets a prefix."""
        of_job = super().parameters() | game_parameters(trial.plan.game)
        taken = set(of_job) if not self.method_class.is_built_in else set()
        settings = trial.plan.method.model_dump(mode="json")
        return of_job | {f"method.{key}" if key in taken else key: value for key, value in settings.items()}

    def parameters(self) -> dict[str, Any]:
        """One that differs between the trials lists its values."""
        each = [self._trial_parameters(trial) for trial in self.trials]
        values = {key: list(dict.fromkeys(str(parameters[key]) for parameters in each)) for key in each[0]}
        return {key: ", ".join(values[key]) if len(values[key]) > 1 else value for key, value in each[0].items()}

    @property
    def saves(self) -> bool:
        """Whether a recorded run leaves its agents in the workspace."""
        return True

    def _store_for(self, name: str, trial: Trial, journal: Journal) -> CheckpointStore:
        """Checkpoints that are not to be saved are kept until the run is complete, so that it can be resumed."""
        if journal.run_id and self.saves:
            return CheckpointStore(self.inputs.workspace, name)
        if journal.scratch:
            return CheckpointStore(Workspace(journal.scratch), name)
        return MemoryStore(name if journal.run_id else f"trial{trial.suffix}")

    def after_training(self, runner: Runner) -> None:
        """Do what else the report needs, once all trials have ended."""

    def run(self, runner: Runner) -> Outcome[_Report]:
        journal = runner.journal

        def train(trial: Trial) -> CheckpointStore:
            name = (self.name or f"run_{journal.run_id}") + trial.suffix
            store = self._store_for(name, trial, journal)
            parameters = trial.parameters | self._trial_parameters(trial) | {"seed": trial.plan.seed, "name": name}
            with journal.child(name if trial.suffix else None, parameters) as mlflow_run_id:
                self._mlflow_run_ids[store.name] = mlflow_run_id
                steps = self.inputs.steps_taken.get(store.name)
                budget = self.budget if steps is None else Budget(steps, None)
                Training(trial, store, runner, mlflow_run_id).run(budget, 1 / len(self.trials))
            if trial.suffix:
                store.release()
            return store

        self.stores = runner.parallel(train, self.trials, "trial") if runner.cluster else list(map(train, self.trials))
        self.after_training(runner)
        reports = [
            TrialReport(
                name=store.name if journal.run_id and self.saves else None,
                parameters=trial.parameters,
                seed=trial.plan.seed,
                steps=store.steps,
                figures=store.best().figures,
            )
            for trial, store in zip(self.trials, self.stores, strict=True)
        ]
        points = [
            CurvePoint(step=point.step, seconds=point.seconds, metrics={k: f.value for k, f in point.figures.items()})
            for point in curve_of(self.stores[0], self.stores[0].steps)
        ]
        if journal.run_id and (notice := code_notice(self.stores[0].best())):
            self.inputs.note(notice)
        seeds = self.spec.seeds
        common = self.heading() | {
            "name": reports[0].name,
            "method": self.shared_method,
            "checkpoints": points,
            "trials": reports,
            "settings": [_across_seeds(reports[n : n + seeds]) for n in range(0, len(reports), seeds)],
        }
        return Outcome(self.report(common, self.stores[0].best()))

    def metrics(self, report: _Report) -> dict[str, float]:
        return {"steps": sum(trial.steps for trial in report.trials)}

    def publish(self, journal: Journal, report: _Report) -> None:
        """An agent that the user named is registered too."""
        large = self.spec.upload_large
        for store in self.stores if self.saves else []:
            run_id = self._mlflow_run_ids[store.name]
            journal.log_model(run_id, store.name, store.best().step, register=bool(self.name), upload_large=large)
            if self.name:
                journal.move_champion(run_id, store.name, upload_large=large)

    def trained(self) -> TrainedAgent:
        """After `run`, this is the first trial's best."""
        plan, store = self.trials[0].plan, self.stores[0]
        best = store.best()
        agent = trained_agent(best.player, best.encoding_version, {}, lambda: plan.method)
        return agent.with_weights(plan.game, store.tensors(best.step))

    def learning_charts(self) -> dict[str, "Chart"]:
        """After `run`, these are its curves and how the first trial plays."""
        from ...charts.policies import policy_charts

        return self.curve_charts() | policy_charts(self.trials[0].plan.game, self.trained())

    def curve_charts(self) -> dict[str, "Chart"]:
        """After `run`, these are the curves of all trials, and the charts of the first one's best checkpoint."""
        import pandas as pd

        from ...charts.lines import lines_for
        from ...charts.training import learner_charts
        from ...infra.tables import flatten

        curves = pd.DataFrame(
            flatten(row) for store in self.stores for point in curve_of(store, store.steps) for row in curve_rows(point)
        )
        return learner_charts(curves, lines_for(self.stores, self._games.__getitem__), self.stores[0].best())


def mean_across_seeds(figures: Sequence[Measurement]) -> Measurement:
    """Average one figure over two or more seeds. One run's interval says nothing about the luck of training."""
    mean = Estimate.of_ratio(np.array([figure.value for figure in figures]), np.ones(len(figures)))
    low, high = mean.ci95
    own = [figure.ci95 for figure in figures if figure.ci95]
    if own and not figures[0].is_return:  # the seeds share such a test, so they do not average its luck away
        own_low, own_high = np.mean(own, axis=0).tolist()
        low = min(low, own_low)
        high = max(high, own_high)
    return figures[0].model_copy(update={"value": mean.mean, "ci95": (low, high)})


def _across_seeds(trials: list[TrialReport]) -> SettingReport:
    figures = dict(trials[0].figures)
    if len(trials) > 1:
        shared = [metric for metric in figures if all(metric in trial.figures for trial in trials)]
        figures = {metric: mean_across_seeds([trial.figures[metric] for trial in trials]) for metric in shared}
    return SettingReport(parameters=trials[0].parameters, figures=figures)
