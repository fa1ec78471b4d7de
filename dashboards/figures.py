"""Every chart of stored results, by what it is of. Pages show them, and `sparring plot` writes them."""

from collections.abc import Sequence
from pathlib import Path

from ..agents.algorithms.cfr.analysis import Analysis
from ..agents.algorithms.cfr.strategy import Strategy, solvable
from ..charts.axes import Axis
from ..charts.history import agent_history_chart
from ..charts.league_history import league_history_chart
from ..charts.policies import has_policy_charts, policy_charts
from ..charts.ranges import strategy_charts
from ..charts.solves import is_solver
from ..charts.standings import ranking_charts
from ..charts.style import IMAGE_SUFFIXES, Chart, to_images
from ..charts.sweeps import sweep_charts
from ..charts.training import checkpoint_charts
from ..engine.capabilities import IsPublicTree
from ..engine.errors import InputError
from ..engine.games.registry import make_game
from ..flows.jobs.history import HistoryReport
from ..flows.jobs.league import LeagueReport
from ..flows.jobs.learning import LearningReport
from ..flows.jobs.ranking import RankingReport
from ..flows.jobs.solve import SolveReport
from ..flows.jobs.sweep import SweepReport
from ..flows.launch import stored_report
from ..infra.exports import safe_csv, write_new
from ..infra.history import HistoryFolder
from ..infra.leaderboard import Pool, pooled_ranking
from ..infra.leagues import league_history
from ..infra.library import Checkpoint, CheckpointStore, find_checkpoint, is_saved, load_agent, open_checkpoint
from ..infra.runs import Run
from ..infra.workspace import Workspace
from .curves import Overlay

Charts = dict[str, Chart]
_RUN_ID_DIGITS = set("0123456789abcdef")


def analysis_of(workspace: Workspace, checkpoint: Checkpoint) -> Analysis:
    game = workspace.game(checkpoint.game)
    agent = open_checkpoint(workspace, game, checkpoint, {})
    if not isinstance(agent, Strategy):
        raise InputError(f"@{checkpoint.name} is a {agent.name}, not a solved strategy")
    return Analysis(solvable(game).public_tree, agent.table)


def training_charts(workspace: Workspace, specs: Sequence[str]) -> Charts:
    """Draw the curves of saved agents, overlaid."""
    return Overlay.read(workspace, specs).charts()


def best_checkpoint_charts(workspace: Workspace, spec: str) -> Charts:
    """Draw the style or the confusion matrices of the checkpoint that a saved agent's name means."""
    return checkpoint_charts(find_checkpoint(workspace, spec))


def history_charts(workspace: Workspace, name: str) -> Charts:
    """Draw a saved agent's history, if it has been measured."""
    folder = HistoryFolder(CheckpointStore(workspace, name))
    scale = folder.scale()
    if not (scale and (points := folder.points(scale))):
        return {}
    return {"history": agent_history_chart(points, list(scale.panel), scale.deals, workspace.game(scale.game).unit)}


def saved_agent_charts(workspace: Workspace, specs: Sequence[str]) -> Charts:
    """Draw saved agents' curves, and how the first of them plays. It is loaded only where that can be drawn."""
    first = find_checkpoint(workspace, specs[0])
    game = workspace.game(first.game)
    charts = training_charts(workspace, specs) | history_charts(workspace, first.name)
    if has_policy_charts(game):
        charts |= policy_charts(game, open_checkpoint(workspace, game, first, {}))
    if is_solver(first.method) and isinstance(game, IsPublicTree):
        charts |= strategy_charts(analysis_of(workspace, first), game.unit, decisions=30)
    return charts


def run_charts(workspace: Workspace, run_id: str) -> Charts:
    report = stored_report(Run.find(workspace, run_id))
    if isinstance(report, RankingReport):
        charts = ranking_charts(report, report.units)
        if isinstance(report, LeagueReport) and (history := league_history(workspace, report.name)) and charts:
            charts["history"] = league_history_chart(history, report.units)
        return charts
    if isinstance(report, HistoryReport):
        return {"history": agent_history_chart(report.history, report.panel, report.panel_deals, report.units)}
    if isinstance(report, SweepReport):
        return sweep_charts(report.cells, report.units)
    if report.kind == "table":
        raise InputError(f"run {report.run_id} is a table, which has no chart; the Watch page shows its games")
    assert isinstance(report, LearningReport)
    charts = saved_agent_charts(workspace, [f"@{trial.name}" for trial in report.trials])
    if isinstance(report, SolveReport):
        charts |= report.study_charts()
    return charts


def _is_run_id(subject: str) -> bool:
    return set(subject.lower()) <= _RUN_ID_DIGITS


def _agents_of(workspace: Workspace, subjects: Sequence[str]) -> list[str]:
    """List the saved agents among the subjects, and those that the runs among them trained."""
    specs = []
    for subject in subjects:
        if is_saved(subject):
            specs.append(subject)
            continue
        if not _is_run_id(subject):
            raise InputError(f"{subject} has no curves: give saved agents, or runs of train, evolve or solve")
        run = Run.find(workspace, subject)
        report = stored_report(run)
        if not isinstance(report, LearningReport) or report.kind == "exploit":
            raise InputError(
                f"run {run.run_id} ({report.kind}) has no curves to overlay, as runs of train, evolve and solve do."
                f" Plot it alone: sparring plot {run.run_id}"
            )
        specs += [f"@{trial.name}" for trial in report.trials]
    return specs


def charts_against(workspace: Workspace, subjects: Sequence[str], axis: Axis) -> Charts:
    """Draw the curves of saved agents and learning runs against this axis."""
    overlay = Overlay.read(workspace, _agents_of(workspace, subjects))
    charts = {panel.name: panel.chart for panel in overlay.panels(axis)}
    if not charts and (reason := overlay.left_off(axis)):
        raise InputError(f"there is nothing to draw against {axis.name}. {reason}")
    return charts


def charts_of(workspace: Workspace, subjects: Sequence[str]) -> Charts:
    """Draw one run; saved agents and learning runs, overlaid; a game's leaderboard; or an agent's policy in a game."""
    if len(subjects) == 1 and _is_run_id(subjects[0]):
        return run_charts(workspace, subjects[0])
    if is_saved(subjects[0]) or _is_run_id(subjects[0]):
        return saved_agent_charts(workspace, _agents_of(workspace, subjects))
    game = make_game(subjects[0])
    agents = subjects[1:]
    if len(agents) > 1:
        raise InputError("plot takes saved agents, runs, a game, or a game and one agent")
    if agents:
        return policy_charts(game, load_agent(game, agents[0], workspace=workspace.root))
    return ranking_charts(pooled_ranking(workspace, Pool(game.identity, "")), game.unit)


def write_chart(chart: Chart, path: Path) -> Path:
    """Returns the CSV file of its data, which is written beside it."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"a chart is written to a file that ends in {', '.join(IMAGE_SUFFIXES)}")
    content, table = safe_csv(chart.table), path.with_suffix(".csv")
    is_there = table.is_file() and table.read_bytes() == content.encode()  # from the same chart in another format
    if table.exists() and not is_there:
        raise InputError(f"cannot write {table}: File exists")
    write_new(path, to_images({path.name: chart}, path.suffix.lower())[path.name])
    if not is_there:
        write_new(table, content)
    return table
