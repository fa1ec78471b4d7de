"""Monte Carlo tree search, for every game with discrete moves."""
