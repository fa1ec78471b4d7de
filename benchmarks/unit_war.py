"""Unit War's networks."""

import numpy as np

from sparring import flows
from sparring.agents import make_agent
from sparring.engine import make_game

from .measure import race

BATCH = 8192
HIDDEN = 16
GAME = make_game("unit_war(ante=0.1)")


def numpy_match(specs: list[str], batches: int, rng: np.random.Generator) -> float:
    """Return the first agent's mean, in float32, with each deal played from both seats."""
    agents = [make_agent(GAME, spec) for spec in specs]
    weights = [agent.pair.fresh_weights(np.random.default_rng(agent.seed)) for agent in agents]
    activations = [agent.pair.activation for agent in agents]

    def sigmoid(x: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.exp(-x))

    def network(player: int, side: str, *inputs: np.ndarray) -> np.ndarray:
        first, second = np.split(weights[player][side], [HIDDEN * (len(inputs) + 1)])
        first = first.reshape(-1, HIDDEN).T  # each layer's last column is its bias
        second = second.reshape(HIDDEN + 1, -1).T
        summed = first[:, :-1] @ (2 * np.stack(inputs) - 1) + first[:, -1:]
        hidden = np.maximum(summed, 0) if activations[player] == "relu" else sigmoid(summed)
        return sigmoid(second[:, :-1] @ hidden + second[:, -1:])

    total = 0.0
    for _ in range(batches):
        leads, follows, lead_noise, follow_noise = rng.random((4, BATCH), np.float32)
        wins = np.sign(leads - follows)
        for leader in (0, 1):
            bet, limit = np.maximum(GAME.ante, network(leader, "leader", leads, lead_noise))
            reply = np.maximum(GAME.ante, network(1 - leader, "follower", follows, bet, follow_noise)[0])
            won = np.where(reply < bet, GAME.ante, np.where(reply <= np.maximum(bet, limit), wins * reply, -bet))
            total += (1 - 2 * leader) * won.sum()
    return total / (2 * batches * BATCH)


def _race(name: str, target: float | None) -> None:
    specs = [f"{name}(seed=1)", f"{name}(seed=2)"]
    batches = 250
    means = {}

    def ours() -> float:
        result = flows.tournament(GAME.spec, specs, deals=batches * BATCH, workers=1, record=False)
        means["ours"] = result.pairs["mean"][0]
        return 2 * batches * BATCH

    def theirs() -> float:
        means["numpy"] = numpy_match(specs, batches, np.random.default_rng(1))
        return 2 * batches * BATCH

    race(f"Hands of {name}", ours, theirs, target, rounds=5)
    assert abs(means["ours"] - means["numpy"]) < 0.002


def unit_war_networks() -> None:
    """Network against network through the tournament job on one thread, against NumPy in batches of 8,192."""
    _race("grape", target=1)
    _race("habanero", target=None)


BENCHMARKS = [unit_war_networks]
