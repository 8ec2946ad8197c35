"""Where the policies' machine code is kept. A read-only installation compiles it each time."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from urs_core.code_store import stored_code

# Beside Python's own compiled files, so that whoever can write here could already change the code.
FOLDER = Path(__file__).parent / "__pycache__"
_SOURCES = Path(__file__).parents[1]


def stored(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gave for this name, this CPU and the policies' present source."""
    cpu = llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features()
    path = FOLDER / f"{hashlib.sha256(f'{name} {cpu}'.encode()).hexdigest()[:24]}.code"
    sources = [source.read_bytes() for source in sorted(_SOURCES.rglob("*.py"))]
    return stored_code(path, b"".join([llvmlite.__version__.encode(), *sources]), make)
