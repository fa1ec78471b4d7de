"""Coevolution of small networks, with a hall of fame.

A step of the learner is an *epoch*, in which a *scheme* breeds networks and names a champion: challenge.py has the
default scheme, and selection.py the other two. Their games are played in an *arena*, which is compiled_arena.py for a
game with controls (hold'em and Unit War), and env_arena.py for any other. Everywhere a network is one flat vector of
weights.
"""
