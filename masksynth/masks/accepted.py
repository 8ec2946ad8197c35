"""The accepted mask of a spec, for every command that routes with one."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Literal

from masksynth._util.code import digest
from masksynth.errors import InputError, NoMaskError
from masksynth.masks import cache
from masksynth.masks.judge import Judge, Verdict, verify
from masksynth.masks.search import SearchedMask, search_mask
from masksynth.sandbox import Sandbox
from masksynth.specs import Spec, spec_for
from masksynth.specs.loading import packaged_specs
from urs_core.problem.problem import Problem


@dataclass(frozen=True)
class FoundMask:
    code: str
    source: Literal["cache", "search"]


def find_mask(
    spec: Spec, coordinates: bool = False, report: Callable[[str], None] | None = None
) -> FoundMask | None:
    """An accepted mask to solve an instance with, or None if a brief search finds none.

    The spec's draws are no part of that instance, so draws that fail only mean that there is no
    mask. A failure is remembered until search changes or a mask is cached.
    """
    if code := cached_mask(spec, coordinates):
        return FoundMask(code, "cache")
    if not spec.problem.custom:
        spec = base_of(spec)
        if not spec.best_effort:
            return FoundMask(_searched_in_full(spec, report), "search")
    attempt = f"search-{_search_version()}"
    if cache.has_failed(spec, attempt):
        return None
    try:
        if not _is_worth_searching(spec):
            return None
        result = _search(spec, report, brief=True)
    except InputError as error:
        cache.note_failure(spec, attempt, str(error))
        return None
    if not result.verdict.accepted:
        cache.note_failure(spec, attempt, result.code)
        return None
    return FoundMask(result.code, "search")


def cached_mask(spec: Spec, coordinates: bool = False) -> str | None:
    """The spec's own, or its base's if it adds no rule."""
    for each in [spec] if spec.problem.custom else [spec, base_of(spec)]:
        with suppress(InputError):  # an older mask is judged again, and that draws instances
            if cached := cache.lookup(each, coordinates):
                return cached.code
    return None


def base_of(spec: Spec) -> Spec:
    """The spec's built-in rules alone, with their usual draws."""
    return spec_for(Problem(spec.problem.names))


def _is_worth_searching(spec: Spec) -> bool:
    """A user's generator may take any time, and a rule that asks for company needs look-ahead."""
    if spec.generator and Path(spec.source) not in packaged_specs().values():
        return False
    return not spec.problem.custom or spec.problem.one_route or spec.draws.serves_alone


def mask_for(
    spec: Spec, coordinates: bool = False, report: Callable[[str], None] | None = None
) -> str:
    """The source of an accepted mask: the cached one, or else search's, which is then cached.

    `coordinates` says that the instances are unrounded Euclidean, so that a mask that reads
    coordinates may serve. `report` is told, in words, before a search begins. Raises NoMaskError.
    """
    cached = cache.lookup(spec, coordinates)
    return cached.code if cached else _searched_in_full(spec, report)


def require_accepted(
    spec: Spec, code: str, name: str = "the mask", sound: bool = False
) -> Verdict | None:
    """Judge a mask that a user gives, unless the cache holds it. Raises InputError if it fails.

    With `sound`, a best-effort mask passes however many dead ends it has.
    """
    if code == cached_mask(spec, True):
        return None
    verdict = verify(spec, code)
    if not (verdict.sound if sound else verdict.accepted):
        raise InputError(
            f"{name} is not accepted for {spec.source}: {verdict.verdict}. {verdict.counterexample}"
        )
    return verdict


def search_once(spec: Spec) -> str | None:
    """The mask that `mask_for` would search for, without reading or writing the cache."""
    with Sandbox() as sandbox:
        result = search_mask(spec, Judge(spec, sandbox))
    return result.code if result.verdict.accepted else None


def _searched_in_full(spec: Spec, report: Callable[[str], None] | None) -> str:
    result = _search(spec, report, brief=False)
    if not result.verdict.accepted:
        raise NoMaskError(
            f"{spec.source}: search cannot express these rules. Its nearest mask is\n\n"
            f"{result.code}\n{result.verdict.counterexample}\n\n"
            f"Let an LLM write the mask: `masksynth run {spec.source} --llm openai:gpt-4o-mini` "
            "caches it for this command."
        )
    return result.code


def _search(spec: Spec, report: Callable[[str], None] | None, brief: bool) -> SearchedMask:
    if report:
        report(f"No mask is cached for {spec.name}; searching for one, without an LLM")
    with Sandbox() as sandbox:
        result = search_mask(spec, Judge(spec, sandbox), brief)
    if result.verdict.accepted:
        cache.store(spec, result.code, result.verdict, "search")
    return result


def _search_version() -> str:
    entries = sorted(files("masksynth.masks.search").iterdir(), key=lambda entry: entry.name)
    sources = [e.read_text(encoding="utf-8") for e in entries if e.name.endswith(".py")]
    return digest(sources)[:16]
