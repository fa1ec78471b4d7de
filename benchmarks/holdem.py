"""Hold'em and evolution."""

import random
import tempfile
import time
from statistics import mean, median

import eval7
import numpy as np
import pyspiel

from sparring.agents.learning.context import Plan
from sparring.agents.learning.fitting import fitting_settings
from sparring.agents.learning.registry import method_class
from sparring.agents.learning.trainer import Trainer
from sparring.engine import make_game
from sparring.engine.cards.deck import mask_of
from sparring.engine.cards.strength import sampled_equity
from sparring.engine.compiled.jit import Record
from sparring.engine.compiled.rules import CompiledGame
from sparring.engine.compiled.streams import new_stream
from sparring.flows.jobs.runner import Runner, Watcher
from sparring.flows.jobs.training import JobHost
from sparring.infra.checkpoints import Checkpoint, CheckpointStore
from sparring.infra.workspace import Workspace

from .commands import sparring
from .measure import counted, race, show
from .peers import eval7_any_hand, openspiel_holdem
from .self_play import distinct_games, moves_a_game

TABLE = "holdem(players=8)"
TIE_SHARE = 0.017
"""This share of deals is a tie between AsKs and a random hand."""
DEALS_A_SHUFFLE = 50
"""Our sampler deals once from each card of a shuffled deck."""


def holdem_hands() -> None:
    """Moves in distinct hands at 8 seats, against OpenSpiel's C++ loop, whose bets are only the pot or all-in."""
    game = make_game(TABLE)
    peer = openspiel_holdem(game.seats, first_players="3 1 1 1")
    seats = range(game.seats)
    peer_bots = {
        "random": [pyspiel.make_uniform_random_bot(seat, seat) for seat in seats],
        "check_call": [pyspiel.load_bot("fixed_action_preference", peer, seat, {"actions": "1:0"}) for seat in seats],
    }
    for agent, bots in peer_bots.items():
        _race_hands(agent, game, peer, bots)


def _race_hands(agent: str, game: CompiledGame, peer: pyspiel.Game, bots: list[pyspiel.Bot]) -> None:
    def peer_hands(count: int) -> list[pyspiel.State]:
        states = [peer.new_initial_state() for _ in range(count)]
        for state in states:
            pyspiel.evaluate_bots(state, bots, random.getrandbits(31))
        return states

    play = distinct_games(game, agent)
    our_moves = moves_a_game(game, agent)
    their_moves = mean(sum(step.player >= 0 for step in state.full_history()) for state in peer_hands(2000))
    what = f"{agent}, with {our_moves:.1f} moves a hand against {their_moves:.1f}"
    race(what, lambda: play() * our_moves, lambda: len(peer_hands(200)) * their_moves, target=15)


def _independent_share(hole: int, stream: Record) -> float:
    """Return what one of our deals is worth in independent ones, by variance, since a shuffle's deals share cards.

    A tie is half a win, which makes the variance of one deal a little less than a coin's. Nothing counts above one.
    """
    shuffles = [sampled_equity(hole, 0, 1, 1, stream) for _ in range(50_000)]
    equity = mean(shuffles)
    one_deal = equity * (1 - equity) - TIE_SHARE / 4
    return min(1.0, one_deal / (DEALS_A_SHUFFLE * float(np.var(shuffles))))


def equity_samples() -> None:
    """Independent samples of AsKs against a random hand before the flop, against eval7's native loop."""
    anything = eval7_any_hand()
    hero = [eval7.Card("As"), eval7.Card("Ks")]
    stream = new_stream(1)
    samples = 1_000_000

    def ours() -> float:
        return sampled_equity(mask_of("AsKs"), 0, 1, samples // DEALS_A_SHUFFLE, stream)

    def theirs() -> float:
        return eval7.py_hand_vs_range_monte_carlo(hero, anything, [], samples)

    assert abs(ours() - theirs()) < 0.003
    worth = _independent_share(mask_of("AsKs"), stream)
    what = f"Samples, of which each of ours is worth {worth:.2f}"
    race(what, counted(ours, worth * samples), counted(theirs, samples), target=1.3)


def epochs() -> None:
    """An epoch of evolution on one core, and with a hall on disk that is ten times larger."""
    run = sparring("evolve", TABLE, "--epochs", 5, "--workers", 1, "--seed", 1, "--no-record")
    show("An epoch", run.printed["seconds"] / 5, " s")
    show("Memory", run.megabytes, " MB", at_most=2000)
    game = make_game(TABLE)
    kind = method_class("coevolution", game)
    plan = Plan(game, kind.from_arguments(fitting_settings(kind, game)), seed=1)
    with tempfile.TemporaryDirectory() as folder:
        store = CheckpointStore(Workspace.open(folder), "bench")
        host = JobHost(Runner(1, Watcher()), store.content)
        first = Trainer(plan, host).step(1)
        about = {"name": "bench", "best": 1, "game": TABLE, "player": "", "method": "", "seed": 1, "seconds": 0}
        about |= {"encoding_version": first.encoding_version, "run_id": None, "mlflow_run_id": None, "finished": False}
        for step in range(1, 10_001):  # the same inductee each time, so that only the hall's size differs
            store.save(Checkpoint(step=step, figures=first.figures, rows=first.rows, **about), first.weights, {})

        def seconds(age: int) -> float:
            learner = Trainer(plan, host, first.state | {"hall_sizes": np.arange(age + 1)})
            start = time.process_time()
            learner.step(age + 1)
            return time.process_time() - start

        ratio = median(seconds(10_000) / seconds(1000) for _ in range(3))
        show("A hall of 10,000 against one of 1,000", ratio, at_most=1.2)


BENCHMARKS = [holdem_hands, equity_samples, epochs]
