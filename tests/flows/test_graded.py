"""Competitions that carry marks: fresh deals, rankings that cannot be farmed, and a time bank."""

import zipfile

import pandas as pd
import pytest

from sparring import flows
from sparring.charts.bracket import bracket_chart
from sparring.charts.style import to_images
from sparring.flows.jobs import fresh_deals
from sparring.infra import query
from sparring.infra.leagues import LeagueFolder

CALLER = """
    class Bot:
        def act(self, view, rng):
            return "bet" if view.bet is None else "call" if view.strength > {} else "fold"
"""


@pytest.fixture(autouse=True)
def seeded_secret(monkeypatch, request):
    """Make each test's first secret a fixed one. Later ones differ, so a test fails if one is drawn again."""
    secrets = (f"{number:x}".rjust(32, "5") for number in range(1000))
    monkeypatch.setattr(fresh_deals, "new_secret", lambda: next(secrets))


def seeds_by_table(report):
    rows = query("SELECT list_sort(agents) AS names, seed FROM games WHERE run_id = ? AND deal = 0", [report.run_id])
    return {tuple(names): seed for names, seed in zip(rows["names"], rows["seed"], strict=True)}


def test_a_secret_has_128_bits(monkeypatch):
    monkeypatch.undo()
    drawn = [int(fresh_deals.new_secret(), 16) for _ in range(64)]
    assert (max(drawn).bit_length(), len(set(drawn))) == (128, 64)


def test_fresh_deals_stay_incremental_and_no_version_meets_an_earlier_ones_deals(bot, store):
    field = [bot(CALLER.format(0.2), "ada.py"), "carrot", "ilama"]
    rounds = [store("league", game="unit_war", agents=field, deals=20, seed=5, fresh_deals=True)]
    rounds.append(store("league", game="unit_war", agents=field))
    bot(CALLER.format(0.6), "ada.py")
    rounds.append(store("league", game="unit_war", agents=field))
    rounds.append(store("league", game="unit_war", agents=field, deals=30))
    rounds.append(store("league", game="unit_war", agents=field, final=True))
    rounds.append(store("league", game="unit_war", agents=field, final=True))
    assert [played.replayed for played in rounds] == [3, 0, 2, 3, 3, 3]
    assert rounds[0].standings == rounds[1].standings
    seeds = [seeds_by_table(played) for played in rounds]
    assert seeds[2]["carrot", "ilama"] == seeds[0]["carrot", "ilama"]
    assert len({seed for tables in seeds for seed in tables.values()} - {5}) == 3 + 2 + 3 + 3 + 3


def test_a_final_has_unseen_deals_even_in_a_league_that_keeps_its_own(store):
    options = {"game": "unit_war", "agents": ["carrot", "ilama"]}
    rounds = [store("league", **options, deals=20, seed=5), store("league", **options, final=True)]
    rounds.append(store("league", **options))
    assert [seeds_by_table(played)["carrot", "ilama"] == 5 for played in rounds] == [True, False, True]
    assert [(played.final, played.replayed) for played in rounds] == [(False, 1), (True, 1), (False, 0)]


def test_a_damaged_secret_costs_only_a_replay(store, workspace):
    options = {"game": "unit_war", "agents": ["carrot", "ilama"]}
    store("league", **options, deals=20, fresh_deals=True)
    (workspace.leagues / "unit_war" / "secret.json").write_text('{"secret": ""}')
    with pytest.warns(UserWarning, match="every table is played again"):
        assert store("league", **options).replayed == 1
    assert store("league", **options).replayed == 0


@pytest.mark.filterwarnings("error")
def test_graded_stands_for_its_settings_and_a_league_keeps_them(sandboxed, store, workspace):
    def settings(**options):
        store("league", game="unit_war", agents=["carrot", "ilama"], deals=4, **options)
        stored = LeagueFolder(workspace, "unit_war").rounds()[-1].settings
        return [stored[key] for key in ("sandbox", "fresh_deals", "rank_by", "time_bank")]

    assert settings() == [False, False, "rating", None]
    assert settings(graded=True) == [True, True, "matches", 10]
    assert settings(time_bank=30, rank_by="runoff") == [True, True, "runoff", 30]
    assert settings(sandbox=False) == [False, True, "runoff", 30]
    assert settings(graded=True) == [True, True, "runoff", 30]
    crowded = flows.league("schafkopf", ["rules", "random"], graded=True, deals=2, record=False)
    assert (crowded.ranked_by, crowded.notes) == ("runoff", [])


def test_a_league_says_in_one_line_what_it_is_open_to(sandboxed, sparring):
    league = ["league", "unit_war", "carrot", "ilama", "--deals", 4, "--no-record"]
    assert "open to bots that learn the deals, read your files, farm a weak entrant or stall" in sparring(*league).out
    assert "open to bots that farm a weak entrant;" in sparring(*league, "--graded", "--rank-by", "rating").out
    graded = sparring(*league, "--graded", "--seed", 123456).out
    assert all(words in graded for words in ("Ranked by matches", "its own deals", "sandbox", "10 s for each match"))
    assert not any(words in graded for words in ("open to", "123456"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("league unit_war carrot ilama --rank-by luck", "'rating', 'runoff', 'matches' or 'knockout'"),
        ("league schafkopf rules random --rank-by knockout", "needs two seats"),
        ("league unit_war carrot ilama --graded --debug", "cannot go with --sandbox"),
        ("tournament unit_war carrot --against ilama --rank-by runoff", "do not meet"),
    ],
)
def test_settings_that_cannot_go_together_are_refused(refused, arguments, words):
    refused(arguments.split(), words)


@pytest.mark.parametrize("kind", ["league", "tournament"])
def test_a_knockout_plays_each_round_on_new_deals_and_stores_its_bracket(store, kind):
    field = ["broccoli", "carrot", "daikon", "eggplant", "ilama"]
    report = store(kind, game="unit_war", agents=field, deals=2000, seed=1, rank_by="knockout")
    seeding = flows.tournament("unit_war", field, deals=2000, seed=1, rank_by="matches", record=False)
    seeds = {tie.a: tie.a_seed for tie in report.bracket} | {tie.b: tie.b_seed for tie in report.bracket if tie.b}
    assert sorted(seeds, key=seeds.get) == list(seeding.standings["agent"])
    assert report.standings[0].agent == report.bracket[-1].winner
    assert query("SELECT count(DISTINCT seed) AS seeds FROM games")["seeds"][0] == 4
    assert list(query("SELECT winner FROM bracket")["winner"]) == [tie.winner for tie in report.bracket]
    picture = to_images({"bracket": bracket_chart(report, report.units)}, ".svg")["bracket"].decode()
    assert all(f"({seed}) {name}" in picture for name, seed in seeds.items())
    final = report.bracket[-1]
    (seed,) = query("SELECT DISTINCT seed FROM games WHERE table_id = 13")["seed"]
    again = flows.tournament("unit_war", [final.a, final.b], deals=2000, seed=seed, record=False)
    assert final.mean == pytest.approx(again.standings.set_index("agent")["mean"][final.a])


SLEEPER = """
    import time

    class Bot:
        def __init__(self):
            time.sleep({start})

        def act(self, view, rng):
            time.sleep({move})
            return view.legal_actions[0]
"""


@pytest.mark.slow
@pytest.mark.parametrize(("start", "move"), [(0, 0.9), (0.9, 0)], ids=["slow moves", "slow start"])
def test_a_bot_that_uses_up_its_time_bank_is_out(bot, start, move):
    field = [bot(SLEEPER.format(start=start, move=move), "slow.py"), "carrot", "ilama"]
    result = flows.league("unit_war", field, time_bank=0.8, record=False)
    assert list(result.standings["agent"].sort_values()) == ["carrot", "ilama"]
    entry = result.entries.set_index("agent").loc["slow"]
    assert entry["status"] == ("disqualified" if move else "not entered")
    assert "time bank" in (result.faults["message"][0] if move else entry["reason"])


@pytest.mark.slow
def test_the_estimate_names_slow_bots(bot, monkeypatch, sparring):
    monkeypatch.setattr("sparring.flows.jobs.round_time._WORTH_NAMING_SECONDS", 0.01)
    field = [bot(SLEEPER.format(start=0, move=0.01), "slow.py"), "carrot"]
    estimate = sparring("league", "unit_war", *field, "--deals", 8, "--no-record").err
    assert "Slow: slow (0.0" in estimate
    assert "carrot" not in estimate


def test_the_secret_stays_in_the_workspace_and_a_bundle_repeats_without_it(served, sparring, tmp_path, monkeypatch):
    field = ["carrot", "daikon", "ilama"]
    flows.league("unit_war", field[:2], name="secretive", deals=50, fresh_deals=True)
    result = flows.league("unit_war", field, name="secretive", rank_by="knockout")
    secret = LeagueFolder(served, "secretive").secret()
    files = [path for path in served.root.rglob("*") if path.is_file()]
    assert {path.name for path in files if secret.encode() in path.read_bytes()} == {"secret.json", "pins.json"}

    assert sparring("export", tmp_path / "bundle.zip", "--run", result.run_id).status == 0
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        assert not any(secret.encode() in bundle.read(name) for name in bundle.namelist())
    monkeypatch.setenv("SPARRING_WORKSPACE", str(tmp_path / "reviewer"))
    assert sparring("run", tmp_path / "bundle.zip", "--json").json["matches"]


def test_a_tournament_takes_a_download_and_leaves_out_what_does_not_load(sandboxed, bot, store, sparring, tmp_path):
    for name, source in {"ada": CALLER.format(0.2), "bob": CALLER.format(0.8), "typo": "def ("}.items():
        bot(source, f"class/{name}.py")
    options = {"game": "unit_war", "entrants": str(tmp_path / "class"), "deals": 20}
    against = store("tournament", **options, against="carrot", graded=True)
    assert (against.ranked_by, {row.agent for row in against.standings}) == ("rating", {"ada", "bob"})
    report = store("tournament", **options, agents=["carrot"], graded=True)
    assert (report.ranked_by, len(report.standings)) == ("matches", 3)
    assert sparring("export", tmp_path / "marks.csv", "--run", report.run_id).status == 0
    marks = pd.read_csv(tmp_path / "marks.csv").set_index("agent")
    assert (marks["status"]["typo"], marks["points"].sum()) == ("not entered", 3)
    assert sparring("export", f"{tmp_path}/site/", "--run", report.run_id).status == 0
    assert sum("typo.py, line 1" in page.read_text() for page in (tmp_path / "site").rglob("*.html")) == 1


def test_a_game_full_of_faults_keeps_one_view(bot, store):
    broken = bot("class Bot:\n    def act(self, view, rng):\n        return None")
    store("tournament", game="schafkopf", agents=[broken], against="random", deals=2)
    games = query("SELECT count(*) AS faults, count_if(view != '') AS views FROM faults GROUP BY deal, rotation")
    assert (set(games["faults"]), set(games["views"])) == ({8}, {1})


def test_check_never_runs_a_sandboxed_file_as_a_learner(sandboxed, refused, repository):
    refused(["check", "kuhn_poker", repository / "examples/learners/q_learning.py", "--sandbox"], "a method act")
