"""What a job's names meant when it started, so that a resumed run plays the very same agents."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from ...engine.errors import InputError
from ...infra.workspace import Workspace
from .submissions.intake import Intake


class InputRecord(BaseModel):
    """What a run stores of its inputs, and the rule that no name may change its meaning within a run."""

    folder: Path = Field(default_factory=Path.cwd)
    """Paths in the job's spec are relative to this folder."""
    home: str = Field(default_factory=lambda: os.path.expanduser("~"))  # noqa: PTH111 - pathlib raises if there is none
    """This is what `~` stood for."""
    bots: dict[str, str] = {}
    """For each bot's path, this has the hash of its snapshot in the workspace."""
    entry_files: dict[str, str] = {}
    """For each bot's path, this names the file that is run. Bots that differ only in that share a snapshot."""
    identities: dict[str, str] = {}
    """For each spec of a game or an agent, this has its identity. For a file of data, it has the hash."""
    checkpoints: dict[str, str] = {}
    """For each saved agent's spec, this has the `@name:N` that it meant."""
    models: dict[str, str] = {}
    """For each address in MLflow, this has the hash of the agent's copy in the workspace."""
    files: dict[str, str] = {}
    """For the path of each other file that the job reads, this has the name of its copy in the workspace."""
    folders: dict[str, bool] = {}
    """For each of a league's entrants, this tells whether it was a folder."""
    steps_before: dict[str, int] = {}
    """For each name that the job trains, this counts the checkpoints that it had before."""
    lists: dict[str, list[str]] = {}
    """For each `@name:*`, this has what it stood for. A run of the first release has its entrants here too."""
    intakes: dict[str, Intake] = {}
    """For each folder or zip of entrants, this has who was found in it."""
    left_out: dict[str, str] = {}
    """For each entrant's bot that did not load, this says why."""
    defaults: dict[str, dict[str, Any]] = {}
    """For each trial, this has the settings that suited its game. A run of the first release has none."""
    round_number: int | None = None
    deal_secret: str | None = Field(None, repr=False)
    """Fresh deals are drawn from this. It never leaves the workspace."""
    table_seeds: dict[str, int] = {}
    """A bundle has these in place of that secret."""
    notes: list[str] = Field([], exclude=True)
    """These sentences go into the job's report."""
    root: Path | None = Field(None, exclude=True)
    """This is the workspace's folder. It is not stored, since a workspace may move."""
    trust: bool = Field(False, exclude=True)
    """This tells whether a model's code from elsewhere may run."""
    fits_settings: bool = Field(True, exclude=True)
    """This tells whether a new learner gets the settings that suit its game, or else those of the first release."""
    is_sealed: bool = Field(False, exclude=True)
    """A job that is repeated from a bundle reads the workspace's copies, and no other file or server."""
    steps_taken: dict[str, int] = Field({}, exclude=True)
    """Such a job gives each agent as many steps as it had, whatever the clock says."""

    @property
    def workspace(self) -> Workspace:
        return Workspace.open(self.root)

    def pin(self, spec: str, identity: str) -> None:
        """Record what a spec stands for, or raise InputError if it stood for something else when the run started."""
        before = self.identities.setdefault(spec, identity)
        if before != identity:
            raise InputError(f"{spec} was {before} when this run started and is {identity} now; start a new run")

    def note(self, text: str) -> None:
        """Add a sentence to the report's notes, unless it is there already."""
        if text not in self.notes:
            self.notes.append(text)

    def check_unsealed(self, what: object) -> None:
        """Raise InputError if the job is repeated from a bundle, and so may not read this from its source."""
        if self.is_sealed:
            raise InputError(f"the bundle has no sound copy of {what}; ask its author to export it again")
