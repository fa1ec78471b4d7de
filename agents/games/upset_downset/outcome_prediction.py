"""An agent's opinion of an Upset-Downset position: it plays itself twice, once with each side starting."""

from collections.abc import Iterable, Iterator

import numpy as np

from ....engine.agent import Agent
from ....engine.errors import InputError
from ....engine.games.upset_downset.game import UpsetDownset
from ....engine.games.upset_downset.position import Outcome, Position, outcome_from
from ....engine.games.upset_downset.rules import DOWN, UP
from ....engine.referee import play_game, take_seat
from ...algorithms.alphazero.accuracy import starters_win
from ...algorithms.alphazero.player import Zero


def predict_outcomes(game: UpsetDownset, agent: Agent, positions: Iterable[Position], seed: int) -> Iterator[Outcome]:
    """Yield the outcome of each position that the agent's two games against itself suggest."""
    if isinstance(agent, Zero):  # it is far quicker with many games at once
        starts = np.array([[game.state_at(position, first).record for first in (UP, DOWN)] for position in positions])
        return (outcome_from(*wins) for wins in starters_win(agent.searcher(game), starts))

    def starter_wins(position: Position, first: int) -> bool:
        state = game.state_at(position, first)
        with take_seat(game, agent, (seed, first, UP)) as up, take_seat(game, agent, (seed, first, DOWN)) as down:
            faults = play_game(state, [up, down], seed, first)
        if faults:
            raise InputError(f"the agent had a fault ({faults[0].kind}): {faults[0].message}")
        return state.returns()[first] > 0

    return (outcome_from(starter_wins(position, UP), starter_wins(position, DOWN)) for position in positions)
