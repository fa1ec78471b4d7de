"""Hand histories: reading and writing them, and what they say about their players.

A recorded hand takes these forms, in this order:

- `ParsedHand` (sites/parsed_hand.py) has what the lines of a site's text say. A PHH file skips this step.
- `History` (history.py) has the table and the actions, in one form for all formats.
- `HandInProgress` (hand.py) plays those actions one at a time, and checks each against the rules.
- `HandReplay` (replay.py) has played them all, and gives the results, the decisions and the statistics.

A hand that was played here is a `DealtHand` (../state.py), and played.py sends it the same way from `History` on.
"""
