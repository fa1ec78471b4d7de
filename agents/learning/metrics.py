"""What a learner measures. It declares each metric, so that pages can show it without knowing the learner."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, ConfigDict

from ...engine.ratings.estimate import Estimate

RETURN = "return"
"""This unit stands for the game's own, in which a return is counted."""

RETURNS_PANEL = "returns"
EXPLOITABILITY_PANEL = "exploitability"
TRAINING_PANEL = "training"
COUNTERS_PANEL = "counters"
"""The metrics of this panel count the work done. They serve as axes, and are not drawn themselves."""


class Metric(BaseModel):
    """The declaration of a metric."""

    model_config = ConfigDict(extra="forbid")

    title: str = ""
    unit: str = ""
    panel: str = TRAINING_PANEL
    """Metrics with the same panel are drawn together."""
    better: Literal["higher", "lower"] | None = None


class Measurement(Metric):
    """A metric's value at one checkpoint. It carries its declaration, so that it can be shown wherever it is stored."""

    model_config = ConfigDict(extra="ignore")

    value: float
    ci95: tuple[float, float] | None = None
    is_return: bool = False
    """This tells whether it is a return that the agent won in a test."""

    @classmethod
    def of(cls, estimate: Estimate) -> "Measurement":
        return cls(value=estimate.mean, ci95=estimate.ci95)

    def declared_as(self, metric: Metric) -> "Measurement":
        """Return a copy that carries this declaration."""
        is_return = metric.unit == RETURN and metric.panel == RETURNS_PANEL
        return self.model_copy(update=dict(metric) | {"is_return": is_return})


def _test_against(title: str) -> Metric:
    return Metric(title=title, unit=RETURN, panel=RETURNS_PANEL, better="higher")


COMMON_METRICS = {
    "samples": Metric(title="Samples", panel=COUNTERS_PANEL),
    "exploitability": Metric(title="Exploitability", unit=RETURN, panel=EXPLOITABILITY_PANEL, better="lower"),
    "bot/*": _test_against("against *"),
    "champion/first": _test_against("against its first champion"),
    "champion/halfway": _test_against("against the champion of half its age"),
    "policy_loss": Metric(title="Policy loss", better="lower"),
    "value_loss": Metric(title="Value loss", better="lower"),
    "entropy": Metric(title="Entropy of the policy", unit="nats"),
}
"""These need no declaration. In a name that ends in `/*`, the star stands for any label, as in the title."""


def declaration_of(name: str, declared: Mapping[str, Metric]) -> Metric:
    """Return a metric's declaration. One that has none is titled by its name, and goes in the training panel."""
    known = COMMON_METRICS | dict(declared)
    family, _, label = name.partition("/")
    if name in known:
        metric = known[name]
    elif label and f"{family}/*" in known:
        metric = known[f"{family}/*"]
        metric = metric.model_copy(update={"title": metric.title.replace("*", label)})
    else:
        metric = Metric()
    return metric.model_copy(update={"title": metric.title or name.replace("_", " ").capitalize()})
