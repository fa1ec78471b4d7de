"""Counterfactual regret minimisation (CFR) and exact best responses.

solver.py and best_response.py are the two learners. They reach a game through `Solvable` (game_tree.py), which has
three *forms*: public_form.py for a small poker, postflop_form.py for a post-flop spot, and flat_form.py for any other
small game. docs/architecture.md says which file does what in the walk that the first two share.

A player's *reach* for a hand is its weight in their range, times the chance of their own moves so far. A hand's
*counterfactual value* is its return, summed over the opponent's hands by their reach. The *mass* of those hands is that
sum with a return of one, so a value divided by it is an EV. A *place* is a node with the cards turned so far.
"""
