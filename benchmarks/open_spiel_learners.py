"""OpenSpiel's own PyTorch NFSP and Deep CFR on Leduc, with the settings that its examples give for that game.

Their clocks count training alone. Each is tested now and then, and is credited with the best that it ever reached.
"""

import time
from typing import Any

import pyspiel
import torch
from open_spiel.python import policy, rl_environment
from open_spiel.python.algorithms.exploitability import exploitability

GAME = "leduc_poker"
NFSP_TESTS = 10
DEEP_CFR_TESTS = 2
"""Each needs a policy network to be trained first, which is slow, and is left off its clock."""


def nfsp_reaches(seconds: float) -> float:
    """Return the lowest exploitability that OpenSpiel's NFSP reaches in so many seconds."""
    from open_spiel.python.pytorch import nfsp

    torch.set_num_threads(1)
    env = rl_environment.Environment(GAME)
    agents = [
        nfsp.NFSP(
            seat,
            env.observation_spec()["info_state"][0],
            env.action_spec()["num_actions"],
            hidden_layers_sizes=[128],
            reservoir_buffer_capacity=2_000_000,
            anticipatory_param=0.1,
            replay_buffer_capacity=200_000,
            update_target_network_every=19_200,
            epsilon_decay_duration=20_000_000,
            epsilon_start=0.06,
            epsilon_end=0.001,
        )
        for seat in range(2)
    ]

    def average_policy(state: Any) -> dict[int, float]:
        seat = state.current_player()
        legal = state.legal_actions()
        seen = {
            "current_player": seat,
            "info_state": [state.information_state_tensor()] * 2,
            "legal_actions": [legal] * 2,
        }
        with agents[seat].temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            chances = agents[seat].step(rl_environment.TimeStep(seen, None, None, None), is_evaluation=True).probs
        return {action: float(chances[action]) for action in legal}

    reached = []
    for _ in range(NFSP_TESTS):
        end = time.process_time() + seconds / NFSP_TESTS
        while time.process_time() < end:
            moment = env.reset()
            while not moment.last():
                moment = env.step([agents[moment.observations["current_player"]].step(moment).action])
            for agent in agents:
                agent.step(moment)
        reached.append(exploitability(env.game, policy.tabular_policy_from_callable(env.game, average_policy)))
    return min(reached)


def deep_cfr_reaches(seconds: float) -> float:
    """Return the lowest exploitability that OpenSpiel's Deep CFR reaches in so many seconds."""
    from open_spiel.python.pytorch import deep_cfr

    torch.set_num_threads(1)
    game = pyspiel.load_game(GAME)
    solver = deep_cfr.DeepCFRSolver(
        game,
        policy_network_layers=(64, 64, 64),
        advantage_network_layers=(64, 64, 64),
        num_iterations=1,
        num_traversals=1500,
        learning_rate=1e-3,
        batch_size_advantage=2048,
        batch_size_strategy=2048,
        policy_network_train_steps=5000,
        advantage_network_train_steps=750,
    )
    # `solve` ends by training the policy network, which only a test needs.
    train_policy_network = solver._learn_strategy_network
    solver._learn_strategy_network = lambda: None

    def average_policy(state: Any) -> dict[int, float]:
        """Scale the legal actions' chances up, since its network leaves a little weight on the others."""
        chances = solver.action_probabilities(state)
        return {action: float(chance / sum(chances.values())) for action, chance in chances.items()}

    reached = []
    spent = 0.0
    for test in range(1, DEEP_CFR_TESTS + 1):
        while spent < seconds * test / DEEP_CFR_TESTS:
            start = time.process_time()
            solver.solve()
            spent += time.process_time() - start
        solver._reinitialize_policy_network()
        train_policy_network()
        reached.append(exploitability(game, policy.tabular_policy_from_callable(game, average_policy)))
    return min(reached)
