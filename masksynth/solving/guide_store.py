"""Where guides are kept: a spec's own in the cache, and those that the package ships."""

import functools
import logging
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError

from masksynth._util.code import digest
from masksynth._util.folders import cache_folder, write_file
from masksynth.errors import InputError
from masksynth.formats.text import read_text
from masksynth.sandbox.meter import SIZE
from masksynth.sandbox.metered_guide import GuideCode
from masksynth.specs import Spec
from urs_core.decoding.guide import scales_of
from urs_core.decoding.workload import AUGMENTATIONS
from urs_core.problem.problem import Problem
from urs_core.problem.variants import variant

_log = logging.getLogger(__name__)
_DRAWS = 8
SHIPPED_SIZES = range(20, 201)


class StoredGuide(BaseModel):
    """A guide that has been scored. `spec` names what it was evolved for."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: Literal[1] = 1
    spec: str
    allowance: int
    scales: dict[str, float]
    provenance: str
    code: str
    views: int = AUGMENTATIONS  # the most mirror images that are worth its time

    @property
    def packed(self) -> GuideCode:
        return GuideCode(self.code, self.allowance, self.scales)


class _Cached(StoredGuide):
    checksum: str


class _Shipped(StoredGuide):
    variants: list[str]

    def serves(self, problem: Problem) -> bool:
        return any(problem.names == variant(name).names for name in self.variants)


def scales_for(spec: Spec) -> dict[str, float]:
    """The usual sizes in the spec's draws. Empty if it cannot draw, so that nothing is rescaled."""
    with suppress(InputError):
        medians = {u: s.nanmedian() for u, s in scales_of(spec.draw(_DRAWS, SIZE, 0)).items()}
        return {unit: float(f"{size:.4g}") for unit, size in medians.items() if size.isfinite()}
    return {}


def store(spec: Spec, guide: StoredGuide) -> bool:
    """A cache that cannot be written costs a warning, not the result."""
    entry = _Cached(**guide.model_dump(), checksum=_checksum(spec, guide))
    try:
        write_file(_path(spec), entry.model_dump_json(indent=2))
    except OSError as error:
        _log.warning(
            "the guide was not cached: %s; set MASKSYNTH_CACHE to a writable folder", error
        )
        return False
    return True


def cached_guide(spec: Spec) -> StoredGuide | None:
    """A damaged entry is reported, and a miss."""
    if not (path := _path(spec)).is_file():
        return None
    with suppress(InputError, ValidationError):
        entry = _Cached.model_validate_json(read_text(path))
        if entry.checksum == _checksum(spec, entry):
            return entry
    _log.warning("the cached guide %s is damaged or from another version, so it is not used", path)
    return None


def shipped_guide(problem: Problem, customers: int = SIZE) -> StoredGuide | None:
    """Only for the variants and sizes on which it was measured, since elsewhere it may do harm."""
    if problem.custom or customers not in SHIPPED_SIZES:
        return None
    return next((guide for guide in shipped_guides().values() if guide.serves(problem)), None)


@functools.cache
def shipped_guides() -> dict[str, _Shipped]:
    folder = files("masksynth.solving") / "shipped_guides"
    entries = sorted(folder.iterdir(), key=lambda entry: entry.name)
    return {
        entry.name.removesuffix(".yaml"): _Shipped(**yaml.safe_load(entry.read_text("utf-8")))
        for entry in entries
    }


def _checksum(spec: Spec, guide: StoredGuide) -> str:
    return digest([spec.priced_fingerprint, guide.model_dump(exclude={"checksum"})])


def _path(spec: Spec) -> Path:
    return cache_folder() / "guides" / f"{spec.priced_fingerprint}.json"
