"""This bot calls everything."""


class Callers:
    def act(self, view, rng):
        return "call"
