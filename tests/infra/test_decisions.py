"""The decisions table, and getting more games into it."""

import json
import re
import shutil

import duckdb
import pytest

from sparring.engine import hand_value
from sparring.infra import query
from sparring.infra.damage import DamageWarning
from sparring.infra.game_rows import replayed
from sparring.infra.runs import Run
from sparring.infra.stored_games import stored_games

HANDS = """[1]
variant = 'NT'
antes = [0, 0, 0]
blinds_or_straddles = [0.05, 0.10, 0]
min_bet = 0.10
starting_stacks = [10, inf, 10]
players = ["Ann", "Bob'); DROP TABLE games; --", "=Cy"]
actions = ['d dh p3 7c2d', 'p3 cbr 0.30', 'p1 f', 'p2 cc', 'd db KsQs9h', 'p2 cc', 'p3 cc', 'd db 4d', 'p2 cc',
    'p3 cc', 'd db 3c', 'p2 cc', 'p3 cbr 0.50', 'p2 cc', 'p2 sm KhJh', 'p3 sm -']
[2]
variant = 'FT'
[3]
variant = 'NT'
antes = [0, 0]
blinds_or_straddles = [1, 2]
min_bet = 2
starting_stacks = [50, 50]
actions = ['p2 f']
"""
FICKLE = """
    import os
    class Bot:
        def act(self, view, rng):
            return view.legal_actions[os.path.exists(TMP_PATH + "/changed")]
"""
ORDER = "ORDER BY table_id, deal, rotation, move"


def rows(sql, *parameters):
    table = query(sql, parameters)
    return table.astype(object).where(table.notna(), None).to_dict("records")


def decisions(run_id):
    return query(f"SELECT * EXCLUDE (run_id) FROM decisions WHERE run_id = ? {ORDER}", [run_id])


@pytest.fixture
def hands(tmp_path):
    (tmp_path / "hands.phhs").write_text(HANDS)
    return tmp_path / "hands.phhs"


def test_holdem_decisions_say_what_each_mover_saw(store, workspace):
    spec = {"game": "holdem(players=3, stack=[30, 60, 90])", "agents": ["equity", "check_call"], "keep_deals": 8}
    game, games = stored_games(workspace, store("tournament", **spec, deals=8, seed=1).run_id)
    found = iter(rows(f"FROM decisions {ORDER}"))
    for row in games:
        for number, action in enumerate(row["moves"]):
            state, decision = replayed(game, row, number), next(found)
            view = state.view(state.to_move)
            expected = {
                "agent": row["agents"][view.seat],
                "seat": view.seat,
                "street": view.street,
                "hand": " ".join(view.hole),
                "board": " ".join(view.board),
                "pot": view.pot,
                "to_call": view.to_call,
                "stack": view.stacks[view.seat],
                "still_in": sum(view.in_hand),
                "position": ("SB", "BB", "BTN")[view.seat],
                "action": action,
                "return": row["returns"][view.seat],
            }
            assert {key: decision[key] for key in expected} == expected
            if decision["hand_kind"] == "flush":
                assert hand_value(view.hole + view.board).category == "flush"
    assert next(found, None) is None


@pytest.mark.parametrize(
    ("game", "columns"),
    [
        ("unit_war", ["strength", "pot", "to_call"]),
        ("leduc_poker", ["hand", "board", "pot", "line"]),
        ("postflop", ["hand", "board", "street", "stack", "hand_kind"]),
        ("schafkopf(contracts=all)", ["street", "hand", "contract", "trick", "points"]),
        ("upset_downset", ["nodes"]),
        ("examples/games/pig.py", ["observation"]),
    ],
)
def test_each_game_fills_its_own_columns_and_has_statistics(store, sparring, repository, monkeypatch, game, columns):
    monkeypatch.chdir(repository)
    report = store("tournament", game=game, agents=["a=random", "b=random"], deals=3, keep_deals=3, seed=1)
    games, table = query("FROM games"), query("FROM decisions")
    assert len(table) == games["moves"].map(len).sum()
    assert table[columns].notna().all(axis=None)
    assert table["big_blind"].isna().all()
    means = {row.agent: row.mean for row in report.standings}
    players = sparring("stats", report.run_id, "--json").json["players"]
    assert {row["player"]: row["total"] / row["hands"] for row in players} == pytest.approx(means, abs=1e-6)


def test_a_users_game_is_queried_by_its_own_fields(store, repository):
    store("tournament", game=str(repository / "examples/games/pig.py"), agents=["a=random", "b=random"], deals=2)
    (first,) = rows(f"SELECT observation FROM decisions {ORDER} LIMIT 1")
    (same,) = rows(f"SELECT observation::JSON::VARCHAR AS seen FROM decisions {ORDER} LIMIT 1")
    assert json.loads(first["observation"]) == json.loads(same["seen"])


def test_imported_hands_answer_the_docs_question_about_river_bluffs(sparring, hands, repository):
    imported = sparring("decisions", hands, "--json")
    assert {key: imported.json[key] for key in ("games", "skipped", "decisions")} == {
        "games": 2,
        "skipped": 1,
        "decisions": 11,
    }
    (sql,) = re.findall(r"```sql\n(.*?)```", (repository / "docs/players.md").read_text(), re.DOTALL)
    assert [(row["agent"], row["bets"], row["bluffs"]) for row in rows(sql)] == [("=Cy", 1, 1)]
    last_call = rows("FROM decisions WHERE street = 'river' AND kind = 'call'")[0]
    expected = {"deal": 1, "hand": "Kh Jh", "hand_kind": "top pair", "stack": None, "to_call": 0.5, "return": 0.85}
    assert {key: last_call[key] for key in expected} == expected
    assert rows("SELECT deal, hand FROM decisions WHERE dealt_in = 2") == [{"deal": 3, "hand": None}]


def test_an_import_is_a_run_that_outlives_its_file_and_is_never_made_twice(sparring, hands, tmp_path):
    from_file = sparring("stats", hands, "--json").json
    run_id = sparring("decisions", hands, "--json").json["run_id"]
    assert sparring("decisions", hands.rename(tmp_path / "same.phhs"), "--json").json["run_id"] == run_id
    (tmp_path / "same.phhs").unlink()
    assert sparring("stats", run_id, "--json").json == from_file | {"run_id": run_id}
    assert len(query("FROM decisions")) == 11
    assert sparring("resume", run_id).status == 0
    for name in ("a.csv", "a.md", "a.zip", "a.html", "a.phhs"):
        ended = sparring("export", tmp_path / name, "--run", run_id)
        assert (ended.status, run_id in ended.err) == (2, True)
    assert sparring("plot", run_id).status == 2
    assert sparring("export", tmp_path / "a.duckdb", "--run", run_id).status == 0
    with duckdb.connect(tmp_path / "a.duckdb") as exported:
        assert exported.sql("SELECT count(*) FROM decisions").fetchall() == [(11,)]
    assert sparring("runs", "delete", run_id).status == 0
    assert query("FROM decisions").empty


def test_a_folder_is_read_whole_and_a_stray_file_in_it_is_counted(sparring, hands, tmp_path):
    (tmp_path / "all" / "more").mkdir(parents=True)
    shutil.copy(hands, tmp_path / "all" / "a.PHHS")
    shutil.copy(hands, tmp_path / "all" / "more" / "b.phhs")
    (tmp_path / "all" / "._a.phhs").write_bytes(b"\xff")
    (tmp_path / "all" / "c.phh").write_bytes(b"\xff")
    ended = sparring("stats", tmp_path / "all", hands.with_name("all") / "a.PHHS", "--json")
    assert (ended.json["games"], ended.json["skipped"], "c.phh is not UTF-8" in ended.err) == (4, 3, True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["stats", "nothing.phhs"], "cannot read nothing.phhs"),
        (["stats", "holdem"], "a game and an agent"),
        (["stats", "abc123"], "there is no run"),
        (["stats", "hands.phhs", "--player", "Anne"], "Did you mean Ann?"),
        (["stats", "hands.phhs", "--deals", "5"], "--deals is for a run or an agent"),
        (["stats", "hands.phhs", "--against", "random"], "are for an agent"),
        (["stats", "hands.phhs", "games.jsonl"], "hold different games"),
        (["stats", "holdem", "equity", "--deals", "9999999"], "at most 2,000,000 games"),
        (["stats", "empty"], "has no game records"),
        (["decisions", "games.jsonl"], "has no game"),
        (["review"], "you have played no game"),
    ],
)
def test_bad_subjects_name_their_cause(refused, hands, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games.jsonl").touch()
    (tmp_path / "empty").mkdir()
    refused(arguments, words)


def test_dealing_again_gives_the_games_that_the_run_would_have_kept(store, sparring, repository):
    spec = {"game": "unit_war", "agents": ["broccoli", "carrot", "random"], "deals": 300, "seed": 5}
    kept = store("tournament", **spec, keep_deals=300).run_id
    forgot = store("tournament", **spec).run_id
    asked = sparring("sql", "SELECT count(*) FROM decisions")
    assert f"sparring decisions {forgot}" in asked.err
    assert sparring("decisions", forgot, "--deals", 10, "--json").json["deals"] == 10
    assert sparring("decisions", forgot, "--json").json["deals"] == 300
    assert decisions(forgot).equals(decisions(kept))
    assert len(query("FROM games WHERE run_id = ?", [forgot])) == 3 * 2 * 2
    assert sparring("sql", "SELECT count(*) FROM decisions").err == ""


@pytest.mark.parametrize("kind", ["tournament", "league"])
def test_stats_deals_a_run_of_bots_on_fresh_deals_again_and_agrees_with_its_standings(store, sparring, bot, kind):
    coin = bot("class Bot:\n    def act(self, view, rng):\n        return rng.choice(view.legal_actions)\n")
    report = store(kind, game="kuhn_poker", agents=[f"coin={coin}", "random"], deals=40, seed=2, fresh_deals=True)
    players = sparring("stats", report.run_id, "--json").json["players"]
    expected = {row.agent: (80, pytest.approx(row.mean)) for row in report.standings}
    assert {row["player"]: (row["hands"], row["winnings"]) for row in players} == expected


def test_a_run_that_kept_no_game_is_dealt_again(store, sparring):
    run_id = store(
        "tournament", game="kuhn_poker", agents=["a=random", "b=random"], deals=9, keep_deals=0, seed=1
    ).run_id
    assert sparring("stats", run_id, "--json").json["games"] == 18


def test_a_sampled_bots_faults_are_told(sparring, bot):
    broken = bot("class Bot:\n    def act(self, view, rng):\n        return 'dance'\n")
    (note,) = sparring("stats", "kuhn_poker", f"dancer={broken}", "--deals", 5, "--no-record", "--json").json["notes"]
    assert note.startswith("The referee moved for dancer after")


def test_a_sweep_is_dealt_again(store, sparring):
    report = store("sweep", game="kuhn_poker", agent="ismcts(simulations=5)", grid={"c": [1, 2]}, deals=40, seed=2)
    players = {row["player"]: row["winnings"] for row in sparring("stats", report.run_id, "--json").json["players"]}
    assert [players[cell.agent] for cell in report.cells] == pytest.approx([cell.mean for cell in report.cells])


def test_a_bot_that_plays_otherwise_the_second_time_is_not_passed_off_as_the_run(store, sparring, bot, tmp_path):
    run_id = store("tournament", game="kuhn_poker", agents=[bot(FICKLE), "random"], deals=9, seed=2, debug=True).run_id
    (tmp_path / "changed").touch()
    ended = sparring("decisions", run_id)
    assert (ended.status, "otherwise this time" in ended.err) == (2, True)
    counted = sparring("stats", run_id, "--json").json
    assert (counted["games"], "Only the games that were kept" in counted["notes"][0]) == (4, True)


def test_damaged_rows_are_worked_out_again(store, sparring, workspace):
    run_id = store("tournament", game="unit_war", agents=["carrot", "random"], deals=30, seed=1).run_id
    sparring("decisions", run_id)
    whole, run = decisions(run_id), Run.find(workspace, run_id)
    first, second = sorted(run.decisions.iterdir())
    times = first.stat()
    first.write_bytes(b"PAR1" + bytes(100) + b"PAR1")
    shutil.copystat(next(workspace.results.glob("games/*")), first)
    assert first.stat().st_mtime_ns == times.st_mtime_ns
    second.write_bytes(b"cut short")
    assert decisions(run_id).equals(whole)
    run.later_games.write_bytes(b"cut short")
    assert "are left out" in sparring("sql", "FROM decisions").err
    assert sparring("stats", run_id, "--json").json["games"] == 60


def test_an_agents_sample_is_a_run_unless_it_is_not_recorded(sparring, workspace):
    command = ["stats", "@house_kuhn_poker", "--deals", 50, "--seed", 3, "--json"]
    passing = sparring(*command, "--no-record").json
    assert not workspace.root.exists()
    kept = sparring(*command).json
    assert [(row["player"], row["hands"]) for row in kept["players"]] == [("@house_kuhn_poker", 100), ("random", 100)]
    assert passing["players"] == kept["players"]
    assert rows("SELECT count(DISTINCT deal) AS deals FROM decisions") == [{"deals": 50}]


def test_a_damaged_file_of_a_run_without_a_job_has_a_way_out_that_works(sparring, workspace):
    run_id = sparring("stats", "@house_kuhn_poker", "--deals", 50, "--json").json["run_id"]
    (part,) = workspace.results.glob("games/*.parquet")
    part.write_bytes(b"")
    with pytest.warns(DamageWarning, match="No job can write them again, so restore the file, or remove it"):
        assert query("FROM games").empty
    part.unlink()
    assert sparring("sql", "FROM games").err == ""

    (workspace.runs / run_id / "report.json").write_text("{")
    refusal = sparring("plot", run_id).err
    assert f"`sparring runs delete {run_id}`" in refusal and "resume" not in refusal
    assert sparring("runs", "delete", run_id).status == 0


def test_the_first_releases_runs_have_decisions_and_can_be_dealt_again(released, sparring):
    moves = rows("SELECT sum(len(moves))::INT AS moves FROM games")[0]["moves"]
    assert len(query("FROM decisions")) == moves > 0
    for run in rows("FROM runs WHERE kind IN ('tournament', 'league', 'sweep') AND status = 'completed'"):
        assert sparring("decisions", run["run_id"], "--deals", 3, "--json").json["deals"] == 3


def test_a_workspace_that_cannot_be_written_has_its_decisions_too(store, workspace, monkeypatch):
    run_id = store("tournament", game="unit_war", agents=["carrot", "random"], deals=5, seed=1).run_id
    with monkeypatch.context() as patch:
        patch.setattr("sparring.infra.decisions.os.access", lambda *_: False)
        unkept = decisions(run_id)
    assert not Run.find(workspace, run_id).decisions.exists()
    assert len(unkept) >= 4
    assert decisions(run_id).equals(unkept)
