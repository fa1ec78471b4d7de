"""The check that an agent plays with the probabilities that it states."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

import numpy as np
from scipy import special

from .agent import Agent
from .capabilities import StatesProbabilities
from .compiled.policy import Policy
from .compiled.rules import CompiledState
from .compiled.streams import stream_from
from .game import Action, Game, State

DECISIONS = 6
DRAWS = 400
"""A player moves this often at each decision, which is enough to tell a chance of a third from one of a half."""

_DEALS = 8
_LEVEL = 1e-7
"""A count is only taken for a mismatch if it is less likely than this, so an honest agent is never accused."""


def find_misstatement(game: Game, agent: Agent, seed: int = 0, seconds: float = math.inf) -> str | None:
    """Describe a decision at which the agent's play contradicts its `action_probabilities`, if one is found.

    Both the Python player and the compiled policy are held to what is stated. An agent that states nothing passes.
    A slow player is asked for fewer moves once `seconds` have passed.
    """
    player = agent.new_player(game)
    policy = agent.new_policy(game)
    if not isinstance(player, StatesProbabilities):
        return None
    rng = np.random.default_rng(seed)
    deadline = time.monotonic() + seconds
    for state in _decisions(game, seed, rng):
        assert state.to_move is not None
        view = state.view(state.to_move)
        stated = player.action_probabilities(view)
        plays = [Counter(str(player.act(view, rng)) for _ in range(DRAWS) if time.monotonic() < deadline)]
        if policy:
            plays.append(_policy_moves(policy, state, rng))
        for played in plays:
            if mismatch := _mismatch(state, stated, played):
                moves = ", ".join(move.action for move in state.history)
                return f"after {moves}, {mismatch}" if moves else f"at the start, {mismatch}"
    return None


def _decisions(game: Game, seed: int, rng: np.random.Generator) -> Iterator[State]:
    """Pick decisions from random games. Those with different legal actions come first, so that few cover much."""
    by_choices: dict[str, list[State]] = {}
    for deal in range(_DEALS):
        state = game.new_state(seed, deal)
        while state.to_move is not None:
            if len(state.legal_actions()) > 1 or not by_choices:
                by_choices.setdefault(str(state.legal_actions()), []).append(state.copy())
            state.apply(game.random_action(state.view(state.to_move), rng))
    ranked = [(repeat, rng.random(), state) for alike in by_choices.values() for repeat, state in enumerate(alike)]
    for *_, state in sorted(ranked, key=lambda entry: entry[:2])[:DECISIONS]:
        yield state


def _policy_moves(policy: Policy, state: State, rng: np.random.Generator) -> Counter[str]:
    assert isinstance(state, CompiledState)
    stream = stream_from(rng)
    return Counter(state.move_text(policy.choose(state.record, policy.memory, stream)) for _ in range(DRAWS))


def _summed_by(weights: Mapping[Action, float], name_of: Callable[[Action], str]) -> dict[str, float]:
    sums: dict[str, float] = {}
    for action, weight in weights.items():
        name = name_of(action)
        sums[name] = sums.get(name, 0) + weight
    return sums


def _mismatch(state: State, stated: Mapping[Action, float], played: Mapping[str, int]) -> str | None:
    """Compare the counts with the chances by an exact binomial test for each action."""
    any_size = {"bet", "raise"}.intersection(map(str, stated), map(str, state.legal_actions()))

    def name_of(action: Action) -> str:
        after = state.copy()
        after.apply(action)
        name = after.history[-1].action
        kind = name.partition(" ")[0]
        return kind if kind in any_size else name

    chances = _summed_by(stated, name_of)
    counts = _summed_by(played, name_of)
    draws = sum(played.values())
    for name in sorted(chances.keys() | counts.keys()):
        chance = min(1.0, chances.get(name, 0.0))
        count = int(counts.get(name, 0))
        if min(special.bdtr(count, draws, chance), special.bdtrc(count - 1, draws, chance)) < _LEVEL:
            return f"it states {chance:.0%} for {name}, but played that {count} times in {draws}"
    return None
