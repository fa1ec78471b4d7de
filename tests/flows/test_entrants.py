"""Taking a download as it comes."""

import os
import runpy
import shutil
import threading
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import pytest

from sparring.agents.outside.snapshot import Snapshot
from sparring.engine import InputError, make_game
from sparring.engine.files import TextFile
from sparring.engine.referee import Limits
from sparring.engine.specs import split_path
from sparring.flows.jobs.entrants import load_field
from sparring.flows.jobs.inputs import ResolvedInputs
from sparring.flows.jobs.submissions.intake import take_in
from sparring.flows.jobs.submissions.roster import Row, read_roster

messy = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "messy_download.py")))
zipped = messy.zipped


def source(mark=""):
    return f"class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]  # {mark}\n".encode()


A, B, C = source("a"), source("b"), source("c")


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def found_in(path, roster=None, taken_names=()):
    """Give each student's code or reason, their snapshots and specs, and the notes. No bot is loaded."""
    kept = {}
    rows = None if roster is None else read_roster(TextFile("roster.csv", roster))
    intake = take_in(path, rows, taken_names=taken_names, keep=kept.__setitem__, most=100)
    specs = {each.name: each.spec for each in intake.submissions if each.spec}
    snapshots = {name: kept[split_path(spec)[0].removesuffix("/")] for name, spec in specs.items()}
    bots = {name: snapshot.files[snapshot.entry] for name, snapshot in snapshots.items()}
    reasons = {each.name: each.reason for each in intake.submissions if not each.spec}
    assert len(bots | reasons) == len(intake.submissions)
    return SimpleNamespace(bots=bots, reasons=reasons, snapshots=snapshots, specs=specs, notes=" ".join(intake.notes))


@pytest.fixture(params=["folder", "zip", "wrapped"])
def download(request, tmp_path_factory):
    """Take in the same files as a folder, as a zip, or as a folder that holds a zip that holds a folder."""

    def take(files, **options):
        path = tmp_path_factory.mktemp("download")
        if request.param == "folder":
            write(path, files)
        elif request.param == "zip":
            path = write(path, {"all.zip": zipped(files)}) / "all.zip"
        else:
            write(path, {"all.zip": zipped({f"Week 3/{name}": content for name, content in files.items()})})
        found = found_in(path, **options)
        assert str(path) not in f"{found.reasons} {found.notes}"
        return found

    return take


def test_moodle(download):
    found = download(
        {
            "Student One_123456_assignsubmission_file_/bot.py": A,
            "Student One_123456_assignsubmission_onlinetext_/onlinetext.html": b"Hello",
            unicodedata.normalize("NFD", "Élève_7_assignsubmission_file/poker.zip"): zipped({"p/mine.py": B}),
            "Student Three_55_assignsubmission_file_my_bot.py": C,
            "Student Three_55_assignsubmission_file_util.py": b"",
            "Student Four_56_assignsubmission_onlinetext_/onlinetext.html": A,
        }
    )
    assert found.bots == {"Student One": A, "Élève": B, "Student Three": C}
    assert set(found.snapshots["Student Three"].files) == {"my_bot.py", "util.py"}
    assert found.reasons == {"Student Four": "it has no files; hand in bot.py"}


def test_canvas_keeps_names_and_identities_from_round_to_round(download):
    code = A + b"open('table-2.csv')"
    first = download(
        {
            "one_12345_67890_bot.py": code,
            "one_12345_67891_util.py": b"",
            "one_12345_67892_table-2.csv": b"",
            "one_12345_67893_weights.npz": b"",
            "two_12346_67894_poker.zip": zipped({"bot.py": B}),
        }
    )
    second = download(
        {
            "one_LATE_22345_77890_bot-1.py": code,
            "one_LATE_22345_77891_util-1.py": b"",
            "one_LATE_22345_77892_table-2.csv": b"",
            "one_LATE_22345_77893_weights-1.npz": b"",
            "two_12346_67894_poker.zip": zipped({"bot.py": C}),
            "two_12346_100000_poker-1.zip": zipped({"bot.py": B}),
            "three_12347_text.html": b"Sorry",
            "four_12348_77895_bot.py~": A,
        }
    )
    assert first.bots == {"one": code, "two": B}
    assert set(first.snapshots["one"].files) == {"bot.py", "util.py", "table-2.csv", "weights.npz"}
    assert (second.snapshots, set(second.reasons)) == (first.snapshots, {"three", "four"})


def test_blackboard_takes_the_last_attempt_without_its_receipt(download):
    found = download(
        {
            "hw_2024_2025_one_attempt_2025-03-01-10-00-00.txt": b"Name: Student One (one)",
            "hw_2024_2025_one_attempt_2025-03-01-10-00-00_old.py": C,
            "hw_2024_2025_one_attempt_2025-03-02-09-00-00.txt": b"Name: Student One (one)",
            "hw_2024_2025_one_attempt_2025-03-02-09-00-00_bot.py": A,
            "hw_2024_2025_s_two_attempt_2025-03-01-11-00-00_bot.zip": zipped({"bot.py": B}),
            "hw_2024_2025_three_attempt_2025-03-01-12-00-00.txt": b"No files were attached",
        }
    )
    assert (found.bots, list(found.reasons)) == ({"one": A, "s_two": B}, ["three"])
    assert found.snapshots["one"].files == {"bot.py": A}
    assert "one: chose the last of 2 attempts" in found.notes


GRADESCOPE = {
    "assignment_9_export/submission_101/bot.py": A,
    "assignment_9_export/submission_102/bot.py": B,
    "assignment_9_export/submission_metadata.yml": b"""---
submission_101:
  :submitters:
  - :name: Student One
    :sid: '007'
    :email: one@example.edu
  :created_at: 2025-03-01 10:00:00.000000000 Z
  :results: !ruby/hash:Results
    score: 0.0
submission_102:
  :submitters:
  - :name: Student Two
    :sid:
  - :name: Student Three
""",
}


def test_gradescope_names_people_and_teams(download):
    assert download(GRADESCOPE).bots == {"Student One": A, "Student Three & Student Two": B}
    assert download(GRADESCOPE, roster="name,file\nX,007\nY,Student Two\nZ,Student Three").bots == {"X": A, "Y & Z": B}
    with pytest.raises(InputError, match="export the submissions again"):
        download(GRADESCOPE | {"assignment_9_export/submission_metadata.yml": b"- ["})


def test_github_classroom_and_its_own_roster(download):
    files = {
        "poker-bot-submissions/poker-bot-one/bot.py": A,
        "poker-bot-submissions/poker-bot-one/.git/HEAD": b"",
        "poker-bot-submissions/poker-bot-no-one/src/agent.py": B,
    }
    assert download(files).bots == {"poker-bot-one": A, "poker-bot-no-one": B}
    roster = '"identifier","github_username","github_id","name"\n"1","One","11","Student One"\n"2","no-one","12",""'
    assert download(files, roster=roster).bots == {"Student One": A, "no-one": B}


def test_nobody_can_pass_for_a_classmate(download):
    found = download(
        {
            "one_1001_5001_bot.py": A,
            "two_1002_5002_x_one_attempt_2099-01-01-00-00-00_bot.py": B,
            "three_1003_5003_one_1001_assignsubmission_file_bot.py": C,
            "four_1004_5004_up.zip": zipped({"../one_1001_9999_bot.py": B, "bot.py": source("d")}),
        }
    )
    assert found.bots == {"one": A, "two": B, "three": C, "four": source("d")}


def test_a_member_that_climbs_out_of_the_download_is_never_read(tmp_path):
    files = {"one/bot.py": A, "two/bot.py": B, "two/../one/bot.py": C, "../three.py": C, "/four.py": C}
    found = found_in(write(tmp_path, {"all.zip": zipped(files)}) / "all.zip")
    assert (found.bots, found.reasons) == ({"one": A, "two": B}, {})
    assert "nobody's bot: ../three.py, /four.py" in found.notes


def test_namesakes_and_yardsticks_do_not_clash(download):
    files = {"Sam_1_assignsubmission_file_/bot.py": A, "Sam_2_assignsubmission_file_/bot.py": B, "equity.py": C}
    assert download(files, taken_names=["equity"]).bots == {"Sam (1)": A, "Sam (2)": B, "equity (2)": C}
    found = download(files, roster="name,file\nSam,\n")
    assert (found.bots, found.reasons["Sam"][:17]) == ({"Sam (1)": A, "Sam (2)": B, "equity": C}, "2 submissions fit")


def test_files_beside_each_other_and_litter(download):
    found = download(
        {
            "one/bot.py": A,
            "one.zip": zipped({"bot.py": C}),
            "two.py": B,
            "Two.ipynb": b"{}",
            "two.pdf": b"%PDF",
            "three/README.md": b"",
            "three.zip": zipped({"bot.py": C}),
            "four.ipynb": b"{}",
            "five/bot.py": A,
            "five.py": B,
            "six.java": b"class Bot {}",
            "README": b"",
            "index.html": b"",
            "venv/lib/x.py": A,
            "__MACOSX/._two.py": b"",
        }
    )
    assert found.bots == {"one": A, "two": B, "three": C}
    assert {name: reason.split(";")[0] for name, reason in found.reasons.items()} == {
        "four": "four.ipynb is a notebook",
        "five": "there are several different bots (five/, five.py)",
        "six": "it has only six.java",
    }
    assert "README, index.html, venv." in found.notes
    assert "one: chose one/ over one.zip" in found.notes


def test_zips_that_differ_only_in_case_are_two_students(tmp_path):
    files = {"sam.zip": zipped({"bot.py": A}), "Sam.zip": zipped({"bot.py": B})}
    assert found_in(write(tmp_path, {"all.zip": zipped(files)}) / "all.zip").bots == {"sam": A, "Sam": B}


@pytest.mark.parametrize("wrapper", ["", "export/"])
def test_a_zip_that_was_unpacked_in_place_is_no_entrant(tmp_path, wrapper):
    files = {f"{wrapper}one_1001_5001_bot.py": A, f"{wrapper}two_1002_5002_bot.py": B}
    found = found_in(write(tmp_path, files | {"submissions.zip": zipped(files)}))
    assert (found.bots, found.reasons) == ({"one": A, "two": B}, {})


@pytest.mark.parametrize("files", [{"bot.py": A, "rival.py": B}, {"mine.py": A, "lib/util.py": b""}, {"p/bot.py": A}])
def test_a_lone_student_is_not_taken_for_a_folder_around_the_class(tmp_path, files):
    write(tmp_path / "one", files)
    assert found_in(tmp_path).bots == {"one": A}


def test_links_and_pipes_bring_in_nothing_of_anyone_else(tmp_path):
    write(tmp_path, {"seed": b"secret", "own/baseline.py": C, "class/one/bot.py": A, "class/two/bot.py": B})
    folder = tmp_path / "class"
    (folder / "three").mkdir()
    links = {"two/seed": "../../seed", "three/bot.py": "../one/bot.py", "four": "one", "five": ".."}
    for name, target in (links | {"baseline.py": "../own/baseline.py"}).items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "six.py")
    found = found_in(folder)
    assert (found.bots, set(found.reasons)) == ({"one": A, "two": B, "baseline": C}, {"three", "four", "five", "six"})
    assert found.snapshots["two"].files == {"bot.py": B}


def test_a_roster_names_the_class(download):
    files = {
        "onestudent_1001_5001_bot.py": A,
        "two_1002_5002_bot.py": B,
        "three_LATE_1003_6003_bot-1.py": C,
        "four.zip": zipped({"startme.sh": b"#!/bin/sh", "player": b"\x7fELF"}),
        "guest.py": A,
    }
    roster = """Name;File;Protocol
        Student Onestudent;one student;
        B/2;1002
        Three;three_1003_5003_bot.py;
        Four;class/four.zip;ACPC
        Absent;;
        Given;;
    """
    found = download(files, roster=roster, taken_names=["Given"])
    assert found.bots == {"Student Onestudent": A, "B/2": B, "Three": C, "Four": b"#!/bin/sh", "guest": A}
    assert [name for name, spec in found.specs.items() if split_path(spec)[1] == "acpc"] == ["Four"]
    assert (list(found.reasons), "Not on the roster, so named as in the download: guest." in found.notes) == (
        ["Absent"],
        True,
    )
    assert download(files, roster="First name,Surname\nStudent,One").bots["Student One"] == A


@pytest.mark.parametrize(
    "text",
    [
        'name,file\n"One, S.",a.py\nTwo,\n',
        "Class list\n\n File ;Email;Full Name\na.py;x;One, S.\n;;\n;y; Two \n",
        "sep=\t\nname\tfile\nOne,  S.\ta.py\nname\tfile\nTwo\nTwo\n",
    ],
)
def test_a_roster_reads_the_same_however_it_is_saved(text):
    assert read_roster(TextFile("roster.csv", text)) == [Row("One, S.", "a.py"), Row("Two")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("one,a.py", "a column called name"),
        ("name,file\nOne,a.py\nOne,b.py", "line 3: One is on an earlier line"),
        ("name,file\nOne, S.,a.py", "line 2 has more cells"),
        ('name,file\n"One,a.py\nTwo,b.py', "close its quotes"),
        ("name,protocol\nOne,apcc", "Did you mean acpc"),
    ],
)
def test_a_bad_roster_is_refused(text, words):
    with pytest.raises(InputError, match=words):
        read_roster(TextFile("roster.csv", text))


def test_the_messy_download_keeps_its_names_and_fits_the_example_roster(tmp_path, repository):
    rounds = []
    for number in (1, 2):
        expected = messy.write_messy_download(tmp_path / f"{number}.zip", round_number=number)
        found = found_in(tmp_path / f"{number}.zip")
        assert sorted(found.bots) == sorted([*expected.entered, "student15"])  # whose fault shows when it is loaded
        assert sorted([*found.reasons, "student15"]) == expected.not_entered
        rounds.append(found.snapshots)
    revised = [name for name in rounds[0] if rounds[0][name].digest != rounds[1][name].digest]
    assert revised == [f"student{number:02}" for number in range(0, 40, 5)]
    found = found_in(tmp_path / "1.zip", (repository / "examples" / "roster.csv").read_text())
    assert found.bots["Team Callers"].decode() == messy.bot_source(2)
    assert "Team Dealers" in found.reasons


def field_of(inputs, folder, agents=("carrot",), roster=None):
    field = load_field(inputs, make_game("unit_war"), Limits(), agents, str(folder), roster)
    return {each.name: each.agent.identity if each.agent else each.reason for each in field}


def stored(inputs, workspace):
    workspace.create()
    inputs.store(workspace.root / "pins.json")
    return ResolvedInputs.model_validate_json((workspace.root / "pins.json").read_bytes())


@pytest.mark.slow
def test_odd_names_load_and_resume_when_the_download_has_gone(tmp_path, workspace):
    odd = ["a=b", "c:Bot", "d(x=1)", "@e", "F", "f", "é", "e\u0301"]
    files = {f"{name}/bot.py": A for name in odd} | {os.fsdecode(b"g\xe9.py"): A, "h.ipynb": b"", "notes.txt": b""}
    folder = write(tmp_path / "class:1", files | {"i/bot.py": b"from util import x", "i/util.py": b""})
    write(tmp_path, {"roster.csv": b"name,file\nAbsent,"})
    inputs = ResolvedInputs()
    field = field_of(inputs, folder, roster=str(tmp_path / "roster.csv"))
    identity = f"bot#{Snapshot({'bot.py': A}, 'bot.py').digest}"
    assert list(field) == sorted([*odd, "g\\xe9", "h", "i", "carrot", "Absent"])
    assert {field[name] for name in [*odd, "g\\xe9"]} == {identity}
    assert field["i"] == "bot.py, line 1: ImportError: cannot import name 'x' from 'util' (util.py)"

    resumed = stored(inputs, workspace)
    resumed.is_sealed = True
    shutil.rmtree(folder)
    (tmp_path / "roster.csv").unlink()
    assert field_of(resumed, folder, roster=str(tmp_path / "roster.csv")) == field
    assert resumed.notes == inputs.notes != []


def test_a_run_of_the_first_release_resumes_with_the_entrants_that_it_had(tmp_path, workspace):
    folder = write(tmp_path / "class", {"one_1001_5001_bot.py": A, "two/bot.py": A})
    readme, one, two = (str(folder / name) for name in ("README.md", "one_1001_5001_bot.py", "two"))
    released = ResolvedInputs(lists={str(folder): [readme, one, two]}, left_out={readme: "it did not start"})
    (identity,) = {released.agent(make_game("unit_war"), spec).identity for spec in (one, two)}
    released.entry_files = {}  # the first release kept none
    resumed = stored(released, workspace)
    shutil.rmtree(folder)
    expected = {"README": "it did not start", "one_1001_5001_bot": identity, "two": identity}
    assert field_of(resumed, folder, []) == expected


def test_bots_load_side_by_side_and_are_reported_in_order(tmp_path, monkeypatch):
    second_has_failed = threading.Event()

    def load(inputs, game, spec, limits):
        if spec.endswith("one.py/"):
            assert second_has_failed.wait(60)
        second_has_failed.set()
        raise InputError(f"{spec} is broken")

    monkeypatch.setattr(ResolvedInputs, "agent", load)
    inputs = ResolvedInputs()
    field = field_of(inputs, write(tmp_path, {"one.py": A, "two.py": B}), [])
    assert field == {"one": "one.py/ is broken", "two": "two.py/ is broken"}
    assert list(inputs.left_out.values()) == list(field.values())


@pytest.mark.slow
def test_a_round_from_a_zip_is_repeated_from_its_bundle(store, sparring, tmp_path):
    expected = messy.write_messy_download(tmp_path / "all.zip", count=5)
    report = store("league", game="holdem", entrants=str(tmp_path / "all.zip"), deals=4, seed=1)
    assert sorted(row.agent for row in report.standings) == expected.entered
    assert [entry.agent for entry in report.entries if entry.status != "entered"] == expected.not_entered
    (tmp_path / "all.zip").unlink()
    assert sparring("export", tmp_path / "bundle.zip", "--run", report.run_id).status == 0
    assert sparring("run", tmp_path / "bundle.zip", "--trust", "--json").json["matches"]


def test_a_bad_request_is_refused(tmp_path):
    write(tmp_path, {"one.py": A, "cut.zip": zipped({"one.py": A})[:50]})
    write(tmp_path, {"big.zip": zipped({f"{number}.py": A for number in range(101)})})
    for name, words in {
        "one.py": "neither a folder nor a zip",
        "cut.zip": "damaged",
        "big.zip": "limit of 100",
    }.items():
        with pytest.raises(InputError, match=words):
            field_of(ResolvedInputs(), tmp_path / name)
    with pytest.raises(InputError, match="give that with --entrants"):
        load_field(ResolvedInputs(), make_game("unit_war"), Limits(), ["carrot", "ilama"], None, "roster.csv")


@pytest.mark.slow
def test_a_messy_download_plays_two_graded_rounds_and_a_final_and_exports_its_site(
    sandboxed, store, sparring, tmp_path
):
    """`benchmarks/leagues.py` does the same with 40 submissions."""
    rounds = []
    for number, options in ((1, {"graded": True, "deals": 4}), (2, {}), (2, {"final": True})):
        expected = messy.write_messy_download(tmp_path / "all.zip", count=12, round_number=number)
        rounds.append(store("league", game="holdem", entrants=str(tmp_path / "all.zip"), **options))
        assert sorted(row.agent for row in rounds[-1].standings) == expected.entered
        assert (rounds[-1].ranked_by, rounds[-1].faults) == ("matches", [])
    assert [played.replayed for played in rounds] == [45, 45 - 21, 45]  # three of the ten revised their bots
    assert sparring("export", f"{tmp_path}/site/", "--league", "holdem").status == 0
    assert len(list((tmp_path / "site").iterdir())) == 1 + 12
    assert "played in a sandbox" in (tmp_path / "site" / "index.html").read_text()
