"""Every chart of stored results, by what it is of. Pages show them, and `sparring plot` writes them."""

from collections.abc import Sequence

from ..agents.algorithms.cfr.analysis import Analysis
from ..agents.algorithms.cfr.solution import Solution
from ..agents.algorithms.cfr.stated import stated_solution
from ..agents.learning.trained import TrainedAgent
from ..agents.saved import TRAINED
from ..charts.axes import Axis
from ..charts.history import agent_history_chart
from ..charts.league_history import league_history_chart
from ..charts.lines import USUAL_STYLE, LineStyle
from ..charts.policies import has_policy_charts, policy_charts, requested_policy_charts
from ..charts.population import population_charts, roster_chart
from ..charts.ranges import strategy_charts
from ..charts.solves import is_solver
from ..charts.standings import ranking_charts
from ..charts.style import Chart
from ..charts.sweeps import sweep_charts
from ..charts.training import checkpoint_charts
from ..engine.capabilities import IsPublicTree
from ..engine.errors import InputError
from ..engine.game import Game
from ..engine.games.registry import make_game
from ..engine.specs import parse_spec
from ..flows.jobs.history import HistoryReport
from ..flows.jobs.league import LeagueReport
from ..flows.jobs.learning_reports import LearningReport
from ..flows.jobs.ranking import RankingReport
from ..flows.jobs.solve import SolveReport
from ..flows.jobs.stored_runs import stored_report
from ..flows.jobs.sweep import SweepReport
from ..flows.jobs.training import curve_of
from ..flows.jobs.tuning.report import TuneReport
from ..infra.checkpoints import Checkpoint, CheckpointStore
from ..infra.history import HistoryFolder
from ..infra.leaderboard import Pool, pooled_ranking
from ..infra.leagues import league_history
from ..infra.library import find_checkpoint, load_agent, open_checkpoint
from ..infra.runs import KINDS_WITHOUT_JOB, Run, is_run_id
from ..infra.workspace import Workspace
from .curves import Overlay
from .subjects import agents_of, has_curves

Charts = dict[str, Chart]
_MOST_DECISIONS = 30
"""`plot` offers a chart for this many of a solution's first decisions."""


def solution_of(workspace: Workspace, game: Game, checkpoint: Checkpoint) -> Solution:
    """Load a checkpoint's strategy as a solution that can be analysed."""
    return stated_solution(game, open_checkpoint(workspace, game, checkpoint, {}))


def training_charts(workspace: Workspace, specs: Sequence[str], style: LineStyle = USUAL_STYLE) -> Charts:
    """Draw the curves of saved agents, overlaid."""
    return Overlay.read(workspace, specs, style).charts()


def best_checkpoint_charts(workspace: Workspace, spec: str) -> Charts:
    """Draw the style or the confusion matrices of the checkpoint that a saved agent's name means."""
    return checkpoint_charts(find_checkpoint(workspace, spec))


def hall_charts(workspace: Workspace, spec: str) -> Charts:
    """Draw an evolved agent's hall of fame, up to the checkpoint that its name means."""
    last = find_checkpoint(workspace, spec)
    if "hall" not in last.rows:
        return {}
    checkpoints = curve_of(CheckpointStore(workspace, last.name), last.step)
    return population_charts(checkpoints, workspace.game(last.game).unit)


def roster_charts(workspace: Workspace, spec: str) -> Charts:
    """Draw the cross-table of one epoch's roster, if that has two members or more."""
    checkpoint = find_checkpoint(workspace, spec)
    if not checkpoint.rows.get("cross_tables"):
        return {}
    return {"hall_cross_table": roster_chart(checkpoint, workspace.game(checkpoint.game).unit)}


def history_charts(workspace: Workspace, name: str) -> Charts:
    """Draw a saved agent's history, if it has been measured."""
    folder = HistoryFolder(CheckpointStore(workspace, name))
    scale = folder.scale()
    points = folder.points(scale) if scale else []
    if not (scale and points):
        return {}
    unit = workspace.game(scale.game).unit
    return {"history": agent_history_chart(points, list(scale.panel), scale.deals, unit)}


def saved_agent_charts(workspace: Workspace, specs: Sequence[str], style: LineStyle) -> Charts:
    """Draw saved agents' curves, and how the first of them plays. It is loaded only where that can be drawn."""
    first = find_checkpoint(workspace, specs[0])
    game = workspace.game(first.game)
    charts = training_charts(workspace, specs, style) | history_charts(workspace, first.name)
    charts |= hall_charts(workspace, specs[0])
    player_name, _ = parse_spec(first.player)
    if has_policy_charts(game, TRAINED.get(player_name, TrainedAgent)):
        charts |= policy_charts(game, open_checkpoint(workspace, game, first, {}))
    if is_solver(first.method) and isinstance(game, IsPublicTree):
        analysis = Analysis(solution_of(workspace, game, first))
        charts |= strategy_charts(analysis, game.unit, decisions=_MOST_DECISIONS)
    return charts


def run_charts(workspace: Workspace, run_id: str, style: LineStyle) -> Charts:
    """Draw the charts of one run, whatever its kind."""
    report = stored_report(Run.find(workspace, run_id))
    if isinstance(report, RankingReport):
        charts = ranking_charts(report, report.units)
        history = league_history(workspace, report.name) if isinstance(report, LeagueReport) else []
        if charts and history:
            charts["history"] = league_history_chart(history, report.units)
        return charts
    if isinstance(report, HistoryReport):
        return {"history": agent_history_chart(report.history, report.panel, report.panel_deals, report.units)}
    if isinstance(report, SweepReport):
        return sweep_charts(report.cells, report.units, report.fair_contenders)
    if isinstance(report, TuneReport):
        return report.charts()
    if report.kind == "table":
        raise InputError(f"run {report.run_id} is a table, which has no chart; the Watch page shows its games")
    if report.kind in KINDS_WITHOUT_JOB:
        raise InputError(f"run {report.run_id} only holds games, so it has no chart; try `sparring stats` on it")
    if not isinstance(report, LearningReport):
        raise InputError(f"run {report.run_id} ({report.kind}) has no chart here; MLflow has any that it drew")
    if report.name is None:
        raise InputError(f"run {report.run_id} kept no agent to draw; the Runs page and MLflow have its figures")
    charts = saved_agent_charts(workspace, [f"@{trial.name}" for trial in report.trials], style)
    if isinstance(report, SolveReport):
        charts |= report.study_charts()
    return charts


def charts_against(
    workspace: Workspace,
    subjects: Sequence[str],
    axis: Axis,
    style: LineStyle = USUAL_STYLE,
    metrics: Sequence[str] = (),
) -> Charts:
    """Draw the curves of saved agents, studies and learning runs against this axis: all, or those of some metrics."""
    overlay = Overlay.read(workspace, *agents_of(workspace, subjects, style))
    if metrics:
        overlay = overlay.of_metrics(metrics)
    charts = {panel.name: panel.chart for panel in overlay.panels(axis)}
    reason = "" if charts else overlay.left_off(axis)
    if reason:
        raise InputError(f"there is nothing to draw against {axis.name}. {reason}")
    return charts


def charts_of(workspace: Workspace, subjects: Sequence[str], style: LineStyle = USUAL_STYLE) -> Charts:
    """Draw one run; saved agents and learning runs, overlaid; a game's leaderboard; or an agent's policy in a game."""
    if len(subjects) == 1 and is_run_id(subjects[0]):
        return run_charts(workspace, subjects[0], style)
    if has_curves(subjects[0]):
        return saved_agent_charts(workspace, *agents_of(workspace, subjects, style))
    game = make_game(subjects[0])
    agents = subjects[1:]
    if len(agents) > 1:
        raise InputError("plot takes saved agents, runs, a game, or a game and one agent")
    if agents:
        return requested_policy_charts(game, load_agent(game, agents[0], workspace=workspace.root))
    return ranking_charts(pooled_ranking(workspace, Pool(game.identity, against="")), game.unit)
