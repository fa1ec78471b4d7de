"""`sparring equity`: hold'em equities in the terminal."""

from collections.abc import Sequence

from ..engine.cards.equity import equities
from ..engine.cards.ranges import range_doubts
from ..engine.formatting import with_margin
from .terminal import print_json, print_table, say, say_notes


def show_equities(ranges: Sequence[str], board: str, seed: int, as_json: bool) -> None:
    """Work out each range's share of the pot on this board, and print the shares."""
    result = equities(ranges, board, seed)
    say_notes(range_doubts(*ranges))
    if as_json:
        print_json(result)
        return
    if result.exact:
        shares = [f"{100 * share:.3f}" for share in result.equities]
        basis = "Exact, over"
    else:
        shares = [
            with_margin(share, interval, scale=100).removeprefix("+")
            for share, interval in zip(result.equities, result.ci95, strict=True)
        ]
        basis = "95% intervals, from a sample of"
    print_table(["Range", "Equity, %"], zip(ranges, shares, strict=True))
    say(f"\n{basis} {result.boards:,} deals.", style="dim")
