"""Data frame in, chart out."""
