"""Which checkpoint of a saved agent is its champion."""

from pathlib import Path

from pydantic import BaseModel

from ..engine.errors import InputError
from .checkpoints import Checkpoint, CheckpointStore
from .damage import read_stored
from .locks import lock
from .workspace import write_atomically


class Promotion(BaseModel):
    """A checkpoint that became the champion, with the run of the gate that made it so."""

    step: int
    run_id: str


class _Promotions(BaseModel):
    promotions: list[Promotion]


def _file(store: CheckpointStore) -> Path:
    return store.folder / "promotions.json"


def promotions_of(store: CheckpointStore) -> list[Promotion]:
    """List the champions that gates have chosen, the present one last."""
    if not _file(store).exists():
        return []
    way_out = f"the champion of @{store.name} is not known. Restore it, or remove it and gate the champion first"
    return read_stored(_file(store), _Promotions, way_out).promotions


def champion_of(store: CheckpointStore) -> Checkpoint:
    """Return an agent's champion. Until the agent is first gated, that is the checkpoint that `@name` means."""
    promotions = promotions_of(store)
    return store.describe(promotions[-1].step) if promotions else store.best()


def promote(store: CheckpointStore, step: int, run_id: str, *, instead_of: int | None) -> None:
    """Make a checkpoint the champion, if the one that it was measured against still is. This is safe to repeat."""
    with lock(store.folder / "promotions.lock"):
        promotions = promotions_of(store)
        if run_id in [promotion.run_id for promotion in promotions]:
            return
        if promotions and promotions[-1].step != instead_of:
            raise InputError(f"another gate has moved the champion of @{store.name} since this one started; gate again")
        promotions.append(Promotion(step=step, run_id=run_id))
        write_atomically(_file(store), _Promotions(promotions=promotions).model_dump_json())
