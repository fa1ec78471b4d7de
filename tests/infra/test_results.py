import json
import re

import pyarrow as pa
import pyarrow.parquet
import pytest

from sparring.infra import leaderboard, query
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
