"""A static site: a public page of standings, and a private page for each entrant at an address nobody can guess.

Whatever tells the addresses stays in the workspace, since any folder near the site might be published with it.
"""

import hmac
import os
import secrets
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ..engine.errors import InputError
from ..flows.jobs.league import LeagueReport
from ..flows.jobs.ranking import RankingReport
from ..infra.damage import damaged
from ..infra.exports import safe_csv, write_new
from ..infra.workspace import Workspace, write_atomically
from .handout import Handout
from .marks import standings_csv_table

INDEX = "index.html"
_KEY_BYTES = 32
_ADDRESS_BYTES = 16
_HEAD_BYTES = 1000
"""A page names its generator within this many bytes."""


class Site(NamedTuple):
    """A site that was written: its number of private pages, and the teacher's two files in the workspace."""

    private_pages: int
    addresses: Path
    marks: Path


def _teachers_folder(workspace: Workspace, report: RankingReport) -> Path:
    """Return the folder for a site's key, addresses and marks. A league has one for all of its rounds."""
    name = f"league-{report.name}" if isinstance(report, LeagueReport) else f"run-{report.run_id}"
    return workspace.root / "sites" / name


def _stored_key(path: Path) -> bytes | None:
    if not path.exists():
        return None
    key = path.read_bytes()
    if len(key) != _KEY_BYTES:
        raise damaged(path, "restore it, or delete it and export to a new folder, which gives everyone a new address")
    return key


def _token(key: bytes, text: str) -> str:
    """Return a name that follows from the key and the text, and that cannot be guessed without the key."""
    return hmac.digest(key, text.encode(), "sha256")[:_ADDRESS_BYTES].hex()


def _check_is_ours(path: Path, generator: str) -> None:
    """Raise InputError if there is a file at this path that an earlier export of this site did not write."""
    if not os.path.lexists(path):
        return
    if path.is_file():
        with path.open("rb") as file:
            if generator.encode() in file.read(_HEAD_BYTES):
                return
    raise InputError(f"{path} is not from an earlier export of this competition; move it, or name another folder")


def _publish(path: Path, page: str) -> None:
    """Replace a page in one step, so that a visitor gets the old one or the new one.

    `write_atomically` would not do, since a web server cannot read the files that it makes.
    """
    temporary = path.with_name(f".{secrets.token_hex(_ADDRESS_BYTES)}.tmp")
    write_new(temporary, page)
    try:
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def export_site(workspace: Workspace, report: RankingReport, folder: Path, url: str | None) -> Site:
    """Write the site, over its own earlier pages and nothing else. `url` is where the folder will be published."""
    if workspace.root.is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(workspace.root):
        raise InputError(
            f"a site is published, so keep it apart from the workspace {workspace.root}; name another folder"
        )
    own = _teachers_folder(workspace, report)
    key = _stored_key(own / "key") or secrets.token_bytes(_KEY_BYTES)
    generator = f"Sparring, site {_token(key, 'site')}"
    handout = Handout(workspace, report, generator=generator)
    # The pages lie beside the index, which keeps a web server from listing them.
    pages = {agent: f"{_token(key, f'page of {agent}')}.html" for agent in handout.entrants.agents}
    for name in (INDEX, *pages.values()):
        _check_is_ours(folder / name, generator)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    write_atomically(own / "key", key)
    _publish(folder / INDEX, handout.public_page())
    for agent, name in pages.items():
        _publish(folder / name, handout.private_page(agent))

    start = f"{url.rstrip('/')}/" if url else ""
    addresses = pd.DataFrame({"agent": list(pages), "address": [start + name for name in pages.values()]})
    marks = f"marks-round-{report.round}.csv" if isinstance(report, LeagueReport) else "marks.csv"
    site = Site(len(pages), own / "addresses.csv", own / marks)
    write_atomically(site.addresses, safe_csv(addresses))
    write_atomically(site.marks, safe_csv(standings_csv_table(handout.entrants.report)))
    return site
