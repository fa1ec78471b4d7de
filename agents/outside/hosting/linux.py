"""The calls of Linux that Python 3.11 lacks. Each raises OSError when the kernel refuses."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

IS_LINUX = sys.platform == "linux"

CLONE_NEWNS = 0x0002_0000
CLONE_NEWUSER = 0x1000_0000
CLONE_NEWPID = 0x2000_0000
CLONE_NEWNET = 0x4000_0000

MS_RDONLY = 0x1
MS_NOSUID = 0x2
MS_NODEV = 0x4
MS_NOEXEC = 0x8
MS_REMOUNT = 0x20
MS_BIND = 0x1000
MS_REC = 0x4000
MS_SLAVE = 0x8_0000

_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36
_CAPABILITY_VERSION_3 = 0x2008_0522
_OWN_CAPABILITIES = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))
_NO_CAPABILITIES = bytes(24)
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 0x1
_LOOPBACK_UP = struct.pack("16sH22x", b"lo", _IFF_UP)

_libc = ctypes.CDLL(None, use_errno=True)


def _call(name: str, *arguments: object, about: str = "") -> None:
    """Call a function of the C library, and raise OSError if it fails. `about` goes into the message."""
    if getattr(_libc, name)(*arguments) != 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), f"{name} {about}".strip())


def _prctl(option: int, value: int) -> None:
    _call("prctl", option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def unshare(namespaces: int) -> None:
    _call("unshare", namespaces)


def setns(file: int, namespace: int) -> None:
    _call("setns", file, namespace)


def mount(source: str, target: str, *, kind: str = "", flags: int = 0, options: str = "") -> None:
    names = map(os.fsencode, (source, target, kind))
    _call("mount", *names, ctypes.c_ulong(flags), options.encode(), about=target)


def adopt_orphans() -> None:
    """Become the parent of every descendant whose own parent ends, so that none gets away by a double fork."""
    if IS_LINUX:
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def enter_user_namespace() -> None:
    """Keep this user's ids, and gain the right to make mounts and namespaces that only descendants see."""
    user = os.getuid()
    group = os.getgid()
    _prctl(_PR_SET_DUMPABLE, 1)  # after a change of user, the files in /proc/self would be root's
    unshare(CLONE_NEWUSER)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def drop_capabilities() -> None:
    _call("capset", _OWN_CAPABILITIES, _NO_CAPABILITIES)


def start_loopback() -> None:
    """Bring up 127.0.0.1, which is down in a new network namespace."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, _LOOPBACK_UP)
