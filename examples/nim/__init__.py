"""Nim with one heap, as a compiled game. docs/compiled-game.md walks through it."""
