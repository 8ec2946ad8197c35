"""Keeps machine code between processes, since compiling takes as long as a small solve."""

import hashlib
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_DIGEST_BYTES = 32


def stored_code(
    path: Path,
    key: bytes,
    make: Callable[[], bytes],
    on_unwritable: Callable[[OSError], None] = lambda error: None,
) -> bytes:
    """What `make` gave for `key`, which holds all that the code depends on."""

    def signed(code: bytes) -> bytes:
        """One digest tells both a damaged file and an outdated one."""
        return hashlib.sha256(key + code).digest() + code

    with suppress(OSError):
        content = path.read_bytes()
        if content == signed(content[_DIGEST_BYTES:]):
            return content[_DIGEST_BYTES:]
    code = make()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}.part")
        draft.write_bytes(signed(code))
        draft.replace(path)
    except OSError as error:
        on_unwritable(error)
    return code
