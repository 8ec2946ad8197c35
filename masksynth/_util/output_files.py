"""Making sure, before any work, that results can be written and will not collide."""

import json
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from masksynth._util.folders import naming, unused_name
from masksynth.errors import InputError

_PREFIX = ".masksynth"
_LONGEST_NAME = 216  # file systems allow 255 bytes, and the draft of a file needs 39 more


def require_writable(folder: Path) -> None:
    """Create `folder` if it is missing. Raises InputError unless a file can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(b"0")
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(
            f"{folder}: results cannot be written there ({cause}); choose another folder"
        ) from None


@contextmanager
def reserved_stems(
    folder: Path, wanted: Sequence[str], suffixes: Sequence[str]
) -> Iterator[list[str]]:
    """Reserve a file stem in `folder` for each of `wanted`, until the block ends.

    A stem is numbered, as in day-2, if it is wanted twice or a running process has reserved it.
    Files that finished processes left under a wanted stem may be replaced. Raises InputError if
    one of the files could not be written.
    """
    require_writable(folder)
    # One lock covers all of a process's stems, since a batch may have more than it can open files.
    listing = folder / f"{_PREFIX}-{uuid.uuid4().hex}.stems"
    with _passing_lock(listing.with_suffix(".lock")):
        try:
            with _passing_lock(folder / f"{_PREFIX}.lock"), naming(folder):
                stems = _free_stems(folder, wanted, suffixes)
                listing.write_text(json.dumps(stems), encoding="ascii")
            for path in (folder / f"{stem}{suffix}" for stem in stems for suffix in suffixes):
                if len(path.name.encode(errors="replace")) > _LONGEST_NAME:
                    raise InputError(f"{path}: the name is too long; rename its instance")
                if path.is_dir():
                    raise InputError(f"{path}: is a folder; move it, or choose another --out")
            yield stems
        finally:
            listing.unlink(missing_ok=True)


def _free_stems(folder: Path, wanted: Sequence[str], suffixes: Sequence[str]) -> list[str]:
    busy = {stem.lower() for stem in _reserved_by_others(folder)}
    existing = [path.stem for path in folder.iterdir() if path.suffix in suffixes] if busy else []
    stems: list[str] = []
    taken = set(busy)
    for stem in wanted:
        if stem.lower() in taken:
            # To make way for another process, no earlier result is given up.
            spared = existing if stem.lower() in busy else []
            stem = unused_name(stem, [*taken, *wanted, *spared])
        stems.append(stem)
        taken.add(stem.lower())
    return stems


def _reserved_by_others(folder: Path) -> Iterator[str]:
    for listing in list(folder.glob(f"{_PREFIX}-*.stems")):
        try:
            with _passing_lock(listing.with_suffix(".lock"), timeout=0):
                listing.unlink(missing_ok=True)  # its process was killed
        except Timeout:
            with suppress(FileNotFoundError):  # its process has just ended
                yield from json.loads(listing.read_text(encoding="ascii"))


@contextmanager
def _passing_lock(path: Path, timeout: float = -1) -> Iterator[None]:
    """Hold a lock whose file does not stay among the user's results."""
    with FileLock(path, timeout=timeout, mode=0o666):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
                path.unlink()
