"""AIVAT in a game that is its public tree, with exact values.

The values are those of a model: each agent's own table where it states one, and else a near-equilibrium. Chance and
an agent with known probabilities follow the model, so their correction terms cancel against the result. What is left
is the model's value of the game, plus the advantage of each other move over the model's play at that place.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...engine.agent import Agent, Player
from ...engine.capabilities import IsPublicTree, StatesProbabilities
from ...engine.compiled.jit import kernel
from ...engine.compiled.rules import CompiledState
from ...engine.errors import InputError
from ...engine.estimator import FinishedGame, Scorer, broke_its_word
from ...engine.game import Action, Game, View
from ...engine.referee import GuardedSeat, Limits, SitsApart, Stated, private_seed
from ...engine.trees.nodes import CHANCE, first_players_return
from ...engine.trees.public_tree import PublicTree, remember
from .cfr.iterations import Options
from .cfr.public_form import PublicForm
from .cfr.walker import ONE_THREAD

MAX_CELLS = 10**6
"""Scoring a game takes a pass over every node and hand, so a tree may have at most this many pairs of them."""
_MODEL_ITERATIONS = 200
_MAX_SURVEYED_DECISIONS = 20_000
_SURVEY_SECONDS = 30.0
_models: dict[tuple[object, ...], np.ndarray] = {}
"""This caches the strategies that serve as models, by game and agent."""


def states_its_table(game: Game, agent: Agent) -> bool:
    """Tell whether an agent may be asked in this process, and states its probabilities."""
    return not isinstance(agent, SitsApart) and isinstance(agent.new_player(game), StatesProbabilities)


def _near_equilibrium(game: Game, form: PublicForm) -> np.ndarray:
    """Return the strategy of a short solve, which is the model of an agent that states nothing."""
    key = (game.identity,)
    strategy = _models.get(key)
    if strategy is None:
        iterations = form.iterations(Options(), seed=0, threads=ONE_THREAD)
        iterations.run(0, _MODEL_ITERATIONS)
        strategy = remember(_models, key, form.normalised(iterations.weights()["strategy"]))
    return strategy


class _SurveyedBot(Agent):
    """An adapter that lets a user's bot, in its own process, be asked for its probabilities like any agent."""

    def __init__(self, seat: GuardedSeat) -> None:
        self._seat = seat

    @property
    def identity(self) -> str:
        return "a surveyed bot"

    def new_player(self, game: Game) -> Player:
        return self

    def act(self, view: View, rng: np.random.Generator) -> Action:
        return self._seat.act(view)

    def action_probabilities(self, view: View) -> dict[Action, float]:
        answer = self._seat.answer(view)
        if not isinstance(answer, Stated):
            raise InputError("it states no probabilities")
        return dict(answer.checked().items())


def _surveyed(game: Game, form: PublicForm, bot: SitsApart, limits: Limits) -> np.ndarray | None:
    """Ask a bot for its whole table, or return None if it does not answer.

    The instance that is asked plays no game. A false answer can add variance, but no bias.
    """
    if form.count_decisions() > _MAX_SURVEYED_DECISIONS:
        return None
    with bot.new_seat(game, private_seed("survey"), limits._replace(time_bank=_SURVEY_SECONDS)) as seat:
        if not isinstance(seat, GuardedSeat):
            return None
        seat.draws = True
        try:
            return form.stated_strategy(_SurveyedBot(seat))
        except InputError:
            return None


def _model_of(game: Game, form: PublicForm, agent: Agent, limits: Limits) -> np.ndarray:
    """Return the strategy [node, hand] by which an agent's moves are valued."""
    key = (game.identity, agent.identity, limits)
    strategy = _models.get(key)
    if strategy is not None:
        return strategy
    if states_its_table(game, agent):
        strategy = form.stated_strategy(agent)
    elif isinstance(agent, SitsApart):
        strategy = _surveyed(game, form, agent, limits)
    if strategy is None:
        strategy = _near_equilibrium(game, form)
    return remember(_models, key, strategy)


def _deal_weights(tree: PublicTree) -> np.ndarray:
    """Return the weight of each deal, as [board, first hand, second hand]. Board zero is the sum of the others."""
    holdings = tree.holdings
    held = holdings.boards
    pairs = np.outer(holdings.weights[0] * held["count"][0], holdings.weights[1])
    return np.array([pairs * holdings.unblocked(board) * held["scale"][board, :, None] for board in range(len(held))])


@kernel
def _fill_values(
    nodes: np.ndarray,
    boards: np.ndarray,
    strategy: np.ndarray,
    seat: int,
    hand: int,
    weights: np.ndarray,
    values: np.ndarray,
) -> None:
    """Work out the first player's return below each node, given one seat's hand, for each hand of the other seat.

    Each value is multiplied by its deal's entry in `weights`, which is by board and by the other seat's hand.
    """
    for number in range(len(nodes) - 1, -1, -1):
        node = nodes[number]
        for other in range(values.shape[1]):
            first = other if seat else hand
            second = hand if seat else other
            value = 0.0
            if node.kind > CHANCE:
                value = weights[node.board, other] * first_players_return(node, boards[node.board], first, second)
            movers_hand = second if node.kind else first
            for child in range(node.first_child, node.first_child + node.children):
                chance = 1.0 if node.kind == CHANCE else strategy[child, movers_hand]
                value += chance * values[child, other]
            values[number, other] = value


class TreeScorer(Scorer):
    """AIVAT's scorer for a match between two agents in a small poker."""

    def __init__(self, game: Game, agents: Sequence[Agent], limits: Limits) -> None:
        assert isinstance(game, IsPublicTree)
        tree = game.public_tree
        self._tree = tree
        self._agents = agents
        self.known = [states_its_table(game, agent) for agent in agents]
        form = PublicForm(game)
        models = [_model_of(game, form, agent, limits) for agent in agents]
        is_first_players = (tree.nodes["kind"][tree.nodes["parent"]] == 0)[:, None]
        # The next two lists have an entry for either agent being in the first seat.
        self._strategies = [np.where(is_first_players, models[slot], models[1 - slot]) for slot in (0, 1)]
        self._game_values = [float(form.returns(strategy)[0]) for strategy in self._strategies]
        self._deal_weights = _deal_weights(tree)
        self._values = np.zeros(tree.shape)

    def first_seats_score(self, game: FinishedGame) -> float:
        assert isinstance(game.state, CompiledState)
        hands = game.state.record["hands"].tolist()
        strategy = self._strategies[game.slots[0]]
        known = [self.known[slot] for slot in game.slots]
        moves = list(self._moves_to(int(game.state.record["node"])))
        for mover, _, child in moves:
            if known[mover] and not strategy[child, hands[mover]]:
                raise broke_its_word(self._agents[game.slots[mover]], game.deal, "made a move that it gave no chance")
        advantages = 0.0 if all(known) else self._advantages(game, moves, hands, known)
        return self._game_values[game.slots[0]] + advantages

    def _moves_to(self, last: int) -> Iterator[tuple[int, int, int]]:
        """Yield the player, the node and the next node of each move on the way to the node `last`."""
        node = 0
        for child in self._tree.path(last):
            mover = self._tree.spot(node).kind
            if mover != CHANCE:
                yield mover, node, child
            node = child

    def _advantages(
        self, game: FinishedGame, moves: Sequence[tuple[int, int, int]], hands: Sequence[int], known: Sequence[bool]
    ) -> float:
        """Add up what the moves of agents with unknown probabilities gained over the model's play.

        If the other agent's probabilities are known, each gain is averaged over all hands that it could hold there.
        """
        tree = self._tree
        strategy = self._strategies[game.slots[0]]
        seat = known.index(False)
        other = 1 - seat
        weights = np.take(self._deal_weights, hands[seat], axis=1 + seat)
        _fill_values(tree.nodes, tree.holdings.boards, strategy, seat, hands[seat], weights, self._values)
        reach = np.full(tree.shape[1], float(known[other]))
        reach[hands[other]] = 1.0
        total = 0.0
        for number, (mover, node, child) in enumerate(moves):
            if known[mover]:
                reach *= strategy[child]
                continue
            after = self._values[child]
            chances = game.drawn.get(number)
            if chances:  # the move was drawn for a bot from these, so their mean takes its place
                children = [tree.children(node)[int(tree.spot(node).moves[action])] for action in chances]
                after = np.array(list(chances.values())) @ self._values[children]
            total += reach @ (after - self._values[node]) / (reach @ weights[tree.spot(node).board])
        return float(total)
