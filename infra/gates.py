"""What a gate decided. This is part of its report, and a row of the table `gates`."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

from ..engine.ratings.savings import Estimation
from ..engine.ratings.standings import Interval

Verdict = Literal["promoted", "kept", "regression", "first", "unchanged"]


class Decision(Estimation):
    """The outcome of a match between two checkpoints of an agent, which are given by their steps."""

    name: str
    challenger: int
    champion: int
    """This is the checkpoint that was the champion before the gate."""
    verdict: Verdict
    promoted: bool
    regression: bool
    """This tells whether the challenger is significantly worse, in the match or against the panel."""
    deals: int = 0
    mean: float | None = None
    """This is what the challenger won from the champion. Its interval holds however early the match stopped."""
    ci95: Interval | None = None
    panel_change: float | None = None
    """This is the challenger's figure against the panel, less the champion's."""
    panel_change_ci95: Interval | None = None

    @classmethod
    def of_row(cls, row: Mapping[str, Any]) -> Self:
        """Read a decision back from its table, where each interval is two columns."""
        values = {key: value for key, value in row.items() if not (isinstance(value, float) and math.isnan(value))}
        values["estimator"] = values.get("estimator") or "plain"  # an earlier release stored none
        for interval in ("ci95", "panel_change_ci95"):
            if values.get(f"{interval}_low") is not None:
                values[interval] = values[f"{interval}_low"], values[f"{interval}_high"]
        return cls.model_validate(values)
