"""Keeps machine code between processes, since compiling takes as long as a small construction."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

# Beside Python's own compiled files, so that whoever can write here could already change the code.
FOLDER = Path(__file__).parent / "__pycache__"
_SOURCES = Path(__file__).parents[1]
_DIGEST_BYTES = 32


def stored(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gave for this name, this CPU and the policies' present source."""
    cpu = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features()
    path = FOLDER / f"{hashlib.sha256(f'{name} {cpu}'.encode()).hexdigest()[:24]}.code"
    sources = [source.read_bytes() for source in sorted(_SOURCES.rglob("*.py"))]

    def signed(code: bytes) -> bytes:
        """One digest tells both a damaged file and an outdated one."""
        version = llvmlite.__version__.encode()
        return hashlib.sha256(b"".join([version, *sources, code])).digest() + code

    with suppress(OSError):
        content = path.read_bytes()
        if content == signed(content[_DIGEST_BYTES:]):
            return content[_DIGEST_BYTES:]
    code = make()
    with suppress(OSError):  # an installation may be read-only
        FOLDER.mkdir(exist_ok=True)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(signed(code))
        draft.replace(path)
    return code
