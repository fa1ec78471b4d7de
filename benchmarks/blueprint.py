"""The hold'em blueprint against donksolver, a sampled CFR in C++.

With two players, donksolver has the small blind act first on every street, which heads-up rules do not. So that it is
not judged at a game that it never learnt, both train and play under its order. Our side is changed for that in a
process of its own: the button is moved once the blinds are posted.
"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from sparring.agents.games.holdem.blueprint import menu, translation
from sparring.agents.games.holdem.blueprint.learner import HoldemBlueprint
from sparring.agents.learning.context import Plan, TrainContext
from sparring.agents.learning.playing import mean_return
from sparring.agents.learning.registry import method_class
from sparring.engine.agent import Agent
from sparring.engine.betting import amount_in
from sparring.engine.compiled.jit import kernel
from sparring.engine.formatting import with_margin
from sparring.engine.games.holdem.game import Holdem
from sparring.engine.games.holdem.rules import start_hand
from sparring.engine.ratings.estimate import Estimate
from sparring.engine.trees.streets import Opening

from .measure import show

PROCESSOR_SECONDS = 600
DEALS = 300_000
MENUS = {
    "our own bet sizes": {},
    "its bet sizes": {
        "preflop": "60%, 120%",
        "preflop_raises": "80%, 100%",
        "flop": "33%, 75%",
        "turn": "50%, 100%",
        "river": "50%, 100%",
        "raises": "100%",
    },
}
"""With the peer's sizes, this is a race of solvers and buckets. With ours, each must also map the other's bets."""
_OUR_STEP = 200_000
_LONGEST_STEP_SECONDS = 10
_THEIR_STEP = 50_000


class SmallBlindFirst(Holdem):
    """Heads-up hold'em in donksolver's order of play."""

    def new_state(self, seed, deal=0):
        state = super().new_state(seed, deal)
        state.record["button"] = 1
        return state


GAME = SmallBlindFirst(stack=20_000, blinds=(100, 200))
"""These are donksolver's own chips, so neither side's bets are rounded."""


@kernel
def _start_small_blind_first(state):
    state.button = 0
    start_hand(state)
    state.button = 1


def _adopt_its_order() -> None:
    """Make the blueprint's tree and its replay of a hand follow donksolver's order, in this process."""
    translation.start_hand = _start_small_blind_first
    menu.Opening = lambda **blinds: Opening(**blinds | {"player": 0})


def train_ours(folder: Path, sizes: str) -> tuple[int, float]:
    """Train and save our blueprint, and return its iterations and seconds.

    It stops before the time is up. Compiling is not counted, since the peer comes compiled.
    """
    learner = HoldemBlueprint(short_stacks=False, iterations=_OUR_STEP, **MENUS[sizes])
    context = TrainContext(Plan(GAME, method_class("blueprint", GAME).from_arguments({}), seed=1), learner)
    rng = np.random.default_rng(1)
    learner.start(context.env, rng, context)
    learner.warm_up()
    start = time.process_time()
    learner.start(context.env, rng, context)
    while time.process_time() - start < PROCESSOR_SECONDS - _LONGEST_STEP_SECONDS:
        iterations = learner.step(context.env, rng, context)["iterations"]
    spent = time.process_time() - start
    save_file(learner.weights(), folder / sizes)
    return iterations, spent


def train_theirs(folder: Path) -> tuple[int, float]:
    """Train and save donksolver's heads-up preset, without the rake, and return its iterations and seconds."""
    from donksolver import Abstraction, Solver, preset
    from donksolver.policy import write_manifest

    start = time.process_time()
    Abstraction.build(threads=1).save(str(folder / "cards"))
    game = preset("hu", stack_bb=100)
    game.rake_pct = 0
    solver = Solver.nlhe(game, folder / "cards")
    while time.process_time() - start < PROCESSOR_SECONDS:
        solver.run(_THEIR_STEP, threads=1)
    spent = time.process_time() - start
    solver.save_policy(str(folder / "policy"))
    write_manifest(folder / "bundle.json", folder / "cards", [folder / "policy"])
    return solver.iterations, spent


class Donksolver(Agent):
    """Donksolver's saved policy as an agent, which is its own player."""

    identity = "donksolver"

    def __init__(self, folder: Path) -> None:
        from donksolver import Bundle

        self.bundle = Bundle(folder / "bundle.json")
        self.statuses = np.zeros(5, int)

    def new_player(self, game):
        return self

    def act(self, view, rng):
        from donksolver.cards import parse_cards
        from donksolver.policy import KINDS, ST_NO_NODE

        hole = parse_cards(view.hole)
        board = parse_cards(view.board)
        served = self.bundle.act(
            [view.starting_stacks], [view.blinds], [hole], [board], [_chips_added(view)], [rng.random()]
        )
        self.statuses[served["status"][0]] += 1
        kind = KINDS[served["kind"][0]] if served["status"][0] < ST_NO_NODE else "call"
        if kind in ("raise", "allin") and view.max_bet:
            return view.max_bet if kind == "allin" else view.bets[view.seat] + int(served["chips"][0])
        return "fold" if kind == "fold" else "call"


def _chips_added(view) -> list[tuple[int, int, int]]:
    """List the moves as donksolver takes them: the seat, whether it folded, and the chips that it added."""
    moves = []
    bets = {street: [0, 0] for street in view.streets} | {"preflop": list(view.blinds)}
    for street, (seat, action) in zip(view.streets, view.history, strict=True):
        total = int(amount_in(action)) or max(bets[street])
        moves.append((seat, 0, total - bets[street][seat]))
        bets[street][seat] = total
    return moves


def play(folder: Path, sizes: str) -> tuple[Estimate, dict[str, int]]:
    """Return what ours wins, and how donksolver says that it answered."""
    from donksolver.policy import STATUS

    ours = HoldemBlueprint().agent(None).with_weights(GAME, load_file(folder / sizes))
    theirs = Donksolver(folder)
    won = mean_return(GAME, ours, theirs, DEALS, seed=2, check=lambda: None)
    return won, dict(zip(STATUS, theirs.statuses.tolist(), strict=True))


def against_donksolver() -> None:
    """Each trains on one core for the same processor time, abstraction included, and then they play fresh deals."""
    pool = ProcessPoolExecutor(1 + len(MENUS), multiprocessing.get_context("spawn"), initializer=_adopt_its_order)
    with tempfile.TemporaryDirectory() as name, pool:
        folder = Path(name)
        trainings = {f"ours, with {sizes}": pool.submit(train_ours, folder, sizes) for sizes in MENUS}
        trainings["donksolver"] = pool.submit(train_theirs, folder)
        for side, training in trainings.items():
            iterations, seconds = training.result()
            print(f"  {side}: {iterations:,} iterations in {seconds:.0f} s", flush=True)
        results = list(pool.map(partial(play, folder), MENUS))
    for sizes, (won, answers) in zip(MENUS, results, strict=True):
        print(f"  with {sizes}, ours wins {with_margin(won.mean, won.ci95, GAME.unit.scale)} bb/100")
        print(f"    over {DEALS:,} deals, in which its answers were {answers}")
        show("  the interval's lower end", won.ci95[0] * GAME.unit.scale, " bb/100", at_least=0)


LONG_BENCHMARKS = [against_donksolver]
