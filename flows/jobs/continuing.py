"""Training under a name that may exist: where to go on from, and with which settings."""

from collections.abc import Mapping
from typing import Any

from ...agents.learning.method import Method, lineage
from ...engine.errors import InputError
from ...engine.game import Game
from ...engine.specs import fields_of, parse_spec, split_path
from ...infra.checkpoints import Checkpoint, CheckpointStore
from ...infra.workspace import Workspace
from .inputs import ResolvedInputs


def trainable_store(workspace: Workspace, name: str) -> CheckpointStore:
    """Open the checkpoints of a name that a run is to train, or raise InputError if it is not free for that."""
    store = CheckpointStore(workspace, name)
    if store.is_shipped:
        raise InputError(f"@{name} comes with Sparring; choose another name")
    if store.is_in_training:
        raise InputError(f"@{name} is being trained by another run")
    return store


def checkpoint_to_continue(inputs: ResolvedInputs, name: str, *, may_continue: bool) -> Checkpoint | None:
    """Find the checkpoint that this run's training of a name starts from, or return None if it starts afresh."""
    store = trainable_store(inputs.workspace, name)
    if name not in inputs.steps_before:  # else this run is being resumed
        inputs.steps_before[name] = _step_to_continue(store, may_continue=may_continue)
        if may_continue and not store.steps:
            inputs.note(f"There was no @{name} to continue, so it was started.")
    step = inputs.steps_before[name]
    return store.describe(step) if step else None


def _step_to_continue(store: CheckpointStore, *, may_continue: bool) -> int:
    """Return an agent's last readable step, or 0 if it has none. Raise InputError if it cannot be continued."""
    if not store.steps:
        return 0
    if not may_continue:
        raise InputError(f"@{store.name} exists, and is never overwritten: add --continue, or choose another name")
    latest = store.latest() or store.describe(store.steps)
    if latest.is_stateless:
        raise InputError(
            f"@{store.name} was saved without its rivers and its state, so it cannot be continued."
            " Solve it again under another name, with --keep-rivers"
        )
    store.verify(latest.step, "state")
    return latest.step


def continued_method(
    inputs: ResolvedInputs, kind: type[Method], game: Game, given: Mapping[str, Any], last: Checkpoint
) -> Method:
    """Make the learner that goes on from a checkpoint. Settings that are not given stay as they were.

    Raise InputError if the learner, the game or a setting that shapes the weights would change.
    """
    file = split_path(last.method)
    name, arguments = parse_spec(file[1] if file else last.method)
    if name != lineage(kind.name) or bool(file) != bool(kind.source) or last.game != game.spec:
        raise InputError(f"@{last.name} was trained by {name} on {last.game}, and can only be continued so")
    if kind.source and kind.source.file != last.code:
        inputs.note(f"The file of {name} has changed since @{last.name} was last trained.")
    known = {key: value for key, value in kind.current_keys(arguments).items() if key in fields_of(kind)}
    method = kind.from_arguments(known | dict(given))
    for key in kind.fixed_keys():
        before = fields_of(kind)[key].default
        if key in known:
            before = kind.from_arguments({**given, **known}).settings[key]
        if method.settings[key] != before:
            raise InputError(
                f"@{last.name} was trained with {key}={before!r}, which cannot change:"
                f" leave {key} out, or choose another name"
            )
    return method
