"""AIVAT for heads-up hold'em.

`scorer` goes through a finished hand, with both seats' ranges in `followed_ranges`. A move's value comes from the
formula in `values` and from `range_rollouts`, and `sampled_showdowns` estimates how two ranges fare against each other.
"""
