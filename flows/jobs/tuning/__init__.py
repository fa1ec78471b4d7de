"""Tuning: a search for the best settings of a learner or an agent."""
