"""A tour of the Python API. Editors run each `# %%` cell as a notebook would. Nothing here is recorded."""

# %% Play one game by hand. A view is all that a seat knows.
import numpy as np

from sparring import flows
from sparring.engine import Position, equities, make_game, outcome
from sparring.infra import load_agent

game, rng = make_game("holdem"), np.random.default_rng(0)
players = [load_agent(game, spec).new_player(game) for spec in ("@house_holdem", "equity")]
state = game.new_state(seed=1)
while (seat := state.to_move) is not None:
    state.apply(players[seat].act(state.view(seat), rng))
print(state.view(0), state.returns(), sep="\n")

# %% Rank agents. Tables are data frames. Without record=False, this would go to Prefect, MLflow and the dashboard.
ranking = flows.tournament("unit_war", ["broccoli", "carrot", "eggplant"], deals=200_000, seed=1, record=False)
print(ranking.standings[["agent", "rating", "rating_ci95_low", "rating_ci95_high", "nash_weight"]], ranking.cycles)

# %% Solve a game, and measure a weakness.
print("Kuhn poker is worth", flows.solve("kuhn_poker", target=1e-6, record=False).value)
print("random gives away", flows.exploit("kuhn_poker", "random", record=False).exploitability)

# %% Find out which settings matter.
sweep = flows.sweep("schafkopf", "ismcts(simulations=50)", {"c": [1, 20]}, deals=300, seed=1, record=False)
print(sweep.cells[["parameters", "mean", "behind", "could_be_best"]])

# %% Train a network.
trained = flows.train("unit_war(ante=0.1)", "grape(cycles=100)", against=["broccoli"], steps=3, seed=1, record=False)
print(trained.checkpoints)

# %% Ask the games themselves.
print(equities(["AsKs", "QQ"]).equities, outcome(Position.nim(1, 2, 3)))
