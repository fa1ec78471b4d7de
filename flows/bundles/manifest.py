"""What a bundle says of itself. Its other files lie as they would in a workspace."""

import re
from typing import Any

from pydantic import BaseModel, Field

FORMAT_VERSION = 1
MANIFEST = "bundle.json"
MAX_BYTES = 2_000_000_000
"""This is the limit for all of a bundle's files, unpacked."""

_NAME = r"\w[\w.-]*"
STORED_FILE = re.compile(rf"(?:(?:agents|leagues)/{_NAME}|bots|games|models|files)/{_NAME}")
"""Only files with such names are ever unpacked."""


class BundledJob(BaseModel):
    """One job of a bundle: what it was asked, what it read and what it found."""

    run_id: str = Field(pattern="^[0-9a-f]+$")
    kind: str
    spec: dict[str, Any]
    inputs: dict[str, Any]
    """This is what the job's names stood for."""
    reads: list[str]
    """These are the bundle's files that it needs."""
    report: dict[str, Any]
    weights: dict[str, str] = {}
    """For each agent that it trained, this has the checksum of its last checkpoint's weights."""


class Format(BaseModel):
    """The part of a manifest that every release can read."""

    format: int = FORMAT_VERSION


class Manifest(Format):
    """The content of a bundle's `bundle.json`."""

    versions: dict[str, str]
    """This has the version of each main package. A run of the first release has none."""
    jobs: list[BundledJob] = Field(min_length=1)
