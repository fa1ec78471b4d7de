"""What all jobs that learn share: names, budgets, continuing, and grids over seeds."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from ...agents.learning.interface import Materials, Method, TrainedAgent
from ...agents.registry import distinct_labels, split_label
from ...engine.compiled.streams import MAX_SEED
from ...engine.errors import InputError, unknown
from ...engine.game import Game
from ...engine.ratings.estimate import Estimate
from ...engine.specs import fields_of, parse_spec, plain_name
from ...infra.library import Checkpoint, CheckpointStore, MemoryStore, agent_name
from ...infra.stored_metrics import Figures
from .grid import Grid, grid_cells
from .inputs import ResolvedInputs
from .job import Job, JobSpec, Outcome, Report
from .runner import Runner, Watcher
from .training import Budget, LentBench, Training, Trial, curve_rows

if TYPE_CHECKING:
    import pandas as pd

_CURVE_POINTS = 200
MAX_SEEDS = 100


class LearningSpec(JobSpec):
    method: str | None = None
    minutes: float | None = Field(None, gt=0)
    name: str | None = None
    continue_: bool = False
    grid: Grid = Field(default_factory=dict)
    seeds: int = Field(1, ge=1, le=MAX_SEEDS)


class CurvePoint(BaseModel):
    step: int
    seconds: float
    metrics: dict[str, float]


class TrialReport(BaseModel):
    name: str | None
    parameters: dict[str, Any]
    seed: int
    steps: int
    figures: Figures
    """Of its best checkpoint."""


class SettingReport(BaseModel):
    parameters: dict[str, Any]
    figures: Figures
    """With several seeds, the intervals are across seeds."""


class LearningReport(Report):
    """With several trials, the name and the checkpoints are the first one's."""

    name: str | None
    method: str
    checkpoints: list[CurvePoint]
    trials: list[TrialReport]
    settings: list[SettingReport]


_Spec = TypeVar("_Spec", bound=LearningSpec)
_Report = TypeVar("_Report", bound=LearningReport)


class LearningJob(Job[_Spec, _Report], Generic[_Spec, _Report]):
    def __init__(self, spec: _Spec, inputs: ResolvedInputs) -> None:
        super().__init__(spec, inputs)
        if spec.continue_ and spec.name is None:
            raise InputError("--continue needs the --name of a saved agent")
        self.name = None if spec.name is None else agent_name(spec.name)
        self.method_class = self.choose_method()
        self.cells = [{plain_name(k): v for k, v in cell.items()} for cell in grid_cells(spec.grid, spec.seeds)]
        plans = [(cell, (spec.seed + offset) % (MAX_SEED + 1)) for cell in self.cells for offset in range(spec.seeds)]
        self.trials = [self._trial(f"_{n}" * (len(plans) > 1), *plan) for n, plan in enumerate(plans, start=1)]
        for trial in self.trials:
            self.check_trial(trial)
        self.stores: list[CheckpointStore] = []

    @abstractmethod
    def choose_method(self) -> type[Method]: ...

    @property
    @abstractmethod
    def budget(self) -> Budget: ...

    def check_trial(self, trial: Trial) -> None:
        """Raise InputError for what only this kind of job can tell."""

    def opponents(self, last: Checkpoint | None) -> list[str]:
        return []

    def materials(self, game: Game, opponents: Sequence[str]) -> Materials:
        specs = [split_label(text)[1] for text in opponents]
        return Materials(
            dict(zip(distinct_labels(opponents), (self.inputs.agent(game, s) for s in specs), strict=True))
        )

    def flag_settings(self) -> dict[str, Any]:
        """The method's settings that have flags of their own; None where not given."""
        return {}

    @abstractmethod
    def report(self, common: dict[str, Any], best: Checkpoint) -> _Report: ...

    def given_settings(self) -> dict[str, Any]:
        name, arguments = parse_spec(self.spec.method or self.method_class.name)
        if plain_name(name) != self.method_class.name:
            raise unknown("method", name, [self.method_class.name])
        flags = {key: value for key, value in self.flag_settings().items() if value is not None}
        return {plain_name(key): value for key, value in arguments.items()} | flags

    def _trial(self, suffix: str, cell: dict[str, Any], seed: int) -> Trial:
        keys, game_keys = self.method_class.model_fields, fields_of(type(self.game))
        if strange := [key for key in cell if key not in keys and key not in game_keys]:
            raise unknown("grid key", strange[0], [*keys, *game_keys])
        game = self.game.changed({key: value for key, value in cell.items() if key not in keys})
        given = self.given_settings() | {key: value for key, value in cell.items() if key in keys}
        last = self._checkpoint_to_continue(self.name + suffix) if self.name else None
        method = self.method_for(game, given, last).given(self.materials(game, self.opponents(last)))
        method.check(game)
        return Trial(suffix, game, method, seed, cell, last.step if last else 0, self.opponents(last))

    def _checkpoint_to_continue(self, name: str) -> Checkpoint | None:
        store = CheckpointStore(self.inputs.workspace, name)
        if store.is_shipped:
            raise InputError(f"@{name} comes with Sparring; choose another name")
        if store.is_in_training:
            raise InputError(f"@{name} is being trained by another run")
        if name not in self.inputs.steps_before:  # else this run is being resumed
            if store.steps and not self.spec.continue_:
                raise InputError(f"@{name} exists, and is never overwritten: add --continue, or choose another name")
            self.inputs.steps_before[name] = store.steps
            if store.steps:
                self.inputs.steps_before[name] = step = (store.latest() or store.describe(store.steps)).step
                store.tensors(step, "state")
            elif self.spec.continue_:
                self.inputs.notes.append(f"There was no @{name} to continue, so it was started.")
        return store.describe(self.inputs.steps_before[name]) if self.inputs.steps_before[name] else None

    def method_for(self, game: Game, given: Mapping[str, Any], last: Checkpoint | None) -> Method:
        """When training is continued, settings that are not given stay as they were."""
        if last is None:
            return self.method_class.from_arguments(given)
        name, arguments = parse_spec(last.method)
        if name != self.method_class.name or last.game != game.spec:
            raise InputError(f"@{last.name} was trained by {name} on {last.game}, and can only be continued so")
        before, method = (self.method_class.from_arguments(values) for values in (arguments, {**arguments, **given}))
        for key in method.fixed_keys:
            if getattr(method, key) != getattr(before, key):
                raise InputError(f"@{last.name} was trained with {key}={getattr(before, key)!r}, which cannot change")
        if method.player(game).encoding_version(game) != last.encoding_version:
            raise InputError(f"@{last.name} has encoding version {last.encoding_version}, which cannot be continued")
        return method

    @property
    def title(self) -> str:
        trials = f", {len(self.trials)} trials" * (len(self.trials) > 1)
        return self.trials[0].method.spec + (f" as @{self.name}" if self.name else "") + trials

    def warm_up(self) -> None:
        bench = LentBench(Runner(1, Watcher()), MemoryStore("unused").content)
        for trial in {trial.method.spec: trial for trial in self.trials}.values():
            trial.method.learner(trial.game, trial.seed, bench, None).warm_up()

    def parameters(self) -> dict[str, Any]:
        return super().parameters() | self.trials[0].method.model_dump(mode="json", exclude=set(self.cells[0]))

    def run(self, runner: Runner) -> Outcome[_Report]:
        journal = runner.journal

        def train(trial: Trial) -> CheckpointStore:
            name = (self.name or f"run_{journal.run_id}") + trial.suffix
            store = (
                CheckpointStore(self.inputs.workspace, name) if journal.run_id else MemoryStore(f"trial{trial.suffix}")
            )
            parameters = self.parameters() | trial.parameters | {"seed": trial.seed, "name": name}
            with journal.child(name if trial.suffix else None, parameters) as mlflow_run_id:
                Training(trial, store, runner, mlflow_run_id).run(self.budget, 1 / len(self.trials))
            return store

        self.stores = runner.parallel(train, self.trials, "trial") if runner.cluster else list(map(train, self.trials))
        reports = [
            TrialReport(
                name=store.name if journal.run_id else None,
                parameters=trial.parameters,
                seed=trial.seed,
                steps=store.steps,
                figures=store.best().figures,
            )
            for trial, store in zip(self.trials, self.stores, strict=True)
        ]
        points = [
            CurvePoint(step=point.step, seconds=point.seconds, metrics={k: f.value for k, f in point.figures.items()})
            for point in curve_of(self.stores[0])
        ]
        seeds = self.spec.seeds
        common = self.heading() | {
            "name": reports[0].name,
            "method": self.trials[0].method.spec,
            "checkpoints": points,
            "trials": reports,
            "settings": [_across_seeds(reports[n : n + seeds]) for n in range(0, len(reports), seeds)],
        }
        return Outcome(self.report(common, self.stores[0].best()))

    def metrics(self, report: _Report) -> dict[str, float]:
        return {"steps": sum(trial.steps for trial in report.trials)}

    def trained(self) -> TrainedAgent:
        """After `run`, the first trial's best."""
        trial, store = self.trials[0], self.stores[0]
        return trial.method.player(trial.game).with_weights(trial.game, store.tensors(store.best().step))

    def curves(self) -> "pd.DataFrame":
        """After `run`, the rows of the curves table for every trial."""
        import pandas as pd

        from ...infra.tables import flatten

        return pd.DataFrame(
            flatten(row) | {"game": trial.game.identity}
            for trial, store in zip(self.trials, self.stores, strict=True)
            for point in curve_of(store)
            for row in curve_rows(point)
        )


def curve_of(store: CheckpointStore) -> list[Checkpoint]:
    """A long curve is thinned evenly. The curves table has every point."""
    steps = np.unique(np.linspace(1, store.steps, _CURVE_POINTS).round())
    return list(store.described(map(int, steps)))


def _across_seeds(trials: list[TrialReport]) -> SettingReport:
    """One run's interval says nothing about the luck of training."""
    figures = dict(trials[0].figures)
    if len(trials) > 1:
        figures = {metric: figure for metric, figure in figures.items() if all(metric in t.figures for t in trials)}
        for metric, figure in figures.items():
            mean = Estimate.of_ratio(np.array([trial.figures[metric].value for trial in trials]), np.ones(len(trials)))
            figures[metric] = figure.model_copy(update={"value": mean.mean, "ci95": mean.ci95})
            own = [ci95 for trial in trials if (ci95 := trial.figures[metric].ci95)]
            if own and not figure.is_return:  # the seeds share such a test, so they do not average its luck away
                low, high = np.mean(own, axis=0).tolist()
                figures[metric].ci95 = min(low, mean.ci95[0]), max(high, mean.ci95[1])
    return SettingReport(parameters=trials[0].parameters, figures=figures)
