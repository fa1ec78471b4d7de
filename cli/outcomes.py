"""`sparring outcome`: the outcomes of the Upset-Downset positions in a file."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from rich.progress import track

from ..agents.games.upset_downset.outcome_prediction import predict_outcomes
from ..engine.errors import located
from ..engine.games.upset_downset.files import read_positions
from ..engine.games.upset_downset.game import UpsetDownset
from ..engine.games.upset_downset.solver import BUDGET, outcome
from ..infra.library import load_agent
from .terminal import console, print_json, print_table

_LEAST_NODES = 2
"""The game takes no smaller size than this."""


def show_outcomes(path: Path, *, agent_spec: str | None, budget: int | None, seed: int, as_json: bool) -> None:
    """Solve each position, or with an agent predict its outcome, and print the results."""
    positions = read_positions(path)
    sizes = [len(position.colors) for position in positions.values()]
    game = UpsetDownset(nodes=max(_LEAST_NODES, *sizes))
    progress = console(stderr=True)
    outcomes = []
    with redirect_stdout(sys.stderr):
        agent = load_agent(game, agent_spec) if agent_spec else None
        solved = (outcome(position, budget or BUDGET) for position in positions.values())
        answers = predict_outcomes(game, agent, positions.values(), seed) if agent else solved
        for line in track(positions, "Working", console=progress, transient=True, disable=not progress.is_terminal):
            with located(f"{path}, line {line}"):
                outcomes.append(next(answers))
    if as_json:
        print_json({"outcomes": outcomes, "exact": agent is None})
        return
    rows = zip(positions, sizes, outcomes, strict=True)
    print_table(["Line", "Nodes", "Prediction" if agent else "Outcome"], rows, left=[2])
