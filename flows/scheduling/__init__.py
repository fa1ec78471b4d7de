"""Schedules and queued jobs as Prefect deployments, the worker that runs them, and the guards around it."""
