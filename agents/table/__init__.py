"""A table that others join over TCP: its server, its client, and the lines between them."""
