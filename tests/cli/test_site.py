"""The site for students, and the marks."""

import base64
import csv
import html
import json
import re
import shutil
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

from sparring.cli.own_seat import choose_hands
from sparring.cli.redaction import public_names, without_folders
from sparring.infra.game_rows import replayed
from sparring.infra.runs import Run
from sparring.infra.stored_games import stored_games

SECRETS = '''
class Secrets:
    """Each seat gets a long number that only it sees, and makes one hidden move."""

    seats = 2

    def start(self):
        return None, ()

    def to_move(self, state):
        return "chance" if state[0] is None else len(state[1]) if len(state[1]) < 2 else None

    def draw(self, state, rng):
        return rng.integers(10**11, 10**12, 2).tolist()

    def legal_actions(self, state):
        return [f"move{state[0][len(state[1])]}"]

    def apply(self, state, action):
        return (action, ()) if state[0] is None else (state[0], (*state[1], action))

    def observe(self, state, seat):
        return state[0][seat]

    def returns(self, state):
        return [1, -1] if state[0][0] > state[0][1] else [-1, 1]
'''
CRASHER = """
import json
class Bot:
    def act(self, view, rng):
        print("<b>crasher speaks</b>")
        return json.loads("crasher's own line")
"""
SEED = 1_987_654_321


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def readable(path):
    """Give a page's text, with that of its pictures and downloads."""
    return re.sub(r"base64,([\w+/=]+)", lambda found: base64.b64decode(found[1]).decode(), path.read_text())


@pytest.fixture
def export(sparring, tmp_path, monkeypatch):
    """Export the site, and give each entrant's page. Charts are slow to draw, and other tests draw them."""
    monkeypatch.setattr("sparring.cli.handout.to_images", lambda *_: {})

    def run(*options):
        ended = sparring("export", f"{tmp_path}/site/", *options)
        run.ended = ended
        assert ended.status == 0, ended.err
        addresses, run.marks = re.findall(r"(?:from|are in) (.*\.csv)", ended.out)
        return {row["agent"]: tmp_path / "site" / row["address"].rpartition("/")[2] for row in rows_of(addresses)}

    return run


@pytest.mark.slow
def test_each_page_has_only_its_own_entrants_secrets(store, export, bot, sparring, workspace, tmp_path):
    bot(SECRETS, "secrets.py")
    bot(
        "class Bot:\n    def act(self, view, rng):\n        print('ada speaks'); return view.legal_actions[0]",
        "c/ada.py",
    )
    bot(CRASHER, "c/crasher.py")
    bot(CRASHER, "c/twin.py")
    bot("", "c/lost/a.py")
    bot("", "c/lost/b.py")
    game_file = str(tmp_path / "secrets.py")
    agents = [f"{name}={tmp_path}/c/{name}.py" for name in ("ada", "crasher", "twin")] + [f"lost={tmp_path}/c/lost/"]
    report = store("league", game=game_file, agents=[*agents, "random"], name="term", deals=4, seed=SEED)
    pages = export("--league", "term")
    assert "will play again" in export.ended.err
    assert set((tmp_path / "site").iterdir()) == {tmp_path / "site" / "index.html", *pages.values()}
    assert all(re.fullmatch(r"[0-9a-f]{32}\.html", path.name) for path in pages.values())

    texts = {name: readable(path) for name, path in (pages | {"index": tmp_path / "site" / "index.html"}).items()}
    game, rows = stored_games(workspace, report.run_id)
    for name, text in texts.items():
        assert ('content="noindex' in text, 'content="no-referrer"' in text) == (True, True)
        forbidden = [str(SEED), str(tmp_path), sys.base_prefix + "/", "<b>crasher", *(p.stem for p in pages.values())]
        assert [words for words in forbidden if words in text] == []
        assert ("ada speaks" in text) == (name == "ada")
        assert ("own line" in text) == ("crasher speaks" in text) == (name in ("crasher", "twin"))
        for row in rows:
            numbers = replayed(game, row).position[0]
            assert sum(str(number) in text for number in numbers) <= (name not in ("index", "lost"))
    first = replayed(game, rows[0]).position[0]
    assert any(str(number) in texts["ada"] for number in first)
    assert ("crasher.py" in texts["twin"], "twin.py" in texts["crasher"]) == (False, False)
    assert ("disqualified" in texts["twin"], "does not count" in texts["twin"]) == (True, True)
    assert ("not entered" in texts["lost"], "disqualified" in texts["index"]) == (True, False)

    download = re.search(r'download="fault-1.json" href="[^"]*base64,([^"]*)"', pages["twin"].read_text())[1]
    (tmp_path / "fault.json").write_bytes(base64.b64decode(download))
    again = sparring("check", game_file, tmp_path / "c/twin.py", "--view", tmp_path / "fault.json", "--json")
    assert json.loads(again.out)["fault"]["message"] in html.unescape(texts["twin"])


@pytest.fixture
def league(store):
    def play(*agents, name="term"):
        return store("league", game="unit_war", agents=list(agents), name=name, deals=20, seed=SEED)

    return play


@pytest.mark.slow
def test_the_next_round_keeps_the_addresses_and_other_files(league, export, workspace, tmp_path):
    league("carrot", "ilama", "daikon")
    before = export("--league", "term")
    (tmp_path / "site" / "CNAME").write_text("mine")
    report = league("carrot", "ilama", "random")
    told = report.model_copy(update={"final": True, "safeguards": ["Bots ran in a <sandbox>."]})
    Run.find(workspace, report.run_id).report.write_text(told.model_dump_json())
    after = export("--league", "term", "--url", "https://example.edu/term/")
    assert (before.items() < after.items(), (tmp_path / "site" / "CNAME").read_text()) == (True, "mine")
    assert "absent" in after["daikon"].read_text()
    for page in (tmp_path / "site" / "index.html", after["carrot"]):
        assert all(words in page.read_text() for words in ("round 2", "This is the final", "in a &lt;sandbox&gt;."))
    addresses = rows_of(Path(export.marks).with_name("addresses.csv"))
    assert addresses[0] == {"agent": "carrot", "address": f"https://example.edu/term/{after['carrot'].name}"}


@pytest.mark.slow
def test_a_site_replaces_nothing_but_its_own_pages(league, export, sparring, workspace, tmp_path):
    league("carrot", "ilama")
    league("carrot", "ilama", name="other")
    pages = export("--league", "term")
    contents = {path: path.read_bytes() for path in (tmp_path / "site").iterdir()}
    assert "not from an earlier export" in sparring("export", tmp_path / "site", "--league", "other").err
    assert {path: path.read_bytes() for path in (tmp_path / "site").iterdir()} == contents
    pages["ilama"].write_text("mine")
    assert (sparring("export", tmp_path / "site", "--league", "term").status, pages["ilama"].read_text()) == (2, "mine")
    assert "apart from the workspace" in sparring("export", f"{tmp_path}/", "--league", "term").err
    shutil.rmtree(tmp_path / "site")
    assert not set(export("--league", "other").values()) & set(pages.values())
    (workspace.root / "sites" / "league-other" / "key").write_bytes(b"")
    assert "key is damaged" in sparring("export", tmp_path / "site", "--league", "other").err


@pytest.mark.slow
def test_a_tournaments_site_names_no_folder_and_warns_of_nothing(store, export, bot, tmp_path):
    spec = bot("class Bot:\n    def act(self, view, rng):\n        return 'call'", "my class/ada.py")
    store("tournament", game="kuhn_poker", agents=[spec, "random"], deals=4)
    pages = export()
    assert (set(pages), export.ended.err) == ({"ada.py:Bot", "random"}, "")
    assert all(str(tmp_path) not in readable(page) for page in (tmp_path / "site").iterdir())
    assert "against ada.py:Bot, in seat" in pages["random"].read_text()


@pytest.mark.slow
def test_a_fault_in_observe_has_its_returns_even_if_no_view_was_stored(store, export, bot, workspace):
    spec = bot("class Bot:\n    def act(self, view, rng): return 'call'\n    def observe(self, view, returns): 1 / 0")
    store("tournament", game="kuhn_poker", agents=[f"ada={spec}", "random"], deals=2, seed=1)
    page = export()["ada"].read_text()
    saved = json.loads(html.unescape(re.search(r'<pre class="view">(.*?)</pre>', page)[1]))
    assert (saved["view"]["legal_actions"], sum(saved["returns"]), min(saved["returns"]) < 0) == ([], 0, True)
    (part,) = (workspace.results / "faults").glob("*.parquet")
    pyarrow.parquet.write_table(pyarrow.parquet.read_table(part).drop_columns("view"), part)
    assert export()["ada"].read_text() == page


def test_a_deal_is_shown_from_the_seat_that_a_fault_has_shown():
    rows = [
        {"table_id": table, "seed": 1, "deal": deal, "agents": agents}
        for table, other in enumerate(["bob", "cy"])
        for deal in (0, 1)
        for agents in (["ada", other], [other, "ada"])
    ]
    chosen = choose_hands(rows, "ada", {(1, 0): 1})
    assert sorted((row["table_id"], row["deal"], seat) for row, seat in chosen) == [
        (0, 0, 1), (0, 1, 1), (1, 0, 1), (1, 1, 1),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/ann/it's my class/ada needs a bot.py", "ada needs a bot.py"),
        ('File "/opt/a b/site-packages/numpy/core.py", line 1', 'File "numpy/core.py", line 1'),
        ("/a/b/x.py and ~/c/y.py and ../../d/z.py", "x.py and y.py and z.py"),
        ("No such file: '/tmp/bot-1/notes.txt'", "No such file: 'notes.txt'"),
        ("pot / 2 / 3, 1/2/3, lib/a/b.py, https://example.edu/a/b, </b></i>", None),
    ],
)
def test_paths_lose_their_folders(text, shown):
    assert without_folders(text) == (shown or text)


def test_labels_that_would_be_alike_are_numbered():
    assert public_names(["/a/bot.py", "/b/bot.py", "bot.py"]) == {"/a/bot.py": "bot.py #2", "/b/bot.py": "bot.py #3"}


@pytest.mark.slow
def test_the_marks_have_units_and_the_same_columns_when_nobody_is_ranked(store, sparring, bot, tmp_path):
    broken = "typo=" + bot("def (", "typo.py")
    store("league", game="holdem", agents=["check_fold", "all_in", broken], deals=10, seed=1)
    sparring("export", tmp_path / "first.csv", "--league", "holdem")
    store("league", game="holdem", agents=["all_in", broken])
    sparring("export", tmp_path / "second.csv", "--league", "holdem")
    first, second = rows_of(tmp_path / "first.csv"), rows_of(tmp_path / "second.csv")
    assert list(first[0]) == list(second[0])
    assert " elo_ci95_high version status reason fault_rate " in " ".join(first[0])
    columns = ("agent", "status", "rank", "games", "ranked entrants", "mean (bb/100)", "faults (% of moves)")
    assert [[row[name] for name in columns] for row in first + second] == [
        ["all_in", "entered", "1", "20", "2", "75.0", "0.0"],  # it takes both blinds in turn: 1.5 chips a hand
        ["check_fold", "entered", "2", "20", "2", "-75.0", "0.0"],
        ["typo", "not entered", "", "", "2", "", ""],
        ["all_in", "entered", "", "", "0", "", "0.0"],
        ["typo", "not entered", "", "", "0", "", ""],
    ]
