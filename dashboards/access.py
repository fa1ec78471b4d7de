"""Whether this dashboard is for others to browse."""

import os

READ_ONLY_VARIABLE = "SPARRING_READ_ONLY"


def is_read_only() -> bool:
    """Tell whether the dashboard is read-only.

    It then starts nothing, takes no file, and shows no error's text, no seed and no league's deals.
    """
    return os.environ.get(READ_ONLY_VARIABLE, "").strip().lower() not in ("", "0", "false", "no")
