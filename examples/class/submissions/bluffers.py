"""This bot never looks at its cards. It bets twice the pot whenever nobody else has, and folds to any raise."""


class Bluffers:
    def act(self, view, rng):
        if view.to_call > view.blinds[0]:
            return "fold"
        if view.min_bet is None:
            return "call"
        return min(max(2 * view.pot, view.min_bet), view.max_bet)
