"""What an agent would play in a person's place, with its probabilities."""

import re
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from .agent import Agent, Player
from .betting import amount_in, rounded
from .capabilities import StatesProbabilities
from .errors import IllegalActionError, InputError, NoExactAnswerError
from .formatting import number_text
from .game import Action, Game, State

TRIES = 200
"""An agent that states no probabilities is asked for its move this often, or for `_SECONDS` if it is slow."""
_SECONDS = 1.0
_MOST_LISTED = 8
_MOST_SIZES = 5
_OWN_ENTRY = 0.1
"""A size that is chosen this often is listed by itself."""
_LEAST_LISTED = 0.005


class Hint(NamedTuple):
    """A hint is an agent's advice for one decision."""

    chances: dict[str, float]
    """This has each move's probability, the likeliest first."""
    tries: int | None
    """This is how many moves the probabilities were counted from. It is None if the agent stated them."""

    def moves_text(self) -> str:
        listed = [(move, chance) for move, chance in self.chances.items() if chance >= _LEAST_LISTED][:_MOST_LISTED]
        rest = 1 - sum(chance for _, chance in listed)
        if rest >= _LEAST_LISTED:
            listed.append(("other moves", rest))
        return ", ".join(f"{rounded(move)} ({chance:.0%})" for move, chance in listed)

    def text(self, adviser: str) -> str:
        moves = self.moves_text()
        if self.tries is None:
            return f"{adviser} would play: {moves}."
        counted = "one try" if self.tries == 1 else f"{self.tries} tries"
        return f"{adviser} would play: {moves}. That is counted from {counted}."


def hint_for(game: Game, state: State, adviser: Agent, rng: np.random.Generator, seconds: float = _SECONDS) -> Hint:
    """Ask an agent about the move that is due. It gets the mover's view, and nothing else."""
    assert state.to_move is not None
    player = adviser.new_player(game)
    if isinstance(player, StatesProbabilities):
        with suppress(NoExactAnswerError):
            stated = player.action_probabilities(state.view(state.to_move))
            return Hint(_likeliest_first({str(action): chance for action, chance in stated.items()}), tries=None)
    counts = _tried_moves(player, state, rng, seconds)
    shares = {move: count / counts.total() for move, count in counts.items()}
    return Hint(_likeliest_first(_with_sizes_pooled(shares)), tries=counts.total())


def _tried_moves(player: Player, state: State, rng: np.random.Generator, seconds: float) -> Counter[str]:
    assert state.to_move is not None
    view = state.view(state.to_move)
    counts = Counter([_spelt(state, player.act(view, rng))])
    deadline = time.monotonic() + seconds  # the first move does not count, since it may have had to compile
    while counts.total() < TRIES and time.monotonic() < deadline:
        counts[_spelt(state, player.act(view, rng))] += 1
    return counts


def _spelt(state: State, action: Action) -> str:
    """Spell an action as the game's history would, so that `6` and `raise 6` count as one move."""
    after = state.copy()
    try:
        after.apply(action)
    except IllegalActionError as error:
        raise InputError(f"its agent made an illegal move: {error}") from None
    return after.history[len(state.history)].action


def _with_sizes_pooled(shares: Mapping[str, float]) -> dict[str, float]:
    """Where an agent bets many different amounts, count the rare ones as one move with a range."""
    bets = [move for move, share in shares.items() if _is_sized(move) and share < _OWN_ENTRY]
    if len(bets) <= _MOST_SIZES:
        return dict(shares)
    amounts = [amount_in(move) for move in bets]
    low, high = (number_text(amount, 3) for amount in (min(amounts), max(amounts)))
    span = f"about {low}" if low == high else f"{low} to {high}"
    pooled = {f"{bets[0].split()[0]} {span}": sum(shares[move] for move in bets)}
    return {move: share for move, share in shares.items() if move not in bets} | pooled


def _is_sized(move: str) -> bool:
    return bool(re.fullmatch(r"(bet|raise) \d+(\.\d+)?(e-\d+)?", move))


def _likeliest_first(chances: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(chances.items(), key=lambda item: -item[1]))
