"""The learner interface. Built-in learners and users' are plain classes of the same shape.

docs/own-learner.md teaches it, and docs/learner-interface.md lists every member.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, Protocol

import numpy as np

from ...engine.env.batch_env import BatchEnv

Tensors = dict[str, np.ndarray]
Device = Literal["auto", "cpu", "cuda"]


class Learner(Protocol):
    """What every learner has. The parameters of its `__init__` are its settings.

    `start` and `step` may also take a parameter `context`, which is a TrainContext.
    """

    def start(self, env: BatchEnv, rng: np.random.Generator) -> None:
        """Make tables or networks from the environment's sizes."""

    def step(self, env: BatchEnv, rng: np.random.Generator) -> Mapping[str, Any] | None:
        """Train for a while, and return the values of any metrics."""

    def state(self) -> Mapping[str, Any]:
        """Return all that the next step depends on, as named arrays or tensors."""

    def load(self, state: Any) -> None:
        """Restore what `state` returned. `start` has been called before."""

    def probabilities(self, observation: np.ndarray, legal: np.ndarray) -> Any:
        """Return each action's probability as [row, action], for a batch. It may also take a parameter `seat`."""


REQUIRED_METHODS = ("start", "step", "state", "load")

_OPTIONAL_ATTRIBUTES: Mapping[str, Any] = {
    "metrics": {},
    "fixed_settings": (),
    "renamed_settings": {},
    "takes": ("against", "start"),
    "uses_encoding": True,
    "reads_history": False,
    "env_size": 256,
    "env_options": {},
    "tests": ("bots", "exploitability"),
    "test_deals": 500,
    "best_step": None,
    "finished": False,
    "lends_state": False,
}
"""These are the attributes that a learner may have, each with the value that applies where it has not."""


def attribute(learner: object, name: str) -> Any:
    """Read an optional attribute of a learner or of its class, or else return its default."""
    return getattr(learner, name, _OPTIONAL_ATTRIBUTES[name])


@cache
def _parameters(function: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)


def call(method: Callable[..., Any], *arguments: Any, **offered: Any) -> Any:
    """Call a learner's method with these arguments, and with those offered keywords that it has a parameter for."""
    wanted = _parameters(getattr(method, "__func__", method))
    return method(*arguments, **{name: value for name, value in offered.items() if name in wanted})


def bytes_of(tensor: np.ndarray) -> memoryview:
    """Return a tensor's bytes in C order. They are only copied if the tensor is not contiguous."""
    return tensor.ravel().view(np.uint8).data


def in_parts(**parts: Mapping[str, np.ndarray]) -> Tensors:
    """Join groups of tensors into one dict, in which each name becomes `group/name`."""
    return {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}


def part_of(tensors: Mapping[str, np.ndarray], part: str) -> Tensors:
    """Take back one of the groups that `in_parts` joined."""
    return {key.partition("/")[2]: value for key, value in tensors.items() if key.startswith(f"{part}/")}
