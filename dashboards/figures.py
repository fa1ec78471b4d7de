"""Every chart of stored results, by what it is of. Pages show them, and `sparring plot` writes them."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..agents.algorithms.cfr.analysis import Analysis
from ..agents.algorithms.cfr.strategy import Strategy, solvable
from ..charts.policies import policy_charts
from ..charts.ranges import strategy_charts
from ..charts.solves import study_chart
from ..charts.standings import history_chart, ranking_charts
from ..charts.style import IMAGE_SUFFIXES, Chart, data_of, to_images
from ..charts.sweeps import sweep_charts
from ..charts.training import learner_charts
from ..engine.capabilities import IsPublicTree
from ..engine.errors import InputError
from ..engine.games.registry import make_game
from ..flows.jobs.league import LeagueReport
from ..flows.jobs.learning import LearningReport
from ..flows.jobs.ranking import RankingReport
from ..flows.jobs.sweep import SweepReport
from ..flows.launch import stored_report
from ..infra.exports import safe_csv, write_new
from ..infra.leaderboard import Pool, pooled_ranking
from ..infra.leagues import league_history
from ..infra.library import Checkpoint, find_checkpoint, is_saved, load_agent, open_checkpoint
from ..infra.results import select
from ..infra.runs import Run
from ..infra.workspace import Workspace

Charts = dict[str, Chart]
_CURVES = """
    FROM curves WHERE list_contains(?, name)
    QUALIFY step % (1 + max(step) OVER () // 300) = 0 OR step IN (1, max(step) OVER (PARTITION BY name))
    ORDER BY name, step
"""


def curves_of(workspace: Workspace, names: Sequence[str]) -> pd.DataFrame:
    """Thinned to about 300 checkpoints."""
    return select(workspace, _CURVES, [list(names)]).to_pandas()


def analysis_of(workspace: Workspace, checkpoint: Checkpoint) -> Analysis:
    game = workspace.game(checkpoint.game)
    agent = open_checkpoint(workspace, game, checkpoint, {})
    if not isinstance(agent, Strategy):
        raise InputError(f"@{checkpoint.name} is a {agent.name}, not a solved strategy")
    return Analysis(solvable(game).public_tree, agent.table)


def training_charts(workspace: Workspace, specs: Sequence[str]) -> Charts:
    """The curves of saved agents, overlaid."""
    first, *_ = checkpoints = [find_checkpoint(workspace, spec) for spec in specs]
    curves = curves_of(workspace, [checkpoint.name for checkpoint in checkpoints])
    return learner_charts(curves, first.rows, workspace.game(first.game).unit)


def saved_agent_charts(workspace: Workspace, specs: Sequence[str]) -> Charts:
    """And how the first of them plays."""
    first = find_checkpoint(workspace, specs[0])
    game = workspace.game(first.game)
    charts = training_charts(workspace, specs) | policy_charts(game, open_checkpoint(workspace, game, first, {}))
    is_solved = "iterations" in first.figures and isinstance(game, IsPublicTree)
    return charts | (strategy_charts(analysis_of(workspace, first), decisions=30) if is_solved else {})


def run_charts(workspace: Workspace, run_id: str) -> Charts:
    report = stored_report(Run.find(workspace, run_id))
    if isinstance(report, RankingReport):
        charts = ranking_charts(report, report.units)
        if isinstance(report, LeagueReport) and (history := league_history(workspace, report.name)) and charts:
            charts["history"] = history_chart(pd.DataFrame(history), report.units)
        return charts
    if isinstance(report, SweepReport):
        return sweep_charts([cell.model_dump() for cell in report.cells], report.units)
    assert isinstance(report, LearningReport)
    charts = saved_agent_charts(workspace, [f"@{trial.name}" for trial in report.trials])
    if len(report.settings) > 1 and "value" in report.settings[0].figures:
        charts["study"] = study_chart([setting.model_dump() for setting in report.settings], report.units)
    return charts


def charts_of(workspace: Workspace, subjects: Sequence[str]) -> Charts:
    """Saved agents; a run; a game, for its leaderboard; or a game and an agent, for its policy."""
    if all(map(is_saved, subjects)):
        return saved_agent_charts(workspace, subjects)
    if len(subjects) == 1 and set(subjects[0].lower()) <= set("0123456789abcdef"):
        return run_charts(workspace, subjects[0])
    game, (_, *agents) = make_game(subjects[0]), subjects
    if len(agents) > 1:
        raise InputError("plot takes saved agents, a run, a game, or a game and one agent")
    if agents:
        return policy_charts(game, load_agent(game, agents[0], workspace=workspace.root))
    return ranking_charts(pooled_ranking(workspace, Pool(game.identity, "")), game.unit)


def write_chart(chart: Chart, path: Path) -> Path:
    """Returns the CSV file of its data, which is written beside it."""
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise InputError(f"a chart is written to a file that ends in {', '.join(IMAGE_SUFFIXES)}")
    content, table = safe_csv(data_of(chart)), path.with_suffix(".csv")
    is_there = table.is_file() and table.read_bytes() == content.encode()  # from the same chart in another format
    if table.exists() and not is_there:
        raise InputError(f"cannot write {table}: File exists")
    write_new(path, to_images({path.name: chart}, path.suffix.lower())[path.name])
    if not is_there:
        write_new(table, content)
    return table
