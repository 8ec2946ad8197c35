"""Keeps machine code between processes: the search's and a checker's."""

import hashlib
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import llvmlite.binding as llvm

_DIGEST_BYTES = 32


def target_machine(opt: int) -> llvm.TargetMachine:
    """The processor's family and no more, so that machines can share a cache."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(opt=opt, codemodel="jitdefault", jit=True)


def stored_code(
    path: Path,
    key: bytes,
    make: Callable[[], bytes],
    on_unwritable: Callable[[OSError], None] = lambda error: None,
) -> bytes:
    """What `make` gave for `key`, which holds all that the code depends on.

    A file that is missing, outdated or damaged is made again. One that cannot be written whole is
    not kept.
    """

    def signed(code: bytes) -> bytes:
        """One digest tells both a damaged file and an outdated one."""
        return hashlib.sha256(key + code).digest() + code

    with suppress(OSError):
        content = path.read_bytes()
        if content == signed(content[_DIGEST_BYTES:]):
            return content[_DIGEST_BYTES:]
    code, draft = make(), path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(signed(code))
        draft.replace(path)
    except OSError as error:
        on_unwritable(error)
    finally:
        with suppress(OSError):
            draft.unlink()
    return code
