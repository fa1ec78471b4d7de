"""A whole learner. Try: sparring train examples/games/pig.py examples/learners/q_learning.py:QLearning"""

import numpy as np


class QLearning:
    """Q-learning with a table, which has a row for each observation that it has met."""

    metrics = {  # noqa: RUF012
        "td_error": {"title": "Mean size of an update's error", "unit": "return", "better": "lower"},
        "rows": {"title": "Observations in the table"},
    }

    def __init__(self, learning_rate=0.2, exploration=0.2, moves=200):
        self.learning_rate = learning_rate
        self.exploration = exploration  # the chance of a random action in training
        self.moves = moves  # in each of the environment's games, in each step

    def start(self, env, rng):
        self.action_count = env.action_count
        self.table = {}

    def row(self, observation):
        """Find an observation's value for each action. A new one starts at zero."""
        key = observation.tobytes()
        if key not in self.table:
            self.table[key] = np.zeros(self.action_count)
        return self.table[key]

    def step(self, env, rng):
        batch = env.reset()
        waiting = [{} for _ in range(env.size)]  # by game and seat: the last row and action, which await a target
        errors = []
        for _ in range(self.moves):
            rows = [self.row(observation) for observation in batch.observation]
            values = np.where(batch.legal, rows, -np.inf)
            actions = self.explore(values, batch.legal, rng)

            # A seat's last action is worth as much as the best one at its next turn.
            best_values = values.max(axis=1)
            for game, seat in enumerate(batch.seat):
                if seat in waiting[game]:
                    errors.append(self.update(*waiting[game][seat], best_values[game]))
                waiting[game][seat] = rows[game], actions[game]

            # When a game ends, each seat's last action is worth its return. The next game has started by then.
            batch = env.step(actions)
            for game in np.flatnonzero(batch.done):
                for seat, (row, action) in waiting[game].items():
                    errors.append(self.update(row, action, batch.returns[game, seat]))
                waiting[game] = {}
        return {"td_error": np.mean(np.abs(errors)), "rows": len(self.table)}

    def explore(self, values, legal, rng):
        """Take the best action in each game, or now and then any legal one. Ties are broken at random."""
        is_random = rng.random(len(values)) < self.exploration
        is_best = values == values.max(axis=1, keepdims=True)
        candidates = np.where(is_random[:, None], legal, is_best)
        return np.where(candidates, rng.random(legal.shape), -1).argmax(axis=1)

    def update(self, row, action, target):
        error = target - row[action]
        row[action] += self.learning_rate * error
        return error

    def state(self):
        observations = [np.frombuffer(key, np.float32) for key in self.table]
        return {"observations": np.array(observations), "values": np.array(list(self.table.values()))}

    def load(self, state):
        keys = [observation.tobytes() for observation in state["observations"]]
        self.table = dict(zip(keys, state["values"], strict=True))

    def probabilities(self, observation, legal):
        """Play the best action. Where the observation is new, all legal actions tie."""
        unknown = np.zeros(self.action_count)
        values = np.where(legal, [self.table.get(seen.tobytes(), unknown) for seen in observation], -np.inf)
        is_best = values == values.max(axis=1, keepdims=True)
        return is_best / is_best.sum(axis=1, keepdims=True)
