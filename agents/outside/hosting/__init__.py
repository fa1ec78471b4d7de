"""The processes that bots run in, and what the kernel holds them to."""
