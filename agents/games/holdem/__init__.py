"""Hold'em's own players."""
