"""`sparring sql`: a query's rows in the terminal."""

from decimal import Decimal

from ..charts.cells import data_cell
from ..infra.exports import with_distinct_names
from ..infra.results import select
from ..infra.runs import Run, list_runs
from ..infra.stored_games import has_few_games
from ..infra.workspace import Workspace
from .terminal import print_json, print_table, say, say_notes

_MAX_PRINTED_ROWS = 1000


def show_query(query: str, as_json: bool) -> None:
    """Print the first rows of a query as a table, or all of them as JSON."""
    workspace = Workspace.open()
    most_rows = None if as_json else _MAX_PRINTED_ROWS + 1  # the one extra tells whether there are more
    table = with_distinct_names(select(workspace, query, most_rows=most_rows))
    if "decisions" in query.lower():
        _offer_more_decisions(workspace, query)
    if as_json:
        records = [{name: _json_cell(cell) for name, cell in row.items()} for row in table.to_pylist()]
        print_json({"columns": table.column_names, "rows": records})
        return
    rows = [
        ["NULL" if cell is None else data_cell(cell) for cell in row.values()]
        for row in table.slice(0, _MAX_PRINTED_ROWS).to_pylist()
    ]
    print_table(table.column_names, rows, left=range(table.num_columns))
    if len(table) > len(rows):
        say(f"These are the first {len(rows):,} rows, and there are more; --json prints them all.", stderr=True)


def _offer_more_decisions(workspace: Workspace, query: str) -> None:
    """Name the latest run that could have more decisions, among those in the query or else among all."""
    records = list_runs(workspace)
    named = [record for record in records if record.run_id in query]
    for record in named or records:
        if has_few_games(Run(workspace.runs / record.run_id), record):
            command = f"sparring decisions {record.run_id}"
            say_notes([f"Run {record.run_id} kept only its first games. To deal it again for more: {command}"])
            return


def _json_cell(cell: object) -> object:
    """Turn a decimal into a number. DuckDB's sums of integers are decimals, which JSON would put in quotes."""
    if not isinstance(cell, Decimal):
        return cell
    return int(cell) if cell == int(cell) else float(cell)
