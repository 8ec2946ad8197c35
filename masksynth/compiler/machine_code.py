"""Compiles LLVM's text with llvmlite, numba's code generator, and keeps the result on disk."""

import hashlib
import logging
import threading
from functools import partial

import llvmlite
import llvmlite.binding as llvm

from masksynth._util.folders import cache_folder
from masksynth.compiler import layout
from masksynth.compiler.assembly import RESULT
from masksynth.compiler.runtime_assembly import runtime_text
from urs_core.improve.code_store import stored_code, target_machine

_log = logging.getLogger(__name__)
_LOCK = threading.Lock()
_FILL_INDEX = f"""define i64 @fill_index(i64 %table) {{
%stack = alloca [{layout.CONTEXT_WORDS} x i64]
%context = ptrtoint ptr %stack to i64
%result = call {RESULT} @masksynth.fill_index(i64 %context, i64 %table)
%failed = extractvalue {RESULT} %result, 1
%status = zext i1 %failed to i64
ret i64 %status
}}"""


class MachineCode:
    """A checker and the runtime in executable memory, for as long as this object lives."""

    def __init__(self, checker_text: str) -> None:
        with _LOCK:
            self._engine = llvm.create_mcjit_compiler(
                llvm.parse_assembly(""), target_machine(opt=2)
            )
            for text in (
                f"{runtime_text(with_bodies=True)}\n{_FILL_INDEX}",
                f"{runtime_text(with_bodies=False)}\n{checker_text}",
            ):
                self._engine.add_object_file(llvm.ObjectFileRef.from_data(_object_code(text)))
            self._engine.finalize_object()

    def address(self, name: str) -> int:
        return int(self._engine.get_function_address(name))


def _object_code(text: str) -> bytes:
    """The text holds all that the code depends on, and nothing of the instance's values."""
    key = "\n".join([llvmlite.__version__, llvm.get_process_triple(), text]).encode()
    path = cache_folder() / "checkers" / f"{hashlib.sha256(key).hexdigest()[:32]}.v1"
    return stored_code(path, key, partial(_compiled, text), _note_uncached)


def _note_uncached(error: OSError) -> None:
    _log.warning(
        "compiled code was not cached: %s; set MASKSYNTH_CACHE to a writable folder", error
    )


def _compiled(text: str) -> bytes:
    target = target_machine(opt=2)
    module = llvm.parse_assembly(text, llvm.create_context())
    module.triple, module.data_layout = target.triple, str(target.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = tuning.loop_unrolling = False
    passes = llvm.create_pass_builder(target, tuning)
    passes.getModulePassManager().run(module, passes)
    return bytes(target.emit_object(module))
