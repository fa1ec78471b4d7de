import json
import re
import shutil
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from sparring.engine.games.registry import make_game
from sparring.engine.ratings.estimate import BUCKETS
from sparring.engine.ratings.standings import rank
from sparring.engine.ratings.tally import Tally
from sparring.infra import leaderboard, query, results
from sparring.infra.damage import DamageWarning
from sparring.infra.leaderboard import list_pools, pooled_ranking
from sparring.infra.tables import RUNS, TABLES


@pytest.mark.parametrize(
    ("game", "agents"), [("unit_war", ["ilama", "carrot", "daikon"]), ("schafkopf", ["rules", "random"])]
)
def test_the_leaderboard_of_one_run_is_its_table(store, game, agents):
    report = store("tournament", game=game, agents=agents, deals=700, seed=1)
    board = leaderboard(game)
    assert list(board["agent"]) == [row.agent for row in report.standings]
    assert list(board["rating_ci95_low"]) == pytest.approx([row.rating_ci95[0] for row in report.standings])
    assert list(board["mean"]) == pytest.approx([row.mean for row in report.standings])


def test_the_same_games_count_once_and_new_ones_add_up(store):
    def games():
        return leaderboard("unit_war").set_index("agent")["games"].to_dict()

    store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=1000, seed=1)
    store("tournament", game="unit_war", agents=["ilama", "carrot", "twin=carrot"], deals=400, seed=1)
    store("tournament", game="unit_war", agents=["carrot"], against="ilama", deals=1000, seed=1)
    assert games() == {"carrot": 2000, "ilama": 2000}
    store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=500, seed=2)
    store("tournament", game="unit_war", agents=["carrot", "daikon"], deals=100, seed=2)
    assert games() == {"carrot": 3200, "ilama": 3000, "daikon": 200}


def test_different_identities_are_never_pooled(store, workspace):
    store("tournament", game="unit_war", agents=["x=daikon", "carrot"], deals=10)
    store("tournament", game="unit_war", agents=["x=daikon(bet=1)", "carrot"], deals=10)
    store("tournament", game="unit_war(ante=0.5)", agents=["ilama", "carrot"], deals=10)
    store("tournament", game="schafkopf", agents=["rules"], against="random", deals=10)
    assert set(leaderboard("unit_war")["agent"]) == {"carrot", "x [daikon#v1]", "x [daikon(bet=1)#v1]"}
    assert leaderboard("schafkopf").empty
    assert [row.agent for row in pooled_ranking(workspace, list_pools(workspace)[0]).standings] == ["rules"]


def slow_standings(game):
    """Pool the stored tables one row at a time, and give each identity's standing."""
    longest = {}
    for _, seats in query("FROM seats").groupby(["run_id", "table_id"]):
        key = seats["seed"].iloc[0], seats["lineup"].iloc[0]
        is_longer = key not in longest or seats["deals"].iloc[0] > longest[key]["deals"].iloc[0]
        if is_longer and seats["identity"].nunique() > 1:
            longest[key] = seats
    identities = sorted({identity for seats in longest.values() for identity in seats["identity"]})
    buckets = query("FROM buckets").groupby(["run_id", "table_id", "agent"])
    tallies = defaultdict(lambda: Tally(np.zeros(BUCKETS), defaultdict(lambda: np.zeros(BUCKETS))))
    for (_, lineup), seats in longest.items():
        for seat in seats.itertuples():
            seats_of_twins = seats["seats"][seats["identity"] == seat.identity].sum()
            for row in buckets.get_group((seat.run_id, seat.table_id, seat.agent)).itertuples():
                tallies[lineup].games[row.bucket] += row.games / len(seats)
                tallies[lineup].totals[identities.index(seat.identity)][row.bucket] += row.total / seats_of_twins
    for tally in tallies.values():
        tally.games[:] = tally.games.round()
    return {row.agent: row for row in rank(make_game(game), identities, list(tallies.values())).standings}


@pytest.mark.parametrize(
    ("game", "agents"),
    [
        ("unit_war", ["carrot", "ilama", "twin=carrot", "daikon"]),
        ("schafkopf", ["rules", "random", "twin=rules"]),
    ],
)
def test_the_leaderboard_is_what_adding_up_each_row_gives(store, game, agents):
    store("tournament", game=game, agents=agents, deals=150, seed=1)
    store("tournament", game=game, agents=agents[:2], deals=200, seed=1)
    store("tournament", game=game, agents=agents[:3], deals=30, seed=2)
    expected = slow_standings(game)
    board = leaderboard(game)
    assert list(board["identity"]) == list(expected)
    for found, row in zip(board.itertuples(), expected.values(), strict=True):
        assert (found.games, found.mean, found.ci95_low) == pytest.approx((row.games, row.mean, row.ci95[0]))
        assert (found.rating, found.rating_ci95_low) == pytest.approx((row.rating, row.rating_ci95[0]))


@pytest.mark.parametrize("table", ["seats", "buckets"])
@pytest.mark.parametrize("harm", ["cut", "overwritten"])
def test_a_damaged_part_costs_the_leaderboard_only_its_own_run(store, workspace, table, harm):
    store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=10, seed=1)
    before = leaderboard("unit_war")
    longer = store("tournament", game="unit_war", agents=["carrot", "ilama", "daikon"], deals=20, seed=1)
    part = workspace.results / table / f"{longer.run_id}-all.parquet"
    content = part.read_bytes()
    part.write_bytes(content[:-1] if harm == "cut" else b"\xff" * 900 + content[900:])
    with pytest.warns(DamageWarning, match=f"{part.name} is damaged"):
        assert leaderboard("unit_war").equals(before)


@pytest.mark.filterwarnings("ignore::sparring.infra.damage.DamageWarning")
def test_a_question_goes_on_past_damage_in_one_table_after_another(store, workspace):
    run_id = store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=10).run_id
    tables = ("standings", "pairs")
    for table in tables:
        part = workspace.results / table / f"{run_id}-all.parquet"
        part.write_bytes(b"\xff" * 900 + part.read_bytes()[900:])
    answers = results.ask(workspace, lambda connection: [connection.table(table).fetchall() for table in tables])
    assert answers == [[], []]


@pytest.mark.parametrize("name", ["a*", "a?", "a[b]", "it's", "a\\b", "a\\[b]", "game=x"])
def test_the_leaderboard_reads_a_workspace_of_any_name(store, workspace, tmp_path, name):
    store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=10)
    for copy in (name, "ab"):
        shutil.copytree(workspace.root, tmp_path / "copies" / copy)
    assert leaderboard("unit_war", workspace=tmp_path / "copies" / name).equals(leaderboard("unit_war"))


def test_the_leaderboard_pools_released_parts_with_new_ones(store, workspace, repository):
    shutil.copytree(repository / "tests" / "data" / "format-1", workspace.root)
    before = leaderboard("unit_war")
    store("tournament", game="unit_war", agents=list(before["agent"]), deals=10, seed=99)
    assert leaderboard("unit_war")["games"].sum() == before["games"].sum() + 40


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        ("SELECT games, faults FROM standings", ["standings"]),
        ("FROM pairs a JOIN pairs b USING (run_id) JOIN runs USING (run_id)", ["pairs", "runs"]),
        ("FROM query_table('se' || 'ats')", ["seats"]),
        ("PIVOT seats ON agent USING sum(deals) GROUP BY run_id", ["seats"]),
        ("SHOW TABLES", []),
        ("DESCRIBE games", []),
        ("FROM information_schema.columns WHERE table_name = 'curves'", []),
    ],
)
def test_a_query_reads_only_the_tables_that_it_scans(store, monkeypatch, sql, tables):
    store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=10)
    listed = []
    sound_parts = results.sound_parts
    list_runs = results.list_runs
    monkeypatch.setattr(results, "sound_parts", lambda place, table: listed.append(table) or sound_parts(place, table))
    monkeypatch.setattr(results, "list_runs", lambda place: listed.append("runs") or list_runs(place))
    assert not query(sql).empty
    assert sorted(listed) == tables


@pytest.mark.filterwarnings("error::sparring.infra.damage.DamageWarning")
def test_a_query_never_meets_damage_in_other_tables_or_in_records(store, workspace):
    store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=10)
    for path in [*workspace.results.glob("*/*.parquet"), *workspace.runs.glob("*/run.json")]:
        if path.parent.name != "standings":
            path.write_bytes(b"")
    assert len(query("FROM standings")) == 2


def test_an_empty_workspace_has_typed_tables_and_stays_absent(workspace, sparring):
    assert query("SELECT avg(mean) AS m, count(*) AS n FROM standings")["n"][0] == 0
    assert {row["name"] for row in sparring("sql", "SHOW TABLES", "--json").json["rows"]} == {"runs", *TABLES}
    assert sparring("sql", "SELECT sum(x) AS a, 1.5 AS a, 'nan'::DOUBLE AS n FROM range(3) t(x);", "--json").json[
        "rows"
    ] == [{"a": 3, "a_1": 1.5, "n": None}]
    assert not workspace.root.exists()


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("DELETE FROM runs", "read-only"),
        ("SELECT 1; DROP VIEW runs", "read-only"),
        ("COPY runs TO '{folder}/out.csv'", "read-only"),
        ("SET enable_external_access = true", "read-only"),
        ("", "read-only"),
        ("CREATE TABLE t AS PIVOT runs ON kind", "read-only"),
        ("COPY (PIVOT runs ON kind) TO '{folder}/out.csv'", "read-only"),
        ("FROM read_text('{folder}/note.txt')", "disabled"),
        ("SELEC 1", "syntax error"),
        ("FROM standing", "The tables are"),
    ],
)
def test_sql_only_reads_the_results(refused, tmp_path, sql, words):
    (tmp_path / "note.txt").write_text("mine")
    refused(["sql", sql.format(folder=tmp_path)], words)
    assert not (tmp_path / "out.csv").exists()


def test_every_column_is_documented(repository):
    sections = re.split(r"^## ", (repository / "docs" / "tables.md").read_text(), flags=re.MULTILINE)
    for name, schema in {"runs": RUNS, **TABLES}.items():
        text = sections[0] + next(section for section in sections if section.startswith(f"`{name}`"))
        assert [column for column in schema.names if f"`{column}`" not in text] == [], name


def test_a_workspace_from_a_newer_release_is_refused(workspace, sparring):
    workspace.create()
    (workspace.root / "workspace.json").write_text(json.dumps({"format": 99}))
    assert "needs a newer Sparring" in sparring("runs").err


@pytest.mark.parametrize(
    ("sql", "row"),
    [
        ("SELECT 'infinity'::timestamp AS t", {"t": "infinity"}),
        ("SELECT '-infinity'::timestamptz AS t", {"t": "-infinity"}),
        ("SELECT ['infinity'::date] AS t, DATE '2020-01-02' AS d", {"t": "[infinity]", "d": "2020-01-02"}),
        ("SELECT DATE '12020-01-02' AS d", {"d": "12020-01-02"}),
        ("SELECT union_value(a := 1) AS u", {"u": 1}),
        ("PIVOT (SELECT 'é' AS k, 2 AS v) ON k USING max(v); -- ;", {"é": 2}),
        ("WITH t AS (SELECT 'a' AS k) FROM (PIVOT t ON k)", {"a": 1}),
    ],
)
def test_sql_answers_any_query(sparring, tmp_path, sql, row):
    assert sparring("sql", sql, "--json").json["rows"] == [row]
    for command in (["sql", sql], ["export", tmp_path / "rows.csv", "--sql", sql]):
        assert sparring(*command).status == 0


def test_sql_works_out_only_the_rows_that_it_prints(sparring):
    ended = sparring("sql", "SELECT range * 1510.0::DOUBLE AS n FROM range(1_000_000_000_000)")
    assert (ended.out.split()[-1], "the first 1,000 rows" in ended.err) == ("1508490", True)


def test_released_columns_keep_their_places_and_types(repository):
    for part in (repository / "tests" / "data" / "format-1" / "results").glob("*/*.parquet"):
        released = pyarrow.parquet.read_schema(part)
        assert pa.schema(list(TABLES[part.parent.name])[: len(released)]).equals(released), part
