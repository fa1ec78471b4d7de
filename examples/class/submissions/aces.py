"""This bot bets its good hands, and calls when the pot pays for it."""

from sparring.engine import hand_equity


class Aces:
    def act(self, view, rng):
        equity = hand_equity(view.hole, view.board, samples=100, rng=rng)
        if equity > 0.65 and view.min_bet is not None:
            return min(max(view.pot, view.min_bet), view.max_bet)
        price = view.to_call / (view.pot + view.to_call)
        return "call" if equity >= price else "fold"
