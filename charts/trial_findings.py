"""A tuning run's trials as a table. The terminal, the dashboard and Prefect show the same."""

from collections.abc import Sequence

from ..engine.game import Unit
from ..infra.trials import Objective, TrialResult
from .cells import Number, count_cell, share_cell
from .metric_text import figure_text, shown_scale, unit_text
from .wording import setting_text

_STATES = ("complete", "pruned", "failed")


def scale_of(objective: Objective, unit: Unit) -> float:
    """Return the factor from a stored value of the objective to a shown one."""
    return shown_scale(objective.unit, unit)


def best_trials_first(trials: Sequence[TrialResult], objective: Objective) -> list[TrialResult]:
    """Sort trials. One that was stopped early comes after all that went further, since their values do not compare."""

    def place(trial: TrialResult) -> tuple[float, ...]:
        return _STATES.index(trial.state), -trial.budget_used, -objective.sign * (trial.value or 0.0)

    return sorted(trials, key=place)


def states_sentence(trials: Sequence[TrialResult]) -> str:
    counts = {state: sum(trial.state == state for trial in trials) for state in _STATES}
    return "Trials: " + ", ".join(f"{count:,} {state}" for state, count in counts.items() if count) + "."


def _value_cell(trial: TrialResult, objective: Objective, unit: Unit) -> str:
    if trial.value is None:
        return ""
    scale = scale_of(objective, unit)
    text = figure_text(objective.measured(trial.value, trial.ci95), unit)
    ends = [end * scale for end in trial.ci95] if trial.ci95 else None
    return Number(text, trial.value * scale, ends, unit_text(objective.unit, unit))


def trials_table(trials: Sequence[TrialResult], objective: Objective, unit: Unit) -> list[dict[str, str]]:
    """List every trial, the best first."""
    return [
        {
            "Trial": count_cell(trial.number),
            "Setting": setting_text(trial.parameters),
            "Objective": _value_cell(trial, objective, unit),
            "Budget used": share_cell(trial.budget_used),
            "State": trial.state,
        }
        for trial in best_trials_first(trials, objective)
    ]
