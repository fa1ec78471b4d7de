"""Bundles: one file with all that a run read and found, from which anyone can repeat it."""
