"""The games, a subpackage each."""
