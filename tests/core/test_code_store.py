"""The one store of machine code: the search's, the decoder's and a checker's."""

import errno
from pathlib import Path

import pytest

from urs_core.improve.code_store import stored_code

DAMAGE = {
    "empty": lambda content: b"",
    "cut in its digest": lambda content: content[:10],
    "cut in its code": lambda content: content[:-1],
    "longer": lambda content: content + b"\0",
    "a flipped bit": lambda content: content[:-1] + bytes([content[-1] ^ 1]),
    "zeros": lambda content: bytes(len(content)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_made_again(tmp_path, damage):
    path = tmp_path / "code"
    stored_code(path, b"key", lambda: b"first")
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert stored_code(path, b"key", lambda: b"second") == b"second"
    assert stored_code(path, b"key", lambda: b"third") == b"second"


def test_a_full_disk_is_reported_and_keeps_no_draft(tmp_path, monkeypatch):
    def write_half(path, content):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_half)
    errors = []
    assert stored_code(tmp_path / "code", b"key", lambda: b"made", errors.append) == b"made"
    assert ([error.errno for error in errors], list(tmp_path.iterdir())) == ([errno.ENOSPC], [])
