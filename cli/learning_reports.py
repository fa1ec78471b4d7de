"""Training and evolution in the terminal. The tables follow the metrics' declarations, whatever the learner."""

from collections.abc import Mapping

from ..agents.algorithms.alphazero.metrics import METRICS as ALPHAZERO_METRICS
from ..agents.algorithms.alphazero.metrics import OUTCOMES_PANEL
from ..agents.learning.metrics import COUNTERS_PANEL, Measurement
from ..charts.metric_text import figure_text, shown_figures, unit_text
from ..charts.wording import counted, one_line, setting_text
from ..flows.jobs.evolve import EvolveReport
from ..flows.jobs.learning_reports import LearningReport
from ..flows.jobs.train import TrainReport
from .terminal import print_table, say

_Figures = Mapping[str, Measurement]
_ERROR_UNITS = {metric.unit for metric in ALPHAZERO_METRICS.values() if metric.panel == OUTCOMES_PANEL}
_ABSENT = "–"


def seeds_per_setting(report: LearningReport) -> int:
    return len(report.trials) // len(report.settings)


def print_training(report: TrainReport) -> None:
    steps = counted(report.steps, "step")
    say(f"{report.game}: {steps} of {report.method}; the best is step {report.best}", style="bold")
    _print_metrics(report, "The agent")


def print_evolution(report: EvolveReport) -> None:
    epochs = counted(report.epochs, "epoch")
    say(f"{report.game}: {epochs}, and {report.hall_of_fame:,} in the hall of fame", style="bold")
    if progress := report.progress():
        say(progress)
    _print_metrics(report, "The champion")


def _print_metrics(report: LearningReport, who: str) -> None:
    """Print the tests' returns, the outcome test and all other metrics, each as a table if any setting has them."""
    figures = shown_figures({name: figure for setting in report.settings for name, figure in setting.figures.items()})
    returns = {name: figure for name, figure in figures.items() if figure.is_return}
    errors = {name: figure for name, figure in figures.items() if _is_error_rate(figure)}
    others = {name: figure for name, figure in figures.items() if name not in returns and name not in errors}
    if returns:
        intervals = _intervals(report, returns, with_one_seed=" over fresh deals")
        say(f"{who} alone at each table, in {report.shown_unit}{intervals}:\n")
        _print_titled(report, returns, corner="Table", without_grid="Return")
    if errors:
        if returns:
            say()
        say(f"Wrong outcomes per 100 test positions{_intervals(report, errors)}:\n")
        _print_titled(report, errors, corner="With", without_grid="Errors")
    if others:
        if returns or errors:
            say()
        say(f"At the best checkpoint{_intervals(report, others)}:\n")
        _print_declared(report, others)
    if any(name not in setting.figures for setting in report.settings for name in figures):
        say(f"\n{_ABSENT} means that the setting lacks the metric.", style="dim")
    if unreported := _unreported(report):
        say(f"\nMeasured only at some checkpoints, so see the curves: {', '.join(unreported)}.", style="dim")


def _is_error_rate(figure: Measurement) -> bool:
    return figure.panel == OUTCOMES_PANEL and figure.unit in _ERROR_UNITS


def _intervals(report: LearningReport, figures: _Figures, with_one_seed: str = "") -> str:
    """Return the end of a heading that says what these figures' intervals are over, if they have any."""
    seeds = seeds_per_setting(report)
    if seeds > 1:
        return f", with 95% intervals across {seeds} seeds"
    if any(figure.ci95 for figure in figures.values()):
        return f", with 95% intervals{with_one_seed}"
    return ""


def _headers(report: LearningReport, without_grid: str) -> list[str]:
    """Name a column for each setting of the grid, or one column `without_grid`."""
    return [setting_text(setting.parameters) or without_grid for setting in report.settings]


def _cells(report: LearningReport, name: str) -> list[str]:
    """Write a metric's figure for each setting."""
    figures = [setting.figures.get(name) for setting in report.settings]
    return [figure_text(figure, report.units) if figure else _ABSENT for figure in figures]


def _print_titled(report: LearningReport, figures: _Figures, corner: str, without_grid: str) -> None:
    """Print a row for each metric, with only its title. `corner` is the header of the titles."""
    rows = [[one_line(figure.title), *_cells(report, name)] for name, figure in figures.items()]
    print_table([corner, *_headers(report, without_grid)], rows)


def _print_declared(report: LearningReport, figures: _Figures) -> None:
    """Print a row for each metric, with its unit and which way is better."""
    rows = [
        [one_line(figure.title), unit_text(figure.unit, report.units), figure.better or "", *_cells(report, name)]
        for name, figure in figures.items()
    ]
    print_table(["Metric", "Unit", "Better", *_headers(report, "Value")], rows, left=[0, 1, 2])


def _unreported(report: LearningReport) -> list[str]:
    """Name the metrics that were measured, but that no setting has at every seed's best checkpoint."""
    names = {name: name for point in report.checkpoints for name in point.metrics}
    for trial in report.trials:
        for name, figure in trial.figures.items():
            names[name] = figure.title
            if figure.panel == COUNTERS_PANEL:
                del names[name]
    reported = {name for setting in report.settings for name in setting.figures}
    return [one_line(title) for name, title in names.items() if name not in reported]
