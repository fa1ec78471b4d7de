"""Upset-Downset's own players."""
