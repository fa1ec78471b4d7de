"""A whole game. Try: sparring tournament examples/games/pig.py:Pig mcts random --deals 20"""


class Pig:
    """Roll a die as often as you dare. A one loses the turn's points, and holding banks them."""

    seats = 2
    win_lose = True  # returns are 1, 0 or -1, so standings also get Elo

    def __init__(self, goal=20):
        self.goal = goal

    def start(self):
        return {"turn": 0, "scores": [0, 0], "at_stake": 0, "rolling": False}

    def to_move(self, state):
        if max(state["scores"]) >= self.goal:
            return None
        return "chance" if state["rolling"] else state["turn"]

    def legal_actions(self, state):
        return ["roll", "hold"] if state["at_stake"] else ["roll"]

    def chances(self, state):
        return [(face, 1 / 6) for face in range(1, 7)]

    def apply(self, state, action):
        if action == "roll":
            return state | {"rolling": True}
        if action not in ("hold", 1):
            return state | {"at_stake": state["at_stake"] + action, "rolling": False}
        scores = list(state["scores"])
        if action == "hold":
            scores[state["turn"]] += state["at_stake"]
        return {"turn": 1 - state["turn"], "scores": scores, "at_stake": 0, "rolling": False}

    def returns(self, state):
        return [1 if score >= self.goal else -1 for score in state["scores"]]

    def describe(self, state):
        return f"Scores: {state['scores']}, of {self.goal}. Seat {state['turn']} has {state['at_stake']} at stake."
