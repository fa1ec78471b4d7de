import random
import tomllib
import warnings

import numpy as np
import pytest
from pokerkit import Automation, HandHistory, Mode, NoLimitTexasHoldem

from sparring.engine import make_game
from sparring.engine.errors import InputError
from sparring.engine.files import TextFile

from .replaying import replay_file

HAND = """variant = "NT"
antes = [0, 0, 0]
blinds_or_straddles = [0.05, 0.10, 0]
min_bet = 0.10
starting_stacks = [10, 4.35, 12.5]
actions = ["d dh p1 ????", "d dh p2 ????", "d dh p3 AcKd", {}]
"""
ALL_IN = ["p3 cbr 0.3", "p1 f", "p2 cbr 4.35", "p3 cc", "p2 sm QsQh", "p3 sm -", "d db 2c7d9h", "d db Js", "d db 3s"]


@pytest.fixture
def history(tmp_path):
    def write(actions):
        (tmp_path / "hand.phh").write_text(HAND.format(", ".join(f'"{action}"' for action in actions)))
        return tmp_path / "hand.phh"

    return write


def stacks(sparring, path):
    return [game["finishing_stacks"] for game in sparring("replay", path, "--json").json["games"]]


@pytest.mark.parametrize(("name", "hands"), [("pluribus.phhs", 5000), ("wsop-2023-nlhe.phhs", 11)])
@pytest.mark.slow
def test_real_hands_replay_to_their_finishing_stacks(sparring, shared_data, name, hands):
    recorded = [hand["finishing_stacks"] for hand in tomllib.loads((shared_data / name).read_text()).values()]
    assert len(recorded) == hands
    assert np.abs(np.array(stacks(sparring, shared_data / name)) - recorded).max() <= 0.5


def test_a_real_hand_with_comments_antes_and_unknown_cards(sparring, shared_data):
    assert stacks(sparring, shared_data / "dwan-ivey-2009.phh") == [[572_100, 1_997_500, 1_109_500]]


def test_decimals_and_cards_that_are_shown_late(sparring, history):
    assert stacks(sparring, history(ALL_IN)) == [[9.95, 8.75, 8.15]]


def test_a_muck_gives_up_the_better_hand(sparring, history):
    assert stacks(sparring, history([a.replace("p2 sm QsQh", "p2 sm") for a in ALL_IN])) == [[9.95, 0, 16.9]]


@pytest.mark.parametrize("actions", [ALL_IN[:2], ALL_IN[:-1], [a for a in ALL_IN if "Qs" not in a]])
def test_a_hand_whose_winner_is_unknown_is_unfinished(sparring, history, actions):
    assert stacks(sparring, history(actions)) == [None]


def test_a_history_reads_the_same_however_it_was_saved(sparring, history):
    path = history([f"  {action}  # so" for action in ALL_IN])
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().upper().replace(b"\n", b"\r\n\r\n"))
    assert stacks(sparring, path) == [[9.95, 8.75, 8.15]]


@pytest.mark.parametrize(
    ("actions", "words"),
    [
        (["p1 f"], "hand 1: action 4 'p1 f': it is p3's turn"),
        (["p3 cbr 0.15"], "below the minimum bet or raise, which is to 0.20"),
        (["p3 cbr 13"], "more than the player's stack"),
        (["p3 cc", "d db 2c3c4c"], "the betting is not over"),
        (["p3 cc", "p1 cc", "p2 cc", "p1 cc"], "the flop has not been dealt"),
        (["p3 cc", "p1 cc", "p2 cc", "d db Ac3c4c"], "Ac is already dealt"),
        (["p3 cc", "p1 cc", "p2 cc", "d db 3c4c5c6c"], "the flop is 3 cards, not 4"),
        (["p3 f", "p1 f", "p2 cc"], "the betting is over"),
        (["p3 f", "p1 f", "p3 sm QsQh"], "p3 was dealt AcKd"),
        (["p3 cbr 12.5", "p1 cbr 10"], "a call already takes the whole stack"),
        (["p4 f"], "no player p4"),
        (["p3 raises"], "not an action"),
    ],
)
def test_an_illegal_action_names_the_hand_the_action_and_the_rule(refused, history, actions, words):
    refused(["replay", history(actions)], words)


@pytest.mark.slow
def test_pokerkits_random_hands_replay(sparring, tmp_path):
    """Whole amounts of 2,520 chips split evenly any way, so PokerKit's rule for odd chips does not come in."""
    random.seed(1)
    histories, ends, chip = [], [], 2520
    for _ in range(400):
        size = random.randint(2, 9)
        antes = random.choice([0, 0, chip, [0, 2 * chip]])
        blinds = random.choice([(chip, 2 * chip), (chip, 2 * chip, 4 * chip)[:size]])
        game = NoLimitTexasHoldem(
            tuple(Automation), random.random() < 0.5, antes, blinds, 2 * chip, mode=Mode.TOURNAMENT
        )
        state = game([chip * random.choice([3, 4, 6, 9, 15, 40, 100]) for _ in range(size)], size)
        while state.status:
            choice = random.random()
            if choice < 0.3 and state.can_complete_bet_or_raise_to():
                least, most = (
                    state.min_completion_betting_or_raising_to_amount,
                    state.max_completion_betting_or_raising_to_amount,
                )
                state.complete_bet_or_raise_to(random.choice([least, most, random.randrange(least, most + 1, chip)]))
            elif choice > 0.8 and state.checking_or_calling_amount:
                state.fold()
            else:
                state.check_or_call()
        histories.append(HandHistory.from_game_state(game, state, ante_trimming_status=game.ante_trimming_status))
        ends.append(list(state.stacks))
    (tmp_path / "hands.phhs").write_text(HandHistory.dumps_all(histories))
    assert stacks(sparring, tmp_path / "hands.phhs") == ends


@pytest.mark.parametrize(
    "spec",
    [
        "holdem(stack=[30, 200])",
        "holdem(players=6, ante=1, stack=[7,200,13,50,50,90])",
        "holdem(players=4, freezeout=true)",
        "holdem(players=3, blinds=[2, 2], stack=30)",
    ],
)
def test_pokerkit_reads_our_random_hands(sparring, tmp_path, spec):
    game, rng, games = make_game(spec), np.random.default_rng(0), []
    for deal in range(25 if game.freezeout else 150):
        state = game.new_state(1, deal)
        while state.to_move is not None:
            state.apply(rng.choice(["call", game.random_action(state.view(state.to_move), rng)]))
        games.append((state, ['a "name" \\ é'] * game.seats))
    text = game.write_records(games)
    with warnings.catch_warnings(action="error"):
        histories = list(HandHistory.loads_all(text))
        theirs = [list(history)[-1].stacks for history in histories]
    for history, ended in zip(histories, theirs, strict=True):  # PokerKit gives all odd chips to one player
        assert np.abs(np.subtract(history.finishing_stacks, ended)).max() <= 2
    assert np.mean([history.finishing_stacks == ended for history, ended in zip(histories, theirs, strict=True)]) > 0.97
    (tmp_path / "ours.phhs").write_text(text)
    assert stacks(sparring, tmp_path / "ours.phhs") == [history.finishing_stacks for history in histories]


def test_stored_hands_are_exported_and_no_file_is_overwritten(store, sparring, tmp_path):
    store("tournament", game="holdem(players=3)", agents=["equity", "random"], deals=50, keep_deals=5)
    command = ["export", tmp_path / "out.phhs", "--run", sparring("runs", "--json").json["runs"][0]["run_id"]]
    assert sparring(*command).status == 0
    assert [game["agrees"] for game in sparring("replay", tmp_path / "out.phhs", "--json").json["games"]] == [True] * 30
    assert "File exists" in sparring(*command).err


def test_whatever_is_exported_is_read_back_by_us_and_by_pokerkit():
    """The tables have stacks too short for their blinds and antes, and blinds that are equal."""
    rng, refused = np.random.default_rng(3), 0
    for deal in range(300):
        size, small = int(rng.integers(2, 5)), int(rng.integers(1, 4))
        chips = rng.choice([1, 2, 3, 4, 5, 8, 30], size).tolist()
        blinds = [small, small + int(rng.integers(3))]
        game = make_game(f"holdem(players={size}, stack={chips}, blinds={blinds}, ante={rng.integers(3)})")
        state = game.new_state(1, deal)
        while state.to_move is not None:
            state.apply(rng.choice(["call", game.random_action(state.view(state.to_move), rng)]))
        try:
            text = game.write_records([(state, ["someone"] * size)])
        except InputError as error:
            assert (size, "heads-up with equal blinds" in str(error)) == (2, True)
            refused += 1
            continue
        (ours,) = replay_file(TextFile("ours.phhs", text))
        assert ours.details["agrees"], text
        with warnings.catch_warnings(action="error"):
            (theirs,) = HandHistory.loads_all(text)
            ended = list(theirs)[-1]
        assert not ended.status, text
        assert np.abs(np.subtract(ended.stacks, ours.details["finishing_stacks"])).max() <= 2, text
    assert 0 < refused < 40


def test_an_export_that_the_format_cannot_hold_is_refused(store, sparring, tmp_path):
    store("tournament", game="holdem(blinds=[2, 2])", agents=["equity", "random"], deals=50)
    ended = sparring("export", tmp_path / "out.phhs")
    assert (ended.status, "heads-up with equal blinds" in ended.err) == (2, True)
    assert not (tmp_path / "out.phhs").exists()
