"""Output folders: never overwritten, and written by one process at a time."""

import itertools
import os
import re
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import platformdirs

from masksynth.errors import InputError

RUNS = Path("runs")
_LOCK_FILE = ".masksynth.lock"


def cache_folder() -> Path:
    chosen = os.environ.get("MASKSYNTH_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("masksynth")


def slug(name: str) -> str:
    """`name` as a file name that is safe everywhere."""
    return re.sub(r"[^a-z0-9_.]+", "-", name.lower())[:60].strip("-.") or "unnamed"


def unused_name(stem: str, taken: Collection[str]) -> str:
    """`stem`, numbered if it is taken. Some file systems ignore letter case, so this does."""
    used = {name.lower() for name in taken}
    numbered = (f"{stem}-{number}" for number in itertools.count(2))
    return next(name for name in itertools.chain([stem], numbered) if name.lower() not in used)


@contextmanager
def claim(out: str | Path | None, name: str, resume: bool, marker: str) -> Iterator[Path]:
    """The folder to work in: `out`, else one under runs/ that is named after `name`.

    `marker` is the file by which a folder that may be resumed is known.
    """
    folder = Path(out) if out else latest(name, marker) if resume else _fresh(name)
    if folder.is_file():
        raise InputError(f"{folder}: is a file; give --out a folder")
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        stack.callback(_remove_if_empty, folder)  # as bad input leaves it
        stack.enter_context(_locked(folder))
        if (folder / marker).exists():
            if not resume:
                raise InputError(
                    f"{folder}: holds earlier results, which are never overwritten; "
                    "add --resume to go on with them, or choose another --out"
                )
        elif any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise InputError(f"{folder}: is not empty and holds no {marker}; choose another --out")
        yield folder


def write_file(path: Path, content: str | bytes) -> None:
    """Write a file atomically: a kill or another writer leaves one whole version of it."""
    with drafted({path: content}):
        pass


@contextmanager
def drafted(contents: Mapping[Path, str | bytes]) -> Iterator[None]:
    """Write drafts before the block, and put them in place after it.

    So a full disk changes none of the files and leaves no draft. The OSError names the file.
    """
    drafts = {path: path.with_name(f".{path.name}.{uuid.uuid4().hex}.part") for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with naming(path):
                drafts[path].write_bytes(content.encode() if isinstance(content, str) else content)
        yield
        for path, draft in drafts.items():
            with naming(path):
                draft.replace(path)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def append_line(path: Path, line: bytes, durable: bool = False) -> None:
    """Add a whole line, or nothing if the disk fills. A `durable` one outlives a power cut."""
    with naming(path), path.open("ab", buffering=0) as file:
        rest, written = line + b"\n", 0
        try:
            while written < len(rest):
                written += file.write(rest[written:])
        except OSError:
            if written:
                file.truncate(file.tell() - written)
            raise
        if durable:
            os.fsync(file.fileno())


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Make an OSError name `path`. That of a full disk names no file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _fresh(name: str) -> Path:
    stem = f"{slug(name)}-{datetime.now():%Y%m%d-%H%M%S}"
    copies = itertools.count(2)
    folder = RUNS / stem
    RUNS.mkdir(exist_ok=True)
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            folder = RUNS / f"{stem}-{next(copies)}"
        else:
            return folder


def latest(name: str, marker: str) -> Path:
    found = sorted(path.parent for path in RUNS.glob(f"{slug(name)}-{'[0-9]' * 8}-*/{marker}"))
    if not found:
        raise InputError(
            f"--resume: nothing of {name} is under {RUNS}/; name its folder with --out"
        )
    return found[-1]


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other processes out of `folder`: two that resumed one run would both pay."""
    import filelock  # slow to import, and `--help` loads this module

    lock = filelock.FileLock(folder / _LOCK_FILE)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{folder}: another masksynth is working here; let it end") from None
    try:
        yield
    finally:
        with suppress(OSError):
            (folder / _LOCK_FILE).unlink()
        lock.release()
