"""Bundles, repeated in a workspace that does not exist, after the author's files have gone."""

import json
import shutil
import zipfile

import pytest

from sparring import flows

BOT = "class Bot:\n    def act(self, view, rng):\n        return rng.choice(view.legal_actions)"
CHAIN = """
game = "unit_war"

[[jobs]]
kind = "evolve"
name = "bundled"
continue = true
population = 8
minutes = 0.004

[[jobs]]
kind = "gate"
agent = "@bundled"
deals = 500
panel_deals = 100

[[jobs]]
kind = "tournament"
agents = ["@bundled:*", "models:/bundled@champion", "carrot"]
deals = 100
"""


@pytest.fixture
def export(sparring, tmp_path, monkeypatch):
    """Export a run, and leave the author's workspace for an empty one."""

    def write(run_id):
        ended = sparring("export", tmp_path / "bundle.zip", "--run", run_id)
        assert ended.status == 0, ended.err
        monkeypatch.setenv("SPARRING_WORKSPACE", str(tmp_path / "reviewer"))
        return tmp_path / "bundle.zip"

    yield write
    assert not (tmp_path / "reviewer").exists()


def rewritten(path, change):
    """Edit a bundle's manifest and its other files in place."""
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(files["bundle.json"])
    change(manifest, files)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (files | {"bundle.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


def test_a_night_of_a_chain_is_repeated_long_after_and_needs_no_trust(served, sparring, export, tmp_path):
    (tmp_path / "chain.toml").write_text(CHAIN)
    nights = [sparring("run", tmp_path / "chain.toml", "--json").json["jobs"] for _ in range(2)]
    flows.evolve("unit_war", name="bundled", continue_=True, epochs=3)  # by now that night's first state is gone
    repeated = sparring("run", export(nights[1][1]["run_id"]), "--json").json
    assert (repeated["matches"], repeated["differences"]) == (True, [])
    assert [job["kind"] for job in repeated["jobs"]] == ["evolve", "gate", "tournament"]
    assert repeated["jobs"][0]["epochs"] == nights[1][0]["epochs"]
    assert repeated["jobs"][2]["standings"] == nights[1][2]["standings"]


def test_code_runs_only_with_trust(store, sparring, export, repository, tmp_path):
    own = shutil.copytree(repository / "examples", tmp_path / "own")
    learner = own / "learners" / "q_learning.py"
    learner.write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()\n{learner.read_text()}")
    run = store("train", game=f"{own}/games/pig.py(goal=10)", method=f"{learner}(moves=5)", steps=2, seed=1, trust=True)
    bundle = export(run.run_id)
    shutil.rmtree(own)
    (tmp_path / "ran").unlink()
    ended = sparring("run", bundle)
    assert (ended.status, "add --trust" in ended.err, (tmp_path / "ran").exists()) == (2, True, False)
    assert "The figures match" in sparring("run", bundle, "--trust").out


def test_a_later_round_of_a_league_is_repeated_for_a_user_with_another_home(
    store, sparring, export, bot, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path / "author"))
    monkeypatch.chdir(tmp_path)
    for name in ("author/one.py", "team/bot.py"):
        bot(BOT + f" # {name}", name)
    store("league", game="unit_war", agents=["~/one.py", "carrot"], deals=20, seed=1)
    bundle = export(store("league", game="unit_war", agents=["~/one.py", "team", "carrot"], seed=1).run_id)
    for folder in ("author", "team"):
        shutil.rmtree(tmp_path / folder)
    monkeypatch.setenv("HOME", str(tmp_path / "other"))
    repeated = sparring("run", bundle, "--trust", "--json").json
    assert (repeated["matches"], repeated["round"], len(repeated["standings"])) == (True, 2, 3)


@pytest.fixture
def bundle(store, export):
    store("solve", game="kuhn_poker", name="k", iterations=5)
    return export(store("tournament", game="kuhn_poker", agents=["@k", "random"], deals=50, seed=1).run_id)


def test_a_figure_that_was_touched_up_is_found(bundle, sparring):
    assert sparring("run", bundle, "--json").json["matches"]
    ended = sparring("run", rewritten(bundle, lambda about, _: about["jobs"][0]["report"]["pairs"][0].update(mean=9.0)))
    assert ended.status == 1
    assert "do not match: 1 difference" in ended.out
    assert "pairs[0].mean" in ended.out


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda about, files: about.update(format=2), "needs a newer Sparring"),
        (lambda about, files: about.update(jobs=[]), "is damaged"),
        (lambda about, files: files.pop(about["jobs"][0]["reads"][0]), "is damaged"),
        (lambda about, files: (files.update({"../x": b""}), about["jobs"][0]["reads"].append("../x")), "is damaged"),
        (lambda about, files: about["jobs"][0]["spec"].update(agents=["/own/bot.py", "random"]), "no sound copy"),
        (
            lambda about, files: (files.update({"files/a.py": b""}), about["jobs"][0]["reads"].append("files/a.py")),
            "--trust",
        ),
        (lambda about, files: about["jobs"][0]["spec"].update(game="/own/game.py"), "no sound copy"),
        (lambda about, files: about["jobs"][0]["spec"].update(agents=["models:/k/1", "random"]), "no sound copy"),
    ],
)
def test_a_bundle_reaches_nothing_outside_itself(bundle, sparring, change, words):
    ended = sparring("run", rewritten(bundle, change))
    assert (ended.status, words in ended.err) == (2, True), ended.err


def test_a_file_that_is_cut_short_is_refused(bundle, sparring):
    bundle.write_bytes(bundle.read_bytes()[:-40])
    assert "is damaged, or is no bundle" in sparring("run", bundle).err


@pytest.mark.slow
def test_the_first_releases_runs_can_be_bundled(repository, workspace, sparring, tmp_path):
    shutil.copytree(repository / "tests" / "data" / "format-1", workspace.root)
    runs = [run for run in sparring("runs", "--json").json["runs"] if run["status"] == "completed"]
    for run in (run for run in runs if run["kind"] in ("tournament", "league", "solve")):
        assert sparring("export", tmp_path / f"{run['run_id']}.zip", "--run", run["run_id"]).status == 0
        repeated = json.loads(sparring("run", tmp_path / f"{run['run_id']}.zip", "--trust", "--json").out)
        assert [each for each in repeated["differences"] if each["original"] != ""] == []  # some stored no identities
