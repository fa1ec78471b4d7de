"""The contract that every game and every agent keeps, as checks that raise ContractError."""

import math
import traceback

import numpy as np

from .agent import Agent
from .compiled.rules import CompiledGame
from .compiled.streams import new_stream
from .errors import IllegalActionError, InputError
from .game import Game, State, view_adapter, view_json
from .games.plain.game import MAX_MOVES
from .match import Match
from .stated_probabilities import find_misstatement

_CHECKED_MOVES = 500
"""Only this many turns of a game get the thorough checks, which replay it from its start."""
_ALL_ACTIONS_SHARE = 0.1
"""At this share of the turns, every legal action is tried."""
_ZERO_SUM_TOLERANCE = 1e-6
_MOST_LISTED_MOVES = 200
_MOVES_AT_EACH_END = 20
_NEVER_LEGAL: tuple[object, ...] = (None, "no such action", math.nan, math.inf, -7, True, [], object())


class ContractError(InputError):
    """A game or an agent has broken its contract. The message names the rule."""


def _require(kept: bool, rule: str, state: State | None = None) -> None:
    if not kept:
        raise ContractError(rule + (_moves_to(state) if state else ""))


def _moves_to(state: State) -> str:
    moves = [move.action for move in state.history]
    if len(moves) > _MOST_LISTED_MOVES:
        moves = [*moves[:_MOVES_AT_EACH_END], "...", *moves[-_MOVES_AT_EACH_END:]]
    return f", after {', '.join(moves)}" if moves else ", at the start"


def check_game(game: Game, deals: int = 30, seed: int = 0) -> None:
    """Play random games, and raise ContractError at the first rule of the interface that the game breaks."""
    rng = np.random.default_rng(seed)
    for deal in range(deals):
        state = None
        try:
            state = game.new_state(seed, deal)
            _check_deal(game, state, seed, deal, rng)
        except ContractError as error:
            raise ContractError(f"{game.name} breaks its contract: {error} (seed {seed}, deal {deal})") from None
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = _moves_to(state) if state else ""
            cause = f"{type(error).__name__}: {error} in {frame.name}, line {frame.lineno}"
            raise ContractError(f"{game.name} raised {cause}{place} (seed {seed}, deal {deal})") from error


def _check_deal(game: Game, state: State, seed: int, deal: int, rng: np.random.Generator) -> None:
    while (seat := state.to_move) is not None:
        _require(seat in range(game.seats), f"{seat!r} is to move, but is no seat", state)
        if len(state.history) < _CHECKED_MOVES:
            _check_turn(game, state, seat)
            if broken_rule := game.check_turn(state, rng):
                raise ContractError(broken_rule + _moves_to(state))
            actions = (*state.legal_actions(), state.default_action())
            if rng.random() < _ALL_ACTIONS_SHARE:
                for action in actions:
                    state.copy().apply(action)
        state.apply(game.random_action(state.view(seat), rng))
        _require(len(state.history) < MAX_MOVES, f"a game must end within {MAX_MOVES:,} moves", state)
    returns = state.returns()
    _require(len(returns) == game.seats and all(map(math.isfinite, returns)), "each seat needs a finite return", state)
    is_balanced = abs(sum(returns)) < _ZERO_SUM_TOLERANCE
    _require(not game.zero_sum or is_balanced, f"returns must sum to zero, but are {returns}", state)
    _require(not game.win_lose or set(returns) <= {-1, 0, 1}, "a win/lose game pays 1, 0 or -1", state)
    _require(_replays(game, state, seed, deal), "a seed and its moves must replay the game", state)


def _replays(game: Game, state: State, seed: int, deal: int) -> bool:
    again = game.new_state(seed, deal)
    try:
        for move in state.history:
            again.apply(move.action)
    except IllegalActionError:
        return False
    return again.to_move is None and again.returns() == state.returns() and _views(game, again) == _views(game, state)


def _views(game: Game, state: State) -> list[bytes]:
    return [view_json(state.view(seat)) for seat in range(game.seats)]


def _check_turn(game: Game, state: State, seat: int) -> None:
    movers = [other for other in range(game.seats) if state.view(other).legal_actions]
    _require(movers == [seat], "the seat to move, and no other, must have legal actions", state)
    before = state.view(seat)
    sent = view_json(before)
    received = view_adapter(type(before)).validate_json(sent)
    _require(view_json(received) == sent, "a view must pass through JSON unchanged", state)
    legal_texts = set(map(str, before.legal_actions))
    for action in _NEVER_LEGAL:
        if str(action) in legal_texts:
            continue
        try:
            state.apply(action)
        except IllegalActionError:
            continue
        raise ContractError(f"{action!r} must be refused{_moves_to(state)}")
    _require(view_json(state.view(seat)) == sent, "a refused action must change nothing", state)


def check_agent(game: Game, agent: Agent, opponent: Agent, deals: int = 6, seed: int = 0) -> None:
    """Play the agent against copies of `opponent`, and raise ContractError at the first rule that it breaks."""
    match = Match(game, [agent, *[opponent] * (game.seats - 1)], seed)
    refereed = match.play_refereed(0, deals)
    _require(not any(refereed.faults), "an agent must play without faults")
    played = match.play(0, deals)
    _require(
        (played.totals, played.games) == (refereed.totals, refereed.games),
        "the same seed must give the same games, compiled or not",
    )
    misstatement = find_misstatement(game, agent, seed)
    _require(not misstatement, f"an agent must play the probabilities that it states: {misstatement}")
    if isinstance(game, CompiledGame) and not agent.peeks:
        for deal in range(deals):
            _check_blind(game, agent, seed, deal)


def _check_blind(game: CompiledGame, agent: Agent, seed: int, deal: int) -> None:
    """A policy is handed the whole state, so check that the hidden part of it changes no move."""
    rng = np.random.default_rng([seed, deal])
    policy = agent.new_policy(game)
    player = agent.new_player(game)
    state = game.new_state(seed, deal)
    while (seat := state.to_move) is not None:
        if policy:
            twins = (state, game.sample_state(state.view(seat), rng))
            moves = {policy.choose(twin.record, policy.memory, new_stream(seed, len(state.history))) for twin in twins}
            _require(len(moves) == 1, "an agent must move alike in states that look alike", state)
        view = state.view(seat)
        state.apply(player.act(view, rng) if rng.random() < 0.5 else game.random_action(view, rng))
