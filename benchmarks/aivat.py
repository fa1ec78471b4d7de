"""AIVAT: its bias, the coverage of its intervals, and the deals and the time that it takes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sparring.agents.estimators import Aivat
from sparring.engine import make_game
from sparring.engine.agent import Agent, Player
from sparring.engine.compiled.policy import Policy
from sparring.engine.estimator import FinishedGame
from sparring.engine.formatting import number_text, with_margin
from sparring.engine.game import Game
from sparring.engine.match import Match
from sparring.engine.ratings.estimate import Estimate, bucket_sizes
from sparring.engine.referee import Limits, play_game, take_seat
from sparring.infra import load_agent

from .measure import show

HOLDEM_DEALS = 5000
LEDUC_HOUSE = "@house_leduc_poker"
STABBER = "examples/bots/stabber.py"
LEAST_SAVING = 3
MOST_STANDARD_ERRORS = 3
_TIMED_PLAIN_DEALS = 2000


@dataclass(frozen=True)
class Unknown(Agent):
    """Plays as a compiled agent does, but states nothing. So it stands for a bot whose true result is known."""

    agent: Agent

    @property
    def identity(self) -> str:
        return f"unknown {self.agent.identity}"

    def new_policy(self, game: Game) -> Policy | None:
        return self.agent.new_policy(game)

    def new_player(self, game: Game) -> Player:
        return _SilentPlayer(self.agent.new_player(game))


@dataclass(frozen=True)
class _SilentPlayer:
    """Acts as another player does, but has no `action_probabilities`."""

    player: Player

    def act(self, view: Any, rng: np.random.Generator) -> Any:
        return self.player.act(view, rng)


def _match(spec: str, names: Sequence[str], seed: int = 1) -> Match:
    """Seat these agents under AIVAT. One whose name starts with `unknown` has its probabilities hidden."""
    game = make_game(spec)
    agents = [load_agent(game, name.removeprefix("unknown ")) for name in names]
    seated = [
        Unknown(agent) if name.startswith("unknown ") else agent for name, agent in zip(names, agents, strict=True)
    ]
    return Match(game, seated, seed, kept_deals=0, estimator=Aivat())


def _first_slots_mean(totals: Sequence[Sequence[float]], deals: int) -> Estimate:
    return Estimate.of_ratio(np.array(totals[0]), 2 * bucket_sizes(0, deals))


def _mean(match: Match, deals: int) -> Estimate:
    return _first_slots_mean(match.play(0, deals).totals, deals)


def _microseconds_a_hand(match: Match, deals: int) -> float:
    match.warm_up()
    start = time.process_time()
    match.play(0, deals)
    return 1e6 * (time.process_time() - start) / (2 * deals)


def compare(spec: str, names: Sequence[str], deals: int, at_least: float | None = None) -> None:
    """Print both estimates of one match, and how many times the deals and the time the plain one needs."""
    match = _match(spec, names)
    match.warm_up()
    start = time.process_time()
    result = match.play(0, deals)
    microseconds = 1e6 * (time.process_time() - start) / (2 * deals)
    plain_microseconds = _microseconds_a_hand(replace(match, estimator=None), min(deals, _TIMED_PLAIN_DEALS))
    estimate = _first_slots_mean(result.totals, deals)
    plain = _first_slots_mean(result.plain_totals, deals)
    unit = match.game.unit
    both = [with_margin(each.mean, each.ci95, unit.scale) for each in (estimate, plain)]
    print(f"  {' v '.join(names)}, {deals:,} deals: {both[0]} by AIVAT, {both[1]} plain, in {unit.shown}")
    print(f"    a hand takes {number_text(microseconds, 2)} µs, and {number_text(plain_microseconds, 2)} µs plain")
    saving = (plain.standard_error / estimate.standard_error) ** 2
    show("  deals that the plain estimator needs", saving, at_least=at_least)
    show("  time that it needs", saving * plain_microseconds / microseconds)


def _single_games(match: Match, games: int) -> np.ndarray:
    """Return the first seat's return and its score in each game, with no second rotation."""
    scorer = Aivat().new_scorer(match.game, match.agents, Limits())
    seats = [take_seat(match.game, agent, (slot,)) for slot, agent in enumerate(match.agents)]
    rows = []
    for deal in range(games):
        state = match.game.new_state(match.seed, deal)
        play_game(state, seats, match.seed, deal)
        rows.append((state.returns()[0], scorer.scores(FinishedGame(state, match.seed, deal, (0, 1), {}))[0]))
    return np.array(rows)


def aivat_leduc() -> None:
    """How much of the standard deviation of single games AIVAT removes in Leduc, and the deals that it saves."""
    for names, target in (
        ((LEDUC_HOUSE, LEDUC_HOUSE), 99),
        ((LEDUC_HOUSE, "random"), 99),
        ((LEDUC_HOUSE, f"unknown {LEDUC_HOUSE}"), None),
        ((LEDUC_HOUSE, "unknown random"), None),
    ):
        plain, scored = _single_games(_match("leduc_poker", names), 10_000).std(axis=0)
        what = f"{' v '.join(names)}, from {plain:.3f} to {scored:.3f} chips"
        show(what, 100 * (1 - scored / plain), "%", at_least=target)
    compare("leduc_poker", (LEDUC_HOUSE, "unknown random"), 10_000)


def _check_coverage(spec: str, names: Sequence[str], truth: Estimate, matches: int, deals: int) -> None:
    match = _match(spec, names)
    estimates = [_mean(replace(match, seed=seed), deals) for seed in range(matches)]
    means = np.array([estimate.mean for estimate in estimates])
    error = np.hypot(means.std(ddof=1) / np.sqrt(matches), truth.standard_error)
    print(f"  {' v '.join(names)} in {spec}, {matches} matches of {deals} deals")
    print(f"    their mean is {means.mean():.4f} ± {1.96 * error:.4f} chips, and the true one {truth.mean:.4f}")
    show("  bias", abs(means.mean() - truth.mean) / error, " standard errors", at_most=MOST_STANDARD_ERRORS)
    covered = np.mean([estimate.ci95[0] <= truth.mean <= estimate.ci95[1] for estimate in estimates])
    least = 0.95 - MOST_STANDARD_ERRORS * np.sqrt(0.95 * 0.05 / matches)
    show("  intervals that cover it", 100 * float(covered), "%", at_least=round(100 * least, 1))


def aivat_coverage_leduc() -> None:
    """The bias and the coverage of AIVAT in Leduc, against the exact value."""
    truth = _mean(_match("leduc_poker", (LEDUC_HOUSE, "random")), 2)
    for first in (LEDUC_HOUSE, f"unknown {LEDUC_HOUSE}"):
        _check_coverage("leduc_poker", (first, "unknown random"), truth, matches=200, deals=128)


def aivat_coverage_holdem() -> None:
    """The bias and the coverage of AIVAT in hold'em, against a plain match of two million deals."""
    truth = _mean(replace(_match("holdem", ("random", "equity"), seed=10**6), estimator=None), 2_000_000)
    for second in ("equity", "unknown equity"):
        _check_coverage("holdem", ("random", second), truth, matches=120, deals=256)


def aivat_holdem() -> None:
    """The deals and the time that AIVAT saves in hold'em."""
    for names in (("@house_headsup", "@house_holdem"), ("@house_headsup", "equity"), ("equity", "@house_holdem")):
        compare("holdem", names, HOLDEM_DEALS, at_least=LEAST_SAVING)
    compare("holdem", ("@house_headsup", STABBER), HOLDEM_DEALS)
    compare("holdem", ("unknown equity", "unknown @house_holdem"), HOLDEM_DEALS)


LONG_BENCHMARKS = [aivat_leduc, aivat_coverage_leduc, aivat_coverage_holdem, aivat_holdem]
