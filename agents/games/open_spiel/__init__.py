"""OpenSpiel's own players."""
