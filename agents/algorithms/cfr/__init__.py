"""Counterfactual regret minimisation and best responses on public trees."""
