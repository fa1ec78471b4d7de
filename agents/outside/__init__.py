"""Users' bots: their files, and the processes that they play in."""
