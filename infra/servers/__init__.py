"""The workspace's local servers."""
