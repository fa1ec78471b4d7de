"""Schafkopf's own players."""
