"""The agent of a user's learner. It plays through the learner's own `probabilities`."""

import copy
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import PrivateAttr

from ...engine.env.encoding import Batch
from ...engine.errors import InputError
from ...engine.game import Game
from .context import Plan, TrainContext
from .global_generators import globals_kept
from .interface import Tensors, attribute, call
from .method import Method, lineage
from .trained import BatchPolicy, EncodedAgent

if TYPE_CHECKING:
    from torch import nn

_TOLERANCE = 1e-3
"""Probabilities may miss a sum of one by this much, as float32 and a finite mask do."""
_KEPT_LEARNERS = 8
"""Each thread keeps this many started learners, since a match asks for the same ones again and again."""
_by_thread = threading.local()


def checked_probabilities(answer: Any, legal: np.ndarray) -> np.ndarray:
    """Return a learner's answer as probabilities [row, action], or raise ValueError with what is wrong with it."""
    chances = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer, np.float64)
    if chances.shape != legal.shape:
        raise ValueError(f"probabilities must give an array of shape {legal.shape}, like legal, not {chances.shape}")
    allowed = np.where(legal, chances, 0.0)
    totals = allowed.sum(axis=1)
    problems = {
        "are not all finite and at least zero": ~(np.isfinite(chances) & (chances >= 0)).all(axis=1),
        "give weight to an action that is not legal": (chances - allowed).sum(axis=1) > _TOLERANCE,
        "do not add up to one": np.abs(totals - 1) > _TOLERANCE,
    }
    for problem, rows in problems.items():
        if rows.any():
            row = int(rows.argmax())
            choices = np.flatnonzero(legal[row]).tolist()
            raise ValueError(f"its probabilities {problem}: {chances[row].round(4).tolist()}, with {choices} legal")
    return np.asarray(allowed / totals[:, None])


class LearnerAgent(EncodedAgent):
    """A user's learner, which plays from its weights."""

    name: ClassVar[str] = "learner"
    fixed_keys = ("method", "history")

    method: str
    """This is the learner's spec."""
    history: bool = False
    _method: Method = PrivateAttr()

    @classmethod
    def of(cls, method: Method, learner: Any, context: TrainContext) -> Self:
        """Make the agent, without weights, for a learner that has been created."""
        encoding = context.env.encoding
        agent = cls(
            method=method.spec,
            history=bool(attribute(learner, "reads_history")),
            encoding_version=encoding.version,
            digest=encoding.digest,
        )
        return agent.with_method(method)

    def with_method(self, method: Method) -> Self:
        """Return a copy that has the learner's code, which a saved spec only names."""
        agent = self.model_copy()
        agent._method = method
        return agent

    @property
    def reads_history(self) -> bool:
        return self.history

    @property
    def fixed_settings(self) -> dict[str, Any]:
        return {key: self._method.settings[key] for key in self._method.fixed_keys()}

    @property
    def shape(self) -> dict[str, Any]:
        """Return what training has fixed. It leaves out the file's hash, so an edited learner has the same shape."""
        return {"class": lineage(self._method.name), "digest": self.digest, "settings": self.fixed_settings}

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        self.encoding(game)
        return weights

    def learner(self, game: Game) -> Any:
        """Return a started learner that has this agent's weights. Each thread has its own."""
        kept = vars(_by_thread).setdefault("learners", OrderedDict())
        key = self.identity, game.identity
        if key not in kept:
            with globals_kept():  # else a step's draws would depend on whether this learner was kept already
                kept[key] = self._new_learner(game)
            if len(kept) > _KEPT_LEARNERS:
                kept.popitem(last=False)
        return kept[key]

    def _new_learner(self, game: Game) -> Any:
        learner = self._method.for_this_machine().create()
        context = TrainContext(Plan(game, self._method, seed=0), learner)
        with self._method.blaming_user():
            call(learner.start, context.env, np.random.default_rng(0), context=context)
            self._method.load_weights(learner, self.weights)
        return learner

    def batch_policy(self, game: Game) -> BatchPolicy:
        learner = self.learner(game)

        def policy(batch: Batch, states: Callable[[], np.ndarray]) -> np.ndarray:
            with self._method.blaming_user():
                answer = call(
                    learner.probabilities, batch.observation.copy(), batch.legal.copy(), seat=batch.seat.copy()
                )
                return checked_probabilities(answer, batch.legal)

        return policy

    def torch_module(self, game: Game) -> "nn.Module":
        from torch import nn

        network = getattr(self.learner(game), "network", None)
        if not isinstance(network, nn.Module):
            raise InputError(f"to have a torch module, {self._method.name} must keep it in its attribute `network`")
        return copy.deepcopy(network)

    def torch_inputs(self, game: Game, batch: Batch) -> tuple[np.ndarray, ...]:
        return (batch.observation,)
