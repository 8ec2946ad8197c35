"""Accepted masks, kept under MASKSYNTH_CACHE or the user's cache folder.

An entry is one JSON file, replaced atomically, so processes can share the cache without a lock.
A mask that reads `coordinates` has a slot of its own: it serves only unrounded Euclidean instances.
"""

import hashlib
import json
import logging
import os
from pathlib import Path
from typing import Literal

import platformdirs
from pydantic import BaseModel, ConfigDict, ValidationError

from masksynth._util.folders import write_file
from masksynth.errors import InputError
from masksynth.formats.text import read_text
from masksynth.judge.verdict import JUDGE_VERSION, Verdict
from masksynth.sandbox.compiler import compile_mask
from masksynth.specs import Spec

_log = logging.getLogger(__name__)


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
        content = json.dumps(self.model_dump(exclude={"checksum"}), sort_keys=True)
        return self.model_copy(update={"checksum": hashlib.sha256(content.encode()).hexdigest()})


def folder() -> Path:
    chosen = os.environ.get("MASKSYNTH_CACHE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("masksynth")


def store(spec: Spec, code: str, verdict: Verdict, found_by: str) -> Path | None:
    """Keep an accepted mask. A cache that cannot be written costs a warning, not the result."""
    if not verdict.accepted:
        raise ValueError(f"only accepted masks are cached, and this one is {verdict.verdict}")
    key = _key(spec, "coordinates" in compile_mask(code, spec.problem.arguments).arguments)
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
    """
    keys = [_key(spec, reads) for reads in {False, coordinates}]
    present = sorted((key for key in keys if _written_at(key)), key=_written_at, reverse=True)
    return next(filter(None, (read_entry(_path(key), key) for key in present)), None)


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


def _key(spec: Spec, reads_coordinates: bool) -> str:
    digest = hashlib.sha256(f"{JUDGE_VERSION} {spec.fingerprint}".encode()).hexdigest()[:32]
    return f"{digest}-{'coordinates' if reads_coordinates else 'distances'}"


def _path(key: str) -> Path:
    return folder() / "masks" / f"{key}.json"


def _written_at(key: str) -> int:
    """When the entry was written, or 0 if there is none."""
    try:
        return _path(key).stat().st_mtime_ns
    except OSError:
        return 0
