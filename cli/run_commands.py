"""Commands that run the jobs of a file, and that finish a run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from ..engine.errors import InputError
from .options import AsJson, Cluster, NoRecord, RunId, Tags, Trust

commands = Typer()


@commands.command()
def run(
    file: Annotated[Path, Argument(metavar="FILE", help="A spec file (.toml), or a bundle (.zip) from `export`.")],
    seed: Annotated[int | None, Option(metavar="N", help="Use this seed in place of the file's.")] = None,
    workers: Annotated[int | None, Option(metavar="N", help="Use this many threads, whatever the file says.")] = None,
    cluster: Cluster = None,
    experiment: Annotated[
        str | None, Option(metavar="NAME", help="Use this MLflow experiment in place of the file's.")
    ] = None,
    tag: Tags = None,
    trust: Trust = None,
    no_record: NoRecord = False,
    as_json: AsJson = False,
) -> None:
    """Run the jobs in a spec file, or repeat those of a bundle."""
    from ..flows.bundles.repeating import is_bundle
    from ..flows.jobs.spec_files import Chain, read_spec_file
    from .bundles import run_bundle
    from .running import run_jobs

    if is_bundle(file):
        if seed is not None or cluster or experiment or tag:
            raise InputError("a bundle is repeated as it was and not recorded, so it takes only --workers and --trust")
        run_bundle(file, trust=bool(trust), workers=workers, as_json=as_json)
        return

    def read_chain() -> Chain:
        chain, _ = read_spec_file(file)
        given = {"seed": seed, "workers": workers, "cluster": cluster, "experiment": experiment, "trust": trust}
        return chain.changed(given).tagged(tag or [])

    run_jobs(read_chain, no_record, as_json)


@commands.command()
def resume(
    run_id: RunId,
    workers: Annotated[int | None, Option(metavar="N", help="Work on this many threads from now on.")] = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Finish an interrupted run, or print a finished one again."""
    from ..flows.launch import resume_run
    from ..infra.workspace import Workspace
    from .running import run_and_print

    run_and_print(lambda watcher: [resume_run(Workspace.open(), run_id, watcher, workers, cluster)], as_json)
