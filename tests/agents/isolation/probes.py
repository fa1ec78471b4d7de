"""Playing one move against a bot, to learn what it can reach. These bots reach only for what the tests have made."""

import sys

import pytest

from sparring.agents.outside.bot import UserBot
from sparring.agents.outside.snapshot import Snapshot
from sparring.engine import make_game
from sparring.engine.referee import Limits, PlayerError

GAME = make_game("unit_war")
OPEN = Limits(move_seconds=60)
FORGETFUL = OPEN._replace(forgetful=True)
SANDBOX = OPEN._replace(sandbox=True)
LINUX_ONLY = pytest.mark.skipif(sys.platform != "linux", reason="these limits are kept by Linux")


def user_bot(path):
    return UserBot(path, Snapshot.read(path), None, {})


def ask(seat):
    """Give the bot's answer, or its fault as text."""
    state = GAME.new_state(seed=1, deal=0)
    try:
        return seat.act(state.view(state.to_move))
    except PlayerError as error:
        return f"{error.args[0]}: {error.args[1]}"


def match(bot, limits):
    """Play a match of one move."""
    with bot.new_seat(GAME, 1, limits) as seat:
        return ask(seat)
