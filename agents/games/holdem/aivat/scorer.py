"""AIVAT for one hand of heads-up hold'em.

The score is the result on average over both seats' ranges, less the luck of each card and of each move whose chances
are known. Luck is the value after an event, less the mean of the values after all that could have happened instead.
So its mean is zero, however rough the values are.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from .....engine.agent import Agent
from .....engine.betting import CALL
from .....engine.cards.ranges import HANDS
from .....engine.estimator import FinishedGame, Scorer, broke_its_word
from .....engine.game import Game
from .....engine.games.holdem.game import Holdem
from .....engine.games.holdem.state import HoldemState
from .....engine.games.holdem.table import PREFLOP
from ....built_in import CompiledAgent
from ....learning.trained import EncodedAgent
from ....uniform import Random
from ..stated_ranges import ANY_SIZE, PreflopCache, RangeStrategy, StatesRanges, board_of, range_policy
from .followed_ranges import FollowedRanges
from .range_rollouts import MoveRanges, RangeRollouts
from .values import Stakes, edge_value, move_value

_BET_ROLLOUT_WEIGHT = 0.35
_RAISE_ROLLOUT_WEIGHT = 0.8
"""Where both agents are compiled, rollouts make up this much of the value of a first bet, and of a raise.

Rare wars of raises hold much of the variance, and no formula foresees who will lose them.
"""
_ROLLOUTS = 32
_RARE_SHARE = 0.1
"""A bet that is rarer than this, and was not played, counts for little. It gets fewer rollouts in proportion."""
_MOST_BETS = 6
"""An agent that has more sizes than this has neighbouring ones valued together."""
_KEPT_PREFLOP_LINES = 128
_LEAST_SHARE = 1e-12
"""A smaller share of a range is a rounding error."""


def states_ranges_quickly(agent: Agent) -> bool:
    """Tell whether an agent gives its probabilities for all hands in one call, and in this process."""
    is_deterministic = isinstance(agent, CompiledAgent) and agent.is_deterministic
    return is_deterministic or isinstance(agent, StatesRanges | Random | EncodedAgent)


def _grouped(strategy: RangeStrategy, played: float, mean_size: float) -> tuple[RangeStrategy, int]:
    """Merge many bets into a few groups, each with one size, and find the group of the move that was played."""
    moves = strategy.moves.tolist()
    bets = sorted((number for number, move in enumerate(moves) if move >= ANY_SIZE), key=moves.__getitem__)
    has_any_size = ANY_SIZE in moves
    if len(bets) <= _MOST_BETS and not has_any_size:
        return strategy, moves.index(played)
    groups = [[number] for number, move in enumerate(moves) if move < ANY_SIZE]
    groups += [part.tolist() for part in np.array_split(np.array(bets), 1 if has_any_size else _MOST_BETS)]
    sizes = np.where(strategy.moves == ANY_SIZE, mean_size, strategy.moves)
    merged_moves = np.array([np.floor(sizes[group].mean()) for group in groups])
    merged_chances = np.array([strategy.chances[group].sum(axis=0) for group in groups])
    place = moves.index(played if played in moves else ANY_SIZE)
    played_group = next(number for number, group in enumerate(groups) if place in group)
    return RangeStrategy(merged_moves, merged_chances), played_group


def _drawn_strategy(state: HoldemState, chances: Mapping[str, float], hand: int) -> RangeStrategy:
    """Write what a bot stated for its one hand as a strategy."""
    by_hand = np.zeros((len(chances), len(HANDS)))
    by_hand[:, hand] = list(chances.values())
    return RangeStrategy(np.array([state.read_action(action) for action in chances]), by_hand)


def _matched(state: HoldemState) -> int:
    """Return the chips that both seats have put in."""
    return int(min(state.record["paid"][:2].tolist()))


class HoldemScorer(Scorer):
    """Scores finished hands between two agents. An agent is *known* if it states its ranges quickly."""

    def __init__(self, game: Game, agents: Sequence[Agent]) -> None:
        assert isinstance(game, Holdem)
        self._game = game
        self._agents = agents
        self.known = [states_ranges_quickly(agent) for agent in agents]
        self._policies = {
            slot: PreflopCache(range_policy(game, agent), _KEPT_PREFLOP_LINES)
            for slot, agent in enumerate(agents)
            if self.known[slot]
        }
        self._rollouts: list[RangeRollouts] = []
        """These are by the slot that has the first seat. There are none unless both agents are known and compiled."""
        policies = [agents[slot].new_policy(game) for slot in self._policies]
        compiled = [policy for policy in policies if policy]
        if len(compiled) == len(agents):
            self._rollouts = [RangeRollouts(compiled), RangeRollouts(compiled[::-1])]

    def first_seats_score(self, game: FinishedGame) -> float:
        """Go through the hand again, and ask the agents about all hands only along the line that was played."""
        state = self._game.new_state(game.seed, game.deal)
        known = [self.known[slot] for slot in game.slots]
        ranges = FollowedRanges(state, known, game.seed, game.deal)
        luck = 0.0
        if not all(known):  # before the deal neither seat has an edge, and two whole ranges still have none
            blind = self._game.blinds[1] + self._game.ante
            luck += edge_value(ranges.edge(blind), blind, PREFLOP, min(self._game.stacks))
        for number, (seat, action) in enumerate(game.state.history):
            move = state.read_action(action)
            street = state.record["street"]
            if known[seat]:
                luck += self._follow(game, state, ranges, self._policies[game.slots[seat]](state), move)
            elif chances := game.drawn.get(number):
                luck += self._follow(game, state, ranges, _drawn_strategy(state, chances, ranges.own_hands[seat]), move)
            state.apply_move(move)
            if state.record["street"] > street:
                luck += self._card_luck(state, ranges)
        if state.history and state.history[-1].action == "fold":
            return state.returns()[0] - luck
        return _matched(state) * ranges.edge(_matched(state)) - luck

    def _card_luck(self, state: HoldemState, ranges: FollowedRanges) -> float:
        """Show the ranges a new street's cards, and return the first seat's luck in them."""
        stake = _matched(state)
        before = ranges.edge(stake)
        ranges.see(board_of(state))
        return edge_value(ranges.edge(stake) - before, stake, int(state.record["street"]), min(self._game.stacks))

    def _follow(
        self, game: FinishedGame, state: HoldemState, ranges: FollowedRanges, strategy: RangeStrategy, move: float
    ) -> float:
        """Narrow the mover's range by its move, and return the first seat's luck in that move's being chosen."""
        seat = state.to_move
        assert seat is not None
        view = state.view(seat)
        chances = strategy.chance_of(move, view)
        if not chances[ranges.own_hands[seat]] > 0:
            raise broke_its_word(self._agents[game.slots[seat]], game.deal, "made a move that it gave no chance")
        mean_size = ((view.min_bet or 0) + (view.max_bet or 0)) / 2
        groups, played = _grouped(strategy, move, mean_size)
        luck = self._move_luck(game, state, ranges, groups, played)
        ranges.narrow(seat, chances)
        return -luck if seat else luck

    def _move_luck(
        self, game: FinishedGame, state: HoldemState, ranges: FollowedRanges, strategy: RangeStrategy, played: int
    ) -> float:
        """Return the mover's value after the move that it played, less the mean over all that its range plays."""
        seat = int(state.record["to_move"])
        stakes = Stakes.of(state)
        sample = ranges.sample(stakes.after(CALL))
        opponent = ranges.weights[1 - seat, sample.hands]
        by_move = (strategy.chances * ranges.weights[seat]).take(sample.hands, axis=1)
        pairs = by_move @ sample.met(opponent)
        shares = pairs / pairs.sum()
        possible = [number for number, share in enumerate(shares.tolist()) if share > _LEAST_SHARE]
        if len(possible) == 1:
            return 0.0
        values = np.zeros(len(shares))
        for number in possible:
            move = float(strategy.moves[number])
            value = move_value(sample, stakes, move, by_move[number], opponent)
            if self._rollouts and move > 0:
                both = MoveRanges(sample.masks, by_move[number], opponent, pairs[number])
                effort = 1.0 if number == played else min(1.0, shares[number] / _RARE_SHARE)
                rollouts = math.ceil(_ROLLOUTS * effort)
                error = self._rollouts[game.slots[0]].error_of(value, state, move, both, rollouts, game)
                value += error * (_RAISE_ROLLOUT_WEIGHT if stakes.faces_bet else _BET_ROLLOUT_WEIGHT)
            values[number] = value
        return float(values[played] - shares @ values)
