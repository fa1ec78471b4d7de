"""How long a round will take, as far as the try-outs tell, and which bots are to blame."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from ...engine.formatting import number_text
from ...engine.match import MATCH_DEALS, Match
from .tables_in_play import PlayedTable
from .try_outs import TRY_OUT_DEALS

_REFEREE_SECONDS = 60e-6
"""The referee spends about this long on a move."""
_SLOW_MOVE_SECONDS = 0.002
_WORTH_NAMING_SECONDS = 10
_MOST_NAMED = 5
_MINUTES_FROM_SECONDS = 100


def duration_text(seconds: float) -> str:
    return f"{max(1, seconds):.0f} s" if seconds < _MINUTES_FROM_SECONDS else f"{seconds / 60:,.0f} minutes"


class RoundTime:
    """An estimate of a round's time, from what each entrant took in its try-out."""

    def __init__(
        self, tables: Sequence[tuple[Sequence[str], Match]], tried: Mapping[str, PlayedTable], deals: int
    ) -> None:
        """Add up the tables that are to be played, each with its entrants' names."""
        self._tried = tried
        self._thinking: dict[str, float] = defaultdict(float)
        self._refereeing = 0.0
        scale = deals / TRY_OUT_DEALS
        for lineup, match in tables:
            matches = match.game.seats * math.ceil(deals / MATCH_DEALS)
            most_seconds = matches * (match.limits.time_bank or math.inf)
            for name in lineup:
                starting = tried[name].start_seconds[0] * matches / match.game.seats
                self._thinking[name] += min(most_seconds, starting + scale * tried[name].seconds[0])
                if not match.runs_compiled:
                    self._refereeing += scale * _REFEREE_SECONDS * tried[name].timed_moves[0]
            if match.estimator:
                self._refereeing += deals * match.game.seats * match.estimator.game_cost(match.game)

    def seconds(self, workers: int) -> float:
        return (self._refereeing + sum(self._thinking.values())) / workers

    def slow_bots(self) -> str:
        """Name those that take much of the time, the slowest first. The text is empty if there are none."""
        names = sorted(self._thinking, key=self._thinking.__getitem__, reverse=True)
        slow = [name for name in names if self._is_slow(name)]
        if not slow:
            return ""
        named = [f"{name} ({self._pace(name)}, {duration_text(self._thinking[name])} in all)" for name in slow]
        more = f", and {len(slow) - _MOST_NAMED} more" if len(slow) > _MOST_NAMED else ""
        return f"Slow: {', '.join(named[:_MOST_NAMED])}{more}."

    def _is_slow(self, name: str) -> bool:
        tried = self._tried[name]
        seconds_a_move = (tried.seconds[0] + tried.start_seconds[0]) / max(1, tried.timed_moves[0])
        return bool(self._thinking[name] >= _WORTH_NAMING_SECONDS and seconds_a_move >= _SLOW_MOVE_SECONDS)

    def _pace(self, name: str) -> str:
        tried = self._tried[name]
        if tried.start_seconds[0] > tried.seconds[0]:
            return f"{number_text(tried.start_seconds[0] / len(tried.seconds), 2)} s to start a match"
        return f"{number_text(tried.seconds[0] / max(1, tried.timed_moves[0]), 2)} s a move"
