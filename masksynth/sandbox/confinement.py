"""The second layer: what the operating system still lets a worker do. None of it can be undone."""

import ctypes
import os
import platform
import resource
import signal
import struct
import sys
from errno import EPERM
from pathlib import Path

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_LANDLOCK_CREATE_RULESET, _LANDLOCK_RESTRICT_SELF = 444, 446
_LANDLOCK_FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}  # by ABI version; 16 from version 5 on

# The audit code that identifies each architecture, and its column in _SYSTEM_CALLS.
_ARCHITECTURES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_SYSTEM_CALLS = {
    "read": (0, 63),
    "write": (1, 64),
    "close": (3, 57),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "brk": (12, 214),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sched_yield": (24, 124),
    "mremap": (25, 216),
    "madvise": (28, 233),
    "setitimer": (38, 103),
    "getpid": (39, 172),
    "sendto": (44, 206),
    "recvfrom": (45, 207),
    "exit": (60, 93),
    "gettimeofday": (96, 169),
    "gettid": (186, 178),
    "futex": (202, 98),
    "sched_getaffinity": (204, 123),
    "restart_syscall": (219, 128),
    "clock_gettime": (228, 113),
    "exit_group": (231, 94),
}


def confine(memory_bytes: int) -> list[str]:
    """Confine this process. Returns the protections that this system lacks, in words."""
    os.environ.clear()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    linux = sys.platform == "linux"
    if linux:
        _limit_memory(memory_bytes)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    landlock = linux and _apply_landlock()
    seccomp = linux and _apply_seccomp()
    applied = {
        "the memory limit": linux,
        "the block on files": landlock or seccomp,
        "the block on sockets and new processes": seccomp,
    }
    return [protection for protection, present in applied.items() if not present]


def _limit_memory(extra_bytes: int) -> None:
    """Counted from what is mapped already: torch's libraries alone map gigabytes."""
    pages = int(Path("/proc/self/statm").read_bytes().split()[0])
    limit = pages * resource.getpagesize() + extra_bytes
    _, inherited = resource.getrlimit(resource.RLIMIT_AS)
    if inherited != resource.RLIM_INFINITY:
        limit = min(limit, inherited)
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def _apply_landlock() -> bool:
    """A ruleset that governs every file right and grants none."""
    version = _libc("syscall", _LANDLOCK_CREATE_RULESET, 0, 0, 1)
    if version < 1:
        return False
    rights = ctypes.c_uint64((1 << _LANDLOCK_FILE_RIGHTS.get(version, 16)) - 1)
    ruleset = _libc("syscall", _LANDLOCK_CREATE_RULESET, ctypes.addressof(rights), 8, 0)
    if ruleset < 0:
        return False
    applied = _libc("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0) == 0
    os.close(ruleset)
    return applied


def _apply_seccomp() -> bool:
    """A filter under which every system call outside _SYSTEM_CALLS fails with EPERM."""
    if platform.machine() not in _ARCHITECTURES:
        return False
    audit_code, column = _ARCHITECTURES[platform.machine()]
    load, jump_if_equal, finish = 0x20, 0x15, 0x06
    allow, deny = (finish, 0, 0, 0x7FFF0000), (finish, 0, 0, 0x00050000 | EPERM)
    program = [(load, 0, 0, 4), (jump_if_equal, 1, 0, audit_code), deny, (load, 0, 0, 0)]
    for numbers in _SYSTEM_CALLS.values():
        program += [(jump_if_equal, 0, 1, numbers[column]), allow]
    program.append(deny)
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    filter_mode = 2
    return _prctl(_PR_SET_SECCOMP, filter_mode, ctypes.addressof(header)) == 0


def _prctl(option: int, first: int, second: int = 0) -> int:
    return _libc("prctl", option, first, second, 0, 0)


def _libc(function: str, *arguments: int) -> int:
    return getattr(ctypes.CDLL(None), function)(*map(ctypes.c_long, arguments))
