"""Compiles the kernel once, keeps its machine code on disk, and loads it.

numba translates the kernel to LLVM's language, and llvmlite makes and loads the machine code.
numba's own cache is not used: it would run a damaged file, and fail on a full disk.
"""

import ctypes
import hashlib
import logging
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm
import numba

from urs_core.improve.code_store import stored_code, target_machine
from urs_core.improve.kernel.anneal import run_action
from urs_core.improve.kernel.layout import KICK, Memory
from urs_core.improve.kernel.records import CHECKS_BOUNDS, finder
from urs_core.improve.kernel.tour import kick_tour

Kernel = Callable[[int, int], None]  # the address of a Memory, and an action

_SIGNATURE = "void(int64, int64)"
# numba's calling convention: status = f(&result, &exception, *arguments). ctypes frees the GIL.
_NATIVE = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * 2, *[ctypes.c_int64] * 2)

_log = logging.getLogger(__name__)
_lock = threading.Lock()
_memory_at = finder(Memory)
_loaded: Kernel | None = None


def _run(address: int, action: int) -> None:
    if action == KICK:
        kick_tour(_memory_at(address))
    else:
        run_action(_memory_at(address), action)


def load_kernel(on_compile: Callable[[], None] = lambda: None) -> Kernel:
    """The kernel, from the cache if it is there. Otherwise `on_compile` is called first."""
    global _loaded
    with _lock:
        if _loaded is None and CHECKS_BOUNDS:  # only numba's own wrapper raises the IndexError
            on_compile()
            _loaded = numba.njit(_SIGNATURE, nogil=True)(_run)
        elif _loaded is None:
            _loaded = _MachineCode(_stored(partial(_compiled, on_compile)))
        return _loaded


class _MachineCode:
    """An object file in executable memory, for as long as this object lives."""

    def __init__(self, code: bytes) -> None:
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine(opt=3))
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        self._function = _NATIVE(self._engine.get_function_address("kernel"))

    def __call__(self, address: int, action: int) -> None:
        result, exception = (ctypes.byref(ctypes.c_void_p()) for _ in range(2))
        if self._function(result, exception, address, action):
            raise RuntimeError("the compiled search failed; NUMBA_BOUNDSCHECK=1 shows where")


def _compiled(on_compile: Callable[[], None]) -> bytes:
    """An object file that exports only "kernel", and calls nothing of numba or Python."""
    on_compile()
    wrapper, target = numba.cfunc(_SIGNATURE)(_run), target_machine(opt=3)
    module = llvm.parse_assembly(wrapper.inspect_llvm(), llvm.create_context())
    for function in module.functions:
        if f"cfunc.{function.name}" == wrapper.native_name:
            function.name = "kernel"
        elif not function.is_declaration:
            function.linkage = "internal"  # so the passes drop the wrapper, which calls Python
    passes = llvm.create_pass_builder(target, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    return bytes(target.emit_object(module))


def _stored(make: Callable[[], bytes]) -> bytes:
    """numba chooses the folder: NUMBA_CACHE_DIR, the package's or the user's."""
    try:
        folder = Path(str(numba.njit(_run, cache=True).stats.cache_path))
    except RuntimeError:
        _note_uncached("no folder can be written")
        return make()
    build = f"{llvm.get_process_triple()} {numba.config.OPT}".encode()  # type: ignore[attr-defined]
    path = folder / f"kernel-{hashlib.sha256(build).hexdigest()[:16]}.nbc"
    versions = f"{numba.__version__} {llvmlite.__version__}".encode()
    sources = [source.read_bytes() for source in sorted(Path(__file__).parent.glob("*.py"))]
    return stored_code(path, b"".join([build, versions, *sources]), make, _note_uncached)


def _note_uncached(cause: object) -> None:
    _log.warning(
        "the compiled search was not kept: %s; set NUMBA_CACHE_DIR to a folder with room", cause
    )
