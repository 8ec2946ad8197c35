"""Output folders: never overwritten, and written by one process at a time."""

import itertools
import re
import uuid
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from masksynth.errors import InputError

RUNS = Path("runs")
_LOCK_FILE = ".masksynth.lock"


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
    folder = Path(out) if out else _latest(name, marker) if resume else _fresh(name)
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


def write_file(path: Path, text: str) -> None:
    """Write a file atomically: a kill or another writer leaves one whole version of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.part")
    draft.write_text(text, encoding="utf-8", newline="")
    draft.replace(path)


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


def _latest(name: str, marker: str) -> Path:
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
