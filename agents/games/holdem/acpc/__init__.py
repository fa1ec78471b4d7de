"""Bots that speak the protocol of the Annual Computer Poker Competition (ACPC).

`agent` is Sparring's side. The other modules run in a bot's own process, so they must not import numba.
"""
