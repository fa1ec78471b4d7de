"""Finding the bot in what somebody hands in: its files, and which of them is run."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ....engine.errors import InputError
from .archives import MAX_MEMBERS, is_archive, unpack
from .entry_file import ENTRY_NAMES, clear_entry, has_entry, last_resort, why_no_entry
from .file_tree import Allowance, File, Folder, Item, Link, TooLargeError, Unusable, is_litter, item_at, some_of

MAX_FILES = 2000
MAX_NESTED_ARCHIVES = 3
MAX_PATH_BYTES = 800
MAX_NAME_BYTES = 255
MAX_FOLDER_DEPTH = 64
_QUOTED_CHARACTERS = 40

_PACKAGE_FOLDERS = ("node_modules", "site-packages", "venv")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


@dataclass(frozen=True)
class BotFiles:
    """A bot's files by their paths, and the path of the one that is run."""

    files: dict[str, bytes]
    entry: str
    remarks: list[str]
    """These say what was chosen or passed over."""


def is_environment(folder: Folder, items: Sequence[Item]) -> bool:
    """Tell whether a folder with these items holds installed packages."""
    looks_so = folder.name in _PACKAGE_FOLDERS or any(item.name in _ENVIRONMENT_MARKS for item in items)
    return looks_so and not has_entry(items)


def find_bot(item: Item, *, follow_links: bool = False) -> BotFiles:
    """Read the bot in a file, a folder or an archive. Its files are those in the folder of the file that is run.

    Without `follow_links`, a link counts only if it leads to another file of the same folder. No message has a path
    outside the item.
    """
    if isinstance(item, Folder):
        listing = _Listing(item.path, follow_links=follow_links)
        listing.add_all(item.items())
    else:
        listing = _Listing(None, follow_links=follow_links)
        listing.add_all([item])
    entry = _find_entry(listing)

    folder, slash, name = entry.rpartition("/")
    root = folder + slash
    own = _under(root, listing.files)
    remarks = []
    if len(own) > 1 and name.lower() not in ENTRY_NAMES:
        remarks.append(f"chose {entry}")
    if outside := [path for path in listing.files if not path.startswith(root)]:
        remarks.append(f"chose {root}, without {some_of(outside)}")

    allowance = Allowance()
    files = _read(own, allowance)
    environments = {path: folder for path, folder in listing.environments.items() if path.startswith(root)}
    try:
        packages = listing.files_of(environments, most=MAX_FILES - len(files))
        files |= _read(_under(root, packages), allowance)
    except InputError:
        remarks.append(f"passed over {some_of(environments)}, for the limits on a bot's files")
    _check_no_file_is_a_folder(files)
    if listing.passed_over:
        remarks.append("passed over " + some_of(f"{each.name} (it {each.reason})" for each in listing.passed_over))
    return BotFiles(files, name, remarks)


def _find_entry(listing: "_Listing") -> str:
    """Find the file to run. Archives are opened only until one is found, so a bot keeps a zip of data as it is."""
    entry = clear_entry(listing.files)
    for _ in range(MAX_NESTED_ARCHIVES):
        if entry is None and listing.open_archives():
            entry = clear_entry(listing.files)
    entry = entry or last_resort(listing.files)
    if entry is None:
        raise InputError(listing.why_no_bot())
    return entry


class _Listing:
    """The files of one bot by their paths, without litter. Folders of installed packages are kept apart."""

    def __init__(self, home: Path | None, *, follow_links: bool, most: int = MAX_MEMBERS) -> None:
        self.files: dict[str, File] = {}
        self.environments: dict[str, Folder] = {}
        self.passed_over: list[Unusable] = []
        self._home = None if home is None else Path(os.path.realpath(home))
        self._follow_links = follow_links
        self._items_left = MAX_MEMBERS
        self._most_files = most
        self._archive_allowance = Allowance()

    def add_all(self, items: Iterable[Item], prefix: str = "", *, with_environments: bool = False) -> None:
        for item in items:
            self._items_left -= 1
            if self._items_left < 0 or len(self.files) > self._most_files:
                raise _too_many_files()
            if isinstance(item, Unusable) or not is_litter(item.name):
                self._add(self._followed(item), prefix + item.name, with_environments=with_environments)

    def _add(self, item: File | Folder | Unusable, path: str, *, with_environments: bool) -> None:
        if isinstance(item, Unusable):
            self.passed_over.append(Unusable(path, item.reason))
        elif not _can_be_written(path):
            self.passed_over.append(
                Unusable(f"{path[:_QUOTED_CHARACTERS]}...", "has too long a name, or a null character in it")
            )
        elif isinstance(item, Folder):
            self._add_folder(item, path, with_environments=with_environments)
        else:
            first = self.files.setdefault(path, item)
            if first is not item:
                raise InputError(f"it has two files called {path}; hand in one")

    def _add_folder(self, folder: Folder, path: str, *, with_environments: bool) -> None:
        try:
            items = folder.items()
        except InputError:
            self.passed_over.append(Unusable(path, "cannot be read"))
            return
        if not with_environments and is_environment(folder, items):
            self.environments[path] = folder
        else:
            self.add_all(items, f"{path}/", with_environments=with_environments)

    def _followed(self, item: Item) -> File | Folder | Unusable:
        """Replace a link by the file that it leads to, if that is the bot's own or any link may be followed.

        Hidden files are not the bot's own, since the settings in a clone's .git may hold the teacher's token.
        """
        if not isinstance(item, Link):
            return item
        target = item.target
        is_own = (
            self._home is not None
            and target.is_relative_to(self._home)
            and not any(map(is_litter, target.relative_to(self._home).parts))
        )
        if not (is_own or self._follow_links):
            return Unusable(item.name, "is a link to something outside the bot")
        followed = item_at(item.path)
        return Unusable(item.name, "is a link to a folder") if isinstance(followed, Folder) else followed

    def open_archives(self) -> bool:
        """Put each archive's files in its place, and tell whether there was one."""
        archives = [path for path, file in self.files.items() if is_archive(path) and not file.is_program]
        is_alone = len(self.files) == 1 and not self.environments
        for path in archives:
            folder = unpack(self.files.pop(path), self._archive_allowance)
            self.add_all(folder.items(), "" if is_alone else f"{path}/")
        return bool(archives)

    def files_of(self, environments: Mapping[str, Folder], *, most: int) -> dict[str, File]:
        """List the files in folders of installed packages, or raise TooLargeError if there are more than `most`."""
        listing = _Listing(self._home, follow_links=self._follow_links, most=most)
        for path, folder in environments.items():
            listing.add_all(folder.items(), f"{path}/", with_environments=True)
        if len(listing.files) > most:
            raise _too_many_files()
        return listing.files

    def why_no_bot(self) -> str:
        """Say why no bot was found, and what to hand in instead."""
        if any(map(is_archive, self.files)):
            return f"it has archives in archives, more than {MAX_NESTED_ARCHIVES} deep; hand in one zip"
        if self.passed_over:
            causes = some_of(f"{each.name} {each.reason}" for each in self.passed_over)
            return f"no bot was found, and {causes}; hand in bot.py as an ordinary file"
        return why_no_entry(list(self.files))


def _too_many_files() -> TooLargeError:
    return TooLargeError(f"it has more than the limit of {MAX_FILES:,} files; leave out what the bot does not need")


def _can_be_written(path: str) -> bool:
    """Tell whether any file system would take a file with this path."""
    encoded = path.encode()
    names = encoded.split(b"/")
    is_short = len(encoded) <= MAX_PATH_BYTES and len(names) <= MAX_FOLDER_DEPTH and len(names[-1]) <= MAX_NAME_BYTES
    return is_short and b"\0" not in encoded


def _under(root: str, files: Mapping[str, File]) -> dict[str, File]:
    """Keep the files in the folder `root`, with their paths from there."""
    return {path.removeprefix(root): file for path, file in files.items() if path.startswith(root)}


def _read(files: Mapping[str, File], allowance: Allowance) -> dict[str, bytes]:
    if len(files) > MAX_FILES:
        raise _too_many_files()
    return {path: allowance.read(file.read) for path, file in files.items()}


def _check_no_file_is_a_folder(files: Mapping[str, bytes]) -> None:
    folders = {str(parent) for path in files for parent in PurePosixPath(path).parents}
    if both := sorted(folders.intersection(files)):
        raise InputError(f"{both[0]} is both a file and a folder; make a new zip, with one of them")
