"""The mask under which a spec's instances are solved: the user's, the cache's, or search's."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from masksynth.errors import InputError, NoMaskError
from masksynth.formats.text import read_text
from masksynth.masks.accepted import base_of, cached_mask, find_mask
from masksynth.sandbox import CandidateError, Sandbox, accepted_stepper
from masksynth.sandbox.limits import ACCEPTED
from masksynth.specs import Spec
from urs_core.decoding.stepper import Stepper
from urs_core.decoding.task import Task
from urs_core.problem.problem import Problem

MaskSource = Literal["cache", "search", "file", "none"]


@dataclass(frozen=True)
class _Mask:
    source: MaskSource
    stepper: Stepper | None = None


class Tasks:
    """Finds each problem's mask once. `mask` is a user's file; nobody has judged it.

    In each method, `euclidean` says that distances are those between coordinates.
    """

    def __init__(self, mask: str | Path | None, report: Callable[[str], None]) -> None:
        self._mask, self._report = mask, report
        self._code = None if mask is None else read_text(mask)
        self._sandbox: Sandbox | None = None
        self._masks: dict[tuple[Problem, bool], _Mask] = {}

    def source(self, spec: Spec, euclidean: bool) -> MaskSource:
        """Where the spec's mask comes from."""
        return self._found(spec, euclidean).source

    def is_at_hand(self, spec: Spec, euclidean: bool, stated: Spec | None = None) -> bool:
        """Whether the spec has a mask without any search.

        `stated` is the spec before a file added constraints to it, such as travel times. That is
        the one that `run` was given, so its mask may serve too: the checkers have the last word.
        """
        key = (spec.problem, euclidean)
        if key not in self._masks and (mask := self._users_mask(spec, euclidean)):
            self._masks[key] = mask
        for each in filter(None, dict.fromkeys([spec, stated])):
            if key not in self._masks and (code := cached_mask(each, euclidean)):
                self._masks[key] = _Mask("cache", accepted_stepper(code, spec.problem))
        return key in self._masks and self._masks[key].stepper is not None

    def get(self, spec: Spec, euclidean: bool) -> Task | None:
        """The task under the spec's mask, else under its base's. None if neither has one."""
        stepper = self._found(spec, euclidean).stepper
        if stepper is None and spec.checker:
            base = self._search(base_of(spec), euclidean)
            stepper = accepted_stepper(base[1], spec.problem) if base else None
        return None if stepper is None else Task(spec.problem, stepper, spec.check)

    @contextmanager
    def failures_as_bad_input(self, source: str) -> Iterator[None]:
        """Turn the failure of a mask on the instance `source` into InputError."""
        try:
            yield
        except CandidateError as failure:
            self.close()  # its worker is gone, so the next file gets a new one
            mask = self._mask or "the cached mask"
            raise InputError(f"{mask}: {failure.verdict}, on {source}: {failure}") from None

    def close(self) -> None:
        self._masks.clear()
        if self._sandbox:
            self._sandbox.close()

    def _found(self, spec: Spec, euclidean: bool) -> _Mask:
        key = (spec.problem, euclidean)
        if key not in self._masks:
            self._masks[key] = self._users_mask(spec, euclidean) or self._accepted(spec, euclidean)
        return self._masks[key]

    def _users_mask(self, spec: Spec, euclidean: bool) -> _Mask | None:
        if self._code is None:
            return None
        self._sandbox = self._sandbox or Sandbox(ACCEPTED)
        mask = self._sandbox.load(self._code, spec.problem)
        if euclidean or "coordinates" not in mask.arguments:
            return _Mask("file", mask.stepper())
        mask.close()
        self._report(
            f"note: {self._mask} reads coordinates, but these distances are rounded or given; "
            "a mask that reads only distances takes its place"
        )
        return None

    def _accepted(self, spec: Spec, euclidean: bool) -> _Mask:
        found = self._search(spec, euclidean)
        return _Mask(found[0], accepted_stepper(found[1], spec.problem)) if found else _Mask("none")

    def _search(self, spec: Spec, euclidean: bool) -> tuple[MaskSource, str] | None:
        try:
            found = find_mask(spec, euclidean, self._report)
        except NoMaskError:
            return None
        return (found.source, found.code) if found else None
