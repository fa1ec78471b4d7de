"""The contract that every game and every agent keeps, as checks that raise ContractError."""

import math

import numpy as np

from .agent import Agent
from .capabilities import SamplesStates
from .compiled.rules import CompiledGame
from .compiled.streams import new_stream
from .errors import IllegalActionError
from .game import Game, State, view_adapter, view_json
from .match import Match

_MAX_MOVES = 100_000
_NEVER_LEGAL: tuple[object, ...] = (None, "no such action", math.nan, math.inf, -7, True, [], object())


class ContractError(AssertionError):
    pass


def _require(kept: bool, rule: str, state: State | None = None) -> None:
    if not kept:
        raise ContractError(rule + (f", after {[move.action for move in state.history]}" if state else ""))


def check_game(game: Game, deals: int = 30, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    starts = set()
    for deal in range(deals):
        state = game.new_state(seed, deal)
        starts.add(repr(_views(game, state)))
        while (seat := state.to_move) is not None:
            _require(len(state.history) < _MAX_MOVES, "a game must end")
            _check_turn(game, state, seat)
            if isinstance(game, SamplesStates):
                sampled = game.sample_state(state.view(seat), rng)
                _require(sampled.view(seat) == state.view(seat), "a view must hold no hidden information", state)
            if rng.random() < 0.1:
                for action in (*state.view(seat).legal_actions, state.default_action()):
                    _replay(game, state, seed, deal).apply(action)
            state.apply(game.random_action(state.view(seat), rng))
        returns = state.returns()
        _require(len(returns) == game.seats and abs(sum(returns)) < 1e-9, "returns must sum to zero", state)
        again = _replay(game, state, seed, deal)
        same = again.to_move is None and again.returns() == returns and _views(game, again) == _views(game, state)
        _require(same, "a seed and its moves must replay the game", state)
    _require(len(starts) > 1, "deals must differ")


def _views(game: Game, state: State) -> list[object]:
    return [state.view(seat) for seat in range(game.seats)]


def _replay(game: Game, state: State, seed: int, deal: int) -> State:
    again = game.new_state(seed, deal)
    for move in state.history:
        again.apply(move.action)
    return again


def _check_turn(game: Game, state: State, seat: int) -> None:
    movers = [other for other in range(game.seats) if state.view(other).legal_actions]
    _require(movers == [seat], "the seat to move, and no other, must have legal actions", state)
    before = state.view(seat)
    sent, kind = view_json(before), type(before)
    _require(
        view_json(view_adapter(kind).validate_json(sent)) == sent, "a view must pass through JSON unchanged", state
    )
    for action in _NEVER_LEGAL:
        try:
            state.apply(action)
        except IllegalActionError:
            continue
        _require(False, f"{action!r} must be refused", state)
    _require(state.view(seat) == before, "a refused action must change nothing", state)


def check_agent(game: Game, agent: Agent, opponent: Agent, deals: int = 6, seed: int = 0) -> None:
    match = Match(game, [agent, *[opponent] * (game.seats - 1)], seed)
    refereed = match.play_refereed(0, deals)
    _require(not any(refereed.faults), "an agent must play without faults")
    played = match.play(0, deals)
    _require(
        (played.totals, played.games) == (refereed.totals, refereed.games),
        "the same seed must give the same games, compiled or not",
    )
    if isinstance(game, CompiledGame) and not agent.peeks:
        for deal in range(deals):
            _check_blind(game, agent, seed, deal)


def _check_blind(game: CompiledGame, agent: Agent, seed: int, deal: int) -> None:
    rng = np.random.default_rng([seed, deal])
    policy, player = agent.new_policy(game), agent.new_player(game)
    state = game.new_state(seed, deal)
    while (seat := state.to_move) is not None:
        if policy:
            twins = (state, game.sample_state(state.view(seat), rng))
            moves = {policy.choose(twin.record, policy.memory, new_stream(seed, len(state.history))) for twin in twins}
            _require(len(moves) == 1, "an agent must move alike in states that look alike", state)
        view = state.view(seat)
        state.apply(player.act(view, rng) if rng.random() < 0.5 else game.random_action(view, rng))
