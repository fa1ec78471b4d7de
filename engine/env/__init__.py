"""One batched environment over every game, and the encodings that turn a game into numbers."""
