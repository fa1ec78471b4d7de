"""What tells a workspace from the others on a server that they share."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_to_bytes

from pydantic import BaseModel, Field, ValidationError

from .locks import lock
from .workspace import Workspace, write_atomically

_FILE = "identity.json"


class Identity(BaseModel):
    """A workspace's id, which outlasts a move and a new host name. A copy of the workspace gets an id of its own."""

    id: str = Field(default_factory=lambda: secrets.token_hex(4), pattern="^[0-9a-f]+$")
    root: str
    """This is where the workspace was when it was last used, as a URI."""
    copied_from: list[str] = []


def _read(root: Path) -> Identity | None:
    with suppress(OSError, ValidationError):
        return Identity.model_validate_json((root / _FILE).read_bytes())
    return None


def identity_of(workspace: Workspace) -> Identity:
    """Read the identity of a workspace that has been created, or give it one."""
    here = workspace.root.as_uri()
    with lock(workspace.servers / "identity.lock"):
        identity = _read(workspace.root)
        if identity and identity.root == here:
            return identity
        if identity is None:
            identity = Identity(root=here)
        elif _is_still_at_its_root(identity):
            identity = Identity(root=here, copied_from=[*identity.copied_from, identity.id])
        else:
            identity.root = here
        write_atomically(workspace.root / _FILE, identity.model_dump_json())
        return identity


def _is_still_at_its_root(identity: Identity) -> bool:
    """Tell whether the workspace is still where it was last used. If so, one that is found elsewhere is a copy."""
    original = _read(_path_of(identity.root))
    return original is not None and original.id == identity.id


def _path_of(uri: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(uri.removeprefix("file://"))))
