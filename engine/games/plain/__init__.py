"""Games whose rules are plain Python: a user's own, a package's, or OpenSpiel's."""
