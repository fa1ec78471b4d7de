"""Rankings, histories and gates as tables and sentences. The terminal, the pages and a notification say the same."""

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..engine.formatting import number_text, with_margin
from ..engine.game import Unit
from ..engine.ratings.standings import Ranking, Standing, Tie
from ..engine.ratings.tally import is_mostly_repeats
from .cells import Number, count_cell, return_cell, share_cell
from .estimator_text import estimator_sentences, scored_by
from .headlines import shown_name
from .wording import counted, minute_text

if TYPE_CHECKING:
    from ..infra.gates import Decision
    from ..infra.history import HistoryPoint

_ELO = Unit(raw="", shown="")
"""Elo is shown as it is, with no unit and no scale."""
RATING_SENTENCE = "Ranked by rating: what you win from the others on average, from the weak as from the strong."
_METHODS = {
    "return": "This game is not zero-sum, so agents are ranked by their own mean return.",
    "runoff": "Ranked by runoff: the worst rating is dropped and the rest are rated again without it, until one is"
    " left, so what you win from a weak entrant stops counting once it is out.",
    "matches": "Ranked by matches: beating an opponent is 1 point however much you win, a match that is too close to"
    " call is half a point each, and equal points go by who lasts longer when the worst are dropped one by one.",
    "knockout": "Ranked by knockout: the points of the round robin give the seeds, each tie is played on new deals,"
    " and where it is too close to call the better seed goes through.",
}


def standings_table(rows: Sequence[Standing], ranking: Ranking, unit: Unit) -> list[dict[str, str]]:
    """Write these rows of a ranking as text, without the columns that would be empty."""
    columns: dict[str, Sequence[str]] = {
        "#": [Number(f"{row.rank}{'=' if row.tied_with_next else ' '}", row.rank) for row in rows],
        "Agent": [shown_name(row) for row in rows],
        "Reached": [_reached(row, ranking.bracket) for row in rows if ranking.bracket],
        "Points": [Number(number_text(row.points), row.points) for row in rows if row.points is not None],
        "W-D-L": [f"{row.wins}-{row.draws}-{row.losses}" for row in rows if row.points is not None],
        "Rating": [return_cell(row.rating, row.rating_ci95, unit) for row in rows],
        "Mean": [return_cell(row.mean, row.ci95, unit) for row in rows],
        "Elo": [return_cell(row.elo, row.elo_ci95, _ELO) for row in rows if row.elo is not None and row.elo_ci95],
        "Nash": [share_cell(row.nash_weight) for row in rows if row.nash_weight is not None],
        "Games": [count_cell(row.games) for row in rows],
    }
    if ranking.ranked_by == "return":
        del columns["Rating"]
    if any(row.distinct_games is not None and row.distinct_games < row.games for row in rows):
        columns["Distinct"] = ["many" if row.distinct_games is None else count_cell(row.distinct_games) for row in rows]
    if any(row.faults for row in rows):
        columns["Faults"] = [count_cell(row.faults) for row in rows]
    return [{header: cells[place] for header, cells in columns.items() if cells} for place in range(len(rows))]


def method_sentences(ranking: Ranking) -> list[str]:
    """Say what a reader must know about how these figures came about: the sort key, the estimator, and repeats."""
    sentences = [_METHODS[ranking.ranked_by]] if ranking.ranked_by in _METHODS else []
    sentences += estimator_sentences(ranking)
    repeating = [pair for pair in ranking.pairs if is_mostly_repeats(pair.distinct_games, pair.games)]
    if repeating:
        pair = min(repeating, key=lambda pair: pair.distinct_games or 0)
        others = ""
        if len(repeating) > 1:
            others = f", and {counted(len(repeating) - 1, 'more pair')} mostly repeated theirs"
        sentences.append(
            f"{pair.a} and {pair.b} played only {pair.distinct_games} distinct games in {pair.games:,}{others}."
            " The game has no chance in it, and repeats of one result add no certainty."
        )
    return sentences


def round_name(number: int, rounds: int) -> str:
    """Name a round of a knockout that has so many."""
    left = 2 ** (rounds - number + 1)
    return {2: "Final", 4: "Semi-final", 8: "Quarter-final"}.get(left, f"Last {left}")


def _reached(row: Standing, bracket: Sequence[Tie]) -> str:
    """Name the last round of a knockout that an entrant played in."""
    final = bracket[-1]
    if row.agent == final.winner:
        return "Winner"
    return round_name(max(tie.round for tie in bracket if row.agent in (tie.a, tie.b)), final.round)


def _tie_row(tie: Tie, rounds: int, unit: Unit) -> dict[str, str]:
    row = {"Round": round_name(tie.round, rounds), "Tie": f"({tie.a_seed}) {tie.a}", "Lead": ""}
    if tie.mean is None or tie.ci95 is None:
        return row | {"Through": f"{tie.winner}, by a bye"}
    row["Tie"] += f" v ({tie.b_seed}) {tie.b}"
    row["Lead"] = return_cell(tie.mean, tie.ci95, unit)
    return row | {"Through": tie.winner if tie.decided else f"{tie.winner}, by its seed"}


def bracket_table(ranking: Ranking, unit: Unit) -> list[dict[str, str]]:
    """Write a knockout's ties as text, with the better seed's lead. Without a knockout there are no rows."""
    return [_tie_row(tie, ranking.bracket[-1].round, unit) for tie in ranking.bracket]


def cycle_sentence(cycle: Sequence[str]) -> str:
    """Write a cycle of wins, as in `a beats b beats c beats a`."""
    return " beats ".join([*cycle, cycle[0]])


def tie_sentences(standings: Sequence[Standing]) -> list[str]:
    """Name each pair of neighbours that cannot be told apart, with the deals that it would take."""
    sentences = []
    for row, below in itertools.pairwise(standings):
        if not row.tied_with_next:
            continue
        sentence = f"These games do not tell {row.agent} from {below.agent}"
        if row.deals_to_separate:
            sentence += f"; if the gap is real, about {row.deals_to_separate:,} more deals would"
        sentences.append(f"{sentence}.")
    return sentences


def panel_sentence(panel: Sequence[str], deals: int) -> str:
    return f"Every checkpoint plays the same {deals:,} deals alone among copies of each of: {', '.join(panel)}."


def history_note(point: "HistoryPoint") -> str:
    """Say whether a checkpoint became the champion or was a regression. The text is empty if neither."""
    marks = {"became champion": point.champion, "regression": point.regression}
    return ", ".join(mark for mark, holds in marks.items() if holds)


def change_words(point: "HistoryPoint") -> str:
    """Judge a point's change from the one before."""
    if point.regression:
        return "a regression"
    return "a gain" if point.change_ci95 and point.change_ci95[0] > 0 else "no significant change"


def history_table(points: Sequence["HistoryPoint"], unit: Unit) -> list[dict[str, str]]:
    """Write each measured checkpoint's result against the panel as a row, the oldest first."""
    rows = []
    for point in points:
        change = ""
        if point.change is not None and point.change_ci95:
            change = return_cell(point.change, point.change_ci95, unit)
        rows.append(
            {
                "Checkpoint": count_cell(point.step),
                "Trained": minute_text(point.trained),
                "Against the panel": return_cell(point.mean, point.ci95, unit),
                "Change": change,
                "Note": history_note(point),
            }
        )
    return rows


def history_sentence(name: str, points: Sequence["HistoryPoint"], unit: Unit) -> str:
    """Say how an agent's latest checkpoint does against its panel, and how that has changed."""
    last = points[-1]
    result = with_margin(last.mean, last.ci95, unit.scale)
    sentence = f"@{name}:{last.step} makes {result} {unit.shown} against its panel"
    if last.change is None or last.change_ci95 is None:
        return f"{sentence}."
    margin = with_margin(last.change, last.change_ci95, unit.scale)
    return f"{sentence}: {change_words(last)} since checkpoint {points[-2].step} ({margin})."


def gate_sentence(gate: "Decision", unit: Unit) -> str:
    """Say what a gate decided, and on what result."""
    challenger = f"@{gate.name}:{gate.challenger}"
    champion = f"@{gate.name}:{gate.champion}"
    if gate.verdict == "first":
        return f"{champion} is the first champion, with nothing yet to meet."
    if gate.mean is None or gate.ci95 is None:
        return f"{champion} stays the champion, since the challenger has the same weights."
    result = f"{with_margin(gate.mean, gate.ci95, unit.scale)} {unit.shown} over {gate.deals:,} fresh deals"
    result += scored_by(gate)
    if gate.verdict == "regression":
        return f"A regression: {challenger} loses to {champion}, which stays the champion ({result})."
    if gate.promoted:
        sentence = f"{challenger} beats {champion} and is promoted ({result})."
    else:
        sentence = f"{challenger} is not shown to beat {champion}, which stays the champion ({result})."
    if gate.regression and gate.panel_change is not None and gate.panel_change_ci95:
        drop = with_margin(gate.panel_change, gate.panel_change_ci95, unit.scale)
        sentence += f" Against the panel it is a regression ({drop})."
    return sentence
