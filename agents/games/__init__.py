"""All that is particular to one game: its bots, its guides for search and its special learners."""
