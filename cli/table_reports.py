"""What the terminal shows of a networked table: its open seats, and its totals."""

import shlex
from collections.abc import Sequence

from pydantic_core import to_json

from ..agents.table.address import Invitation
from ..agents.table.messages import Totals
from ..agents.table.totals import LEAST_ROUNDS, totals_sentence, totals_table
from .terminal import print_rows, say


def print_invitations(invitations: Sequence[Invitation], as_json: bool) -> None:
    """Print the address of each open seat. JSON is on one line, so that a script can read it while the table waits."""
    if as_json:
        seats = [{"name": name, "address": str(address), **address._asdict()} for name, address in invitations]
        print(to_json({"seats": seats}, ensure_ascii=True).decode(), flush=True)
        return
    say("The table is open. Give each player one of these lines, and keep it from the others:\n", style="bold")
    for name, address in invitations:
        say(f"  {name}:  sparring join {shlex.quote(str(address))}")
    say()


def print_totals(totals: Totals) -> None:
    """Print each seat's result at a table, and how far that can be trusted."""
    rows = totals_table(totals) if totals.deals else []
    if rows:
        print_rows(rows)
        say()
    say(totals_sentence(totals), style="bold")
    if any(row.ci95 for row in totals.standings):
        say("The 95% intervals are too narrow if a rare large win or loss has yet to happen.", style="dim")
    elif totals.deals:
        least = LEAST_ROUNDS * len(totals.standings)
        say(f"An interval needs at least {least} deals, with results that vary.", style="dim")
