import itertools
import json
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from sparring.engine import IllegalActionError, make_game
from sparring.engine.games.schafkopf.rules import payoff

GAME = make_game("schafkopf")

# A slow and obvious Ramsch, written from the rules.
TRUMPS = ["EO", "GO", "HO", "SO", "EU", "GU", "HU", "SU", "HA", "HX", "HK", "H9", "H8", "H7"]
VALUES = dict(zip("AXKOU987", [11, 10, 4, 3, 2, 0, 0, 0], strict=True))


def suit(card):
    return "trump" if card in TRUMPS else card[0]


def allowed(hand, trick):
    return {card for card in hand if trick and suit(card) == suit(trick[0])} or set(hand)


def winning(trick):
    if trumps := [card for card in trick if card in TRUMPS]:
        return min(trumps, key=TRUMPS.index)
    return min((card for card in trick if suit(card) == suit(trick[0])), key=lambda card: "AXK987".index(card[1]))


def test_random_games_agree_with_the_obvious_rules():
    rng = np.random.default_rng(0)
    for deal in range(200):
        state = GAME.new_state(3, deal)
        hands, points, leader = [set(state.view(seat).hand) for seat in range(4)], [0] * 4, 0
        assert len(set.union(*hands)) == 32
        for _ in range(8):
            trick = []
            for seat in [(leader + step) % 4 for step in range(4)]:
                assert set(state.view(seat).legal_actions) == allowed(hands[seat], trick)
                trick.append(rng.choice(state.view(seat).legal_actions))
                state.apply(trick[-1])
                hands[seat].remove(trick[-1])
            leader = (leader + trick.index(winning(trick))) % 4
            points[leader] += sum(VALUES[card[1]] for card in trick)
        assert state.points == tuple(points)


@pytest.mark.parametrize(
    ("points", "cents"),
    [
        pytest.param([61, 0, 29, 30], [-30, 15, 10, 5], id="15 for none, 10 under 30, 5 from 30"),
        pytest.param([1, 59, 58, 2], [10, -25, 5, 10], id="one point is not none"),
        pytest.param([90, 30, 0, 0], [-35, 5, 15, 15], id="90 still loses"),
        pytest.param([0, 91, 29, 0], [-15, 45, -15, -15], id="91 is a Durchmarsch"),
        pytest.param([0, 0, 0, 120], [-15, -15, -15, 45], id="all points"),
        pytest.param([50, 50, 20, 0], [-12.5, -12.5, 10, 15], id="two losers share"),
        pytest.param([40, 40, 0, 40], [-5, -5, 15, -5], id="three losers share"),
        pytest.param([30, 30, 30, 30], [0, 0, 0, 0], id="a four-way tie pays nothing"),
    ],
)
def test_payouts(points, cents):
    assert paid(GAME, points) == cents


def paid(game, points):
    record, returns = game.blank_record(), np.zeros(4)
    record["points"] = points
    payoff(record, returns)
    return list(returns)


def test_the_durchmarsch_can_be_moved_or_turned_off():
    assert paid(make_game("schafkopf(durchmarsch=80)"), [80, 40, 0, 0]) == [45, -15, -15, -15]
    assert paid(make_game("schafkopf(durchmarsch=121)"), [120, 0, 0, 0]) == [-45, 15, 15, 15]


def test_every_card_is_dealt_to_every_seat_alike():
    held = Counter(
        (seat, c) for deal in range(2000) for seat in range(4) for c in GAME.new_state(1, deal).view(seat).hand
    )
    assert len(held) == 128
    assert stats.chisquare(list(held.values())).pvalue > 0.001


def test_a_card_that_does_not_follow_suit_names_the_rule():
    state = GAME.new_state(1)
    state.apply("EO" if "EO" in state.view(0).hand else state.view(0).hand[0])
    view = state.view(1)
    with pytest.raises(IllegalActionError, match="must follow trump"):
        state.apply(next(card for card in view.hand if card not in view.legal_actions))
    with pytest.raises(IllegalActionError, match="does not hold"):
        state.apply(state.view(2).hand[0])


@pytest.mark.parametrize("deal", range(4))
def test_sampled_deals_are_uniform_over_those_that_fit_the_history(deal):
    rng, state = np.random.default_rng(deal), GAME.new_state(5, deal)
    for _ in range(22):
        state.apply(GAME.random_action(state.view(state.to_move), rng))
    view = state.view(state.to_move)
    others = [seat for seat in range(4) if seat != view.seat]
    hands = [state.view(seat).hand for seat in others]
    unseen = set(itertools.chain(*hands))

    def fits(seat, hand):
        tricks = [state.history[start : start + 4] for start in range(0, 22, 4)]
        failed = {
            suit(t[0].action) for t in tricks for m in t if m.seat == seat and suit(m.action) != suit(t[0].action)
        }
        return failed.isdisjoint(map(suit, hand))

    possible = {
        tuple(map(frozenset, split))
        for first in itertools.combinations(unseen, len(hands[0]))
        for second in itertools.combinations(unseen - set(first), len(hands[1]))
        if all(map(fits, others, split := (first, second, unseen - set(first) - set(second))))
    }
    samples = (GAME.sample_state(view, rng) for _ in range(25 * len(possible)))
    drawn = Counter(tuple(frozenset(sample.view(seat).hand) for seat in others) for sample in samples)
    assert set(drawn) == possible
    assert len(drawn) == 1 or stats.chisquare(list(drawn.values())).pvalue > 0.001


def test_real_games_replay_with_their_recorded_points(sparring, shared_data):
    path = shared_data / "schafkopf-games.jsonl"
    records = [record for record in map(json.loads, path.read_text().splitlines()) if record["contract"] == "ramsch"]
    games = [game for game in sparring("replay", path, "--json").json["games"] if game["contract"] == "ramsch"]
    assert len(records) == 127
    assert [max(game["points"]) for game in games] == [record["top_points"] for record in records]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda r: r.update(top_points=1), "but the record says 1"),
        (lambda r: r.update(leaders=[0] * 8), "the tricks are led by"),
        (lambda r: r.update(contract="bettel"), "unknown contract"),
        (lambda r: r.update(contract="wenz"), "a wenz needs a declarer"),
        (lambda r: r.pop("hands"), "line 1: hands is required"),
        (lambda r: r["hands"].__setitem__(1, r["hands"][0]), "is dealt twice"),
        (lambda r: r["tricks"].__setitem__(2, "EO GO HO"), "trick 3: expected 4 cards"),
        (lambda r: r["tricks"].__setitem__(1, r["tricks"][0]), "trick 2: seat"),
    ],
)
def test_a_bad_record_names_the_cause(refused, repository, tmp_path, change, words):
    record = json.loads((repository / "examples" / "ramsch.jsonl").read_text().splitlines()[0])
    change(record)
    (tmp_path / "bad.jsonl").write_text(json.dumps(record))
    refused(["replay", tmp_path / "bad.jsonl"], words)
