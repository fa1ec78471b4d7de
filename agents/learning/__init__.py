"""The learner interface, and what Sparring does for every learner."""
