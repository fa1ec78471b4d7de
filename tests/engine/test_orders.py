"""Runoff, matches and the knockout, against slow and obvious implementations."""

import itertools

import numpy as np
import pytest

from sparring.charts.findings import bracket_table, standings_table
from sparring.charts.headlines import leader_sentence
from sparring.engine import make_game
from sparring.engine.ratings.estimate import BUCKETS, Estimate
from sparring.engine.ratings.knockout import draw_of, knock_out
from sparring.engine.ratings.orders import rank_by
from sparring.engine.ratings.tally import Tally

HEADS_UP = make_game("holdem")
THREE_SEATS = make_game("holdem(players=3)")
GAMES = np.full(BUCKETS, 10)
NOISE = np.tile([1.0, -1.0], BUCKETS // 2)
"""It leaves a table's mean as it is, and gives it a margin of about 0.18."""


def tally(means):
    signs = itertools.cycle([1, -1])
    return Tally(GAMES, {entrant: GAMES * (mean + next(signs) * NOISE) for entrant, mean in means.items()})


def ranked(method, wins):
    """Rank a field from what the first letter of each pair wins from the second."""
    names = sorted(set("".join(wins)))
    tallies = [tally({names.index(a): lead, names.index(b): -lead}) for (a, b), lead in wins.items()]
    return rank_by(method, HEADS_UP, names, tallies)


def order(ranking):
    return "".join(row.agent for row in ranking.standings)


def obvious_runoff(entrants, tables):
    """As the computer poker competition did it: drop the least total, and its tables, while a table is left."""
    left = list(range(entrants))
    dropped = []
    while len(left) > len(tables[0]):
        worst = min(left, key=lambda entrant: sum(table.get(entrant, 0) for table in tables))
        tables = [table for table in tables if worst not in table]
        left.remove(worst)
        dropped.insert(0, worst)
    return sorted(left, key=lambda entrant: -tables[0][entrant]) + dropped


@pytest.mark.parametrize("game", [HEADS_UP, THREE_SEATS], ids=["two seats", "three seats"])
@pytest.mark.parametrize("seed", range(10))
def test_a_runoff_is_the_obvious_one(game, seed):
    rng = np.random.default_rng(seed)
    tables = []
    for lineup in itertools.combinations(range(7), game.seats):
        means = rng.normal(size=game.seats)
        tables.append(dict(zip(lineup, means - means.mean(), strict=True)))
    ranking = rank_by("runoff", game, list("0123456"), [tally(table) for table in tables])
    assert [int(row.agent) for row in ranking.standings] == obvious_runoff(7, tables)
    assert [row.rank for row in ranking.standings] == [1, 2, 3, 4, 5, 6, 7]


FARMED = {"ab": 1, "af": 1, "bf": 1, "as": 2, "bs": 2, "fs": 30}


def test_only_a_rating_rewards_farming():
    orders = {method: order(ranked(method, FARMED)) for method in ("rating", "runoff", "matches")}
    assert orders == {"rating": "fabs", "runoff": "abfs", "matches": "abfs"}
    assert leader_sentence(ranked("matches", FARMED), HEADS_UP.unit).startswith(
        "a beats all 3 others, and leads with 3 of 3 points"
    )


def test_a_match_that_is_too_close_is_a_draw_and_the_runoff_breaks_ties():
    ranking = ranked("matches", {"ab": -0.1, "ac": 5, "bc": 1})
    records = [(row.agent, row.rank, row.wins, row.draws, row.losses, row.points) for row in ranking.standings]
    assert records == [("b", 1, 1, 1, 0, 1.5), ("a", 2, 1, 1, 0, 1.5), ("c", 3, 0, 0, 2, 0)]
    assert [row.tied_with_next for row in ranking.standings] == [True, False, False]


@pytest.mark.parametrize("method", ["runoff", "matches"])
def test_twins_share_a_rank(method):
    ranking = ranked(method, {"ab": 0, "ac": 1, "bc": 1})
    assert [(row.rank, row.tied_with_next) for row in ranking.standings] == [(1, True), (1, False), (3, False)]


def test_groups_that_no_games_link_are_ranked_apart():
    ranking = ranked("matches", {"ab": -1, "cd": 1})
    assert [(row.agent, row.group, row.rank) for row in ranking.standings] == [
        ("b", 0, 1),
        ("a", 0, 2),
        ("c", 1, 1),
        ("d", 1, 2),
    ]


def test_the_draw_keeps_the_best_seeds_apart():
    assert draw_of(2) == [1, 2]
    assert draw_of(5) == draw_of(8) == [1, 8, 4, 5, 2, 7, 3, 6]


def knockout(names, lead_of):
    seeding = ranked("matches", {a + b: 1 for a, b in itertools.combinations(names, 2)})

    def play(number, pairs):
        return [(Estimate.of_ratio(GAMES * (lead_of(a + b) + NOISE), GAMES), 1280) for a, b in pairs]

    return knock_out(seeding, play)


@pytest.mark.parametrize("entrants", [2, 3, 4, 7, 8, 9, 17])
def test_without_upsets_a_knockout_keeps_the_seeds_order(entrants):
    names = "abcdefghijklmnopq"[:entrants]
    ranking = knockout(names, lambda pair: 1)
    assert order(ranking) == names
    assert sum(tie.b is not None for tie in ranking.bracket) == entrants - 1
    assert [row.rank for row in ranking.standings] == [1, 2, 3, 3, *[5] * 4, *[9] * 8, 17][:entrants]


def test_an_upset_must_be_shown_and_the_bracket_says_which_were():
    ranking = knockout("abcde", lambda pair: {"de": -1, "ae": -1, "bc": -0.1, "be": -0.1}[pair])
    assert [(row.agent, row.rank) for row in ranking.standings] == [("b", 1), ("e", 2), ("a", 3), ("c", 3), ("d", 5)]
    assert [(row["Round"], row["Through"]) for row in bracket_table(ranking, HEADS_UP.unit)] == [
        ("Quarter-final", "a, by a bye"),
        ("Quarter-final", "e"),
        ("Quarter-final", "b, by a bye"),
        ("Quarter-final", "c, by a bye"),
        ("Semi-final", "e"),
        ("Semi-final", "b, by its seed"),
        ("Final", "b, by its seed"),
    ]
    reached = [row["Reached"] for row in standings_table(ranking.standings, ranking, HEADS_UP.unit)]
    assert reached == ["Winner", "Final", "Semi-final", "Semi-final", "Quarter-final"]
    assert leader_sentence(ranking, HEADS_UP.unit).startswith("b wins the knockout by its seed, and is not shown")
