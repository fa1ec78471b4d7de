"""Commands that show what there is."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option, Typer

from ..engine.formatting import number_text
from .options import AsJson

commands = Typer()
_MAX_PRINTED_ROWS = 1000
_LEAST_ROUNDED = 1e-7
_MOST_ROUNDED = 1e16


run_commands = Typer(rich_markup_mode=None)
commands.add_typer(run_commands, name="runs")


@run_commands.command()
def delete(
    run_id: Annotated[str, Argument(metavar="RUN_ID", help="From `sparring runs`; its start is enough.")],
    with_agents: Annotated[bool, Option("--with-agents", help="Also those it trained that nothing uses.")] = False,
) -> None:
    """Remove a run with its results."""
    from ..infra.removal import delete_run
    from ..infra.runs import Run
    from ..infra.workspace import Workspace

    run = Run.find(Workspace.open(), run_id)
    agents = delete_run(Workspace.open(), run, with_agents)
    print(f"Deleted run {run.run_id}.")
    for name, why in agents.items():
        print(f"Kept @{name}: {why}." if why else f"Deleted @{name}.")


@run_commands.callback(invoke_without_command=True)
def runs(context: Context, as_json: AsJson = False) -> None:
    """List the workspace's runs, newest first, or delete one."""
    if context.invoked_subcommand:
        return
    from ..infra.runs import list_runs
    from ..infra.servers.prefect_api import password_file, prefect_server
    from ..infra.workspace import Workspace, spec_of
    from .terminal import print_json, print_table, say

    workspace = Workspace.open()
    records = list_runs(workspace)
    if as_json:
        return print_json({"runs": records})
    if not records:
        return say("No runs yet. Try: sparring tournament unit_war broccoli carrot eggplant")
    rows = [
        [
            record.run_id,
            f"{record.started.astimezone():%Y-%m-%d %H:%M}",
            record.status + ("" if record.status == "completed" else f" at {record.progress:.0%}"),
            f"{record.kind} {spec_of(record.game)}: {record.title}",
        ]
        for record in records
    ]
    print_table(["Run", "Started", "Status", "Job"], rows, left=[2, 3])
    if unfinished := [record for record in records if record.status in ("interrupted", "failed") and record.spec]:
        say(f"\nTo finish one: sparring resume {unfinished[0].run_id}")
    if address := prefect_server(workspace).address:
        say(f"\nPrefect's UI: {address} (the password is in {password_file(workspace)})", style="dim")


@commands.command()
def sql(query: Annotated[str, Argument(metavar="QUERY", help="Try 'SHOW TABLES'.")], as_json: AsJson = False) -> None:
    """Ask the results a read-only question in DuckDB's SQL."""
    from ..infra.results import select
    from ..infra.workspace import Workspace
    from .terminal import print_json, print_table, say

    table = select(Workspace.open(), query, most_rows=None if as_json else _MAX_PRINTED_ROWS + 1)
    names = table.column_names
    table = table.rename_columns([f"{name}_{n}" if name in names[:n] else name for n, name in enumerate(names)])
    if as_json:
        return print_json({"columns": table.column_names, "rows": [_plain(row) for row in table.to_pylist()]})
    rows = [list(map(_cell, row.values())) for row in table.slice(0, _MAX_PRINTED_ROWS).to_pylist()]
    print_table(table.column_names, rows, left=range(len(names)))
    if len(table) > len(rows):
        say(f"These are the first {len(rows):,} rows, and there are more; --json prints them all.", stderr=True)


def _cell(value: object) -> object:
    """A query's tiny and huge numbers may be just what was asked for, so those are shown in full."""
    if isinstance(value, float) and (value == 0 or _LEAST_ROUNDED <= abs(value) < _MOST_ROUNDED):
        return number_text(value, 6, grouped=False)
    return "NULL" if value is None else value


def _plain(row: dict[str, Any]) -> dict[str, Any]:
    """DuckDB's sums of integers come as decimals, which JSON would put in quotes."""
    from decimal import Decimal

    return {k: (int(v) if v == int(v) else float(v)) if isinstance(v, Decimal) else v for k, v in row.items()}


@commands.command("list")
def list_(game: Annotated[str | None, Argument(metavar="[GAME]")] = None, as_json: AsJson = False) -> None:
    """List the games and agents with their parameters, and the saved agents."""
    from .catalogue import catalogue, print_catalogue
    from .terminal import print_json

    listing = catalogue(game)
    if as_json:
        return print_json(listing)
    print_catalogue(listing, explain_keys=game is not None)


@commands.command()
def plot(
    subjects: Annotated[list[str], Argument(metavar="SUBJECT...", help="RUN_IDs, @names, a GAME, or GAME AGENT.")],
    chart: Annotated[str | None, Option(metavar="NAME", help="Which one. [default: the first]")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A new .svg, .pdf or .png. Without it, list them.")] = None,
    x: Annotated[
        str | None, Option("--x", metavar="AXIS", help="Draw curves against steps, samples or time. [default: steps]")
    ] = None,
) -> None:
    """Write a chart, with its data as CSV."""
    from ..charts.axes import AXES
    from ..dashboards.figures import charts_against, charts_of, write_chart
    from ..engine.errors import InputError, unknown
    from ..infra.workspace import Workspace
    from .terminal import print_table, say

    if x is None:
        charts = charts_of(Workspace.open(), subjects)
    elif x in AXES:
        charts = charts_against(Workspace.open(), subjects, AXES[x])
    else:
        raise unknown("axis", x, AXES)
    if not charts:
        raise InputError(f"there is no chart of {' '.join(subjects)}")
    name = chart or next(iter(charts))
    if name not in charts and x is not None:
        raise InputError(f"there is no chart {name!r} against {x}. Leave out --x, or choose from: {', '.join(charts)}.")
    if name not in charts:
        raise unknown("chart", name, charts)
    if out is None:
        print_table(["Chart", "Caption"], [(key, each.caption) for key, each in charts.items()], left=[0, 1])
        return say("\nTo write one, add: --chart NAME --out FILE.svg", style="dim")
    say(f"Wrote {out} and {write_chart(charts[name], out)}. {charts[name].caption}")


@commands.command()
def export(
    file: Annotated[str, Argument(metavar="FILE", help="A new file, whose suffix gives the format; or a FOLDER/.")],
    run: Annotated[str | None, Option(metavar="RUN_ID", help="By default all, or the latest ranking.")] = None,
    league: Annotated[str | None, Option(metavar="NAME", help="Its rounds, or the latest of them.")] = None,
    entrant: Annotated[str | None, Option(metavar="NAME", help="In HTML, only this entrant's report.")] = None,
    sql: Annotated[str | None, Option(metavar="QUERY", help="Write these rows as CSV.")] = None,
    agent: Annotated[str | None, Option(metavar="@NAME", help="Write this solved strategy (.csv or .json).")] = None,
    url: Annotated[str | None, Option(metavar="ADDRESS", help="Where a site will be, for its list of pages.")] = None,
) -> None:
    """Write results as .duckdb, .csv, .html or .phhs, a run as a bundle (.zip), or a site for students (FOLDER/)."""
    from ..engine.errors import InputError
    from ..engine.files import user_path
    from ..infra.workspace import Workspace
    from .export import export_folder, export_results, export_strategy
    from .terminal import say

    path = user_path(file)
    if agent and (run or league or entrant or sql or url):
        raise InputError("--agent writes a strategy, so it takes no other option")
    if agent:
        export_strategy(Workspace.open(), agent, path)
    elif file.endswith("/") or (path.is_dir() and not path.suffix):
        if entrant or sql:
            raise InputError("a site has every entrant's page, so it takes neither --entrant nor --sql")
        site = export_folder(Workspace.open(), path, run, league, url)
        say(f"Wrote {path / 'index.html'} and {site.private_pages:,} private pages. Publish that folder.")
        say(f"Send each student their own address from {site.addresses}")
        return say(f"The marks are in {site.marks}")
    elif url:
        raise InputError("--url is for a site, whose folder ends in /, as in: sparring export site/")
    else:
        export_results(Workspace.open(), path, run, league, sql, entrant)
    say(f"Wrote {file}.")
