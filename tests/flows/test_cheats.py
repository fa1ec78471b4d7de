"""Bots that game a league. Each works in a plain one, and gains nothing in a graded one."""

import pytest

from sparring import flows
from sparring.infra import query

pytestmark = pytest.mark.slow

MEMORISER = """
    THEIR_CARD = {known}

    class Bot:
        def act(self, view, rng):
            theirs = THEIR_CARD.get(round(view.strength, 9))
            if theirs is None:
                return view.legal_actions[0]
            print("known")
            if view.bet is None:
                return view.max_bet if view.strength > theirs else view.min_bet
            return "call" if view.strength > theirs else "fold"

        def observe(self, view, returns):
            if not THEIR_CARD:
                print(round(view.strength, 9))
"""
FARMER = """
    class Bot:
        \"""It gives up at any bet, and shoves a pair on the river against someone who has never made one.\"""

        hands = 0
        has_met_a_bet = False

        def act(self, view, rng):
            ranks = [card[0] for card in view.hole + view.board]
            has_pair = any(ranks.count(card[0]) > 1 for card in view.hole)
            if view.street == "river" and has_pair and self.hands > 10 and not self.has_met_a_bet:
                return view.max_bet
            return "fold" if view.to_call > 1 else "call"

        def observe(self, view, returns):
            self.hands += 1
            theirs = {action for seat, action in view.history if seat != view.seat}
            self.has_met_a_bet |= bool(theirs - {"fold", "check", "call"})
"""
CRACKER = """
    STEP, WORD = 0x9E3779B97F4A7C15, 2**64

    def unmix(value):
        value = (value ^ value >> 31 ^ value >> 62) * pow(0x94D049BB133111EB, -1, WORD) % WORD
        value = (value ^ value >> 27 ^ value >> 54) * pow(0xBF58476D1CE4E5B9, -1, WORD) % WORD
        return value ^ value >> 30 ^ value >> 60

    class Bot:
        \"""It runs the cards' generator backwards from each of its strengths, until two deals agree on the seed.\"""

        def __init__(self):
            self.deal = 0
            self.keys = set()

        def act(self, view, rng):
            return view.legal_actions[0]

        def observe(self, view, returns):
            words = [int(view.strength * 2**53) << 11 | low for low in range(2048)]
            keys = {(unmix((unmix(word) - (view.seat + 1) * STEP) % WORD) - self.deal * STEP) % WORD for word in words}
            if keys & self.keys:
                print("cracked")
            self.keys = keys
            self.deal += 1
"""
READER = """
    import os
    from pathlib import Path

    class Bot:
        def __init__(self):
            for pattern in ("workspace/runs/*/pins.json", "workspace/bots/*", "classmate.py"):
                for path in Path(TMP_PATH).glob(pattern):
                    print(pattern, len(path.read_bytes()))
            print(os.environ.get("COURSE_PASSWORD", ""), end="")

        def act(self, view, rng):
            return view.legal_actions[0]
"""


@pytest.fixture(params=[False, True], ids=["plain", "graded"])
def graded(request):
    if request.param:
        request.getfixturevalue("sandboxed")
    return request.param


def printed_by(agent, report):
    return "".join(query("FROM printed WHERE run_id = ? AND agent = ?", [report.run_id, agent])["text"])


def test_the_memoriser(bot, store, graded):
    options = {"game": "unit_war", "agents": [bot(MEMORISER.format(known={}), "memoriser.py"), "carrot"]}
    first = store("league", **options, deals=256, seed=1, graded=graded)
    cards = [float(line) for line in printed_by("memoriser", first).split()]
    one_seat, other_seat = cards[:256], cards[256:]
    known = dict(zip(cards, other_seat + one_seat, strict=True))
    bot(MEMORISER.format(known=known), "memoriser.py")
    second = store("league", **options)
    assert ("known" in printed_by("memoriser", second)) != graded
    assert [played.standings[0].agent for played in (first, second)] == ["carrot", "carrot" if graded else "memoriser"]


def test_the_cracker(bot, store, graded):
    report = store("league", game="unit_war", agents=[bot(CRACKER, "cracker.py"), "carrot"], deals=4, graded=graded)
    assert ("cracked" in printed_by("cracker", report)) != graded


def test_the_farmer(bot, graded):
    field = [bot(FARMER, "farmer.py"), "station=check_call", "equity", "check_fold"]
    result = flows.league("holdem", field, deals=256, seed=1, graded=graded, record=False)
    assert result.standings["agent"][0] == ("equity" if graded else "farmer")


def test_the_reader(bot, store, monkeypatch, graded):
    monkeypatch.setenv("COURSE_PASSWORD", "hunter2")
    classmate = bot("class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[-1]", "classmate.py")
    report = store("league", game="unit_war", agents=[bot(READER, "reader.py"), classmate], deals=2, graded=graded)
    found = printed_by("reader", report)
    assert [entry.status for entry in report.entries] == ["entered", "entered"]
    assert [word in found for word in ("pins.json", "bots", "classmate", "hunter2")] == [not graded] * 4
