import itertools
from collections import Counter

import duckdb
import numpy as np
import pandas as pd
import pytest

from sparring import flows
from sparring.engine import InputError
from sparring.engine.ratings.estimate import BUCKETS, Estimate, bucket_sizes
from sparring.engine.ratings.sequential import is_decided
from sparring.engine.ratings.standings import Tally
from sparring.engine.seating import carry_tables
from sparring.infra import query

CALLER = """
    class Bot:
        def act(self, view, rng):
            return "bet" if view.bet is None else "call" if view.strength > {} else "fold"
"""


def acting(body):
    return f"class Bot:\n    def act(self, view, rng):\n        {body}"


@pytest.mark.slow
def test_bad_bots_leave_a_correct_table(bot, store, tmp_path, sparring):
    for name, source in {
        "ada.py": CALLER.format(0.5),
        "=bob <b>/bot.py": CALLER.format(0.9),
        "crasher.py": acting("print('<script>'); return 1 / 0"),
        "hanger.py": acting("while True: pass"),
        "cheat.py": acting("return 5"),
        "typo.py": "def (",
        "late.py": acting("self.n = getattr(self, 'n', 0) + 1; return view.legal_actions[0] if self.n < 150 else None"),
    }.items():
        bot(source, f"class/{name}")
    report = store(
        "league",
        game="unit_war",
        entrants=str(tmp_path / "class"),
        agents=["carrot"],
        name="Term 1",
        deals=300,
        move_seconds=0.5,
    )
    statuses = {entry.agent: entry.status for entry in report.entries if entry.status != "entered"}
    assert statuses == dict.fromkeys(["cheat", "crasher", "hanger", "late"], "disqualified") | {"typo": "not entered"}
    field = [f"ada={tmp_path}/class/ada.py", f"bob={bot(CALLER.format(0.9))}", "carrot"]
    plain = flows.tournament("unit_war", field, deals=300, seed=report.seed, record=False)
    assert [row.rating for row in report.standings] == pytest.approx(list(plain.standings["rating"]))

    for name in ("all.html", "table.csv", "term.duckdb"):
        assert sparring("export", tmp_path / name, "--league", "term-1").status == 0
    page = (tmp_path / "all.html").read_text()
    assert all(
        words in page for words in ("ZeroDivisionError", "within the limit", "above the maximum", "typo.py, line 1")
    )
    assert ("<script>" in page, "&lt;script&gt;" in page, "bob <b>" in page) == (False, True, False)
    sparring("export", tmp_path / "cheat.html", "--entrant", "cheat")
    assert "ZeroDivisionError" not in (tmp_path / "cheat.html").read_text()
    table = pd.read_csv(tmp_path / "table.csv")
    assert ("'=bob <b>" in set(table["agent"]), len(table), table["rating"].min() < 0) == (True, 8, True)
    with duckdb.connect(tmp_path / "term.duckdb") as database:
        assert database.sql("SELECT count(*) FROM entries JOIN runs USING (run_id)").fetchall() == [(8,)]
    assert "File exists" in sparring("export", tmp_path / "table.csv").err


def test_a_round_replays_only_what_changed_and_keeps_the_history(bot, store):
    field = [bot(CALLER.format(0.2), "ada.py"), "carrot", "ilama", "daikon"]
    rounds = [store("league", game="unit_war", agents=field, deals=100, seed=5)]
    rounds.append(store("league", game="unit_war", agents=field))
    bot(CALLER.format(0.6), "ada.py")
    rounds.append(store("league", game="unit_war", agents=field))
    rounds.append(store("league", game="unit_war", agents=[*field[:3], "eggplant"]))
    assert [(played.round, played.replayed, played.seed) for played in rounds] == [
        (1, 6, 5),
        (2, 0, 5),
        (3, 3, 5),
        (4, 3, 5),
    ]
    assert rounds[0].standings == rounds[1].standings
    assert list(query("FROM entries WHERE agent = 'ada' ORDER BY round")["version"]) == [1, 1, 2, 2]
    for change, words in (({"seed": 6}, "cannot change"), ({"game": "unit_war(ante=0.1)"}, "another --name")):
        with pytest.raises(InputError, match=words):
            store("league", **{"game": "unit_war", "agents": field} | change)


@pytest.mark.slow
def test_with_four_seats_too(store):
    field = [f"e{n}=expert(playouts={n}, exact_tricks=0)" for n in range(1, 13)]
    first = store("league", game="schafkopf", agents=field, deals=2)
    changed = store("league", game="schafkopf", agents=["e1=rules", *field[1:]])
    assert changed.replayed == first.tables * 4 // 12
    grown = store("league", game="schafkopf", agents=["e1=rules", *field[1:], "random"])
    assert 0 < grown.replayed == grown.tables - first.tables


@pytest.mark.parametrize("seats", [2, 3, 6, 9])
def test_new_tables_always_have_a_newcomer_who_meets_everyone(seats):
    names = [f"s{n}" for n in range(30)]
    before = carry_tables(names, seats, [])
    after = carry_tables([*names[1:], "x", "y"], seats, before)
    assert {table for table in after if not {"x", "y"} & set(table)} == {table for table in before if "s0" not in table}
    assert {name for table in after if "x" in table for name in table} == {*names[1:], "x", "y"}
    sittings = Counter(itertools.chain(*after))
    assert max(sittings.values()) < 1.5 * min(sittings.values())


def test_stopping_when_decided_keeps_its_error_rate():
    """Equal players with lopsided returns, looked at after every 128 deals. A fixed interval errs far more often."""
    rng, anytime, fixed = np.random.default_rng(1), 0, 0
    for _ in range(300):
        totals = (rng.exponential(size=(60, BUCKETS)) - 1).cumsum(axis=0)
        looks = [(Tally(bucket_sizes(0, n * BUCKETS), {0: t, 1: -t}), n * BUCKETS) for n, t in enumerate(totals, 1)][1:]
        anytime += any(is_decided(*look) for look in looks)
        fixed += any(Estimate.of_ratio(tally.totals[0], tally.games).p_value < 0.05 for tally, _ in looks)
    assert anytime / 300 <= 0.05
    assert fixed / 300 > 0.2


def test_clear_pairings_stop_early_with_wider_intervals():
    options = {"deals": 50_000, "seed": 1, "record": False}
    result = flows.league("unit_war", ["eggplant", "ilama", "daikon"], until_decided=True, **options)
    games = dict(zip(result.pairs["a"] + result.pairs["b"], result.pairs["games"], strict=True))
    assert games["daikoneggplant"] <= 2048
    assert games["eggplantilama"] == 100_000
    early = result.pairs.iloc[0]
    fixed = flows.tournament("unit_war", ["daikon", "eggplant"], **options | {"deals": early["games"] // 2}).pairs.iloc[
        0
    ]
    assert early["mean"] == pytest.approx(fixed["mean"])
    assert early["ci95_low"] < fixed["ci95_low"] < fixed["ci95_high"] < early["ci95_high"] < 0


def test_the_estimate_comes_first_and_a_league_of_nobody_is_no_crash(sparring, bot):
    assert "1 of 1 tables to play: about" in sparring("league", "unit_war", "carrot", "ilama", "--no-record").err
    assert "no table" in sparring("league", "unit_war", "carrot", bot("nonsense"), "--no-record").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["carrot"], "from 2 to 100 entrants"),
        (["carot", "ilama"], "Did you mean carrot"),
        (["a/x.py", "b/x.py"], "both called x"),
        (["--entrants", "nowhere"], "cannot list the entrants"),
        (["carrot", "ilama", "--name", "../x"], "cannot name a league"),
    ],
)
def test_a_bad_league_is_refused(refused, arguments, words):
    refused(["league", "unit_war", *arguments], words)


def test_debugging_a_league_raises_at_the_first_fault(bot, sparring):
    with pytest.raises(ZeroDivisionError):
        sparring("league", "unit_war", bot(acting("return 1 / 0")), "carrot", "--debug")
