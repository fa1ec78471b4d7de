"""What a sandboxed bot sees of the machine, and the command of bubblewrap that shows it no more."""

import importlib.metadata
import importlib.util
import json
import os
import shutil
import site
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ....engine.errors import InputError
from .confinement import DEVICES, HOST_FOLDER, NOBODY
from .linux import IS_LINUX

SPARRING_PACKAGES = ("engine", "agents", "infra", "charts", "flows", "dashboards", "cli")

OWN_FILES = {
    "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
    "/etc/passwd": f"bot:x:{NOBODY}:{NOBODY}::/tmp:/bin/sh\n",
}
"""A sandbox has these in place of the machine's."""

_SYSTEM = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "sys/devices/system/cpu")
_SYSTEM_SETTINGS = ("alternatives", "ld.so.cache", "java-*", "mono", "R")
"""Of /etc, a sandbox has only what programs and their runtimes need in order to start."""
_OF_A_PYTHON = ("bin", "lib", "lib64", "pyvenv.cfg")
"""The whole prefix is not shown, since a virtual environment can be made in a folder of other things."""
_NEVER_HIDDEN = {
    Path(prefix, name) for prefix in ("/usr", "/usr/local") for name in ("", "bin", "lib", "lib64", "sbin", "share")
}
"""Programs cannot start without these, even if one of them is the home or the current folder."""
_DEVICE_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
    "/dev/shm": "/tmp",
}


def refusal(cause: str) -> InputError:
    """Make the error that says why there can be no sandbox."""
    return InputError(f"--sandbox cannot be used here: {cause}")


def sandbox_command(hidden: frozenset[Path], own_files: dict[str, int]) -> list[str]:
    """Return bubblewrap's part of the zygote's command. `own_files` has an open file for each of `OWN_FILES`."""
    if not IS_LINUX:
        raise refusal("it needs Linux. Run Sparring in a Linux virtual machine")
    bwrap = shutil.which("bwrap")
    if not bwrap:
        raise refusal("it needs the program bwrap. Install bubblewrap, as with `sudo apt install bubblewrap`")

    # Root keeps its rights for now, because it needs them to become nobody.
    user = ["--cap-add", "ALL"] if os.getuid() == 0 else ["--unshare-user"]
    command = [bwrap, *user, "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-cgroup-try"]
    command += ["--unshare-uts", "--hostname", "sandbox", "--proc", "/proc"]
    for folder in ("/tmp", "/dev", "/etc", *_made_parents(Path(HOST_FOLDER)), HOST_FOLDER):
        command += ["--dir", folder]
    for device in DEVICES:
        command += ["--dev-bind", device, device]
    for link, target in _DEVICE_LINKS.items():
        command += ["--symlink", target, link]
    for name, file in own_files.items():
        command += ["--perms", "0444", "--file", str(file), name]
    return [*command, *_mounts(hidden), "--remount-ro", "/", "--chdir", "/"]


def _mounts(hidden: frozenset[Path]) -> list[str]:
    """Show each installed folder, cover what is private within it, and show again what is installed within that."""
    covers = {
        shown / folder.relative_to(shown.resolve())
        for shown in shown_paths()
        for folder in hidden
        if shown.resolve() in folder.parents
    }
    arguments: list[str] = []
    mounted: list[Path] = []
    for path in sorted({*shown_paths(), *covers}):
        around = [outer for outer in mounted if outer in path.parents]
        is_in_sight = bool(around) and around[-1] not in covers
        if path in covers and is_in_sight:
            arguments += ["--tmpfs", str(path)]
            mounted.append(path)
        elif path not in covers and not is_in_sight:
            for parent in _made_parents(path):
                arguments += ["--dir", parent]
            if path.is_symlink() and path.parent == Path("/"):  # such as /bin; a link is cheaper than a mount
                arguments += ["--symlink", str(path.resolve()), str(path)]
            else:
                arguments += ["--ro-bind", str(path), str(path)]
            mounted.append(path)
    for cover in covers.intersection(mounted):
        arguments += ["--remount-ro", str(cover)]
    return arguments


def _made_parents(path: Path) -> list[str]:
    """List a path's parents, from the top down. Bubblewrap would make them so that only their owner can pass."""
    return [str(parent) for parent in reversed(path.parents[:-1])]


def sandbox_environment() -> dict[str, str]:
    """Return a sandbox's environment variables. None of Sparring's own is passed on, since any may hold a secret."""
    shown = shown_paths()
    entries = [Path(entry) for entry in sys.path if Path(entry).is_absolute()]
    packages = set(_package_paths())
    above_packages = {parent for package in packages for parent in package.parents}
    needed = [entry for entry in entries if _is_within(entry, shown) or entry in above_packages]
    return {
        "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin",
        "PYTHONPATH": os.pathsep.join(map(str, needed)),
        "HOME": "/tmp",
        "TMPDIR": "/tmp",
        "USER": "bot",
        "LANG": "C.UTF-8",
    }


@cache
def is_shown_by_chance(folder: Path) -> bool:
    """Say whether a private folder lies within one that bots see, as /usr/src/app does."""
    real = {path.resolve() for path in shown_paths()}
    return _is_within(folder, real) and folder not in real | _NEVER_HIDDEN


def _is_within(path: Path, folders: frozenset[Path] | set[Path]) -> bool:
    return path in folders or not folders.isdisjoint(path.parents)


@cache
def shown_paths() -> frozenset[Path]:
    """List the system's programs and libraries, this Python, and its installed packages."""
    paths = [Path("/", name) for name in _SYSTEM]
    paths += [path for pattern in _SYSTEM_SETTINGS for path in Path("/etc").glob(pattern)]
    paths += [Path(prefix, name) for prefix in (sys.prefix, sys.base_prefix) for name in _OF_A_PYTHON]
    paths += [Path(folder) for folder in site.getsitepackages()]
    paths += [Path(entry).absolute() for entry in sys.path if _holds_installed_packages(Path(entry))]
    paths += [Path(sys.executable).resolve()]
    # Within the first kind, links lead to each other's real places. A package is only ever reached by its own path.
    real = [path.resolve() for path in paths]
    return frozenset(path for path in (*paths, *real, *_package_paths()) if path.exists())


def _holds_installed_packages(folder: Path) -> bool:
    """Tell a folder of packages from the current folder or a script's, which are on `sys.path` too but are private."""
    return folder.is_absolute() and any(folder.glob("*.dist-info"))


@cache
def _package_paths() -> tuple[Path, ...]:
    """Find the packages of editable installs. The checkout around them may hold a workspace or the submissions."""
    names = {f"sparring.{name}" for name in SPARRING_PACKAGES} | set(_editable_packages()) - {"sparring"}
    paths: list[Path] = []
    for spec in filter(None, map(importlib.util.find_spec, names)):
        if spec.submodule_search_locations:
            paths += map(Path, spec.submodule_search_locations)
        elif spec.has_location and spec.origin:
            paths.append(Path(spec.origin))
    return tuple(path for path in paths if path.is_absolute())


def _editable_packages() -> Iterator[str]:
    """Yield the names of the top-level packages that are installed as editable."""
    for distribution in importlib.metadata.distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.get("dir_info", {}).get("editable"):
            names = distribution.read_text("top_level.txt") or distribution.name.lower().replace("-", "_")
            yield from filter(str.isidentifier, names.split())
