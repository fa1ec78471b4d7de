"""AlphaZero, for two-player games of perfect information.

learner.py has the loop of self-play, training and promotion. search.py and forest.py have the search, games.py plays
with it, and samples.py and losses.py turn its results into training. player.py is the saved agent, and must not import
torch until it plays, since every command imports it.
"""
