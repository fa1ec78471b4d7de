"""Schafkopf with bidding."""

import itertools
import json
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from sparring import flows
from sparring.engine import IllegalActionError, make_game
from sparring.engine.compiled.streams import new_stream
from sparring.engine.games.schafkopf.cards import CARDS
from sparring.engine.games.schafkopf.full_rules import redeal
from sparring.engine.masks import bits_of

SPEC = "schafkopf(contracts=all)"
GAME = make_game(SPEC)
HANDS = ["EO GO HO HA E7 G7 S7 S8", "EA E8 E9 EK SO EU GA SA", "GU HU HX HK EX GX GK SX", "SU H9 H8 H7 G9 G8 SK S9"]


def after(moves, hands=HANDS):
    state = GAME.state_from([sum(1 << CARDS.index(card) for card in hand.split()) for hand in hands])
    for move in moves.split():
        state.apply(move)
    return state


def test_all_real_games_replay_with_their_points(shared_data, sparring):
    path = shared_data / "schafkopf-games.jsonl"
    records, games = (
        list(map(json.loads, path.read_text().splitlines())),
        sparring("replay", path, "--json").json["games"],
    )
    assert len(games) == len(records) == 429
    for record, game in zip(records, games, strict=True):
        if record["contract"] != "ramsch":
            sign = np.sign(game["returns"][record["declarer"]])
            assert (
                sum(p for p, won in zip(game["points"], game["returns"], strict=True) if won * sign < 0)
                == record["defender_points"]
            )
            assert (sign > 0) == (record["defender_points"] < 60)


@pytest.mark.parametrize(
    ("moves", "legal"),
    [
        ("", "pass ruf-S ruf-G ruf-E geier wenz solo-S solo-H solo-G solo-E"),
        ("pass", "pass geier wenz solo-S solo-H solo-G solo-E"),  # it holds every ace that it could call
        ("ruf-E geier", "pass wenz solo-S solo-H solo-G solo-E"),
        ("solo-H", "pass"),
        ("ruf-E pass pass pass E7", "EA"),  # the ace must fall
        ("ruf-G pass pass pass S7 SA SX S9", "SO EU GA EA EK E9 E8"),
        ("ruf-E pass pass pass S7 SA SX S9", "SO EU EA EK E9 E8 GA"),  # with four, it may run away
        (
            "ruf-E pass pass pass S7 SA SX S9 GA GK G8 G7 E8 EX H7 E7 SK S8",
            "SO EU EA EK E9",
        ),  # and then the ace is free
        ("ruf-G pass pass pass S7 SA SX SK SO GU SU HO S8", "EU EA EK E9 E8"),  # it may not be thrown
        ("wenz pass pass pass EO", "EA EK E9 E8"),
        ("geier pass pass pass EO", "SO"),
        ("solo-E pass pass pass E7", "SO EU EA EK E9 E8"),
    ],
)
def test_what_is_legal(moves, legal):
    assert set(after(moves).legal_actions()) == set(legal.split())


def test_with_fewer_than_four_the_called_suit_is_led_only_with_the_ace():
    hands = [HANDS[0], "EA E8 E9 G9 SO EU GA SA", HANDS[2], "SU H9 H8 H7 EK G8 SK S9"]
    with pytest.raises(IllegalActionError, match="rules of the called ace"):
        after("ruf-E pass pass pass S7 SA SX S9 E8", hands)
    with pytest.raises(IllegalActionError, match="geier does not outrank wenz"):
        after("wenz geier")


def plain_returns(hands, contract, declarer, points, tricks):
    side = {declarer} | {seat for seat in range(4) if contract.startswith("ruf") and f"{contract[-1]}A" in hands[seat]}
    trumps = [suit + rank for rank in {"wenz": "U", "geier": "O"}.get(contract, "OU") for suit in "EGHS"]
    trumps += [(contract[-1] if "solo" in contract else "H") + rank for rank in "AXK987"] * (len(trumps) == 8)
    held = [any(card in hands[seat] for seat in side) for card in trumps]
    run, score = len(list(next(itertools.groupby(held))[1])), sum(points[seat] for seat in side)
    stake = 20 if len(side) == 2 else 50
    stake += 10 * (not 30 < score < 91) + 10 * (sum(tricks[seat] for seat in side) in (0, 8))
    stake += 10 * run * (run >= (2 if len(trumps) == 4 else 3))
    stake *= 1 if score > 60 else -1
    return tuple(stake * (3 if len(side) == 1 else 1) if seat in side else -stake for seat in range(4))


def random_game(deal, rng, cards=32):
    state = GAME.new_state(1, deal)
    hands = [state.view(seat).hand for seat in range(4)]
    while state.to_move is not None and len(state.history) < 4 + cards:
        legal = state.legal_actions()
        calls = [bid for bid in legal if bid.startswith("ruf")] * (deal % 2)
        state.apply(rng.choice(calls or (["pass"] if "pass" in legal and rng.random() < 0.8 else legal)))
    return hands, state


def test_payouts_are_the_plain_formula():
    rng, seen = np.random.default_rng(1), set()
    for deal in range(600):
        hands, state = random_game(deal, rng)
        if (view := state.view(0)).declarer is not None:
            assert state.returns() == plain_returns(
                hands, view.contract, view.declarer, view.points, state.record["tricks"]
            )
            seen.add(view.contract)
    assert len(seen) == 9


def test_sampled_deals_are_uniform_over_those_that_replay():
    rng, chances = np.random.default_rng(2), []
    for deal in range(1, 60, 2):
        _, state = random_game(deal, rng, cards=25)
        seat, hands, gone = state.to_move, state.record["hands"].tolist(), state.record["gone"]
        others, possible = [other for other in range(4) if other != seat], set()
        owners = [other for other in others for _ in bits_of(hands[other])]
        for order in set(itertools.permutations(owners)):
            cards = list(bits_of(sum(hands) - hands[seat]))
            dealt = [
                hands[s] if s == seat else sum(1 << c for c, o in zip(cards, order, strict=True) if o == s)
                for s in range(4)
            ]
            again = GAME.state_from(list(gone | dealt))
            try:
                for move in state.history:
                    again.apply(move.action)
                possible.add(tuple(dealt))
            except IllegalActionError:
                pass
        counts, stream = Counter(), new_stream(deal)
        for _ in range(30 * len(possible)):
            redeal(state.record, seat, stream)
            counts[tuple(state.record["hands"].tolist())] += 1
        assert set(counts) == possible
        chances += [stats.chisquare(list(counts.values())).pvalue] * (len(possible) > 1)
    assert stats.combine_pvalues(chances).pvalue > 0.01


@pytest.mark.parametrize("moves", ["ruf-E wenz pass pass", "ruf-E pass pass pass S7 SA SX S9 E8 EX H7 E7"])
def test_a_sampled_deal_respects_what_the_call_reveals(moves):
    view, rng = after(moves).view(3), np.random.default_rng(0)
    for _ in range(200):
        again = GAME.opening(view, rng)
        for move in view.history:
            again.apply(move.action)
        assert "EA" not in again.view(0).hand
        assert "EA" in again.view(1).hand or "wenz" in moves


def test_rules_beats_random_and_search_beats_rules():
    result = flows.tournament(
        SPEC, ["random", "ismcts(simulations=400, rollouts=rules)"], against="rules", deals=500, seed=1, record=False
    )
    assert result.standings["ci95_low"][0] > 0 > -50 > result.standings["ci95_high"][1]
