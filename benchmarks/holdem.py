"""Hold'em and evolution."""

import random
import tempfile
import time
from statistics import median

import eval7
import numpy as np
import pyspiel

from sparring.agents import make_agent
from sparring.agents.evolution.breeding import Networks
from sparring.agents.evolution.settings import Coevolution
from sparring.engine import make_game
from sparring.engine.cards.deck import mask_of
from sparring.engine.cards.strength import sampled_equity
from sparring.engine.compiled.streams import new_stream
from sparring.engine.match import Match
from sparring.flows.jobs.runner import Runner, Watcher
from sparring.flows.jobs.training import LentBench
from sparring.infra.library import Checkpoint, Shelf
from sparring.infra.workspace import Workspace

from .measure import race, show, sparring

TABLE = "holdem(players=8)"


def holdem_hands() -> None:
    """Hands at 8 seats, all-ins scored by equity, against OpenSpiel's C++ loop (fold, call, pot or all-in)."""
    settings = {
        "betting": "nolimit", "numPlayers": 8, "numRounds": 4, "numSuits": 4, "numRanks": 13, "numHoleCards": 2,
        "numBoardCards": "0 3 1 1", "stack": " ".join(["200"] * 8), "bettingAbstraction": "fcpa",
        "blind": "1 2" + " 0" * 6, "firstPlayer": "3 1 1 1",
    }  # fmt: skip
    game, peer = make_game(TABLE), pyspiel.load_game("universal_poker", settings)
    peer_bots = {
        "random": [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(8)],
        "check_call": [
            pyspiel.load_bot("fixed_action_preference", peer, seat, {"actions": "1:0"}) for seat in range(8)
        ],
    }
    for agent, bots in peer_bots.items():
        match = Match(game, [make_agent(game, agent)] * 8, seed=1, kept_deals=0)
        race(
            agent,
            lambda match=match: match.play(0, 10_000) and 80_000,
            lambda bots=bots: len(
                [pyspiel.evaluate_bots(peer.new_initial_state(), bots, random.getrandbits(31)) for _ in range(200)]
            ),
            target=15,
        )


def equity_samples() -> None:
    """AsKs against a random hand before the flop, against eval7's native loop."""
    deck = [eval7.Card(rank + suit) for rank in "23456789TJQKA" for suit in "cdhs"]
    anything = [((first, second), 1.0) for place, first in enumerate(deck) for second in deck[:place]]
    hero, stream, samples = [eval7.Card("As"), eval7.Card("Ks")], new_stream(1), 1_000_000

    def ours() -> float:
        return sampled_equity(mask_of("AsKs"), 0, 1, samples // 50, stream)  # a shuffle gives a deal for each card

    def theirs() -> float:
        return eval7.py_hand_vs_range_monte_carlo(hero, anything, [], samples)

    assert abs(ours() - theirs()) < 0.003
    race("Samples", lambda: ours() and samples, lambda: theirs() and samples, target=1.3)


def epochs() -> None:
    """An epoch of 2,000 networks on one core, and with a hall on disk that is ten times larger."""
    run = sparring("evolve", TABLE, "--epochs", 5, "--workers", 1, "--seed", 1, "--no-record")
    show("An epoch", run.printed["seconds"] / 5, " s")
    show("Memory", run.megabytes, " MB", at_most=2000)
    game, method = make_game(TABLE), Coevolution()
    with tempfile.TemporaryDirectory() as folder:
        shelf = Shelf(Workspace.open(folder), "bench")
        bench = LentBench(Runner(1, Watcher()), shelf.content)
        first = method.learner(game, 1, bench, None).step(1)
        about = {
            "name": "bench",
            "best": 1,
            "game": TABLE,
            "encoding_version": 1,
            "player": "",
            "method": "",
            "seed": 1,
        }
        about |= {"run_id": None, "mlflow_run_id": None, "seconds": 0, "finished": False}
        for step in range(1, 1001):  # the same inductees each time, so that only the hall's size differs
            shelf.save(Checkpoint(step=step, figures=first.figures, rows=first.rows, **about), first.weights, {})

        def seconds(age: int) -> float:
            sizes = np.arange(age + 1) * Networks.from_tensors(first.weights, "hall").count
            learner = method.learner(game, 1, bench, first.state | {"hall_sizes": sizes})
            start = time.process_time()
            learner.step(age + 1)
            return time.process_time() - start

        show("A hall of 8,000 against one of 800", median(seconds(1000) / seconds(100) for _ in range(3)), at_most=1.2)


BENCHMARKS = [holdem_hands, equity_samples, epochs]
