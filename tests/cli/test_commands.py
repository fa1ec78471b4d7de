"""The commands' refusals of bad input, and what they print."""

import io
import sys

import pytest

PAIR = ["tournament", "unit_war", "carrot", "ilama"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["tournament", "chess", "a", "b"], "unknown game 'chess'"),
        (["tournament", "unit_war", "carot", "ilama"], "Did you mean carrot"),
        (["tournament", "unit_war", "rules", "ilama"], "rules does not play unit_war"),
        (["tournament", "unit_war", "carrot"], "at least two entrants"),
        (["tournament", "unit_war", "daikon(bat=1)", "ilama"], "Did you mean bet"),
        (["tournament", "unit_war", "daikon(bet=-1)", "ilama"], "greater than or equal to 0"),
        (["tournament", "unit_war", "a=carrot", "a=ilama"], "is given to both"),
        (["tournament", "unit_war", "\x1b[2J=carrot", "ilama"], "cannot be printed"),
        (["tournament", "unit_war", "missing.py:Bot", "ilama"], "No such file"),
        (["tournament", "unit_war", "bot.py", "ilama"], "cannot read"),
        (["tournament", "unit_war", *["carrot"] * 101], "at most 100"),
        ([*PAIR, "--deals", 0], "deals should be greater than or equal to 2"),
        ([*PAIR, "--deals", 10**13], "deals should be less than"),
        ([*PAIR, "--seed", -1], "seed should be"),
        ([*PAIR, "--workers", 0], "workers should be"),
        ([*PAIR, "--move-seconds", "nan"], "move_seconds should be"),
        (["run", "missing.toml"], "cannot read missing.toml"),
        (["resume", "../x"], "there is no run"),
        (["replay", __file__], "game records end in"),
        (["list", "chess"], "unknown game"),
        (["play", "unit_war", "carrot", "ilama"], "at most 1"),
    ],
)
def test_bad_input_exits_2_with_the_cause(refused, arguments, words):
    refused(arguments, words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('kind = "tournament', "not valid TOML"),
        ('game = "unit_war"', "say which job"),
        ('kind = "turnament"', "Did you mean tournament"),
        ('kind = "tournament"\ngame = "unit_war"', "agents is required"),
        ('kind = "tournament"\ngame = "unit_war"\nagents = "carrot"', "agents should be a valid array"),
        ('kind = "tournament"\ngame = "unit_war"\nagents = []\ndeal = 5', "Did you mean deals"),
    ],
)
def test_a_broken_spec_file_names_the_cause(refused, tmp_path, text, words):
    (tmp_path / "job.toml").write_text(text)
    refused(["run", tmp_path / "job.toml"], words)


def test_a_workspace_that_cannot_be_written_is_refused(refused, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SPARRING_WORKSPACE", str(tmp_path / "file" / "workspace"))
    refused(PAIR, "Not a directory")


def test_no_record_stores_nothing_and_labels_stay_text(sparring, workspace):
    ended = sparring(
        "tournament", "unit_war", "[red]:smile:[/x]=broccoli", "carrot", "eggplant", "--deals", 10**5, "--no-record"
    )
    assert "Cycle: [red]:smile:[/x] beats carrot beats eggplant beats [red]:smile:[/x]." in ended.out
    assert "Performance" in ended.out
    assert not workspace.root.exists()


def test_a_winner_by_luck_is_marked(sparring):
    def printed(deals):
        return sparring("tournament", "unit_war", "carrot", "ilama", "--deals", deals, "--seed", 1, "--no-record").out

    assert "not significantly" in printed(20)
    assert "not significantly" not in printed(10**5)


def test_a_pairs_figure_is_only_called_its_mean_with_two_seats(sparring):
    def printed(game):
        return sparring("tournament", game, "all_in", "--against", "check_fold", "--deals", 10, "--no-record").out

    assert "Half the gap" in printed("holdem(players=3)")
    assert "Half the gap" not in printed("holdem")


def test_list_shows_each_games_own_agents(sparring):
    games = {
        game["name"]: [agent["name"] for agent in game["agents"]] for game in sparring("list", "--json").json["games"]
    }
    assert "rules" in games["schafkopf"]
    assert "rules" not in games["unit_war"]
    assert "daikon(bet=0.5)" in sparring("list", "unit_war").out


def test_play_asks_again_after_a_typo_and_keeps_a_total(sparring, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("bte\n2\nbet 1\nfold\nquit\n"))
    ended = sparring("play", "unit_war(ante=0.25)", "daikon", "--seed", 1)
    assert "'bte' is not legal here" in ended.out
    assert "above the maximum" in ended.out
    assert "Running total: +0.25" in ended.out
    assert "Games played: 2. Your total: +0 units" in ended.out
    assert "shows" not in ended.out


def test_play_a_whole_game_of_schafkopf(sparring, monkeypatch):
    deck = "".join(f"{suit}{rank}\n" for suit in "eghs" for rank in "axkou987")
    monkeypatch.setattr(sys, "stdin", io.StringIO(deck * 9))
    assert "Games played: 1." in sparring("play", "schafkopf", "rules", "--games", 1).out
