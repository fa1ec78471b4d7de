"""The scheme `challenge`, on games whose answers are known, and then on real ones."""

from types import SimpleNamespace

import numpy as np
import pytest

from sparring import flows
from sparring.agents.algorithms.evolution.arena import BLOCKS, Arena
from sparring.agents.algorithms.evolution.breeding import IDS_AN_EPOCH, Hall, Nursery
from sparring.agents.algorithms.evolution.challenge import Challenge
from sparring.agents.algorithms.evolution.epoch import Epoch
from sparring.agents.algorithms.evolution.opposition import Opposition, threats_to
from sparring.agents.algorithms.evolution.roster import MOST_CHAMPIONS, MOST_EXPLOITERS, Roster
from sparring.engine import make_game
from sparring.infra import load_agent, query

SIZE = 6
SMALL = "coevolution(population=60, deals=40, test_deals=10)"


class Formula(Arena):
    """A network's return against another is a formula of their weights, with noise."""

    scales = np.ones(SIZE, np.float32)

    def __init__(self, payoff, noise):
        self.payoff = payoff
        self.noise = noise
        self.games = 0

    def score_blocks(self, tables, networks, deals, seed):
        self.games += deals * len(networks)
        means = np.mean([self.payoff(networks, table.players[0]) for table in tables], axis=0)
        luck = np.random.default_rng(seed).normal(size=(BLOCKS, len(networks)))
        return means * deals / BLOCKS + self.noise * luck * np.sqrt(deals / BLOCKS)

    weights = network = play = None


def closer_to_tens(networks, opponent):
    return np.square(opponent - 10).sum() - np.square(networks - 10).sum(axis=1)


def mixtures(networks):
    odds = np.exp(np.atleast_2d(networks)[:, :3])
    return odds / odds.sum(axis=1, keepdims=True)


def rock_paper_scissors(networks, opponent):
    return mixtures(networks) @ np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) @ mixtures(opponent)[0]


def epoch_in(arena, number=1, hall=None):
    rng = np.random.default_rng(number)
    return Epoch(number, SimpleNamespace(seats=2), arena, hall, Nursery(number, arena.scales, rng), {}, rng)


def evolved(arena, epochs):
    scheme = Challenge(population=800, deals=32, mutation=0.3, step_size=0.1, bot_weight=0)
    saved = {}
    hall = Hall(saved.__getitem__)
    for number in range(1, epochs + 1):
        outcome = scheme.step(epoch_in(arena, number, hall))
        hall.grow(outcome.inductees.count)
        saved[number] = outcome.inductees.tensors("hall")
        yield outcome


def test_a_family_climbs_to_the_best_network_and_no_title_goes_to_a_worse_one():
    errors = [np.square(outcome.champion - 10).sum() for outcome in evolved(Formula(closer_to_tens, 1), 12)]
    assert errors == sorted(errors, reverse=True)
    assert errors[-1] < errors[0] / 5


def test_in_a_game_of_circles_no_title_goes_to_one_that_a_former_champion_beats():
    outcomes = list(evolved(Formula(rock_paper_scissors, 0.01), 20))
    champions = np.array(list({outcome.champion.tobytes(): outcome.champion for outcome in outcomes}.values()))
    challengers = np.array([outcome.inductees.weights[0] for outcome in outcomes])
    assert 1 < len(champions) <= MOST_CHAMPIONS
    for number, former in enumerate(champions[:-1]):
        assert rock_paper_scissors(champions[number + 1 :], former).min() > -0.01
    assert rock_paper_scissors(challengers, champions[0]).min() < -0.1  # the challengers do go round


def test_where_all_is_luck_the_title_seldom_changes_hands():
    outcomes = list(evolved(Formula(lambda networks, _: np.zeros(len(networks)), 1), 40))
    assert len({outcome.champion.tobytes() for outcome in outcomes}) <= 4


def test_an_epochs_games_and_its_roster_stay_bounded_while_the_hall_grows():
    arena = Formula(lambda networks, opponent: networks[:, 0] - opponent[0], 0.01)  # there is always a better one
    games = [0]
    members = []
    for outcome in evolved(arena, 49):
        games.append(arena.games)
        members += outcome.inductees.ids.tolist()
        assert len(outcome.rows["rosters"]) <= MOST_CHAMPIONS + MOST_EXPLOITERS
        assert sum(member["weight"] for member in outcome.rows["rosters"]) == pytest.approx(1)
    assert len(set(members)) == len(members) == 49 + 12
    assert games[49] - games[37] <= 1.05 * (games[25] - games[13])
    born = [member["network"] // IDS_AN_EPOCH for member in outcome.rows["rosters"] if member["role"] != "exploiter"]
    assert (born[0], born[-1]) == (1, 49)
    assert np.diff(born).max() < 25


def pure(move):
    return 20 * np.eye(SIZE, dtype=np.float32)[move]


def test_a_rosters_nash_weights_are_those_of_its_cross_table():
    epoch = epoch_in(Formula(rock_paper_scissors, 0.01))
    roster = Roster.of(epoch.nursery.named(pure(0), None))
    roster.admit(epoch.nursery.named(pure(1), None), is_exploiter=False)
    roster.play(epoch, 64)
    assert roster.nash() == pytest.approx([0, 1])
    roster.admit(epoch.nursery.named(pure(2), None), is_exploiter=True)
    roster.play(epoch, 64)
    assert roster.nash() == pytest.approx([1 / 3] * 3, abs=0.01)
    paper_over_rock = roster.rows()["cross_tables"][2]
    assert (paper_over_rock["gain"], paper_over_rock["deals"]) == (pytest.approx(1, abs=0.01), 128)


def test_a_rival_gets_tables_only_while_it_wins():
    epoch = epoch_in(Formula(rock_paper_scissors, 0.01))
    rivals = np.array([pure(1), pure(2)])
    threats = threats_to(epoch, pure(0), rivals, 64)
    assert threats == pytest.approx([1, 0])
    tables = Opposition(epoch, 0, list(rivals), threats.tolist()).tables(pure(0)[None])
    counts = np.bincount([table.players[0].argmax() for table in tables], minlength=3)
    assert (counts[1] in (6, 7), counts[2]) == (True, 0)


@pytest.mark.slow
def test_a_champion_beats_bots_that_it_met_and_one_that_it_did_not(store):
    game = "holdem(players=8)"
    store("evolve", game=game, method="coevolution(test_deals=20)", population=40_000, epochs=5, name="c", seed=1)
    for opponent in ("random", "check_call", "all_in", "@c:1", "equity"):
        result = flows.tournament(game, ["@c"], against=opponent, deals=2000, seed=99, record=False)
        assert result.standings["ci95_low"][0] > 0, opponent


@pytest.mark.parametrize(
    ("options", "player", "scheme"),
    [
        ({}, "network(encoding_version=4, hidden=16)", "challenge"),
        ({"scheme": "trials"}, "network(hidden=20)", "trials"),
        ({"method": "coevolution(parents=2, deals=10, test_deals=10)"}, "network(hidden=20)", "trials"),
    ],
)
@pytest.mark.slow
def test_an_agent_continues_under_the_scheme_and_inputs_that_it_started_with(store, options, player, scheme):
    store("evolve", **{"game": "holdem", "method": SMALL, "epochs": 1, "name": "a"} | options, population=20)
    report = store("evolve", game="holdem", name="a", continue_=True, epochs=1)
    assert ("challenge" in report.method) == (scheme == "challenge") == (len(query("FROM rosters")) > 0)
    assert load_agent(make_game("holdem"), "@a").identity.startswith(player)


def test_the_tables_describe_the_hall_and_its_roster(store):
    report = store("evolve", game="unit_war", method=SMALL, epochs=9, name="a", seed=1)
    hall = query("FROM hall ORDER BY network")
    assert len(hall) == report.hall_of_fame == 11
    assert hall["family"].value_counts().tolist() == [9, 1, 1]
    roster = query("FROM rosters WHERE step = 9")
    assert set(roster["network"]) <= set(hall["network"])
    assert list(roster["role"]).count("champion") == 1
    assert len(query("FROM cross_tables WHERE step = 9")) == len(roster) * (len(roster) - 1) > 0
    assert "checkpoint" in report.finding()
