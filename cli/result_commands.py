"""Commands that list, query, draw and export stored results."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from ..engine.errors import InputError
from .options import (
    AsJson,
    RunId,
)

commands = Typer()
runs_commands = Typer(rich_markup_mode=None)
commands.add_typer(runs_commands, name="runs")

Caption = Annotated[str | None, Option(metavar="TEXT", help="Use this caption in place of the usual one.")]
NoCaption = Annotated[bool, Option("--no-caption", help="Leave the caption out.")]


@runs_commands.callback(invoke_without_command=True)
def runs(context: Context, as_json: AsJson = False) -> None:
    """List the workspace's runs, newest first, or delete one."""
    if context.invoked_subcommand is None:
        from .run_list import show_runs

        show_runs(as_json)


@runs_commands.command()
def delete(
    run_id: RunId,
    with_agents: Annotated[
        bool, Option("--with-agents", help="Also remove the agents that it trained, unless something else uses them.")
    ] = False,
) -> None:
    """Remove a run with its results."""
    from ..infra.removal import delete_run
    from ..infra.runs import Run
    from ..infra.workspace import Workspace

    workspace = Workspace.open()
    run = Run.find(workspace, run_id)
    agents = delete_run(workspace, run, with_agents)
    print(f"Deleted run {run.run_id}.")
    for name, why in agents.items():
        print(f"Kept @{name}: {why}." if why else f"Deleted @{name}.")


@commands.command()
def plot(
    subjects: Annotated[
        list[str],
        Argument(
            metavar="SUBJECT...",
            help="What to draw: RUN_IDs, @names, @studies or '@pattern*', each perhaps as LABEL=...; a GAME, for its"
            " leaderboard; or GAME AGENT, for a policy.",
        ),
    ],
    chart: Annotated[
        str | None,
        Option(metavar="NAME", help="Write the chart with this name.", show_default="the first that is listed"),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write a picture (.svg, .pdf or .png) or a table (.tex or .md). Without it, the charts are listed.",
        ),
    ] = None,
    x: Annotated[
        str | None, Option("--x", metavar="AXIS", help="Draw learning curves against steps, samples or time.")
    ] = None,
    metric: Annotated[
        list[str] | None, Option(metavar="NAME", help="Draw only this metric's curves. Repeat it for more metrics.")
    ] = None,
    paper: Annotated[
        bool, Option("--paper", help="Make it one column wide and fit for grey print, with no title or caption.")
    ] = False,
    size: Annotated[
        str | None, Option(metavar="WIDTHxHEIGHT", help="Give it this size in print, such as 8.5x6cm, 3.25in or 240pt.")
    ] = None,
    font_size: Annotated[
        float | None, Option(metavar="POINTS", help="Set the size of the labels. It needs --size or --paper.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="Put this title above the chart, or '' for none.")] = None,
    x_label: Annotated[
        str | None, Option(metavar="TEXT", help="Label the x axis with this, or '' for no label.")
    ] = None,
    y_label: Annotated[
        str | None, Option(metavar="TEXT", help="Label the y axis with this, or '' for no label.")
    ] = None,
    caption: Caption = None,
    no_caption: NoCaption = False,
    band: Annotated[
        str | None,
        Option(metavar="KIND", help="Show the spread of seeds as their 95% interval, their range, or none."),
    ] = None,
    x_scale: Annotated[str | None, Option(metavar="log|linear", help="Set the scale of the x axis of curves.")] = None,
    y_scale: Annotated[str | None, Option(metavar="log|linear", help="Set the scale of the y axis of curves.")] = None,
    x_range: Annotated[
        str | None, Option(metavar="LOW..HIGH", help="Set the ends of the x axis of curves. A time is in seconds.")
    ] = None,
    y_range: Annotated[str | None, Option(metavar="LOW..HIGH", help="Set the ends of the y axis of curves.")] = None,
) -> None:
    """Write a chart with its data, or its figures as a table."""
    from .plotting import PlotRequest

    request = PlotRequest(
        subjects=subjects,
        chart=chart,
        out=out,
        x=x,
        metrics=metric or [],
        paper=paper,
        size=size,
        font_size=font_size,
        title=title,
        x_label=x_label,
        y_label=y_label,
        caption=_chosen_caption(caption, no_caption),
        band=band,
        x_scale=x_scale,
        y_scale=y_scale,
        x_range=x_range,
        y_range=y_range,
    )
    request.carry_out()


@commands.command()
def export(
    file: Annotated[
        str, Argument(metavar="FILE", help="A new file, whose suffix gives the format; or FOLDER/, for a site.")
    ],
    run: Annotated[
        str | None,
        Option(metavar="RUN_ID", help="Export this run.", show_default="the latest ranking; in .duckdb, all runs"),
    ] = None,
    league: Annotated[
        str | None, Option(metavar="NAME", help="Export this league's latest round; in .duckdb, all of its rounds.")
    ] = None,
    entrant: Annotated[str | None, Option(metavar="NAME", help="Write this entrant's private page, as .html.")] = None,
    sql: Annotated[
        str | None, Option(metavar="QUERY", help="Write the rows of this query, as .csv, .tex or .md.")
    ] = None,
    agent: Annotated[
        str | None,
        Option(
            "--agent", metavar="AGENT", help="Write this agent's policy (.csv or .json), or one of its ranges (.txt)."
        ),
    ] = None,
    game: Annotated[
        str | None,
        Option("--game", metavar="GAME", help="Name the game that --agent plays.", show_default="a saved agent's own"),
    ] = None,
    openspiel: Annotated[
        bool, Option("--openspiel", help="Write the policy of --agent with OpenSpiel's keys and actions.")
    ] = False,
    line: Annotated[
        str | None,
        Option(
            metavar="MOVES", help="Write only the decision after these moves, as in 'check, bet 100, call, board Kh'."
        ),
    ] = None,
    player: Annotated[
        int | None,
        Option(min=1, max=2, metavar="1|2", help="Write this player's range.", show_default="the player to move"),
    ] = None,
    action: Annotated[
        str | None, Option(metavar="MOVE", help="Write only the part of the range that makes this move.")
    ] = None,
    fold_is_zero: Annotated[
        bool, Option("--fold-is-zero", help="Count a policy's EVs from each decision on, as other solvers do.")
    ] = False,
    caption: Caption = None,
    no_caption: NoCaption = False,
    url: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Say where a site will be published, so that its list has whole addresses."),
    ] = None,
) -> None:
    """Write results, a strategy, a bundle or a site to files.

    Results go to .duckdb, .csv, .tex, .md, .html or .phhs, and a bundle from which a run can be repeated to .zip. With
    --agent, a strategy goes to .csv, .json or .txt.
    """
    from ..charts.table_text import TABLE_SUFFIXES
    from ..engine.files import user_path
    from ..infra.workspace import Workspace
    from .export import export_folder, export_results
    from .policy_export import PolicyExport
    from .terminal import say

    path = user_path(file)
    if agent and (run or league or entrant or sql or url):
        raise InputError("--agent writes a strategy, so it takes none of --run, --league, --entrant, --sql and --url")
    if (game or openspiel) and not agent:
        raise InputError("--game and --openspiel go with --agent. For a leaderboard: sparring plot GAME --out FILE")
    if not agent and (fold_is_zero or (line, player, action) != (None, None, None)):
        raise InputError("--line, --player, --action and --fold-is-zero go with --agent")
    caption = _chosen_caption(caption, no_caption)
    if caption is not None and path.suffix.lower() not in TABLE_SUFFIXES:
        raise InputError("only a .tex or .md table has a caption")
    if agent:
        request = PolicyExport(
            agent=agent,
            game=game,
            path=path,
            for_openspiel=openspiel,
            line=line,
            player=player,
            action=action,
            fold_is_zero=fold_is_zero,
        )
        request.carry_out(Workspace.open())
    elif file.endswith("/") or (path.is_dir() and not path.suffix):
        if entrant or sql:
            raise InputError("a site has every entrant's page, so it takes neither --entrant nor --sql")
        site = export_folder(Workspace.open(), path, run_id=run, league=league, url=url)
        say(f"Wrote {path / 'index.html'} and {site.private_pages:,} private pages. Publish that folder.")
        say(f"Send each student their own address from {site.addresses}")
        say(f"The marks are in {site.marks}")
        return
    elif url:
        raise InputError("--url is for a site, whose folder ends in /, as in: sparring export site/")
    else:
        export_results(Workspace.open(), path, run_id=run, league=league, sql=sql, entrant=entrant, caption=caption)
    say(f"Wrote {file}.")


@commands.command()
def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="A query in DuckDB's SQL. 'SHOW TABLES' lists the tables.")],
    as_json: AsJson = False,
) -> None:
    """Ask the stored results a read-only question in SQL."""
    from .querying import show_query

    show_query(query, as_json)


def _chosen_caption(caption: str | None, no_caption: bool) -> str | None:
    """Return the caption that the flags ask for: None for the usual one, and an empty text for none."""
    if no_caption and caption:
        raise InputError("give only one of --caption and --no-caption")
    return "" if no_caption else caption
