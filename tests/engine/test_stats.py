"""Players' statistics, against plain counts and simulated truth."""

import json
from collections import Counter, defaultdict

import numpy as np
import pytest
from pokerkit import CheckingOrCalling, CompletionBettingOrRaisingTo, Folding, HandHistory

from sparring.engine import make_game
from sparring.engine.files import TextFile
from sparring.engine.games.holdem.records.positions import positions_at
from sparring.engine.games.record_files import placed
from sparring.engine.stats.definition import LeakTest
from sparring.engine.stats.players import plainest_leak, stats_of
from sparring.engine.stats.ratios import Ratio
from sparring.engine.transcripts import transcript_of
from sparring.flows.jobs.games_to_study import Sample
from sparring.flows.jobs.runner import Watcher

from .replaying import replay_file

SHARES = ("vpip", "pfr", "three_bet", "fold_to_three_bet", "cbet", "fold_to_cbet", "aggression")
SHOWDOWNS = ("went_to_showdown", "won_at_showdown")
MEANS = ("winnings", "showdown_winnings", "non_showdown_winnings")


def moves_by_pokerkit(history):
    """List each move as (street, seat, letter, whether a raise was allowed), and give the last state."""
    moves, before, seen = [], None, 0
    for state in history:
        for step in state.operations[seen:]:
            if isinstance(step, Folding | CheckingOrCalling | CompletionBettingOrRaisingTo):
                passive = "f" if isinstance(step, Folding) else "c" if step.amount else "x"
                letter = "r" if isinstance(step, CompletionBettingOrRaisingTo) else passive
                moves.append((before[0], step.player_index, letter, before[1]))
        seen = len(state.operations)
        before = state.street_index, state.can_complete_bet_or_raise_to()
    return moves, state


def plain_count(text):
    """Count every statistic from PokerKit's states, as a list of outcomes for each player and key."""
    counted = defaultdict(list)
    for history in HandHistory.loads_all(text):
        moves, ended = moves_by_pokerkit(history)
        names = history.players
        preflop, flop = ([move for move in moves if move[0] == street] for street in (0, 1))
        raisers = [seat for _, seat, letter, _ in preflop if letter == "r"]
        for place, (_, seat, letter, may_raise) in enumerate(preflop):
            raises = [move[2] for move in preflop[:place]].count("r")
            if raises == 1 and may_raise:
                counted[names[seat], "three_bet"].append(letter == "r")
            if raises == 2 and seat == raisers[0]:
                counted[names[seat], "fold_to_three_bet"].append(letter == "f")
        for place, (_, seat, letter, _) in enumerate(flop if raisers else []):
            bettors = [move[1] for move in flop[:place] if move[2] == "r"]
            if not bettors and seat == raisers[-1]:
                counted[names[seat], "cbet"].append(letter == "r")
            if bettors == raisers[-1:]:
                counted[names[seat], "fold_to_cbet"].append(letter == "f")
        stayed = set(range(len(names))) - {seat for _, seat, letter, _ in moves if letter == "f"}
        for seat, name in enumerate(names):
            own = [letter for _, mover, letter, _ in preflop if mover == seat]
            shows = seat in stayed and len(stayed) > 1
            won = 100 * float(ended.payoffs[seat]) / history.min_bet
            counted[name, "vpip"].append("c" in own or "r" in own)
            counted[name, "pfr"].append("r" in own)
            counted[name, "aggression"] += [m[2] == "r" for m in moves if m[0] and m[1] == seat and m[2] != "x"]
            counted[name, "winnings"].append(won)
            counted[name, "showdown_winnings"].append(won if shows else 0)
            counted[name, "non_showdown_winnings"].append(0 if shows else won)
            counted[name, positions_at(len(names))[seat]].append(won)
            if ended.board_cards and "f" not in own:
                counted[name, "went_to_showdown"].append(shows)
            if shows:
                pushes = [step.amounts[seat] for step in ended.operations if type(step).__name__ == "ChipsPushing"]
                counted[name, "won_at_showdown"].append(any(pushes))
    return counted


def assert_agrees(players, counted, chip):
    """PokerKit splits odd chips its own way, so results may differ by a part of one."""
    assert {player["player"] for player in players} == {name for name, _ in counted}
    for player in players:
        name = player["player"]
        assert player["hands"] == len(counted[name, "vpip"])
        for key in (*SHARES, *SHOWDOWNS, *MEANS):
            outcomes = counted[name, key]
            assert player[f"{key}_count"] == len(outcomes), (name, key)
            expected = pytest.approx(np.mean(outcomes), abs=chip if key in MEANS else 1e-12) if outcomes else None
            assert player[key] == expected, (name, key)
        for row in player["by_position"]:
            outcomes = counted[name, row["position"]]
            assert (row["hands"], row["winnings"]) == (len(outcomes), pytest.approx(np.mean(outcomes), abs=chip))


def played_at_random(game, deal, rng):
    state = game.new_state(1, deal)
    while state.to_move is not None:
        view = state.view(state.to_move)
        smallest = ["raise" if max(view.bets) else "bet"] * 2 if view.min_bet else []
        state.apply(rng.choice(["call", "call", view.legal_actions[0], game.random_action(view, rng), *smallest]))
    return state


def test_random_hands_agree_with_a_plain_count_from_pokerkits_states(sparring, tmp_path):
    rng, games = np.random.default_rng(0), []
    for deal in range(200):
        size = int(rng.integers(2, 7))
        game = make_game(f"holdem(players={size}, blinds=[60, 120], stack=6000)")
        games.append((played_at_random(game, deal, rng), rng.permutation(list("abcdef"))[:size].tolist()))
    (tmp_path / "hands.phhs").write_text(text := game.write_records(games))
    assert_agrees(sparring("stats", tmp_path / "hands.phhs", "--json").json["players"], plain_count(text), chip=1)


@pytest.mark.slow
def test_real_hands_agree_with_a_plain_count_from_pokerkits_states(sparring, shared_data):
    path = shared_data / "pluribus.phhs"
    players = sparring("stats", path, "--json").json["players"]
    assert_agrees(players, plain_count(path.read_text()), chip=0.01)
    assert [player["leak"] for player in players] == [None] * 14


@pytest.mark.parametrize(
    "spec",
    [
        "holdem(blinds=[2, 2], stack=20)",
        "holdem(players=5, ante=2, stack=[1, 3, 40, 9, 40])",
        "holdem(players=3, stack=30, freezeout=true, level_hands=3)",
    ],
)
def test_a_played_games_transcript_has_its_moves_and_what_changed_hands(spec):
    game, rng = make_game(spec), np.random.default_rng(1)
    for deal in range(30):
        state = played_at_random(game, deal, rng)
        moves = [move.action for move in state.history]
        transcript = transcript_of(game, game.new_state(1, deal), moves, list("abcde")[: game.seats])
        assert [(row["seat"], row["action"]) for row in transcript.decisions()] == state.history
        totals = Counter()
        for part in transcript.participations():
            totals[part.seat] += part.won
        assert [totals[seat] for seat in range(game.seats)] == list(state.payouts())


def test_positions_have_their_usual_names():
    assert positions_at(3) == ("SB", "BB", "BTN")
    assert positions_at(6) == ("SB", "BB", "UTG", "HJ", "CO", "BTN")
    assert positions_at(9) == ("SB", "BB", "UTG", "UTG+1", "UTG+2", "LJ", "HJ", "CO", "BTN")
    assert all(len(set(positions_at(size))) == size for size in range(2, 11))


@pytest.mark.parametrize(("share", "repeats"), [(0.3, 1), (0.3, 6), (0.02, 1)])
def test_intervals_cover_the_truth_when_a_deals_games_repeat_each_other(share, repeats):
    rng, covered = np.random.default_rng(2), Counter()
    for _ in range(400):
        shares, means = Ratio(), Ratio()
        for deal, (has_happened, won) in enumerate(zip(rng.random(80) < share, rng.normal(1, 5, 80), strict=True)):
            for _ in range(repeats):
                shares.add(deal, bool(has_happened))
                means.add(deal, float(won))
        covered["share"] += shares.share().ci95[0] <= share <= shares.share().ci95[1]
        covered["mean"] += means.mean(1, 0).ci95[0] <= 1 <= means.mean(1, 0).ci95[1]
    assert all(0.92 <= count / 400 <= 0.99 for count in covered.values()), covered


def test_samples_that_never_differ_are_not_taken_for_certainty():
    ratio = Ratio()
    for deal in range(10):
        ratio.add(deal, 0)
    assert ratio.share().ci95[1] == pytest.approx(0.2775, abs=1e-4)
    assert ratio.mean(scale=1, largest=100).ci95 == (-30, 30)


def test_a_leak_needs_more_evidence_the_more_were_tested():
    suspect, innocent = LeakTest(2.7, 1000, "this"), LeakTest(0, 1000, "that")
    assert plainest_leak([suspect]) == "this"
    assert plainest_leak([suspect, *[innocent] * 12]) is None
    assert plainest_leak([suspect._replace(evidence=9, samples=10)]) is None


def leaks_of(game, agent, against, deals):
    stats = Sample(make_game(game), agent, against, deals, seed=1).stats(Watcher())
    return {player.player: player.leak for player in stats.players}


def test_the_tables_house_agent_folds_too_often_heads_up_and_the_heads_up_one_does_not():
    leaks = leaks_of("holdem", "@house_holdem", None, 500)
    assert leaks["@house_holdem"].startswith("It folds too often heads-up")
    assert leaks["@house_headsup"] is None


def test_a_player_who_always_folds_or_always_calls_is_told_so():
    assert "gives up 100% of its 100 buttons" in leaks_of("holdem", "check_fold", "check_call", 100)["check_fold"]
    assert " calls on the " in leaks_of("holdem", "check_call", "equity", 600)["check_call"]


def test_a_schafkopf_player_who_bids_at_random_is_told_so():
    leaks = leaks_of("schafkopf(contracts=all)", "random", "rules", 100)
    assert (leaks["random"].startswith("It bids solo too readily"), leaks["rules"]) == (True, None)


def test_real_schafkopf_games_agree_with_a_plain_count(sparring, shared_data):
    path = shared_data / "schafkopf-games.jsonl"
    records = [json.loads(line) for line in path.read_text().splitlines()]
    returns = [game["returns"] for game in sparring("replay", path, "--json").json["games"]]
    for seat, player in enumerate(sparring("stats", path, "--json").json["players"]):
        own = defaultdict(list)
        for record, won in zip(records, returns, strict=True):
            is_own = record["contract"] != "ramsch" and record["declarer"] == seat
            own[record["contract"].partition("-")[0] if is_own else "pass"].append(won[seat])
        found = {row["bid"]: (row["hands"], row["winnings"]) for row in player["by_bid"]}
        assert found == {bid: (len(won), pytest.approx(np.mean(won))) for bid, won in own.items()}
        assert player["bids"] == pytest.approx(1 - len(own["pass"]) / len(records))


def test_a_hand_without_a_result_counts_for_everything_but_winnings():
    head = "variant='NT'\nantes=[0,0]\nblinds_or_straddles=[1,2]\nmin_bet=2\nstarting_stacks=[50,50]\n"
    text = f"[1]\n{head}actions=['p2 cbr 6', 'p1 f']\n[2]\n{head}actions=['p2 cbr 6']\n"
    stats = stats_of(make_game("holdem"), placed(replay_file(TextFile("two.phhs", text))))
    button = stats.players[1].flat()
    assert (stats.unfinished, button["hands"], button["pfr"], button["winnings_count"]) == (1, 2, 1, 1)
    assert (button["winnings"], button["winnings_ci95"], button["total"]) == (100, None, 2)
