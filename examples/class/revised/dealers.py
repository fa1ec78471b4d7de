"""This bot bets half the pot with a good hand, within the limits that the view gives."""

from sparring.engine import hand_equity


class Dealers:
    def act(self, view, rng):
        equity = hand_equity(view.hole, view.board, samples=100, rng=rng)
        if equity > 0.55 and view.min_bet is not None:
            return min(max(view.pot // 2, view.min_bet), view.max_bet)
        return "call" if equity > 0.45 or view.to_call == 0 else "fold"
