"""A game with hidden cards. Try: sparring solve examples/games/bluff.py:Bluff"""

from itertools import permutations


class Bluff:
    """One card each, an ante of 1, and one bet of 1. With three cards it is Kuhn poker."""

    seats = 2
    unit = "chips"

    def __init__(self, cards=3):
        self.deals = list(permutations(range(cards), 2))

    def start(self):
        return None, ()  # the cards, and the moves

    def to_move(self, state):
        cards, moves = state
        if cards is None:
            return "chance"
        return None if len(moves) > 1 and moves[-1] != "bet" else len(moves) % 2

    def chances(self, state):
        return [(deal, 1 / len(self.deals)) for deal in self.deals]

    def legal_actions(self, state):
        return ["fold", "call"] if "bet" in state[1] else ["check", "bet"]

    def apply(self, state, action):
        cards, moves = state
        return (action, ()) if cards is None else (cards, (*moves, action))

    def observe(self, state, seat):
        return {"card": state[0][seat], "moves": list(state[1])}

    def returns(self, state):
        cards, moves = state
        winner = len(moves) % 2 if moves[-1] == "fold" else cards.index(max(cards))
        stake = 2 if moves[-1] == "call" else 1
        return [stake if seat == winner else -stake for seat in range(2)]
