"""Schafkopf's optional contracts: Farbwenz, Farbgeier and Tout."""

import hashlib
import itertools
import json
from collections import defaultdict

import numpy as np
import pytest

from sparring.agents.games.schafkopf.bidding import bids_above
from sparring.agents.games.schafkopf.rules import full_rule_move
from sparring.engine import IllegalActionError, InputError, make_env, make_game
from sparring.engine.compiled.streams import new_stream
from sparring.engine.env.encoding import encoding_of
from sparring.engine.files import TextFile
from sparring.engine.games.schafkopf.cards import CARDS
from sparring.engine.games.schafkopf.state import MOVES
from sparring.engine.match import Match
from sparring.infra import load_agent
from sparring.infra.library import house_agent

from .replaying import replay_file

SPEC = "schafkopf(contracts=all, farbwenz=true, farbgeier=true, tout=true)"
GAME = make_game(SPEC)
NAMES = ["Ann", "Bob", "Cy", "Di"]
HANDS = ["EU GU HU GA GX GO G9 SA", "SU G7 EA EX EK EO E9 E8", "GK G8 HA HX HK HO H9 E7", "H8 H7 SX SK SO S9 S8 S7"]
FAMILIES = [["geier-" + suit for suit in "SHGE"], ["wenz-" + suit for suit in "SHGE"], ["geier"], ["wenz"]]
FAMILIES.append(["solo-" + suit for suit in "SHGE"])
LADDER = [*FAMILIES, *([name + "-tout" for name in family] for family in FAMILIES)]
"""These are the lone contracts, from the lowest. Those in one list rank alike."""


def after(moves, game=GAME, hands=HANDS):
    state = game.state_from([sum(1 << CARDS.index(card) for card in hand.split()) for hand in hands])
    for move in moves.split():
        state.apply(move)
    return state


def played_by_rules(state):
    stream = new_stream(0)
    while state.to_move is not None:
        state.apply_move(full_rule_move(state.record, stream))
    return state


@pytest.mark.parametrize(
    ("spec", "agent", "deals", "digest"),
    [
        ("schafkopf", "rules", 5, "e9d40be30e4cff5e"),
        ("schafkopf(contracts=all)", "random", 10, "94fdf080712e5d7d"),
        ("schafkopf(contracts=all)", "rules", 40, "dcd02d4c92b3e19c"),
        ("schafkopf(contracts=all)", "ismcts(simulations=50)", 10, "a6c323e05cda5206"),
        ("schafkopf(contracts=all)", "ismcts(simulations=50, rollouts=rules)", 10, "86506cc6aa4873df"),
        ("schafkopf(contracts=all)", "@house_schafkopf_all", 20, "6843d0cec5e8a3f9"),
    ],
)
def test_without_the_options_games_and_observations_are_those_of_the_release(spec, agent, deals, digest):
    """Each digest was computed by code that had no optional contracts. Never compute one again."""
    game = make_game(spec)
    encoding = encoding_of(game)
    match = Match(game, [load_agent(game, agent)] * game.seats, seed=7, kept_deals=deals)
    found = hashlib.sha256(repr((match.key(), encoding.digest)).encode())
    for played in match.play_refereed(0, deals).games:
        found.update(repr((played.moves, played.returns)).encode())
        if played.rotation == 0:
            state = game.new_state(played.seed, played.deal)
            for move in played.moves:
                batch = encoding.batch_of([state], game.seats)
                found.update(batch.observation.tobytes() + batch.legal.tobytes())
                found.update(str(state.view(state.to_move)).encode())
                state.apply(move)
            found.update(repr(game.explain_ending(state, "ABCD")).encode())
    assert found.hexdigest()[:16] == digest


@pytest.mark.parametrize(
    ("options", "added"),
    [
        ("farbwenz=true", "wenz-S wenz-H wenz-G wenz-E"),
        ("farbgeier=true", "geier-S geier-H geier-G geier-E"),
        ("tout=true", "geier-tout wenz-tout solo-S-tout solo-H-tout solo-G-tout solo-E-tout"),
    ],
)
def test_each_option_adds_its_own_bids_and_needs_bidding(options, added):
    standard = after("", make_game("schafkopf(contracts=all)")).legal_actions()
    assert after("", make_game(f"schafkopf(contracts=all, {options})")).legal_actions() == (*standard, *added.split())
    with pytest.raises(InputError, match=f"{options} adds bids, so it needs contracts=all"):
        make_game(f"schafkopf({options})")


def test_a_bid_must_outrank_the_standing_one():
    for rung, family in enumerate(LADDER):
        for bid in family:
            assert set(after(bid).legal_actions()) == {"pass", *itertools.chain(*LADDER[rung + 1 :])}
    assert set(after("pass pass ruf-E").legal_actions()) == {"pass", *itertools.chain(*LADDER)}


@pytest.mark.parametrize(
    ("spec", "moves", "words"),
    [
        ("schafkopf(contracts=all)", "wenz-H-tout", "the game needs farbwenz=true and tout=true"),
        ("schafkopf(contracts=all, tout=true)", "geier-E-tout", "the game needs farbgeier=true$"),
        (SPEC, "geier wenz-H", "wenz-H does not outrank geier"),
        (SPEC, "farbwenz", "is not a bid"),
        (SPEC, "ruf-E-tout", "is not a bid"),
        (SPEC, "ramsch", "is not a bid"),
        (SPEC, "wenz-G pass pass pass GO EO", "must follow trump with one of SU G7"),
    ],
)
def test_a_refusal_names_the_rule(spec, moves, words):
    with pytest.raises(IllegalActionError, match=words):
        after(moves, make_game(spec))


def plain_trumps(contract):
    kind, *rest = contract.split("-")
    courts = {"wenz": "U", "geier": "O", "solo": "OU"}[kind]
    trumps = [suit + rank for rank in courts for suit in "EGHS"]
    return trumps + [suit + rank for suit in rest if suit != "tout" for rank in "AXKOU987" if rank not in courts]


def plain_trick(state, hands, leader, trumps, rng):
    """Play a trick at random, hold the state to the cards that are legal, and give the winner and the points."""

    def suit(card):
        return "trump" if card in trumps else card[0]

    trick = []
    for seat in [(leader + place) % 4 for place in range(4)]:
        legal = [card for card in hands[seat] if trick and suit(card) == suit(trick[0])] or hands[seat]
        assert (state.to_move, set(state.legal_actions())) == (seat, set(legal))
        trick.append(legal[rng.integers(len(legal))])
        hands[seat].remove(trick[-1])
        state.apply(trick[-1])
    order = trumps + [trick[0][0] + rank for rank in "AXKOU987"]
    best = next(card for card in order if card in trick)
    points = sum({"A": 11, "X": 10, "K": 4, "O": 3, "U": 2}.get(card[1], 0) for card in trick)
    return (leader + trick.index(best)) % 4, points


def test_play_and_payouts_are_those_of_a_plain_implementation():
    rng = np.random.default_rng(3)
    seen = set()
    for contract, strength in itertools.product(itertools.chain(*LADDER), [0, 0, 3, 4, 5, 6, 7, 8, 8]):
        trumps = plain_trumps(contract)
        declarer = int(rng.integers(4))
        given = trumps[:strength]
        deck = given + [str(card) for card in rng.permutation(CARDS) if card not in given]
        hands = [deck[(seat - declarer) % 4 * 8 :][:8] for seat in range(4)]
        bids = [contract if seat == declarer else "pass" for seat in range(4)]
        state = after(" ".join(bids), hands=map(" ".join, hands))
        runners = len(list(next(itertools.groupby(card in hands[declarer] for card in trumps))[1]))
        leader = 0
        taken = []
        for _ in range(8):
            leader, points = plain_trick(state, hands, leader, trumps, rng)
            if leader == declarer:
                taken.append(points)
        stake = 50 + (10 * runners if runners >= (2 if len(trumps) == 4 else 3) else 0)
        is_tout = contract.endswith("tout")
        if is_tout:
            stake *= 2 if len(taken) == 8 else -2
        else:
            stake += 10 * (not 30 < sum(taken) < 91) + 10 * (len(taken) in (0, 8))
            stake *= 1 if sum(taken) > 60 else -1
        assert state.returns() == tuple(3 * stake if seat == declarer else -stake for seat in range(4))
        seen.add((is_tout, stake > 0, sum(taken) > 60))
    assert len(seen) == 5  # among them a Tout that is lost with most of the points


def test_the_ending_and_the_picture_tell_of_a_tout():
    won = played_by_rules(after("wenz-G-tout pass pass pass"))
    assert GAME.explain_ending(won, NAMES) == [
        "Wenz-G-Tout, played by Ann alone, is won with 8 of the 8 tricks. It needs them all.",
        "The stake is 160: 50 for the contract + 30 for 3 top trumps in a row (Laufende), doubled for the Tout.",
        "Payout in cents: Ann +480, Bob -160, Cy -160, Di -160.",
    ]
    assert "Wenz-G-Tout" in GAME.draw(won.view(1), NAMES)
    lost = played_by_rules(after("solo-G-tout pass pass pass"))
    assert "is lost with" in GAME.explain_ending(lost, NAMES)[0]


@pytest.mark.parametrize(
    ("typed", "contract"),
    [
        ("wenz-G", "wenz-G"),
        ("Farbwenz G", "wenz-G"),
        ("farbgeier-e", "geier-E"),
        (" Farb-Geier Schellen", "geier-S"),
        ("Eichelwenz", "wenz-E"),
        ("WENZ_TOUT", "wenz-tout"),
        ("Herz-Solo Tout", "solo-H-tout"),
        ("Farbwenz – Gras – Tout", "wenz-G-tout"),
    ],
)
def test_a_record_may_spell_its_contract_as_people_do(typed, contract):
    state = played_by_rules(after(f"pass {contract} pass pass"))
    cards = [move.action for move in state.history[4:]]
    tricks = [cards[start : start + 4] for start in range(0, 32, 4)]
    record = {"contract": typed, "declarer": 1, "hands": HANDS, "tricks": tricks}
    (game,) = replay_file(TextFile("games.jsonl", json.dumps(record)))
    assert (game.details["contract"], game.returns) == (contract, state.returns())


def test_the_recorded_farbwenz_is_won_with_all_extras(shared_data, sparring):
    (game,) = sparring("replay", shared_data.parent / "cases" / "suit_wenz.jsonl", "--json").json["games"]
    stake = 50 + 10 + 10 + 8 * 10  # Schneider, Schwarz and eight top trumps
    assert (game["contract"], game["points"]) == ("wenz-H", [120, 0, 0, 0])
    assert game["returns"] == [3 * stake, -stake, -stake, -stake]


def test_the_new_bids_of_rules_earn_more_than_its_standard_ones():
    standard = make_game("schafkopf(contracts=all)")
    returns = defaultdict(list)
    for deal in range(6000):
        state = GAME.new_state(2, deal)
        bid = MOVES[bids_above(state.record, 0.0)[1]]
        if bid.endswith("tout") or bid.startswith(("wenz-", "geier-")):
            both = [played_by_rules(each).returns()[0] for each in (state, standard.new_state(2, deal))]
            returns["tout" if bid.endswith("tout") else bid.partition("-")[0]].append(both)
    assert returns.keys() == {"wenz", "geier", "tout"}
    for kind, pairs in returns.items():
        with_options, without = np.mean(pairs, axis=0)
        assert with_options > max(0, without), kind


@pytest.mark.parametrize("agent", ["rules", "ismcts(simulations=300, rollouts=rules)"])
def test_the_bid_in_the_sign_bit_is_found(agent):
    hands = ["EU GU HU SU EA EX E9 GA", "EO GO HO SO EK E8 E7 GX", "GK G9 G8 G7 HA HX HK H9", "H8 H7 SA SX SK S9 S8 S7"]
    player = load_agent(GAME, agent).new_player(GAME)
    assert player.act(after("", hands=hands).view(0), np.random.default_rng(0)) == MOVES[63] == "wenz-E-tout"


def test_the_environment_offers_and_describes_every_contract():
    env = make_env(SPEC, size=1, seed=1)
    assert env.reset().legal[0, 42:].all()
    seen = env.encoding.split(env.step([63]).observation[0])
    assert (seen["contract"].argmax(), seen["trump_suit"].tolist(), seen["is_tout"]) == (5, [1, 0, 0, 0], 1)

    def features(moves):
        return env.encoding.split(env.encoding.batch_of([after(moves)], 4).observation[0])

    rows = dict(zip(after("").legal_actions(), features("")["legal_actions"].tolist(), strict=False))
    assert rows["wenz"][-3:] == [0, 0, 6 / 4]  # EU GU HU, GA GX and SA
    assert rows["wenz-G-tout"][-3:] == [1, 1, 4 / 4]  # the Gras cards are now below SU
    assert features("wenz-G-tout pass pass pass EU G7 G8 H7")["tout_is_lost"] == 0
    assert features("wenz-G-tout pass pass pass G9 SU G8 H7")["tout_is_lost"] == 1


def test_an_agent_that_was_trained_without_the_options_is_refused_and_rules_stands_in():
    with pytest.raises(InputError, match=r'trained on schafkopf\(contracts="all"\): .* for schafkopf.*tout=true'):
        load_agent(GAME, "@house_schafkopf_all")
    assert house_agent(GAME) == "rules"
