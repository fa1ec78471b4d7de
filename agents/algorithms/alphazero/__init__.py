"""AlphaZero, for two-player games of perfect information. Only some of its modules import torch."""
