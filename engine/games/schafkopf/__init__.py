"""Schafkopf, the Bavarian trick-taking game."""
