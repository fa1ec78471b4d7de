"""Coevolution of small networks, with a hall of fame."""
