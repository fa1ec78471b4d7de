"""What the processes inside bubblewrap do to complete the sandbox.

Bubblewrap takes too long to run for each match, so it runs once, and hides the machine from the zygote. Each host then
gets mounts of its own, which hold its bot's files. Each instance gets its own processes, network and scratch folder,
and gives up every right before the bot is loaded.
"""

import os
import resource
from pathlib import Path

import numpy as np

from . import linux, seccomp
from .scratch import SCRATCH, mount_scratch

HOST_FOLDER = "/run/sparring"
DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
MOST_PROCESSES = 64
"""Threads count too."""
MOST_OPEN_FILES = 256
NOBODY = 65534

_INERT = linux.MS_NOSUID | linux.MS_NODEV
_READ_ONLY = linux.MS_REMOUNT | linux.MS_BIND | linux.MS_RDONLY


class Confinement:
    """The steps that confine the zygote, each host and each instance.

    Making one confines the zygote. The constructor returns in a new process, with which all of its descendants end.
    """

    def __init__(self) -> None:
        if os.getuid() == 0:  # root owns the system's files, and no limit on processes binds it
            _mount_proc()  # bubblewrap has covered parts of root's, and then an ordinary user may mount no other
            os.setgroups([])
            os.setgid(NOBODY)
            os.setuid(NOBODY)
            _check_readable()
        linux.enter_user_namespace()
        linux.unshare(linux.CLONE_NEWNS | linux.CLONE_NEWPID)
        zygote = os.fork()
        if zygote:  # only the child is in the new namespace of processes, so this one just waits for it
            os.closerange(0, 3)
            os.waitpid(zygote, 0)
            os._exit(0)
        _mount_proc()
        for device in DEVICES:  # it can still be written to, but its time of change is no longer a message board
            linux.mount("", device, flags=_READ_ONLY | linux.MS_NOSUID | _noexec_of(device))
        seccomp.close_side_doors()
        self._shown_in_tmp = [(path.name, path.is_dir()) for path in Path("/tmp").iterdir()]

    def mount_host_folder(self) -> Path:
        """Return an empty folder that no other host sees."""
        linux.unshare(linux.CLONE_NEWNS)
        linux.mount("tmpfs", HOST_FOLDER, kind="tmpfs", flags=_INERT, options="mode=700")
        return Path(HOST_FOLDER)

    def confine_host(self) -> None:
        """Give packages a /tmp to write to as they load. Each instance covers it with its own."""
        mount_scratch()
        self._mount_tmp()

    def seal_host(self) -> None:
        """Make the bot's files read-only, once they are written."""
        linux.mount("", HOST_FOLDER, flags=_READ_ONLY | _INERT)

    def fork(self) -> int:
        """Fork the first process of a new namespace. When that one ends, the kernel ends all others in there."""
        own = os.open("/proc/self/ns/pid", os.O_RDONLY)
        process = None
        try:
            linux.unshare(linux.CLONE_NEWPID)
            process = os.fork()
            return process
        finally:
            if process != 0:
                linux.setns(own, linux.CLONE_NEWPID)
            os.close(own)

    def confine_instance(self) -> None:
        """Take away all that an instance can do without. It must be in the host's folder, with its scratch mounted."""
        self._mount_tmp()
        _mount_proc(linux.MS_RDONLY)
        os.closerange(3, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
        # The kernel counts processes by user namespace. This one maps no user, so that no further one can be made.
        linux.unshare(linux.CLONE_NEWUSER | linux.CLONE_NEWNET)
        linux.start_loopback()
        lower_limit(resource.RLIMIT_NPROC, MOST_PROCESSES)
        lower_limit(resource.RLIMIT_NOFILE, MOST_OPEN_FILES)
        linux.drop_capabilities()

    def _mount_tmp(self) -> None:
        """Put /tmp on the scratch file system, and keep in sight any package that is installed there."""
        tmp = f"{SCRATCH}/tmp"
        os.mkdir(tmp)  # noqa: PTH102 - pathlib is slow in a new fork
        for name, is_folder in self._shown_in_tmp:
            make = os.mkdir if is_folder else os.mknod
            make(f"{tmp}/{name}")
            linux.mount(f"/tmp/{name}", f"{tmp}/{name}", flags=linux.MS_BIND | linux.MS_REC)
        linux.mount(tmp, "/tmp", flags=linux.MS_BIND | linux.MS_REC)


def lower_limit(kind: int, most: int) -> None:
    """Set a limit for good, unless the system's own is lower."""
    _, present = resource.getrlimit(kind)
    if present != resource.RLIM_INFINITY:
        most = min(most, present)
    resource.setrlimit(kind, (most, most))


def _check_readable() -> None:
    """Raise OSError, with the way out, unless this user can read Python, NumPy and Sparring."""
    for module in (os, np, linux):
        if not os.access(str(module.__file__), os.R_OK):
            way_out = "let all users read Python and its packages, or run Sparring as an ordinary user"
            raise OSError(f"root's bots run as nobody, who cannot read {module.__file__}: {way_out}")


def _mount_proc(flags: int = 0) -> None:
    linux.mount("proc", "/proc", kind="proc", flags=flags | _INERT | linux.MS_NOEXEC)


def _noexec_of(path: str) -> int:
    """Return the flag MS_NOEXEC if a path's mount has it, since a remount in a user namespace must keep it."""
    return linux.MS_NOEXEC if os.statvfs(path).f_flag & os.ST_NOEXEC else 0
