"""Playing a run of deals at one table, each deal in every rotation of the seats."""

import hashlib
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np
from pydantic import BaseModel

from .agent import Agent
from .compiled.match import CompiledMatch, draw_order
from .compiled.rules import CompiledGame
from .compiled.streams import new_stream
from .estimator import Estimator, FinishedGame, Scorer, broke_its_word
from .game import Game, State
from .ratings.estimate import BUCKETS
from .ratings.tally import MAX_COUNTED_GAMES
from .referee import MAX_PRINTED, Fault, Limits, Seat, deal_seed, play_game, take_seat

MATCH_DEALS = 256
"""A Python player lives for one such block of deals in one rotation, so it never meets a deal twice."""
KEPT_DEALS = 2
KEPT_FAULTY_GAMES = 5
"""For each slot."""
_SLICE_SECONDS = 0.05
_SCORED_DEALS = 8
"""Compiled agents change seats this often under an estimator, while the equities of those boards are still cached."""
_FIRST_LIMITS = 3
"""The first release had this many fields in `Limits`."""

OnProgress = Callable[[float], None]
"""Told how much work was just done, every few hundredths of a second. It raises to stop the work."""


class PlayedGame(BaseModel):
    seed: int
    deal: int
    rotation: int
    slots: list[int]
    """By seat."""
    moves: list[str]
    returns: list[float]
    faults: list[Fault]


class TableResult(BaseModel):
    totals: list[list[float]]
    """The sum of returns, by slot and bucket."""
    faults: list[int]
    """By slot."""
    games: list[PlayedGame]
    """The first deals, and the first games with a fault."""
    seconds: list[float]
    timed_moves: list[int]
    """By slot. Only moves that the referee plays are timed."""
    printed: list[str]
    start_seconds: list[float] = []
    """By slot. A table that the first release stored has none."""
    game_hashes: list[int] = []
    """In a game without chance, a hash of each distinct game, as far as they are counted."""
    plain_totals: list[list[float]] = []
    """Under an estimator, `totals` has its scores, and this has the returns of the same games."""
    drawn_moves: list[int] = []
    """By slot, this counts the moves that the referee drew from a bot's stated probabilities."""


def merged_hashes(*groups: Iterable[int]) -> list[int]:
    """Keep the lowest hashes, so that the result does not depend on how the deals were cut into chunks."""
    return sorted(set().union(*groups))[:MAX_COUNTED_GAMES]


def _game_hash(slots: Sequence[int], state: State) -> int:
    return int.from_bytes(hashlib.blake2b(repr((slots, state.history)).encode(), digest_size=6).digest())


class _GameLog:
    """Counts every fault, and keeps the games that are worth storing."""

    def __init__(self, slots: int, kept_deals: int) -> None:
        self.faults = [0] * slots
        self.games: list[PlayedGame] = []
        self._room, self._kept_deals = [KEPT_FAULTY_GAMES] * slots, kept_deals

    def note(self, seed: int, deal: int, rotation: int, slots: list[int], state: State, faults: list[Fault]) -> None:
        for fault in faults:
            self.faults[slots[fault.seat]] += 1
        offenders = {slots[fault.seat] for fault in faults if self._room[slots[fault.seat]]}
        for slot in offenders:
            self._room[slot] -= 1
        if offenders or deal < self._kept_deals:
            moves, returns = [move.action for move in state.history], list(state.returns())
            self.games.append(
                PlayedGame(
                    seed=seed,
                    deal=deal,
                    rotation=rotation,
                    slots=slots,
                    moves=moves,
                    returns=returns,
                    faults=faults,
                )
            )


@dataclass(frozen=True)
class Match:
    game: Game
    agents: Sequence[Agent]
    """By slot."""
    seed: int
    limits: Limits = field(default_factory=Limits)
    kept_deals: int = KEPT_DEALS
    hides_seed: bool = False
    """Each deal gets a seed of its own, so that no player can work out the next deal from its cards in this one."""
    estimator: Estimator | None = None
    """Its scores are added up in place of the returns."""

    def key(self, *more: object) -> str:
        """Hash all that decides its games, and whatever more is given.

        Leagues store tables by this, so what the first release lacked counts only where it is set.
        """
        limits = self.limits[:_FIRST_LIMITS] if not any(self.limits[_FIRST_LIMITS:]) else tuple(self.limits)
        terms = self.game.identity, [agent.identity for agent in self.agents], self.seed, limits, *more
        if self.estimator:
            terms += (self.estimator.identity,)
        return hashlib.sha256(repr(terms).encode()).hexdigest()[:24]

    def play(self, first: int, last: int, on_progress: OnProgress = lambda deals: None) -> TableResult:
        """Play deals [first, last), compiled if every agent is. If not, start on a block's edge.

        An estimator scores each game as it ends, so with one the referee plays the same games.
        """
        compiled = None if self.estimator else self._compiled()
        if compiled is None:
            return self.play_refereed(first, last, on_progress)
        totals = np.zeros((self.game.seats, BUCKETS))
        for start, stop in slices(first, last):
            compiled.play(start, stop, totals)
            on_progress(stop - start)
        again = self.play_refereed(
            first, min(last, self.kept_deals), lambda _: on_progress(0)
        )  # for their moves and times
        return again.model_copy(update={"totals": totals.tolist()})

    @property
    def is_compiled(self) -> bool:
        return all(agent.new_policy(self.game) for agent in self.agents)

    @property
    def runs_compiled(self) -> bool:
        """This tells whether its games are played without the referee."""
        return self.is_compiled and not self.estimator

    def warm_up(self) -> None:
        """Compile, or load from the cache, all that playing will need. No Python player sees a deal here."""
        if self.estimator:
            self.estimator.warm_up(self.game, self.agents)
        elif compiled := self._compiled():
            compiled.play(0, 0, np.zeros((self.game.seats, BUCKETS)))
        for agent in self.agents:
            if (policy := agent.new_policy(self.game)) and isinstance(self.game, CompiledGame):
                policy.handle(self.game.rules.state)
        state, rng = self.game.new_state(self.seed), np.random.default_rng(0)
        while state.to_move is not None:
            legal = state.legal_actions()
            state.apply(legal[int(rng.integers(len(legal)))])
        state.returns()
        self._order(0)

    def _compiled(self) -> CompiledMatch | None:
        policies = [policy for agent in self.agents if (policy := agent.new_policy(self.game))]
        if isinstance(self.game, CompiledGame) and len(policies) == len(self.agents):
            return CompiledMatch(self.game, policies, self.seed)
        return None

    def play_refereed(self, first: int, last: int, on_progress: OnProgress = lambda deals: None) -> TableResult:
        """The same games a move at a time."""
        size = self.game.seats
        totals, log = np.zeros((size, BUCKETS)), _GameLog(size, self.kept_deals)
        seconds = np.zeros(size)
        start_seconds = np.zeros(size)
        timed_moves = np.zeros(size, int)
        printed = [""] * size
        game_hashes: list[int] = []
        has_chance = self.game.has_chance
        hides_seed = self.hides_seed and not self.is_compiled  # the compiled loop has one seed, and only our own agents
        scorer = self.estimator.new_scorer(self.game, self.agents, self.limits) if self.estimator else None
        scored_totals = np.zeros((size, BUCKETS))
        drawn_moves = np.zeros(size, int)
        block_deals = _SCORED_DEALS if scorer and self.is_compiled else MATCH_DEALS
        for block in range(first, last, block_deals):
            deals = range(block, min(block + block_deals, last))
            seeds = [deal_seed(self.seed, deal) if hides_seed else self.seed for deal in deals]
            orders = [self._order(deal) for deal in deals]
            won = np.zeros((len(deals), size, size))  # by deal, rotation and slot
            for rotation in range(size):
                with ExitStack() as stack:
                    players = [stack.enter_context(seat) for seat in self._players(block, rotation)]
                    for deal, seed, order in zip(deals, seeds, orders, strict=True):
                        slots = order[rotation:] + order[:rotation]
                        state = self.game.new_state(seed, deal)
                        faults = play_game(state, [players[slot] for slot in slots], seed, deal)
                        won[deal - block, rotation, slots] = state.returns()
                        log.note(seed, deal, rotation, slots, state, faults)
                        if scorer:
                            drawn = {**players[0].drawn, **players[1].drawn}
                            finished = FinishedGame(state, seed, deal, slots, drawn)
                            scored_totals[slots, deal % BUCKETS] += self._scores(scorer, finished, faults)
                            drawn_moves += [len(player.drawn) for player in players]
                        if not has_chance:
                            game_hashes.append(_game_hash(slots, state))
                        on_progress(1 / size)
                printed = [(text + player.printed)[:MAX_PRINTED] for text, player in zip(printed, players, strict=True)]
                seconds += [player.seconds for player in players]
                start_seconds += [player.start_seconds for player in players]
                timed_moves += [player.moves for player in players]
            game_hashes = merged_hashes(game_hashes)
            for deal, rotations in zip(deals, won, strict=True):
                for by_slot in rotations:  # in the compiled loop's order, so that the sums agree to the last bit
                    totals[:, deal % BUCKETS] += by_slot
        return TableResult(
            totals=(scored_totals if scorer else totals).tolist(),
            plain_totals=totals.tolist() if scorer else [],
            drawn_moves=drawn_moves.tolist(),
            faults=log.faults,
            games=sorted(log.games, key=lambda played: (played.deal, played.rotation)),
            seconds=seconds.tolist(),
            start_seconds=start_seconds.tolist(),
            timed_moves=timed_moves.tolist(),
            printed=printed,
            game_hashes=game_hashes,
        )

    def _scores(self, scorer: Scorer, game: FinishedGame, faults: Sequence[Fault]) -> tuple[float, float]:
        for fault in faults:
            slot = game.slots[fault.seat]
            if scorer.known[slot] and fault.move < len(game.state.history):
                raise broke_its_word(self.agents[slot], game.deal, f"had a fault ({fault.message})")
        return scorer.scores(game)

    def _order(self, deal: int) -> list[int]:
        order = np.arange(self.game.seats)
        draw_order(new_stream(self.seed), self.seed, deal, order)
        return [int(slot) for slot in order]

    def _players(self, block: int, rotation: int) -> list[Seat]:
        # With two seats, slot - rotation is the seat, so twins draw alike and tie exactly.
        seats = self.game.seats
        draws = self.estimator is not None
        return [
            take_seat(self.game, agent, (self.seed, block, (slot - rotation) % seats), self.limits, draws=draws)
            for slot, agent in enumerate(self.agents)
        ]


def slices(first: int, last: int, start_with: int = 1) -> Iterator[tuple[int, int]]:
    """Cut a range so that the caller's work on each piece is short, and a stop is noticed at once."""
    size = start_with
    while first < last:
        start, stop = time.perf_counter(), min(first + size, last)
        yield first, stop
        first = stop
        seconds = time.perf_counter() - start
        size = max(1, min(8 * size, int(size * _SLICE_SECONDS / max(seconds, 1e-9))))
