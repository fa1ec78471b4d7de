"""An agent's opinion of an Upset-Downset position: it plays itself twice, once with each side starting."""

from ..engine.agent import Agent
from ..engine.errors import InputError
from ..engine.games.upset_downset.game import UpsetDownset
from ..engine.games.upset_downset.position import Outcome, Position, outcome_from
from ..engine.games.upset_downset.rules import DOWN, UP
from ..engine.referee import play_game, take_seat


def predict_outcome(game: UpsetDownset, agent: Agent, position: Position, seed: int = 0) -> Outcome:
    def starter_wins(first: int) -> bool:
        state = game.state_at(position, first)
        seats = [take_seat(game, agent, (seed, first, seat)) for seat in (UP, DOWN)]
        if faults := play_game(state, seats, seed, first):
            raise InputError(f"the agent had a fault ({faults[0].kind}): {faults[0].message}")
        return state.returns()[first] > 0

    return outcome_from(starter_wins(UP), starter_wins(DOWN))
