"""Unit War's players: fixed ones, networks, the professional and best replies."""
