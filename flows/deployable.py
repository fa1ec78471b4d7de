"""A Prefect flow for each kind of job, to call from a flow of your own, to serve, or to deploy to a work pool.

`spec` has the keys of a spec file. Its paths start at `folder`, or else at the current folder. `workspace` stands in
for SPARRING_WORKSPACE. Each flow returns a `sparring.flows.Result`.

Prefect may load this file as a script, so its imports are absolute.
"""

from sparring.infra.privacy import keep_private

keep_private()  # before Prefect is imported

from typing import Any

from prefect import flow

from sparring.flows.flow_bodies import run_job, run_jobs
from sparring.flows.jobs.evolve import EvolveSpec
from sparring.flows.jobs.exploit import ExploitSpec
from sparring.flows.jobs.gate import GateSpec
from sparring.flows.jobs.history import HistorySpec
from sparring.flows.jobs.league import LeagueSpec
from sparring.flows.jobs.solve import SolveSpec
from sparring.flows.jobs.sweep import SweepSpec
from sparring.flows.jobs.table import TableSpec
from sparring.flows.jobs.tournament import TournamentSpec
from sparring.flows.jobs.train import TrainSpec
from sparring.flows.jobs.tuning.spec import TuneSpec

# The job checks its own spec, so that a mistake gets the message that the command would give.
_job_flow = flow(validate_parameters=False, persist_result=False)


@_job_flow
def tournament(spec: TournamentSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Rank agents in a round robin."""
    return run_job("tournament", spec, folder, workspace)


@_job_flow
def league(spec: LeagueSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Play a league's next round."""
    return run_job("league", spec, folder, workspace)


@_job_flow
def sweep(spec: SweepSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Try an agent with each setting of a grid."""
    return run_job("sweep", spec, folder, workspace)


@_job_flow
def evolve(spec: EvolveSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Evolve networks against their own hall of fame."""
    return run_job("evolve", spec, folder, workspace)


@_job_flow
def solve(spec: SolveSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Find a small game's equilibrium with CFR."""
    return run_job("solve", spec, folder, workspace)


@_job_flow
def exploit(spec: ExploitSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Find out how much can be won from an agent."""
    return run_job("exploit", spec, folder, workspace)


@_job_flow
def train(spec: TrainSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Train an agent with any learner."""
    return run_job("train", spec, folder, workspace)


@_job_flow
def tune(spec: TuneSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Search for the best settings of a learner or an agent."""
    return run_job("tune", spec, folder, workspace)


@_job_flow
def gate(spec: GateSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Promote a saved agent's challenger if it beats the champion."""
    return run_job("gate", spec, folder, workspace)


@_job_flow
def history(spec: HistorySpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Measure a saved agent's checkpoints against its panel."""
    return run_job("history", spec, folder, workspace)


@_job_flow
def table(spec: TableSpec, folder: str | None = None, workspace: str | None = None) -> Any:
    """Serve a table for others to join. Only a command can start it, since someone must hand out its seats."""
    return run_job("table", spec, folder, workspace)


@_job_flow
def chain(spec: dict[str, Any], folder: str | None = None, workspace: str | None = None) -> Any:
    """Run the jobs of a spec file in order, each as a subflow, and give the last one's result."""
    return run_jobs(spec, folder, workspace)
