"""A saved agent's history: how its checkpoints do against one panel, on the same deals."""

import hashlib
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Self

import numpy as np
from pydantic import BaseModel

from ..engine.ratings.estimate import Estimate
from ..engine.ratings.standings import Interval
from .checkpoints import Checkpoint, CheckpointStore
from .damage import passing_over_damage, read_stored
from .promotions import promotions_of
from .workspace import write_atomically


class Scale(BaseModel):
    """The game, the panel and the deals that a history is measured on. Only scores on one scale can be compared."""

    game: str
    panel: dict[str, str]
    """This has each member's spec, by its label."""
    identities: list[str]
    deals: int

    @property
    def id(self) -> str:
        return hashlib.sha256(repr((self.game, sorted(self.identities), self.deals)).encode()).hexdigest()[:12]


class Score(BaseModel):
    """One checkpoint's mean return against the panel. It keeps its errors by bucket, so that two can be paired."""

    step: int
    weights: str
    """This is the checksum of the weights that were measured."""
    trained: datetime
    run_id: str | None
    mean: float
    errors: list[float]
    degrees: float
    slack: float

    @classmethod
    def of(cls, estimate: Estimate, checkpoint: Checkpoint, trained: datetime, run_id: str | None) -> Self:
        return cls(
            step=checkpoint.step,
            weights=checkpoint.sha256["weights"],
            trained=trained,
            run_id=run_id,
            mean=estimate.mean,
            errors=estimate.errors.tolist(),
            degrees=estimate.degrees,
            slack=estimate.slack,
        )

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.mean, np.array(self.errors), self.degrees, self.slack)


class HistoryPoint(BaseModel):
    """A checkpoint's score as a report shows it, with its change from the checkpoint before."""

    step: int
    trained: datetime
    mean: float
    ci95: Interval
    change: float | None = None
    """This is the paired difference from the point before."""
    change_ci95: Interval | None = None
    regression: bool = False
    champion: bool = False
    """This tells whether a gate has ever made it the champion."""


def is_drop(change: Estimate) -> bool:
    """Tell whether a change is significantly below zero."""
    return not change.is_zero and change.ci95[1] < 0


def history_points(scores: Sequence[Score], champions: Collection[int]) -> list[HistoryPoint]:
    """Put scores in the order of their steps, and compare each with the one before."""
    points = []
    before: Score | None = None
    for score in sorted(scores, key=lambda score: score.step):
        point = HistoryPoint(step=score.step, trained=score.trained, mean=score.mean, ci95=score.estimate.ci95)
        point.champion = score.step in champions
        if before:
            change = score.estimate - before.estimate
            point.change = change.mean
            point.change_ci95 = change.ci95
            point.regression = is_drop(change)
        points.append(point)
        before = score
    return points


class HistoryFolder:
    """An agent's stored scores. They lie in the agent's own folder, and so go wherever that is copied."""

    def __init__(self, store: CheckpointStore) -> None:
        self._store = store
        self._folder = store.folder / "history"

    def scale(self) -> Scale | None:
        """Read the scale that was last used."""
        if (self._folder / "scale.json").exists():
            with passing_over_damage():
                return read_stored(self._folder / "scale.json", Scale, "give the agent its --panel again")
        return None

    def scores(self, scale: Scale) -> list[Score]:
        scores = []
        for path in sorted(self._folder.glob(f"{scale.id}-*.json")):
            with passing_over_damage():
                scores.append(read_stored(path, Score, f"`sparring history @{self._store.name}` measures it again"))
        return scores

    def points(self, scale: Scale) -> list[HistoryPoint]:
        return history_points(self.scores(scale), [promotion.step for promotion in promotions_of(self._store)])

    def keep(self, scale: Scale, scores: Sequence[Score]) -> None:
        """Store these scores, and make their scale the one that was last used."""
        for score in scores:
            write_atomically(self._folder / f"{scale.id}-{score.step:06}.json", score.model_dump_json())
        write_atomically(self._folder / "scale.json", scale.model_dump_json())
