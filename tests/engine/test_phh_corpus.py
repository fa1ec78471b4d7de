"""PHH files as the public corpus and other programs write them."""

import json
import tracemalloc

import pytest
from pokerkit import HandHistory

from sparring.engine.files import TextFile
from sparring.engine.games.record_files import RecordFiles

from .replaying import replay_file

TO_THE_RIVER = "p3 cbr 40, p1 f, p2 cc, d db 4c8dTh, p2 cc, p3 cc, d db Qs, p2 cc, p3 cc, d db 2s, p2 cc, p3 cc"
ALL_IN = "p3 cbr 300, p1 f, p2 cc, p2 sm AcAd, p3 sm KcKd"


def table(actions, stacks="[300, 300, 300]", blinds="[5, 10, 0]", least="10", more=""):
    antes = [0] * (stacks.count(",") + 1)
    return (
        f"variant = 'NT'\nantes = {antes}\nblinds_or_straddles = {blinds}\nmin_bet = {least}\n"
        f"starting_stacks = {stacks}\nactions = {actions.split(', ')}\n{more}\n"
    )


def replayed(*arguments, **fields):
    (hand,) = replay_file(TextFile("hand.phh", table(*arguments, **fields)))
    return hand


@pytest.mark.parametrize(
    ("name", "key", "expected"),
    [
        ("loser_does_not_show.phh", "finishing_stacks", [[495, 535, 470]]),
        ("unknown_stacks.phh", "returns", [[-5, -10, 15]]),
        ("one_odd_hand.phhs", "returns", [[-5, 5, 0], [-5, 5, *[0] * 8]]),
        ("run_twice.phh", "returns", [[0, 0]]),
    ],
)
def test_the_reported_files_give_their_answers(sparring, shared_data, name, key, expected):
    games = sparring("replay", shared_data.parent / "cases" / name, "--json").json["games"]
    assert [game[key] for game in games] == expected


@pytest.mark.parametrize(
    ("showdown", "winnings", "returns"),
    [
        ("p2 sm 3h5d, p3 sm ????", None, [-5, 45, -40]),
        ("p2 sm 3h5d, p3 sm ????", [0, 0, 0], [-5, 45, -40]),
        ("p2 sm 3h5d, p3 sm ????", [0, 0, 81], [-5, -40, 45]),
        ("p2 sm 3h5d, p3 sm ????", [0, 41, 40], [-5, 3, 2]),
        ("p2 sm ????, p3 sm ????", None, None),
        ("p2 sm ????, p3 sm ????", [0, 85, 0], [-5, 45, -40]),
        ("p2 sm 3h5d", None, None),
        ("p2 sm 3h5d", [0, 83, 0], [-5, 45, -40]),
        ("p2 sm 3h5d", [0, 9, 0], None),
        ("p2 sm 3h5d, p3 sm QhQd", [0, 85, 0], [-5, -40, 45]),
    ],
)
def test_unknown_cards_at_a_showdown_are_settled_only_by_what_the_record_says(showdown, winnings, returns):
    more = f"winnings = {winnings}" if winnings else ""
    assert replayed(f"{TO_THE_RIVER}, {showdown}", more=more).returns == returns


def test_a_side_pot_between_two_unknown_hands_is_not_guessed():
    actions = "p3 cbr 300, p1 cc, p2 cc, p1 sm AcAd, p2 sm ????, p3 sm ????, d db 4c8dTh, d db Qs, d db 2s"
    assert replayed(actions, stacks="[50, 300, 300]").returns is None
    assert replayed(actions, stacks="[50, 300, 300]", more="winnings = [150, 0, 497]").returns == [100, -300, 200]


def test_cards_that_were_dealt_face_up_count_though_they_are_shown_as_unknown():
    actions = f"d dh p2 3h5d, d dh p3 QhQd, {TO_THE_RIVER}, p2 sm ????, p3 sm ????"
    assert replayed(actions).returns == [-5, -40, 45]


def test_unknown_stacks_give_returns_but_no_finishing_stacks():
    hand = replayed("p3 cbr 1000000, p1 f, p2 f", stacks="[inf, 300, inf]")
    assert (hand.returns, hand.details["finishing_stacks"]) == ([-5, -10, 15], [None, 290, None])
    assert "wins 15" in hand.scenes()[-1][1]


def test_ten_players_reach_a_showdown_and_are_drawn():
    holes = ["2c3c", "2d3d", "2h3h", "2s3s", "4c5c", "4d5d", "4h5h", "4s5s", "KcKd", "AcAd"]
    calls = [f"p{seat} cc" for seat in (4, 5, 6, 7, 8, 9, 10, 1, 2)]
    shows = [f"p{seat} sm {hole}" for seat, hole in enumerate(holes, start=1)]
    actions = ", ".join(["p3 cbr 300", *calls, *shows, "d db 8c9dQh", "d db Qs", "d db 7h"])
    hand = replayed(actions, stacks=str([300] * 9 + [100]), blinds=str([5, 10] + [0] * 8))
    assert hand.returns == [-300] * 8 + [1500, 900]
    assert hand.scenes()[-1][1].count("<title>p") == 2 * 10  # in the wide layout and in the narrow one


@pytest.mark.parametrize(
    ("boards", "returns"),
    [
        ("4c8dTh, Qs, 2s, Kh4d5s, 8c, 9h", [-5, 3, 2]),
        ("4c8dTh, Qs, 2s, 6h4d5s, 8c, 9h", [-5, 305, -300]),
        ("4c8dTh, Qs, 2s, Kh4d5s, 8c, 9h, Ks2d3h, 7c, 9s", [-5, -98, 103]),
        ("4c8dTh, Qs, 2s, Kh4d5s", None),
    ],
)
def test_each_run_of_the_board_wins_an_equal_part(boards, returns):
    assert replayed(", d db ".join([ALL_IN, *boards.split(", ")])).returns == returns


def test_a_second_run_shares_the_cards_that_came_before_the_all_in():
    actions = "p3 cc, p1 f, p2 cc, d db 4c8dTh, p2 cc, p3 cc, d db Qs, p2 cbr 290, p3 cc, p2 sm AcAd, p3 sm KcKd"
    assert replayed(f"{actions}, d db Kh, d db 2s").returns == [-5, 2, 3]


def test_cards_one_at_a_time_and_floating_point_noise_read_as_pokerkit_reads_them():
    holes = "d dh p1 2c, d dh p2 Ac, d dh p3 Kc, d dh p1 7d, d dh p2 Ad, d dh p3 Kd"
    betting = "p3 cbr 0.30000000000000004, p1 f, p2 cbr 100.30000000000001, p3 cc, p2 sm AcAd, p3 sm KcKd"
    fields = {"stacks": "[50, 100.30000000000001, 120.5]", "blinds": "[0.05, 0.1, 0]", "least": "0.1"}
    actions = f"{holes}, {betting}, d db 4c, d db 8d, d db Th, d db Qs, d db 2s"
    theirs = list(HandHistory.loads(table(actions, **fields)))[-1].stacks
    assert replayed(actions, **fields).details["finishing_stacks"] == [49.95, 200.65, 20.2]
    assert [float(stack) for stack in theirs] == pytest.approx([49.95, 200.65, 20.2])


def test_faulty_hands_are_counted_with_their_reasons_and_the_others_are_kept(sparring, tmp_path):
    good = table("p3 f, p1 f")
    hands = [good, table("p1 f"), "actions = [", good.replace("NT", "FT"), table("p3 f, p2 f"), good]
    path = tmp_path / "mixed.phhs"
    path.write_text("".join(f"[{number}]\n{hand}\n" for number, hand in enumerate(hands, start=1)))
    ended = sparring("replay", path, "--json")
    assert (ended.status, [game["hand"] for game in ended.json["games"]], ended.json["skipped"]) == (0, ["1", "6"], 4)
    assert [unread["places"] for unread in ended.json["unread"]] == [["hand 2", "hand 5"], ["hand 3"], ["hand 4"]]
    assert "hand 2: action 1 'p1 f': it is p3's turn. Also hand 5." in ended.err
    assert "hand 3: not valid TOML" in ended.err


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("a = " + "[" * 100_000, "nested at most 64 deep"),
        ("a." * 100_000 + "a = 1", "nested at most 64 deep"),
        ("a = 1e9999999", "at most 1,000 digits"),
        ("a = 1 2", "(at line 12, column 7)"),
    ],
    ids=range(4),
)
def test_a_hand_past_the_parsers_limits_is_passed_over(fault, words):
    good = table("p3 f, p1 f")
    replays = replay_file(TextFile("odd.phhs", f"[1]\n{good}\n\n[2]\n{fault}\n[3]\n{good}"))
    assert (len(list(replays)), words in replays.unread[0].reason) == (2, True), replays.unread


def test_files_that_were_joined_and_notes_that_look_like_headers_read_whole(tmp_path):
    one = "\ufeff# From a friend\n[1]\n" + table("p3 f, p1 f", more="_note = '''\n[2]\n'''")
    (tmp_path / "joined.phhs").write_text(one * 3, newline="\r\n")
    replays = RecordFiles.at([tmp_path / "joined.phhs"]).replays()
    assert ([hand.returns for hand in replays], replays.skipped) == ([[-5, 5, 0]] * 3, 0)


def test_a_faulty_schafkopf_game_spoils_no_other(repository):
    good = (repository / "examples" / "ramsch.jsonl").read_text().splitlines()[0]
    replays = replay_file(TextFile("games.jsonl", "\n".join([good, "{", json.dumps({"hands": 1}), good])))
    assert ([game.details["line"] for game in replays], replays.skipped) == ([1, 4], 2)


def test_a_byte_that_is_not_text_stops_the_file_before_anything_is_printed(sparring, tmp_path):
    (tmp_path / "late.phhs").write_bytes(("[1]\n" + table("p3 f, p1 f")).encode() * 200 + b"# caf\xe9")
    ended = sparring("replay", tmp_path / "late.phhs", "--json")
    assert (ended.status, ended.out, "save it as UTF-8" in ended.err) == (2, "", True)


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(hands):
        (tmp_path / "many.phhs").write_text(("[1]\n" + table("p3 f, p1 f") + "[2]\nfaulty\n") * hands)
        tracemalloc.start()
        assert sum(1 for _ in RecordFiles.at([tmp_path / "many.phhs"]).replays()) == hands
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(2000) < peak(200) + 200_000
