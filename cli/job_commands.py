"""Commands that run jobs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from ..engine.errors import InputError
from .options import (
    AsJson,
    Cluster,
    Debug,
    Entrants,
    Estimator,
    Experiment,
    FreshDeals,
    GameSpec,
    Graded,
    Grid,
    MemoryMb,
    MoveSeconds,
    NoRecord,
    RankBy,
    Roster,
    Sandbox,
    Seed,
    Tags,
    TimeBank,
    Trust,
    Workers,
)

commands = Typer()


def start_job(kind: str, no_record: bool, as_json: bool, **values: Any) -> None:
    from ..flows.jobs.grid import read_grid
    from ..flows.jobs.registry import make_job
    from ..flows.jobs.tuning.space import read_space_flags
    from .running import run_jobs

    if values.get("grid"):
        values["grid"] = read_grid(values["grid"])
    if values.get("space"):
        values["space"] = read_space_flags(values["space"])
    run_jobs(lambda: [make_job(kind, values)], no_record or values.get("debug", False), as_json)


@commands.command()
def tournament(
    game: GameSpec,
    agents: Annotated[
        list[str] | None, Argument(metavar="[AGENT]...", help="Such as random, 'big=daikon(bet=1)' or bot.py:Bot.")
    ] = None,
    entrants: Entrants = None,
    roster: Roster = None,
    deals: Annotated[int | None, Option(help="Each is played in every rotation of the seats. [default: 10000]")] = None,
    against: Annotated[
        str | None, Option(metavar="AGENT", help="Seat each entrant alone among copies of this.")
    ] = None,
    graded: Graded = None,
    fresh_deals: FreshDeals = None,
    rank_by: RankBy = None,
    estimator: Estimator = None,
    move_seconds: MoveSeconds = None,
    memory_mb: MemoryMb = None,
    time_bank: TimeBank = None,
    sandbox: Sandbox = None,
    debug: Debug = False,
    keep_deals: Annotated[int | None, Option(help="Store the moves of each table's first deals. [default: 2]")] = None,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    experiment: Experiment = None,
    tag: Tags = None,
    trust: Trust = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Rank agents in a round robin."""
    start_job("tournament", **locals())


@commands.command()
def league(
    game: GameSpec,
    agents: Annotated[list[str] | None, Argument(metavar="[AGENT]...", help="Files, folders or any agents.")] = None,
    entrants: Entrants = None,
    roster: Roster = None,
    name: Annotated[str | None, Option(help="Of the league. [default: the game's]")] = None,
    deals: Annotated[int | None, Option(help="For each table. [default: 1024]")] = None,
    until_decided: Annotated[bool | None, Option("--until-decided/--all-deals", help="Stop clear pairings.")] = None,
    max_fault_rate: Annotated[float | None, Option(help="Of a bot's moves; more disqualifies. [default: 0.05]")] = None,
    graded: Graded = None,
    fresh_deals: FreshDeals = None,
    final: Annotated[bool | None, Option("--final", help="Play every table again, on unseen deals.")] = None,
    rank_by: RankBy = None,
    estimator: Estimator = None,
    move_seconds: MoveSeconds = None,
    memory_mb: MemoryMb = None,
    time_bank: TimeBank = None,
    sandbox: Sandbox = None,
    debug: Debug = False,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    experiment: Experiment = None,
    tag: Tags = None,
    trust: Trust = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Play a league's next round. Only tables with a new or changed bot are played."""
    start_job("league", **locals())


@commands.command()
def sweep(
    game: GameSpec,
    agent: Annotated[str, Argument(metavar="AGENT", help="The grid sets its parameters.")],
    grid: Grid = None,
    against: Annotated[str | None, Option(metavar="AGENT", help="It fills the other seats. [default: random]")] = None,
    deals: Annotated[int | None, Option(help="For each cell, in every rotation of the seats. [default: 2000]")] = None,
    move_seconds: MoveSeconds = None,
    memory_mb: MemoryMb = None,
    time_bank: TimeBank = None,
    sandbox: Sandbox = None,
    debug: Debug = False,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    experiment: Experiment = None,
    tag: Tags = None,
    trust: Trust = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Find out which of an agent's settings matter."""
    start_job("sweep", **locals())


@commands.command()
def run(
    file: Annotated[Path, Argument(metavar="FILE", help="A spec file (.toml), or a bundle (.zip).")],
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    experiment: Experiment = None,
    tag: Tags = None,
    trust: Trust = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Run the jobs in a spec file, or repeat those of a bundle."""
    from ..flows.bundles.repeating import is_bundle
    from ..flows.jobs.spec_files import read_spec_file
    from .bundles import run_bundle
    from .running import run_jobs

    if is_bundle(file):
        if seed is not None or cluster or experiment or tag:
            raise InputError("a bundle is repeated as it was and not recorded, so it takes only --workers and --trust")
        return run_bundle(file, bool(trust), workers, as_json)
    given = {"seed": seed, "workers": workers, "cluster": cluster, "experiment": experiment, "trust": trust}
    run_jobs(lambda: read_spec_file(file)[0].changed(given).tagged(tag or []), no_record, as_json)


@commands.command()
def resume(
    run_id: Annotated[str, Argument(metavar="RUN_ID", help="From `sparring runs`; its start is enough.")],
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Finish an interrupted run, or print a finished one again."""
    from ..flows.launch import resume_run
    from ..infra.workspace import Workspace
    from .running import watch

    watch(lambda watcher: [resume_run(Workspace.open(), run_id, watcher, workers, cluster)], as_json)
