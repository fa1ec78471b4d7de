"""The logs of the ACPC's dealer."""

import pytest

from sparring.agents.algorithms.ppo.lessons import LEAST_GAMES, lessons_from
from sparring.engine import InputError, make_game
from sparring.engine.env.encoding import newest_version
from sparring.engine.files import StreamedFile, TextFile

from .replaying import replay_file

MATCH = "# name/game/hands/seed match {} 3 0\n#--t_response 10000\n"
HANDS = [
    "STATE:0:r300c/cr900c/cc/cc:AsAd|7c2h/Kd9s4h/3c/Jd:900|-900:Zoë|b",
    "STATE:1:f:AsAd|7c2h:50|-50:b|Zoë",
    "STATE:2:r20000c///:7c2h|AsAd/Kd9s4h/3c/Jd:-20000|20000:Zoë|b",
]
RETURNS = [[900, -900], [50, -50], [-20000, 20000]]
LOG = MATCH.format("holdem.nolimit.2p.reverse_blinds.game") + "\n".join([*HANDS, "SCORE:-19150|19150:Zoë|b"])
SIX_FOLDS = "STATE:0:fffff:2c2d|3c3d|4c4d|5c5d|6c6d|7c7d:-50|50|0|0|0|0:a|b|c|d|e|f"


def read(text):
    replays = replay_file(TextFile("match.log", text))
    return list(replays), replays.unread


def test_the_dealers_own_log_gives_its_score(shared_data):
    replays = replay_file(StreamedFile(shared_data / "acpc-match.log", "acpc-match.log"))
    results = [replay.returns[replay.history.players.index("A")] for replay in replays]
    assert (len(results), sum(results), replays.skipped) == (60, -250180, 0)


@pytest.mark.parametrize(
    "text",
    [
        f"{LOG}\n{LOG}\n",
        f"\ufeff{LOG}\ufeff{LOG}".replace("\n", "\r\n"),
        f"{LOG}\n{LOG}".replace("\n", " \r\r "),
        "\n".join(HANDS) * 2,
    ],
    ids=["plain", "marks and CRLF", "padded", "joined without a line feed"],
)
def test_logs_read_alike_however_they_are_saved(text):
    replays, unread = read(text)
    assert ([replay.returns for replay in replays], unread) == (RETURNS * 2, [])


@pytest.mark.parametrize(
    ("text", "stack"),
    [
        (HANDS[1], 20_000),
        (SIX_FOLDS, 10_000),
        (MATCH.format("games/holdem.nolimit.6p.200bb.game") + SIX_FOLDS, 20_000),
        (MATCH.format("nolimit_50bb.game") + HANDS[1], 5_000),
    ],
)
def test_stacks_follow_the_header_or_the_number_of_players(text, stack):
    assert set(read(text)[0][0].history.stacks) == {stack}


@pytest.mark.parametrize(
    ("hand", "expected"),
    [
        ("r225fc/cc/cc/cc:2c3d|2d3c|2h3h/AsKsQs/Js/Ts:-50|25|25:a|b|c", [-50, 25, 25]),
        ("r225cc/r450fc/cc/cc:2c3d|2d3c|2h3h/AsKsQs/Js/Ts:112.5|-225|112.5:a|b|c", [112.5, -225, 112.5]),
        (
            "ccfc/ccc/ccc/ccc:4c4d|2c3d|2d3c|2h3h/AsKsQs/Js/Ts:-50|16.666667|16.666667|16.666667:a|b|c|d",
            [-50, 50 / 3, 50 / 3, 50 / 3],
        ),
    ],
)
def test_split_pots_are_shared_as_the_dealer_shares_them(hand, expected):
    assert read(f"STATE:0:{hand}")[0][0].returns == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (HANDS[0].replace("900|-900", "901|-901"), "a result of 901, but the rules give 900"),
        (HANDS[0].replace("r900", "r30000"), "with stacks of 20,000 and blinds of 50 and 100"),
        (HANDS[0].replace("/Jd", ""), "cards or actions are missing"),
        (HANDS[0].replace("7c2h", "As2h"), "As is already dealt"),
        (HANDS[0].replace("900|-900", "900"), "the result of each of the 2 players"),
        (HANDS[0][:30], "expected STATE:hand:betting:cards:results:names"),
        ("STATE:9:crc/rf:AsAd|7c2h/Kd9s4h:20|-20:a|b", "of a limit game"),
    ],
)
def test_a_faulty_line_is_passed_over_in_silence_with_its_reason(line, reason, capsys, recwarn):
    replays, (unread,) = read("\n".join([HANDS[1], line, HANDS[2]]))
    assert [replay.returns for replay in replays] == RETURNS[1:]
    assert reason in unread.reason
    assert (capsys.readouterr(), list(recwarn)) == (("", ""), [])


def test_a_limit_match_is_known_by_its_header():
    tie = "STATE:0:cc/cc/cc/cc:2c3d|2d3c/AsKsQs/Js/Ts:0|0:a|b"
    with pytest.raises(InputError, match="of a limit game"):
        read(MATCH.format("holdem.limit.2p.reverse_blinds.game") + tie)


def test_imitation_learns_from_every_move_of_a_log():
    game = make_game("holdem")
    lessons = lessons_from(game, TextFile("match.log", f"{LOG}\n" * LEAST_GAMES), newest_version(game), False)
    assert len(lessons.actions) == (9 + 1 + 2) * LEAST_GAMES
