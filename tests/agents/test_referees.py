"""A referee in a process of its own plays the games that the job's own would."""

import psutil
import pytest

from sparring.agents import make_agent
from sparring.agents.outside.referees import Referees
from sparring.engine import make_game
from sparring.engine.errors import StoppedError
from sparring.engine.match import Match
from sparring.engine.referee import Limits

pytestmark = pytest.mark.slow

MOODY = """
    import os

    class Bot:
        def act(self, view, rng):
            chance = rng.random()
            print("thinking")
            if chance < 0.01:
                os._exit(3)
            return 1 / 0 if chance < 0.05 else rng.choice(view.legal_actions)
"""
UNTIMED = {"seconds", "start_seconds"}


def referee_processes():
    return [child for child in psutil.Process().children() if "referee_process" in " ".join(child.cmdline())]


def test_it_gives_the_same_games_faults_and_printing_and_stops_at_once(bot, repository):
    with Referees() as referees:
        for spec, opponent in (("holdem", "equity"), (str(repository / "examples/games/pig.py"), "random")):
            game = make_game(spec)
            match = Match(game, [make_agent(game, bot(MOODY)), make_agent(game, opponent)], seed=4)
            progress = []
            apart = referees.play(match, 0, 60, progress.append)
            assert apart.model_dump(exclude=UNTIMED) == match.play(0, 60).model_dump(exclude=UNTIMED)
            assert {fault.kind for game in apart.games for fault in game.faults} == {"crash", "exit"}
            assert sum(progress) == 60
        assert len(referee_processes()) == 1

        def stop(deals):
            raise StoppedError

        hanging = make_agent(game, bot("class Bot:\n    def act(self, view, rng):\n        while True: pass"))
        with pytest.raises(StoppedError):
            referees.play(Match(game, [hanging, hanging], 1, Limits(move_seconds=600)), 0, 2, stop)
        assert referee_processes() == []
