"""The outcomes of the positions in a file."""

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


def show_outcomes(path: Path, agent_spec: str | None, budget: int | None, seed: int, as_json: bool) -> None:
    positions, outcomes, bar = read_positions(path), [], console(stderr=True)
    game = UpsetDownset(nodes=max(2, *(len(position.colors) for position in positions.values())))
    with redirect_stdout(sys.stderr):
        agent = load_agent(game, agent_spec) if agent_spec else None
        solved = (outcome(position, budget or BUDGET) for position in positions.values())
        answers = predict_outcomes(game, agent, positions.values(), seed) if agent else solved
        for line in track(positions, "Working", console=bar, transient=True, disable=not bar.is_terminal):
            with located(f"{path}, line {line}"):
                outcomes.append(next(answers))
    if as_json:
        return print_json({"outcomes": outcomes, "exact": agent is None})
    rows = [
        [line, len(position.colors), found] for (line, position), found in zip(positions.items(), outcomes, strict=True)
    ]
    print_table(["Line", "Nodes", "Prediction" if agent else "Outcome"], rows, left=[2])
