"""From sums of returns to standings with intervals."""
