"""The job of `sparring tune`: a search in waves of trials, and then the winner against the defaults."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ....agents.learning.metrics import Measurement
from ....agents.learning.registry import learner_names
from ....agents.registry import agents_for, split_label
from ....charts.wording import counted
from ....engine.errors import InputError, unknown
from ....engine.specs import parse_spec, plain_name, split_path
from ....infra.library import is_model, is_saved
from ....infra.tracking.names import interval_metrics
from ....infra.trials import TrialResult
from ..inputs import ResolvedInputs
from ..job import Job, Outcome, game_parameters
from ..runner import Journal, Runner
from .agents import AgentSubject
from .attempts import Attempt, Role
from .learners import LearnerSubject
from .report import Defaults, FreshFigure, TuneReport, Winner
from .space import Choices, Space
from .spec import TuneSpec
from .subject import Subject

if TYPE_CHECKING:
    from ....charts.style import Chart


class Tune(Job[TuneSpec, TuneReport]):
    """A study of a learner or an agent. What differs between the two is in its `Subject`."""

    kind = "tune"
    summary = "Search for the best settings of a learner or an agent."
    spec_model = TuneSpec
    report_model = TuneReport

    def __init__(self, spec: TuneSpec, inputs: ResolvedInputs) -> None:
        super().__init__(spec, inputs)
        kind = LearnerSubject if self._names_a_learner() else AgentSubject
        self.subject: Subject = kind(spec, inputs, self.game, game_parameters(self.game))
        self._share = 1 / (spec.trials + 2 * spec.fresh_seeds)
        """This is the part of the job that one trial is, or one fresh seed of the winner or the defaults."""

    def _names_a_learner(self) -> bool:
        text = self.spec.agent
        if is_saved(text) or is_model(text) or split_label(text)[1] != text.strip():
            return False
        if split_path(text):
            methods = self.inputs.methods_in(text)
            return "step" in methods or "act" not in methods
        name = plain_name(parse_spec(text)[0])
        learners = learner_names(self.game)
        agents = agents_for(type(self.game))
        if name not in (*learners, *agents) and not any(agent.shorthand(name) for agent in agents.values()):
            raise unknown(f"learner or agent of {self.game.name}", name, {*learners, *agents})
        return name in learners

    @property
    def title(self) -> str:
        title = f"{self.spec.agent} by {', '.join(self.subject.space)}, {counted(self.spec.trials, 'trial')}"
        return f"{title}, as @{self.subject.name}" if self.subject.name else title

    def parameters(self) -> dict[str, Any]:
        objective = self.subject.objective
        parameters = super().parameters()
        space = {f"space.{plain_name(key)}": values for key, values in parameters.pop("space").items()}
        stated = {"metric": ", ".join(objective.metrics), "better": objective.better}
        return parameters | space | stated | {"budget": self.subject.budget_text}

    def warm_up(self) -> None:
        self.subject.warm_up()

    def run(self, runner: Runner) -> Outcome[TuneReport]:
        subject = self.subject
        trials = self._search(runner)
        best = self._best_of([trial.ended for trial in trials])
        winners = self._fresh_attempts(runner, "winner", best.parameters)
        has_rival = subject.defaults is not None and not subject.is_default(best.parameters)
        defaults = self._fresh_attempts(runner, "defaults", {}) if has_rival else []
        compared = subject.compare(runner, winners, defaults)
        untuned = _fresh(compared.defaults if has_rival else compared.winner)
        report = TuneReport(
            **self.heading(),
            agent=self.spec.agent,
            space=_described(subject.space),
            objective=subject.objective,
            budget=subject.budget_text,
            measured_on=subject.fresh_text,
            best=Winner(**dict(best), fresh=_fresh(compared.winner)),
            defaults=Defaults(agent=subject.defaults, fresh=untuned) if subject.defaults else None,
            difference=_fresh(compared.difference),
            trials=[trial.ended for trial in trials],
            fresh_winner=[attempt.ended for attempt in winners],
            fresh_defaults=[attempt.ended for attempt in defaults],
            name=subject.name,
            faults=compared.faults,
        )
        report.beats_defaults = report.lead() > 0 and not any(result.reason for result in report.fresh_winner)
        return Outcome(report, lambda: {"trials": self._rows([*trials, *winners, *defaults])})

    def _search(self, runner: Runner) -> list[Attempt]:
        """Run the trials in waves of `at_once`, and store their rows after each wave."""
        from .study import Study  # it imports Optuna

        spec = self.spec
        subject = self.subject
        prune = subject.prunes if spec.prune is None else spec.prune
        study = Study(subject.space, subject.objective, trials=spec.trials, seed=spec.seed, prune=prune)
        trials: list[Attempt] = []
        while len(trials) < spec.trials:
            left = spec.trials - len(trials)
            suggestions = [study.ask() for _ in range(min(spec.at_once, left))]
            wave = [
                Attempt(
                    runner=runner,
                    role="trial",
                    number=suggestion.number,
                    agent=subject.spec_with(suggestion.parameters),
                    parameters=suggestion.parameters,
                    seed=subject.trial_seed(suggestion.number),
                    share=self._share,
                    should_prune=suggestion.should_prune,
                )
                for suggestion in suggestions
            ]
            for attempt in wave:
                attempt.restore()
            subject.try_all(runner, wave)
            for suggestion, attempt in zip(suggestions, wave, strict=True):
                study.tell(suggestion, attempt.ended)
            trials += wave
            runner.journal.store("trials", self._rows(trials), part="all")
        return trials

    def _best_of(self, trials: Sequence[TrialResult]) -> TrialResult:
        """Return the complete trial with the best value. Of trials that tie, the first wins."""
        complete = [trial for trial in trials if trial.state == "complete"]
        if not complete:
            raise InputError(f"every trial failed. The first was {trials[0].agent}: {trials[0].reason}")
        return max(complete, key=lambda trial: self.subject.objective.sign * (trial.value or 0.0))

    def _fresh_attempts(self, runner: Runner, role: Role, parameters: dict[str, Any]) -> list[Attempt]:
        seeds = self.subject.fresh_seeds()
        share = self._share * self.spec.fresh_seeds / len(seeds)
        make = partial(Attempt, runner, role, agent=self.subject.spec_with(parameters), parameters=parameters)
        return [make(number=number, seed=seed, share=share) for number, seed in enumerate(seeds, start=1)]

    def _rows(self, attempts: Sequence[Attempt]) -> list[dict[str, Any]]:
        objective = self.subject.objective
        judged = objective.measured(0.0).model_dump(include={"unit", "better", "is_return"})
        judged["metric"] = ", ".join(objective.metrics)
        return [
            each.ended.model_dump()
            | judged
            | {"role": each.role, "name": each.name, "mlflow_run_id": each.mlflow_run_id}
            for each in attempts
        ]

    def metrics(self, report: TuneReport) -> dict[str, float]:
        metrics = {"best/trial": float(report.best.number), "beats_defaults": float(report.beats_defaults)}
        for state in ("complete", "pruned", "failed"):
            metrics[f"trials/{state}"] = sum(trial.state == state for trial in report.trials)
        figures: dict[str, TrialResult | FreshFigure | None] = {
            "best": report.best,
            "fresh": report.best.fresh,
            "defaults": report.defaults.fresh if report.defaults else None,
            "difference": report.difference,
        }
        for name, of in figures.items():
            if figure := report.figure(of):
                metrics[f"{name}/value"] = figure.value
                metrics |= interval_metrics(figure.ci95, f"{name}/")
        return metrics

    def publish(self, journal: Journal, report: TuneReport) -> None:
        journal.tag(journal.mlflow_run_id, "sparring.best", report.best.agent)
        self.subject.publish(journal)

    def charts(self, report: TuneReport) -> dict[str, "Chart"]:
        return report.charts()


def _fresh(figure: Measurement | None) -> FreshFigure | None:
    return FreshFigure(value=figure.value, ci95=figure.ci95) if figure and figure.ci95 else None


def _described(space: Space) -> dict[str, Any]:
    """Write each range as it was understood, and each list of choices as it is."""
    described: dict[str, Any] = {}
    for key, dimension in space.items():
        if isinstance(dimension, Choices):
            described[key] = dimension.samples
        else:
            low, high = dimension.samples
            described[key] = {"low": low, "high": high, "log": dimension.is_log, "whole": dimension.is_whole}
    return described
