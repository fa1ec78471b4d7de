"""What compiled games and agents are made of: kernels, their cache, random streams and the match loop."""
