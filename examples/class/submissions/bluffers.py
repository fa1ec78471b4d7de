"""This bot never looks at its cards. It bets the pot on the flop if nobody else has, and folds to any bet."""


class Bluffers:
    def act(self, view, rng):
        if view.to_call > view.blinds[0]:
            return "fold"
        if view.street == "flop" and view.min_bet is not None:
            return min(max(view.pot, view.min_bet), view.max_bet)
        return "call"
