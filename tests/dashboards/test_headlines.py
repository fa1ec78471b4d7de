"""A ranking's headline says first who beats whom."""

from sparring.charts.headlines import leader_sentence
from sparring.engine import make_game
from sparring.infra.leaderboard import Pool, pooled_ranking


def headline(store, game, *agents, **options):
    return store("tournament", game=game, agents=list(agents), seed=1, **options).finding()


def test_an_agent_that_farms_the_weak_is_said_to_lose_to_the_solved_strategy(store):
    store("solve", game="two_card_poker", name="gto", iterations=300, seed=1)
    report = store("tournament", game="two_card_poker", agents=["@gto", "@gto:2", "random"], deals=40_000, seed=1)
    assert report.standings[0].agent == "@gto:2"
    assert report.finding().startswith("@gto beats @gto:2 (+0.")
    assert "is not shown to lose to anyone. By what it wins from the others, @gto:2 leads" in report.finding()


def test_in_a_cycle_nobody_is_said_to_be_unbeaten(store):
    sentence = headline(store, "unit_war", "broccoli", "carrot", "eggplant", deals=100_000)
    assert sentence.startswith("broccoli beats carrot (+0.")
    assert "but loses to eggplant" in sentence


def test_a_clear_winner_twins_and_a_yardstick(store):
    assert headline(store, "holdem", "equity", "check_fold", "random", deals=3000).startswith("equity beats both")
    assert headline(store, "unit_war", "a=carrot", "b=carrot", deals=100).startswith("a is not shown to beat b (+0.000")
    against = headline(store, "holdem(players=3)", "equity", "check_fold", against="check_call", deals=2000)
    assert against.startswith("1 of 2 entrants beats check_call. Against it, equity leads")


def test_one_who_peeks_is_named_so(store):
    sentence = headline(store, "schafkopf", "seer=mcts(samples=0, playouts=30)", "random", deals=100)
    assert sentence.startswith("seer (peeks) beats random")


def test_tournaments_with_no_agent_in_common_have_no_one_leader(store, workspace, page):
    for agents in (["equity", "random"], ["check_call", "check_fold"]):
        store("tournament", game="holdem", agents=agents, deals=2000, seed=1)
    game = make_game("holdem")
    sentence = leader_sentence(pooled_ranking(workspace, Pool(game.identity, "")), game.unit)
    assert sentence.startswith("No games link these 2 groups, so none leads them all.")
    assert "equity beats random" in sentence
    assert "check_call beats check_fold" in sentence
    for title in ("Overview", "Leaderboard", "Head-to-head"):
        assert any("No games link these 2 groups" in text.value for text in page(title).markdown)
