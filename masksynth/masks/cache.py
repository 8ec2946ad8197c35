"""Accepted masks, kept under MASKSYNTH_CACHE or the user's cache folder.

An entry is one JSON file, replaced atomically, so processes can share the cache without a lock.
A mask that reads `coordinates` has a slot of its own: it serves only unrounded Euclidean instances.
"""

import contextlib
import json
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from masksynth._util.code import digest
from masksynth._util.folders import cache_folder, write_file
from masksynth.errors import InputError
from masksynth.formats.text import read_text
from masksynth.masks import keys
from masksynth.masks.judge import verify
from masksynth.masks.judge.verdict import Verdict
from masksynth.sandbox.compiler import compile_mask
from masksynth.specs import Spec

_log = logging.getLogger(__name__)
_SLOTS = ("distances", "coordinates")


class CachedMask(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    key: str
    spec: str  # its name, for whoever looks into the folder
    code: str
    found_by: str
    evidence: list[str]
    best_effort: bool
    checksum: str = ""

    def sealed(self) -> "CachedMask":
        return self.model_copy(update={"checksum": digest(self.model_dump(exclude={"checksum"}))})


def store(spec: Spec, code: str, verdict: Verdict, found_by: str) -> Path | None:
    """Keep an accepted mask. A cache that cannot be written costs a warning, not the result."""
    if not verdict.accepted:
        raise ValueError(f"only accepted masks are cached, and this one is {verdict.verdict}")
    reads_points = "coordinates" in compile_mask(code, spec.problem.arguments).arguments
    key = f"{keys.current_key(spec)}-{_SLOTS[reads_points]}"
    entry = CachedMask(
        key=key,
        spec=spec.name,
        code=code,
        found_by=found_by,
        evidence=verdict.evidence,
        best_effort=verdict.best_effort,
    )
    try:
        write_file(_path(key), json.dumps(entry.sealed().model_dump(), indent=2))
    except OSError as error:
        _log.warning("the mask was not cached: %s; set MASKSYNTH_CACHE to a writable folder", error)
        return None
    return _path(key)


def lookup(spec: Spec, coordinates: bool = False) -> CachedMask | None:
    """The spec's newest mask, of those that can serve. A damaged entry is reported, and a miss.

    `coordinates` says that the instances are unrounded Euclidean, with their coordinates given.
    A mask that another release accepted is judged once more, and then stored under today's key.
    """
    slots, current = _SLOTS[: 1 + coordinates], keys.current_key(spec)
    if entry := next(_newest_first([current], slots), None):
        return entry
    others = _newest_first(keys.earlier_keys(spec), slots, skipping=current)
    return next(filter(None, (_judged_again(spec, entry) for entry in others)), None)


def note_failure(spec: Spec, attempt: str, account: str) -> None:
    """Remember that `attempt` (part of a file name) gave no mask, so that it is not made again."""
    with contextlib.suppress(OSError):  # then it is only made again
        write_file(_failure_path(spec, attempt), account)


def has_failed(spec: Spec, attempt: str) -> bool:
    return os.path.exists(_failure_path(spec, attempt))  # noqa: PTH110 - False where unreadable


def _judged_again(spec: Spec, entry: CachedMask) -> CachedMask | None:
    if has_failed(spec, entry.checksum[:16]):
        return None
    verdict = verify(spec, entry.code)
    if verdict.accepted:
        store(spec, entry.code, verdict, entry.found_by)
        return entry.model_copy(update={"evidence": verdict.evidence})
    _log.warning(
        "the mask in %s was accepted by another release, but is now judged %s, so it is not used",
        _path(entry.key),
        verdict.verdict,
    )
    if verdict.verdict != "timeout":
        note_failure(spec, entry.checksum[:16], verdict.counterexample or "")
    return None


def _newest_first(
    patterns: Sequence[str], slots: Sequence[str], skipping: str | None = None
) -> Iterator[CachedMask]:
    names = (f"{pattern}-{slot}.json" for pattern in patterns for slot in slots)
    found = [path for name in names for path in (cache_folder() / "masks").glob(name)]
    for path in sorted(found, key=lambda path: path.stat().st_mtime_ns, reverse=True):
        if path.stem.rpartition("-")[0] != skipping and (entry := read_entry(path, path.stem)):
            yield entry


def read_entry(path: Path, key: str) -> CachedMask | None:
    try:
        entry = CachedMask.model_validate_json(read_text(path))
    except (InputError, ValidationError):
        entry = None
    if entry is None or entry != entry.sealed() or entry.key != key:
        _log.warning(
            "the cached mask %s is damaged or from another version, so it is not used", path
        )
        return None
    return entry


def _path(key: str) -> Path:
    return cache_folder() / "masks" / f"{key}.json"


def _failure_path(spec: Spec, attempt: str) -> Path:
    return cache_folder() / "failures" / f"{keys.current_key(spec)}-{attempt}.txt"
