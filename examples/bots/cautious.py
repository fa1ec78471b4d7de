"""A Unit War bot that models its opponent: it bluffs once it has seen enough folds."""


class Cautious:
    def __init__(self, threshold=0.6):
        self.threshold = threshold
        self.bets = 0
        self.folds = 0

    def act(self, view, rng):
        strong = view.strength > self.threshold
        if "bet" in view.legal_actions:
            bluff = self.folds > 0.7 * (self.bets + 5) and rng.random() < 0.3
            return max(view.min_bet, 0.6 if strong or bluff else 0)
        return "call" if strong or view.bet < 0.05 else "fold"

    def observe(self, view, returns):
        if view.seat == 0 and view.bet >= 0.6:
            self.bets += 1
            self.folds += view.history[-1] == (1, "fold")
