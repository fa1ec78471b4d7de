"""Reviewing one player's moves in a run's stored games."""

from collections.abc import Callable
from typing import NamedTuple

from ..engine.agent import Agent
from ..engine.errors import InputError, unknown
from ..engine.game import Game
from ..engine.review import ReviewedDecision, costliest_first, review_game
from ..engine.sitting import YOU
from .game_rows import key_of, replayed
from .runs import PLAY, Run, list_runs
from .stored_games import stored_games
from .tables import Row
from .workspace import Workspace

USUAL_GAMES = 50


class Review(NamedTuple):
    """An adviser's verdicts on one player's decisions, in `games` of the `of_games` that the player took part in."""

    game: Game
    player: str
    adviser: str
    games: int
    of_games: int
    decisions: list[ReviewedDecision]
    """The costliest decisions come first, and those without a cost last."""

    @property
    def has_costs(self) -> bool:
        return bool(self.decisions and self.decisions[0].cost)


def latest_play(workspace: Workspace) -> Run:
    """Find the run in which a person played last."""
    sittings = [record for record in list_runs(workspace) if record.kind == PLAY]
    if not sittings:
        raise InputError("you have played no game in this workspace yet; try `sparring play kuhn_poker`")
    return Run.find(workspace, max(sittings, key=lambda record: record.last_active).run_id)


class GamesToReview:
    """The stored games of a run in which one player took part."""

    def __init__(self, workspace: Workspace, run: Run, player: str | None = None) -> None:
        self.game, rows = stored_games(workspace, run.run_id)
        record = run.read()
        if record.kind == PLAY:  # its rows have the stacks that were carried over
            self.game = workspace.game(record.game)
        players = {name for row in rows for name in row["agents"]}
        if player is None and YOU not in players:
            raise InputError(f"say whose moves to review with --player: {', '.join(sorted(players))}")
        self.player = player or YOU
        if self.player not in players:
            raise unknown("player", self.player, players)
        self._rows: list[Row] = [row for row in rows if self.player in row["agents"]]

    def review(
        self,
        spec: str,
        adviser: Agent,
        most: int = USUAL_GAMES,
        on_progress: Callable[[float], object] = lambda share: None,
    ) -> Review:
        """Review the latest games, up to `most` of them."""
        rows = self._rows[-most:]
        decisions: list[ReviewedDecision] = []
        for done, row in enumerate(rows, start=1):
            start = replayed(self.game, row, 0)
            decisions += review_game(self.game, key_of(row), start, row["moves"], row["agents"], self.player, adviser)
            on_progress(done / len(rows))
        return Review(self.game, self.player, spec, len(rows), len(self._rows), costliest_first(decisions))
