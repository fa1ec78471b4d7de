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
_NEVER_LEGAL: tuple[object, ...] = (None, "no such action", math.nan, math.inf, -7, True, [], object())


class ContractError(InputError):
    pass


def _require(kept: bool, rule: str, state: State | None = None) -> None:
    if not kept:
        raise ContractError(rule + (_moves_to(state) if state else ""))


def _moves_to(state: State) -> str:
    moves = [move.action for move in state.history]
    shown = moves if len(moves) <= 200 else [*moves[:20], "...", *moves[-20:]]
    return f", after {', '.join(shown)}" if moves else ", at the start"


def check_game(game: Game, deals: int = 30, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    for deal in range(deals):
        state = None
        try:
            _check_deal(game, state := game.new_state(seed, deal), seed, deal, rng)
        except ContractError as error:
            raise ContractError(f"{game.name} breaks its contract: {error} (seed {seed}, deal {deal})") from None
        except Exception as error:
            frame, place = traceback.extract_tb(error.__traceback__)[-1], _moves_to(state) if state else ""
            cause = f"{type(error).__name__}: {error} in {frame.name}, line {frame.lineno}"
            raise ContractError(f"{game.name} raised {cause}{place} (seed {seed}, deal {deal})") from error


def _check_deal(game: Game, state: State, seed: int, deal: int, rng: np.random.Generator) -> None:
    while (seat := state.to_move) is not None:
        _require(seat in range(game.seats), f"{seat!r} is to move, but is no seat", state)
        if len(state.history) < _CHECKED_MOVES:
            _check_turn(game, state, seat)
            _require(not (rule := game.check_turn(state, rng)), str(rule), state)
            for action in (*state.legal_actions(), state.default_action()) * (rng.random() < 0.1):
                state.copy().apply(action)
        state.apply(game.random_action(state.view(seat), rng))
        _require(len(state.history) < MAX_MOVES, f"a game must end within {MAX_MOVES:,} moves", state)
    returns = state.returns()
    _require(len(returns) == game.seats and all(map(math.isfinite, returns)), "each seat needs a finite return", state)
    _require(not game.zero_sum or abs(sum(returns)) < 1e-6, f"returns must sum to zero, but are {returns}", state)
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
    sent, kind = view_json(before), type(before)
    _require(
        view_json(view_adapter(kind).validate_json(sent)) == sent, "a view must pass through JSON unchanged", state
    )
    spelt = set(map(str, before.legal_actions))
    for action in (action for action in _NEVER_LEGAL if str(action) not in spelt):
        try:
            state.apply(action)
        except IllegalActionError:
            continue
        _require(False, f"{action!r} must be refused", state)
    _require(view_json(state.view(seat)) == sent, "a refused action must change nothing", state)


def check_agent(game: Game, agent: Agent, opponent: Agent, deals: int = 6, seed: int = 0) -> None:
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
