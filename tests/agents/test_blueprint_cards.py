"""The blueprint's buckets and deals, against slow and obvious ways to get them."""

import itertools

import numpy as np
import pytest

from sparring.agents.algorithms.blueprint.sampling import DEAL
from sparring.agents.games.holdem.blueprint.abstraction import CardAbstraction
from sparring.agents.games.holdem.blueprint.buckets import BAND_EDGES, FLOP, RIVER, TURN
from sparring.agents.games.holdem.blueprint.deals import draw_deals
from sparring.engine import make_game
from sparring.engine.cards.deck import mask_of
from sparring.engine.cards.evaluator import scores_on_boards
from sparring.engine.cards.range_equity import equity_by_hand
from sparring.engine.cards.ranges import CHART_CELLS, HANDS, cell_name
from sparring.engine.cards.suits import standard_boards
from sparring.infra import load_agent

RIVERS = ["AsKsQsJsTs", "2c2d2h2s3c", "9h8h7h2c2d", "Kd9d5d3dAc", "AcKdQh7s2c", "6c5c4c3c2c"]


@pytest.fixture(scope="module")
def cards():
    return CardAbstraction(load_agent(make_game("holdem"), "@house_headsup").weights)


def possible(board):
    return np.flatnonzero(HANDS & board == 0)


def number(hand):
    return int(np.flatnonzero(mask_of(hand) == HANDS)[0])


def beaten_and_tied(board):
    """Compare every hand with every other."""
    hands = HANDS[possible(board)]
    scores = scores_on_boards(np.array([board]), hands)[0]
    can_meet = hands[:, None] & hands == 0
    return (can_meet & (scores[:, None] > scores)).sum(axis=1), (can_meet & (scores[:, None] == scores)).sum(axis=1)


def test_suits_leave_the_known_numbers_of_boards():
    assert [len(standard_boards(size)) for size in (1, 2, 3, 4)] == [13, 169, 1755, 16432]


@pytest.mark.parametrize("board", [mask_of(board) for board in RIVERS], ids=RIVERS)
def test_river_features_count_the_hands_that_win_and_tie(cards, board):
    wins, ties = beaten_and_tied(board)
    expected = np.sqrt(np.c_[990 - wins - ties, 990 - wins] / 990)
    assert cards.features(RIVER, board)[possible(board)] == pytest.approx(expected, abs=1e-6)


def test_turn_features_are_the_distribution_of_equity(cards):
    board = mask_of("Th9h4c2h")
    bands = np.zeros((len(HANDS), 8))
    for river in (1 << card for card in range(52) if not board >> card & 1):
        wins, ties = beaten_and_tied(board | river)
        bands[possible(board | river)] += (((2 * wins + ties)[:, None] - BAND_EDGES[:-1]) / np.diff(BAND_EDGES)).clip(
            0, 1
        )
    assert cards.features(TURN, board)[possible(board)] == pytest.approx(bands[possible(board)] / 46, abs=1e-6)


def test_flop_features_keep_the_equity_and_tell_a_draw_from_a_made_hand(cards):
    board = mask_of("Th9h4c")
    exact = equity_by_hand(HANDS, np.ones(len(HANDS)), board)
    features = cards.features(FLOP, board)
    equities = features[:, :8] @ np.diff(BAND_EDGES) / BAND_EDGES[-1]
    assert equities[possible(board)] == pytest.approx(exact[possible(board)], abs=0.03)  # buckets round it
    draw = number("6h5h")
    made = number("5c5d")
    assert abs(exact[draw] - exact[made]) < 0.05
    assert features[draw, 6] > features[made, 6] + 0.15  # it reaches an equity of 88% far more often


@pytest.mark.parametrize(("street", "size"), [(FLOP, 3), (TURN, 4), (RIVER, 5)])
def test_a_bucket_is_the_nearest_centre_whatever_the_suits_are_called(cards, street, size):
    rng = np.random.default_rng(street)
    centres = list(cards.centres.values())[street - 1]
    for _ in range(3):
        dealt = rng.permutation(52)[: size + 2]
        board = int((1 << dealt[:size]).sum())
        hands = possible(board)
        distances = ((cards.features(street, board)[hands, None] - centres) ** 2).sum(axis=2)
        buckets = cards.buckets(street, board, hands)
        assert distances[np.arange(len(hands)), buckets] == pytest.approx(distances.min(axis=1), abs=1e-6)
        alike = set()
        for suits in itertools.permutations(range(4)):
            renamed = 1 << np.array(suits)[dealt // 13] * 13 + dealt % 13
            alike |= set(cards.buckets(street, renamed[:size].sum(), np.flatnonzero(renamed[size:].sum() == HANDS)))
        assert len(alike) == 1


def test_deals_have_the_right_hands_equities_and_depths(cards):
    deals = np.zeros(16 * 600, DEAL)
    draw_deals(cards.record, np.array([0.85, 0.1, 0.05]), 1, 0, deals)
    assert np.bincount(deals["branch"]) / len(deals) == pytest.approx([0.85, 0.1, 0.05], abs=0.012)
    names = np.array([cell_name(cell) for cell in range(169)])
    for player, sign in enumerate((1, -1)):
        held = names[deals["buckets"][:, 4 * player]]
        counts = np.bincount(deals["buckets"][:, 4 * player], minlength=169)
        assert np.corrcoef(counts, np.bincount(CHART_CELLS))[0, 1] > 0.9
        is_premium = np.isin(held, ["AA", "KK", "QQ"])
        assert (1 + sign * deals["edges"][is_premium, 0].mean()) / 2 == pytest.approx(0.825, abs=0.03)
    losing_shares = cards.centres["river_centres"].mean(axis=1)[deals["buckets"][:, [RIVER, 4 + RIVER]]]
    assert np.mean(np.sign(losing_shares[:, 1] - losing_shares[:, 0]) == deals["edges"][:, RIVER]) > 0.95
