"""Reading a text of recorded games as the commands read a file of them."""

from sparring.engine.games.registry import reader_of
from sparring.engine.records import Replays


def replay_file(file):
    return Replays(file.name, reader_of(file.name).entries_in(file))
