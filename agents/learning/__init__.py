"""The learner interface, and what Sparring does for every learner.

A *learner* is a plain class that trains (interface.py). A `Method` is such a class with its settings, and a `Plan` adds
the game, the seed and the opponents. A `Trainer` takes a plan through its *steps*, each of which ends in a checkpoint.

A checkpoint has *weights*, which are what playing needs, and a *state*, which is what the next step needs. A *recipe*
is a `TrainedAgent` that has its settings but no weights yet; its `with_weights` makes a player of any checkpoint.
"""
