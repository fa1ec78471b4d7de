"""Filters of system calls, built by libseccomp. A filter binds a process and all of its descendants for good."""

import ctypes
import errno
import fcntl
import mmap
import os
import socket
from collections.abc import Iterable
from typing import NamedTuple

_ALLOW = 0x7FFF_0000
_RETURN_ERRNO = 0x0005_0000
_GREATER = 6
_MASKED_EQUAL = 7
_INT_BITS = 0xFFFF_FFFF
_UNKNOWN_CALL = -1

_SHARED_BETWEEN_PROCESSES = (
    *("add_key", "keyctl", "request_key"),
    *("msgget", "msgctl", "msgsnd", "msgrcv", "mq_open", "mq_unlink"),
    *("semget", "semctl", "semop", "semtimedop", "shmget", "shmctl", "shmat"),
    *("inotify_init", "inotify_init1", "fanotify_init", "syslog"),
)
_PAST_THE_MEMORY_CAP = ("memfd_create", "memfd_secret")
_INTO_THE_KERNEL = ("bpf", "io_uring_setup", "perf_event_open", "userfaultfd")
_CONFINED_SOCKETS = (socket.AF_UNIX, socket.AF_INET, socket.AF_INET6)
"""A network namespace confines these. It does not confine all others, such as a virtual machine's line to its host."""


class _Condition(ctypes.Structure):
    """A test of one argument of a call. This is libseccomp's `scmp_arg_cmp`."""

    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("first", ctypes.c_uint64),
        ("second", ctypes.c_uint64),
    )


class _Rule(NamedTuple):
    """A call that is refused when all of the conditions hold."""

    call: str
    error: int
    """The call fails with this number. With 0 it does nothing, and succeeds."""
    conditions: tuple[_Condition, ...] = ()


def _equals(argument: int, value: int, mask: int = _INT_BITS) -> _Condition:
    """Make the condition that an argument has a value. The kernel ignores an `int`'s upper half, so this does too."""
    return _Condition(argument, _MASKED_EQUAL, mask, value)


def _greater(argument: int, value: int) -> _Condition:
    return _Condition(argument, _GREATER, value, 0)


def close_side_doors() -> None:
    """Refuse the calls by which a sandboxed bot could reach past its namespaces."""
    absent = (*_SHARED_BETWEEN_PROCESSES, *_PAST_THE_MEMORY_CAP, *_INTO_THE_KERNEL)
    rules = [_Rule(call, errno.ENOSYS) for call in absent]

    last = max(_CONFINED_SOCKETS)
    families = [_equals(0, family) for family in range(last) if family not in _CONFINED_SOCKETS]
    families.append(_greater(0, last))
    rules += [_Rule(call, errno.EAFNOSUPPORT, (family,)) for call in ("socket", "socketpair") for family in families]

    # All bots see the same libraries, so a lock on one would be a signal. SQLite needs its locks to succeed.
    locks = (fcntl.F_SETLK, fcntl.F_SETLKW, fcntl.F_OFD_SETLK, fcntl.F_OFD_SETLKW)
    rules.append(_Rule("flock", 0))
    rules += [_Rule("fcntl", 0, (_equals(1, command),)) for command in locks]
    rules += [_Rule("fcntl", errno.EINVAL, (_equals(1, command),)) for command in (fcntl.F_SETLEASE, fcntl.F_NOTIFY)]
    _load(rules)


def limit_shared_mappings(most_bytes: int) -> None:
    """Refuse a larger block of shared memory, which the kernel's limit on a process's data does not count."""
    flags = mmap.MAP_SHARED | mmap.MAP_ANONYMOUS
    is_too_large = _greater(1, most_bytes)  # the call is mmap(address, length, protection, flags, ...)
    is_shared_memory = _equals(3, flags, mask=flags)
    _load([_Rule("mmap", errno.ENOMEM, (is_too_large, is_shared_memory))])


def _load(rules: Iterable[_Rule]) -> None:
    """Put a filter in force. This also sets `no_new_privs`, so that no program can gain rights by being run."""
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_ALLOW))
    for call, error, conditions in rules:
        number = library.seccomp_syscall_resolve_name(call.encode())
        if number != _UNKNOWN_CALL:
            array = (_Condition * len(conditions))(*conditions)
            _check(library.seccomp_rule_add_array(context, _RETURN_ERRNO | error, number, len(array), array))
    _check(library.seccomp_load(context))
    library.seccomp_release(context)


def _check(result: int) -> None:
    if result < 0:
        raise OSError(-result, os.strerror(-result), "seccomp")
