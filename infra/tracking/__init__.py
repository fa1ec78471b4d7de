"""MLflow: runs, models and the registry, on SQLite in the workspace or on the user's server."""

from .tracker import Tracker

__all__ = ["Tracker"]
