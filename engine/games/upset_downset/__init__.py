"""Upset-Downset, a combinatorial game on a coloured partial order."""
