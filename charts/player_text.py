"""Players' statistics and reviews, as the tables and sentences that the terminal and the pages share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..engine.betting import rounded
from ..engine.formatting import number_text, with_margin
from ..engine.game import Unit
from ..engine.review import Cost, ReviewedDecision
from ..engine.sitting import YOU
from ..engine.stats.definition import WINNINGS, Breakdown, Statistic
from ..engine.stats.players import BigPot, PlayerStats, Stats
from ..engine.stats.ratios import Figure
from .cells import PERCENT, Number, Table, count_cell, share_cell
from .wording import counted

if TYPE_CHECKING:
    from ..infra.reviews import Review

_SHARE = Statistic("share", "Share", "Its part of the player's hands")
_DIGITS = 6
_COST_DECIMALS = 3
"""Costs are rounded to this many decimals, so that a solved strategy's equally good moves all cost 0."""
_SELDOM = 0.1
"""A move counts as a departure from an agent that makes it less often than this."""


def figure_cell(statistic: Statistic, figure: Figure, unit: Unit, with_count: bool = True) -> Number | None:
    """Write a figure with its interval. That of a share is lopsided, so both of its ends are written."""
    if figure.value is None:
        return None
    count = f" of {figure.chances:,}" if with_count else ""
    if statistic.is_share:
        assert figure.ci95
        low, high = (100 * end for end in figure.ci95)
        return Number(f"{figure.value:.1%} ({low:.1f}–{high:.1f}){count}", 100 * figure.value, (low, high), PERCENT)
    text = with_margin(figure.value, figure.ci95) if figure.ci95 else f"{number_text(figure.value, signed=True)} ± ?"
    return Number(text, figure.value, figure.ci95, unit.shown)


def _hands_header(stats: Stats) -> str:
    return f"{stats.definition.noun.capitalize()}s"


def player_tables(stats: Stats, players: Sequence[PlayerStats]) -> dict[str, Table]:
    """Make a table for each group of statistics, by its title. Those that nobody had a chance for are left out."""
    tables: dict[str, Table] = {}
    for title, statistics in stats.definition.tables.items():
        shown = [each for each in statistics if any(player.figures[each.key].chances for player in players)]
        if not shown:
            continue
        rows = []
        for player in players:
            row: dict[str, object] = {"Player": player.player}
            if not tables:
                row[_hands_header(stats)] = count_cell(player.hands)
            for each in shown:
                figure = player.figures[each.key]
                row[each.title] = figure_cell(each, figure, stats.unit, with_count=figure.chances != player.hands)
            rows.append(row)
        meanings = [f"{each.title}: {each.meaning[0].lower()}{each.meaning[1:]}." for each in shown]
        if not all(each.is_share for each in shown):
            meanings.append(f"Results are in {stats.unit.shown}.")
        tables[title] = Table(rows, " ".join(meanings))
    return tables


def breakdown_table(stats: Stats, player: PlayerStats, breakdown: Breakdown) -> Table:
    """Make the table of a player's figures by position, seat or contract."""
    rows = []
    for group in player.groups[breakdown.key]:
        row: dict[str, object] = {
            breakdown.key.capitalize(): group.label,
            _hands_header(stats): count_cell(group.hands),
        }
        statistics = breakdown.statistics if breakdown.is_dealt else [_SHARE, *breakdown.statistics]
        for each in statistics:
            row[each.title] = figure_cell(each, group.figures[each.key], stats.unit, with_count=False)
        rows.append(row)
    return Table(rows, f"Winnings are in {stats.unit.shown}.")


def biggest_title(stats: Stats) -> str:
    return "Biggest pots" if stats.definition.has_pots else "Biggest results"


def pot_row(stats: Stats, pot: BigPot) -> dict[str, object]:
    """Write one of a player's biggest pots as the cells of a row."""
    row: dict[str, object] = {}
    if stats.definition.has_pots:
        row["Pot, bb"] = Number(number_text(pot.size), pot.size)
    row["Result"] = Number(number_text(pot.won, _DIGITS, signed=True), pot.won)
    return row | {"Cards": pot.cards}


def interval_sentences(stats: Stats) -> list[str]:
    sentences = ["Intervals are 95%. A share is of all that the player was dealt, unless its count follows it."]
    if stats.unfinished:
        noun = stats.definition.noun
        sentences.append(f"The records give no result for {counted(stats.unfinished, noun)}, which winnings leave out.")
    return sentences


def leak_sentence(player: PlayerStats) -> str:
    return f"{player.player}: {player.leak}"


def player_sentence(stats: Stats, player: PlayerStats) -> str:
    played = counted(player.hands, stats.definition.noun)
    winnings = figure_cell(WINNINGS, player.figures[WINNINGS.key], stats.unit)
    result = f"makes {winnings} {stats.unit.shown} over {played}" if winnings else f"has {played} without a result"
    sentence = f"{player.player} {result}."
    return f"{sentence} {player.leak}" if player.leak else sentence


def _cost_cell(cost: Cost | None, unit: Unit) -> Number | None:
    if cost is None:
        return None
    if cost.ci95:
        text = with_margin(cost.amount, cost.ci95).removeprefix("+")
    else:
        text = number_text(round(cost.amount, _COST_DECIMALS), digits=3)
    return Number(text, cost.amount, cost.ci95, unit.raw)


def review_row(review: "Review", decision: ReviewedDecision) -> dict[str, object]:
    """Write one decision beside the agent's advice, with its cost where the agent has values for its moves."""
    row: dict[str, object] = {
        "Game": count_cell(decision.game.deal + 1) if review.player == YOU else decision.game.text,
        "Situation": decision.situation,
        "Played": rounded(decision.action),
        "The agent plays": decision.advice.moves_text(),
    }
    if not review.has_costs:
        return row | {"Agrees": share_cell(decision.agreement)}
    best = rounded(decision.cost.best) if decision.cost else None
    return row | {"Best": best, "Cost": _cost_cell(decision.cost, review.game.unit)}


def review_sentence(review: "Review") -> str:
    """Sum up a review: how many moves the agent would hardly have made, and what the worst one cost."""
    games = counted(review.games, "game")
    if review.games < review.of_games:
        games = f"the latest {review.games:,} of {review.of_games:,} games"
    departures = sum(decision.agreement < _SELDOM for decision in review.decisions)
    sentence = (
        f"Of {counted(len(review.decisions), 'decision')} by {review.player} in {games}, {review.adviser} would"
        f" seldom or never have made {departures:,}."
    )
    costliest = review.decisions[0].cost if review.decisions else None
    if costliest is None or round(costliest.amount, _COST_DECIMALS) <= 0:
        return sentence
    return f"{sentence} The costliest gave away {_cost_cell(costliest, review.game.unit)} {review.game.unit.raw}."


def review_caption(review: "Review") -> str:
    """Explain the order and the last column of a review's table."""
    if not review.has_costs:
        return (
            f"{review.adviser} has no values for its moves, so these are in the order of play. Agrees is how often it"
            " makes the same move, with any size of bet. Solved strategies, mcts and ismcts have values."
        )
    unit = review.game.unit.raw
    caption = f"The costliest first. A cost is what the move gives away against the best, in {unit}"
    if any(decision.cost and decision.cost.ci95 for decision in review.decisions):
        return f"{caption}, as the search judges it. Its 95% margin covers the search's luck, and not its blind spots."
    return f"{caption}, if both sides play as {review.adviser} does."
