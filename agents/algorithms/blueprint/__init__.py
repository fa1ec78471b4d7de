"""Blueprints: whole-game strategies from sampled CFR, for hands that are grouped into buckets."""
