"""What a study needs of the thing that it tunes, which is a learner or an agent."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....agents.learning.metrics import Measurement
from ....engine.compiled.streams import MAX_SEED
from ....infra.trials import Objective
from ..played_rows import FirstFault
from ..runner import Journal, Runner
from .attempts import Attempt
from .space import Space


@dataclass(frozen=True)
class Comparison:
    """The winner and the defaults on the same fresh seeds. A figure that could not be measured is None."""

    winner: Measurement | None
    defaults: Measurement | None = None
    difference: Measurement | None = None
    """This is the winner's figure less that of the defaults, paired by seed or by deal."""
    faults: list[FirstFault] = field(default_factory=list)


def derived_seed(seed: int, number: int) -> int:
    """Derive a study's seed of this number. None is the study's own, and studies with neighbouring seeds share none."""
    offset = int(np.random.default_rng(seed).integers(2**31))
    return (seed + offset + number) % (MAX_SEED + 1)


class Subject(ABC):
    """The learner or the agent that a study tunes."""

    space: Space
    objective: Objective
    defaults: str | None
    """This is the spec before tuning, or None if it does not work without the settings of the space."""
    budget_text: str
    """This says what a trial may use, as in "5 steps"."""
    fresh_text: str
    """This says what the winner is measured on, as in "5 fresh seeds"."""
    name: str | None = None
    """The winner is saved under this name."""
    prunes: bool = True
    """This tells whether its trials are pruned if the user does not say."""

    @abstractmethod
    def spec_with(self, parameters: Mapping[str, Any]) -> str:
        """Write the subject's spec with these settings."""

    @abstractmethod
    def is_default(self, parameters: Mapping[str, Any]) -> bool:
        """Tell whether these settings are those that it has without tuning."""

    @abstractmethod
    def warm_up(self) -> None: ...

    @abstractmethod
    def trial_seed(self, number: int) -> int:
        """Return the seed of the trial with this number."""

    @abstractmethod
    def fresh_seeds(self) -> list[int]:
        """List the seeds that the winner is measured on. No trial has any of them."""

    @abstractmethod
    def try_all(self, runner: Runner, attempts: Sequence[Attempt]) -> None:
        """Bring each attempt to its end, and record it."""

    @abstractmethod
    def compare(self, runner: Runner, winners: Sequence[Attempt], defaults: Sequence[Attempt]) -> Comparison:
        """Bring these attempts to their ends. Each list has one for each fresh seed, but `defaults` may be empty."""

    def publish(self, journal: Journal) -> None:  # noqa: B027 - only a learner leaves a model
        """Give MLflow the winner's model."""
