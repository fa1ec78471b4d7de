import pytest

from sparring import flows
from sparring.agents import make_agent
from sparring.engine import make_game


def against_carrot(spec, deals=20, **options):
    return flows.tournament("unit_war", [f"bot={spec}", "carrot"], deals=deals, seed=1, record=False, **options)


def test_a_python_twin_of_a_built_in_plays_the_same_games(bot):
    twin = bot("""
        class Bot:
            def __init__(self, size):
                self.size = size
            def act(self, view, rng):
                if view.bet is None or (view.bet < self.size and "raise" in view.legal_actions):
                    return self.size
                return "call" if view.bet <= self.size else "fold"
    """)
    python, compiled = against_carrot(twin + "(size=0.8)", 600), against_carrot("daikon(bet=0.8)", 600)
    assert (python.compiled, compiled.compiled) == (False, True)
    for figure in ("mean", "ci95_low"):
        assert python.pairs[figure][0] == pytest.approx(compiled.pairs[figure][0], abs=1e-12)


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("return 1 / 0", "crash", "ZeroDivisionError"),
        ("raise SystemExit(3)", "crash", "SystemExit"),
        ("return float('nan')", "illegal", "NaN"),
        ("return 7", "illegal", "above the maximum of 1"),
        ("return 10**999", "illegal", "too large"),
        ("return None", "illegal", "None is not legal"),
        ("import time; time.sleep(0.06); return 'bet'", "slow", "over the limit"),
    ],
)
def test_a_mistake_is_counted_and_shown(bot, body, kind, words):
    spec = bot(f"class Bot:\n    def act(self, view, rng):\n        {body}")
    result = against_carrot(spec, deals=3, move_seconds=0.05 if kind == "slow" else None)
    (fault,) = result.to_dict()["faults"]
    assert (fault["agent"], fault["kind"]) == ("bot", kind)
    assert words in fault["message"]
    assert (body in fault["traceback"]) == (kind == "crash")
    assert dict(zip(result.standings["agent"], result.standings["faults"], strict=True)) == {
        "carrot": 0,
        "bot": fault["count"],
    }
    assert fault["count"] >= 6
    assert result.pairs["mean"][0] == pytest.approx(-0.001)  # it bets the least and folds, so it loses the ante


def test_a_bot_that_remembers_cards_never_meets_a_deal_twice(bot):
    spec = bot("""
        SEEN = set()
        class Bot:
            def act(self, view, rng):
                assert len(view.history) > 1 or view.strength not in SEEN
                return view.legal_actions[-1] if view.bet is None else "call"
            def observe(self, view, returns):
                SEEN.update([view.strength, view.opponent_strength])
    """)
    result = flows.tournament("unit_war", [spec, spec, "broccoli"], deals=600, seed=1, record=False)
    assert result.standings["faults"].sum() == 0


def test_a_bot_lives_through_a_match_and_is_told_each_ending(bot):
    spec = bot("""
        class Bot:
            games = 0
            def act(self, view, rng):
                return rng.choice(view.legal_actions)
            def observe(self, view, returns):
                self.games += 1
                assert self.games < 256, "a whole match"
    """)
    assert against_carrot(spec, deals=600).faults["count"][0] == 4  # two whole matches in each of two rotations


def test_twin_bots_tie_exactly_and_replay(bot):
    spec = bot("class Bot:\n    def act(self, view, rng):\n        return rng.choice(view.legal_actions)")
    assert flows.tournament("unit_war", [spec, spec], deals=300, record=False).pairs["mean"][0] == 0
    assert against_carrot(spec, 600, workers=1).pairs.equals(against_carrot(spec, 600, workers=3).pairs)


def test_what_a_bot_prints_stays_out_of_the_results(bot, sparring):
    spec = bot(
        "print('loading')\nclass Bot:\n    def act(self, view, rng):\n        print('hm'); return view.legal_actions[0]"
    )
    ended = sparring("tournament", "schafkopf", spec, "rules", "--deals", 2, "--no-record", "--json")
    assert ended.json["faults"] == []
    assert "hm" in ended.err


def test_identity_follows_the_content_not_the_path(bot):
    source = (
        "from dataclasses import dataclass\n@dataclass\nclass Bot:\n    x: 'int' = 0\n    def act(self, view, rng): ..."
    )
    specs = [bot(source, "a.py"), bot(source, "b (1).py"), bot(source + "\n# edited", "c.py"), bot(source) + "(x=1)"]
    first, moved, edited, tuned = (make_agent(make_game("unit_war"), spec).identity for spec in specs)
    assert first == moved
    assert len({first, edited, tuned}) == 3


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("class Bot(:", "bot.py, line 1"),
        ("\nimport no_such_module", "line 2: ModuleNotFoundError"),
        ("class Bots:\n    def act(self, view, rng): ...", "Did you mean Bots"),
        ("class Bot: ...", "needs a method act"),
        ("class Bot:\n    def __init__(self, depth): ...", "depth"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_broken_bot_file_is_refused(bot, refused, source, words):
    refused(["tournament", "unit_war", bot(source), "carrot"], words)
