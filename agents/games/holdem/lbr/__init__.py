"""Local best response for heads-up no-limit hold'em (Lisý and Bowling, 2017).

`spots` follows the target's range through a hand, `choices` picks the response's moves, and `scores` adds up what they
win. `response` offers that to the platform.
"""
