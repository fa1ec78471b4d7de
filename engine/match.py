"""Playing a run of deals at one table, each deal in every rotation of the seats.

An agent keeps its *slot* for the whole match, while the *seat* of that slot changes with the deal and the rotation.
"""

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
"""The games of this many deals at the start of a match are stored, so that they can be watched."""
KEPT_FAULTY_GAMES = 5
"""This many games with a fault are stored for each slot."""
_SLICE_SECONDS = 0.05
_SLICE_GROWTH = 8
"""A slice of deals aims to take those seconds, and is at most this many times as large as the one before."""
_SCORED_DEALS = 8
"""Compiled agents change seats this often under an estimator, while the equities of those boards are still cached."""
_FIRST_LIMITS = 3
"""The first release had this many fields in `Limits`."""

OnProgress = Callable[[float], None]
"""This is told how much work was just done, every few hundredths of a second. It raises to stop the work."""


class PlayedGame(BaseModel):
    """This is a game that the referee has played, in the form in which it is stored."""

    seed: int
    deal: int
    rotation: int
    slots: list[int]
    """This is the slot of the agent in each seat."""
    moves: list[str]
    returns: list[float]
    faults: list[Fault]


class TableResult(BaseModel):
    """This is what some deals at one table came to. Every list of figures is by slot."""

    totals: list[list[float]]
    """These are the sums of the returns, by slot and bucket."""
    faults: list[int]
    games: list[PlayedGame]
    """These are the games of the first deals, and the first games with a fault."""
    seconds: list[float]
    timed_moves: list[int]
    """Only the moves that the referee plays are timed, and `seconds` is their total."""
    printed: list[str]
    start_seconds: list[float] = []
    """This is the time that the players took to get ready. A table that the first release stored has none."""
    game_hashes: list[int] = []
    """In a game without chance, this has a hash of each distinct game, as far as they are counted."""
    plain_totals: list[list[float]] = []
    """Under an estimator, `totals` has its scores, and this has the returns of the same games."""
    drawn_moves: list[int] = []
    """This counts the moves that the referee drew from a bot's stated probabilities."""


def merged_hashes(*groups: Iterable[int]) -> list[int]:
    """Keep the lowest hashes, so that the result does not depend on how the deals were cut into chunks."""
    return sorted(set().union(*groups))[:MAX_COUNTED_GAMES]


def _game_hash(slots: Sequence[int], state: State) -> int:
    return int.from_bytes(hashlib.blake2b(repr((slots, state.history)).encode(), digest_size=6).digest())


class _TableLog:
    """This adds up what the referee plays at one table, and keeps the games that are worth storing."""

    def __init__(self, slots: int, kept_deals: int) -> None:
        self.scored_totals = np.zeros((slots, BUCKETS))
        self.drawn_moves = np.zeros(slots, int)
        self.game_hashes: list[int] = []
        self._totals = np.zeros((slots, BUCKETS))
        self._faults = [0] * slots
        self._games: list[PlayedGame] = []
        self._room = [KEPT_FAULTY_GAMES] * slots
        self._kept_deals = kept_deals
        self._seconds = np.zeros(slots)
        self._start_seconds = np.zeros(slots)
        self._timed_moves = np.zeros(slots, int)
        self._printed = [""] * slots

    def note_game(
        self, seed: int, deal: int, rotation: int, slots: list[int], state: State, faults: list[Fault]
    ) -> None:
        """Count a finished game's faults, and keep the game if it is among the first, or the first faulty ones."""
        for fault in faults:
            self._faults[slots[fault.seat]] += 1
        offenders = {slots[fault.seat] for fault in faults if self._room[slots[fault.seat]]}
        for slot in offenders:
            self._room[slot] -= 1
        if offenders or deal < self._kept_deals:
            game = PlayedGame(
                seed=seed,
                deal=deal,
                rotation=rotation,
                slots=slots,
                moves=[move.action for move in state.history],
                returns=list(state.returns()),
                faults=faults,
            )
            self._games.append(game)

    def note_players(self, players: Sequence[Seat]) -> None:
        """Add the times and the printed text of players who have left the table."""
        for slot, player in enumerate(players):
            self._printed[slot] = (self._printed[slot] + player.printed)[:MAX_PRINTED]
            self._seconds[slot] += player.seconds
            self._start_seconds[slot] += player.start_seconds
            self._timed_moves[slot] += player.moves

    def note_block(self, deals: range, won: np.ndarray) -> None:
        """Add a block's returns, which are by deal, rotation and slot."""
        self.game_hashes = merged_hashes(self.game_hashes)
        for deal, rotations in zip(deals, won, strict=True):
            for by_slot in rotations:  # in the compiled loop's order, so that the sums agree to the last bit
                self._totals[:, deal % BUCKETS] += by_slot

    def result(self, *, is_scored: bool) -> TableResult:
        return TableResult(
            totals=(self.scored_totals if is_scored else self._totals).tolist(),
            plain_totals=self._totals.tolist() if is_scored else [],
            drawn_moves=self.drawn_moves.tolist(),
            faults=self._faults,
            games=sorted(self._games, key=lambda played: (played.deal, played.rotation)),
            seconds=self._seconds.tolist(),
            start_seconds=self._start_seconds.tolist(),
            timed_moves=self._timed_moves.tolist(),
            printed=self._printed,
            game_hashes=self.game_hashes,
        )


@dataclass(frozen=True)
class Match:
    """A match is one table of agents with a seed. Any range of its deals can be played, in any order."""

    game: Game
    agents: Sequence[Agent]
    """The agents are by slot."""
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
        has_later_limits = any(self.limits[_FIRST_LIMITS:])
        limits = tuple(self.limits) if has_later_limits else self.limits[:_FIRST_LIMITS]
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
        # The referee plays the kept deals again, for their moves and times.
        kept = self.play_refereed(first, min(last, self.kept_deals), lambda _: on_progress(0))
        return kept.model_copy(update={"totals": totals.tolist()})

    @property
    def is_compiled(self) -> bool:
        """Whether every agent has a compiled policy."""
        return all(agent.new_policy(self.game) for agent in self.agents)

    @property
    def runs_compiled(self) -> bool:
        """Whether the games are played without the referee."""
        return self.is_compiled and not self.estimator

    def warm_up(self) -> None:
        """Compile, or load from the cache, all that playing will need. No Python player sees a deal here."""
        if self.estimator:
            self.estimator.warm_up(self.game, self.agents)
        elif compiled := self._compiled():
            compiled.play(0, 0, np.zeros((self.game.seats, BUCKETS)))
        for agent in self.agents:
            policy = agent.new_policy(self.game)
            if policy and isinstance(self.game, CompiledGame):
                policy.handle(self.game.rules.state)
        state = self.game.new_state(self.seed)
        rng = np.random.default_rng(0)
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
        """Play the same games as `play` does, but a move at a time."""
        log = _TableLog(self.game.seats, self.kept_deals)
        scorer = self.estimator.new_scorer(self.game, self.agents, self.limits) if self.estimator else None
        block_deals = _SCORED_DEALS if scorer and self.is_compiled else MATCH_DEALS
        for block in range(first, last, block_deals):
            self._play_block(range(block, min(block + block_deals, last)), scorer, log, on_progress)
        return log.result(is_scored=scorer is not None)

    def _play_block(self, deals: range, scorer: Scorer | None, log: _TableLog, on_progress: OnProgress) -> None:
        """Play some deals in every rotation, with fresh players for each rotation."""
        seats = self.game.seats
        has_chance = self.game.has_chance
        hides_seed = self.hides_seed and not self.is_compiled  # the compiled loop has one seed, and only our own agents
        seeds = [deal_seed(self.seed, deal) if hides_seed else self.seed for deal in deals]
        orders = [self._order(deal) for deal in deals]
        won = np.zeros((len(deals), seats, seats))  # by deal, rotation and slot
        for rotation in range(seats):
            with ExitStack() as stack:
                players = [stack.enter_context(seat) for seat in self._players(deals.start, rotation)]
                for deal, seed, order in zip(deals, seeds, orders, strict=True):
                    slots = order[rotation:] + order[:rotation]
                    state = self.game.new_state(seed, deal)
                    faults = play_game(state, [players[slot] for slot in slots], seed, deal)
                    won[deal - deals.start, rotation, slots] = state.returns()
                    log.note_game(seed, deal, rotation, slots, state, faults)
                    if scorer:
                        drawn = {**players[0].drawn, **players[1].drawn}
                        finished = FinishedGame(state, seed, deal, slots, drawn)
                        log.scored_totals[slots, deal % BUCKETS] += self._scores(scorer, finished, faults)
                        log.drawn_moves += [len(player.drawn) for player in players]
                    if not has_chance:
                        log.game_hashes.append(_game_hash(slots, state))
                    on_progress(1 / seats)
            log.note_players(players)
        log.note_block(deals, won)

    def _scores(self, scorer: Scorer, game: FinishedGame, faults: Sequence[Fault]) -> tuple[float, float]:
        for fault in faults:
            slot = game.slots[fault.seat]
            if scorer.known[slot] and fault.move < len(game.state.history):
                raise broke_its_word(self.agents[slot], game.deal, f"had a fault ({fault.message})")
        return scorer.scores(game)

    def _order(self, deal: int) -> list[int]:
        """Draw the order in which the slots sit around the table for one deal."""
        order = np.arange(self.game.seats)
        draw_order(new_stream(self.seed), self.seed, deal, order)
        return [int(slot) for slot in order]

    def _players(self, block: int, rotation: int) -> list[Seat]:
        """Make a fresh player for each slot, for one block of deals in one rotation."""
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
        start = time.perf_counter()
        stop = min(first + size, last)
        yield first, stop
        first = stop
        seconds = time.perf_counter() - start
        fitting = int(size * _SLICE_SECONDS / max(seconds, 1e-9))
        size = max(1, min(_SLICE_GROWTH * size, fitting))
