"""Trials of OpenSpiel's C++ in a process of its own, where a crash or a hang costs nothing. `python -m` runs one."""

import itertools
import math
import random
import resource
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

_STEP_SECONDS = 15
"""A trial that spends this much processor time on one move is taken to hang."""
_MEMORY_BYTES = 4 << 30
_FAILED = 3
"""A trial exits with this status after it has printed what went wrong."""

_GAMES = 30
_MOVES = 150
"""So many moves of each game are tried."""
_PLAYOUT_SHARE = 0.1
_DEALS = 2000
_STANDARD_ERRORS = 5
_BOT_GAMES = 3
_BOT_SECONDS = 3
_BOT_SIMULATIONS = 20
_BOT_EXPLORATION = 2.0
_BOT_MEMORY_MB = 1000


@cache
def run_trial(title: str, trial: str) -> str | None:
    """Run a trial on a game, and say what went wrong, if anything. The trials are `load`, `sampler` and the bots."""
    command = [sys.executable, "-P", "-m", __name__, trial]
    ended = subprocess.run(command, input=title.encode(), capture_output=True, check=False)
    if ended.returncode == -signal.SIGPROF:
        return f"it gave no answer within {_STEP_SECONDS} s"
    if ended.returncode < 0:
        return f"it crashes ({signal.strsignal(-ended.returncode)})"
    if ended.returncode:
        printed = ended.stdout if ended.returncode == _FAILED else ended.stderr
        return " ".join(printed.decode(errors="replace").split()) or f"it exits with status {ended.returncode}"
    return None


def seen_by(state: Any, seat: int) -> str:
    """Give what a seat knows of a game that hides something."""
    if state.get_game().get_type().provides_information_state_string:
        return str(state.information_state_string(seat))
    return str(state.observation_string(seat))


def looks_alike(sample: Any, state: Any, seat: int) -> bool:
    """Tell whether a sample could be the state, for all that the seat knows."""
    return bool(
        sample.current_player() == state.current_player()
        and sample.legal_actions() == state.legal_actions()
        and seen_by(sample, seat) == seen_by(state, seat)
    )


def _decisions(state: Any, rng: random.Random) -> Iterator[Any]:
    """Play a state on at random, and yield it at each decision."""
    for _ in range(_MOVES):
        signal.setitimer(signal.ITIMER_PROF, _STEP_SECONDS)
        while state.is_chance_node():
            outcomes, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(rng.choices(outcomes, chances)[0])
        if state.is_terminal():
            state.returns()
            return
        if not state.legal_actions():
            raise ValueError("it reaches a state in which the player to move has no legal action")
        yield state
        state.apply_action(rng.choice(state.legal_actions()))


def _try_loading(game: Any, rng: random.Random) -> None:
    """Play one random game, if the game is of a kind that can be played at all."""
    kind = game.get_type()
    is_playable = kind.dynamics == kind.Dynamics.SEQUENTIAL and kind.chance_mode != kind.ChanceMode.SAMPLED_STOCHASTIC
    if is_playable:
        for state in _decisions(game.new_initial_state(), rng):
            state.action_to_string(state.legal_actions()[0])


def _try_sampler(game: Any, rng: random.Random) -> None:
    """Samples must look like the state, be playable, and be no closer to the truth than they are to each other."""
    samples = 0
    like_truth = 0
    like_each_other = 0
    for _ in range(_GAMES):
        for state in _decisions(game.new_initial_state(), rng):
            seat = state.current_player()
            first, second = (state.resample_from_infostate(seat, rng.random) for _ in range(2))
            if not (looks_alike(first, state, seat) and looks_alike(second, state, seat)):
                raise ValueError("its samples contradict what the player has seen")
            rival = (seat + 1) % game.num_players()
            samples += 1
            like_truth += seen_by(first, rival) == seen_by(state, rival)
            like_each_other += seen_by(first, rival) == seen_by(second, rival)
            if rng.random() < _PLAYOUT_SHARE:
                list(_decisions(first, rng))
    if like_truth == samples or like_truth > 2 * like_each_other + _GAMES:
        raise ValueError("its samples give the hidden cards away")
    _compare_chances(game, rng)


def _compare_chances(game: Any, rng: random.Random) -> None:
    """At a game's first decision, samples must show each deal about as often as true deals do."""
    dealt = Counter[tuple[str, ...]]()
    sampled = Counter[tuple[str, ...]]()
    for _ in range(_DEALS):
        for state in itertools.islice(_decisions(game.new_initial_state(), rng), 1):
            sample = state.resample_from_infostate(state.current_player(), rng.random)
            dealt[tuple(seen_by(state, seat) for seat in range(game.num_players()))] += 1
            sampled[tuple(seen_by(sample, seat) for seat in range(game.num_players()))] += 1
    for deal, both in (dealt + sampled).items():
        if abs(dealt[deal] - sampled[deal]) > _STANDARD_ERRORS * math.sqrt(both):
            raise ValueError("its samples have other chances than true deals")


def new_bot(game: Any, bot: str, c: float, simulations: int, seed: int) -> Any:
    """Make OpenSpiel's `mcts` or `ismcts`."""
    import pyspiel

    evaluator = pyspiel.RandomRolloutEvaluator(1, seed)
    if bot == "ismcts":
        return pyspiel.ISMCTSBot(seed, evaluator, c, simulations)
    solves = True
    is_verbose = False
    return pyspiel.MCTSBot(game, evaluator, c, simulations, _BOT_MEMORY_MB, solves, seed, is_verbose)


def _bot_trial(bot: str) -> Callable[[Any, random.Random], None]:
    def try_bot(game: Any, rng: random.Random) -> None:
        deadline = time.monotonic() + _BOT_SECONDS
        for seed in range(_BOT_GAMES):
            for state in _decisions(game.new_initial_state(), rng):
                new_bot(game, bot, _BOT_EXPLORATION, _BOT_SIMULATIONS, seed).step(state)
                if time.monotonic() > deadline:
                    return

    return try_bot


def _main(trial: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # the system's own limit is lower
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    import pyspiel

    signal.setitimer(signal.ITIMER_PROF, _STEP_SECONDS)
    work = {"load": _try_loading, "sampler": _try_sampler}.get(trial) or _bot_trial(trial)
    try:
        work(pyspiel.load_game(sys.stdin.buffer.read().decode()), random.Random(0))
    except Exception as error:
        print(f"it needs over {_MEMORY_BYTES >> 30} GB" if isinstance(error, MemoryError) else error)
        sys.exit(_FAILED)


if __name__ == "__main__":
    _main(sys.argv[1])
