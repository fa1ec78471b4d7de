"""Algorithms that work on any game that has what they need. They never import a game."""
