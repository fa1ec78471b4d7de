"""This bot bets half the pot with a good hand. It has a fault: half the pot can be less than the least legal raise."""

from sparring.engine import hand_equity


class Dealers:
    def act(self, view, rng):
        equity = hand_equity(view.hole, view.board, samples=100, rng=rng)
        if equity > 0.55 and view.min_bet is not None:
            return view.pot // 2
        return "call" if equity > 0.45 or view.to_call == 0 else "fold"
