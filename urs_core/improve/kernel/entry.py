"""The one compiled function that Python calls, and its cache."""

import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from urs_core.code_store import stored_code
from urs_core.improve.kernel.anneal import work
from urs_core.improve.kernel.layout import KICK, Memory
from urs_core.improve.kernel.records import CHECKS_BOUNDS, finder
from urs_core.improve.kernel.tour import kick_tour

Kernel = Callable[[int, int], None]  # the address of a Memory, and an action

_log = logging.getLogger(__name__)
_state_at = finder(Memory)
_loaded: Any = None  # numba's result, which must outlive its entry point


def _run(address: int, action: int) -> None:
    if action == KICK:
        kick_tour(_state_at(address))
    else:
        work(_state_at(address), action)


@global_compiler_lock
def load_kernel(on_compile: Callable[[], None] = lambda: None) -> Kernel:
    """The kernel, from the cache if it is there. Otherwise `on_compile` is called first."""
    global _loaded
    if _loaded is None:
        code = _stored(partial(_compiled, on_compile))
        cpu_target.target_context.refresh()
        _loaded = CompileResult._rebuild(cpu_target.target_context, *pickle.loads(code))
    return _loaded.entry_point


def _compiled(on_compile: Callable[[], None]) -> bytes:
    on_compile()
    [result] = numba.njit("void(int64, int64)", nogil=True)(_run).overloads.values()
    return serialize.dumps(result._reduce())


def _stored(make: Callable[[], bytes]) -> bytes:
    """numba chooses the folder. Its own cache would run a damaged file, and fail on a full disk."""
    try:
        folder = Path(str(numba.njit(_run, cache=True).stats.cache_path))
    except RuntimeError:
        _note_uncached("no folder can be written")
        return make()
    cpu = cpu_target.target_context.codegen().magic_tuple()
    options = CHECKS_BOUNDS, numba.config.OPT  # type: ignore[attr-defined]
    build = repr([cpu, sys.implementation.cache_tag, options]).encode()
    path = folder / f"kernel-{hashlib.sha256(build).hexdigest()[:16]}.nbc"
    versions = f"{numba.__version__} {llvmlite.__version__}".encode()
    sources = [source.read_bytes() for source in sorted(Path(__file__).parent.glob("*.py"))]
    return stored_code(path, b"".join([build, versions, *sources]), make, _note_uncached)


def _note_uncached(cause: object) -> None:
    _log.warning(
        "the compiled search was not kept: %s; set NUMBA_CACHE_DIR to a folder with room", cause
    )
