"""The accepted mask of a spec, for every command that routes with one."""

from collections.abc import Callable

from masksynth.errors import NoMaskError
from masksynth.judge import Judge
from masksynth.masks import cache
from masksynth.sandbox import Sandbox
from masksynth.specs import Spec
from masksynth.synthesis.search import search_mask


def mask_for(
    spec: Spec, coordinates: bool = False, report: Callable[[str], None] | None = None
) -> str:
    """The source of an accepted mask: the cached one, or else search's, which is then cached.

    `coordinates` says that the instances are unrounded Euclidean, so that a mask that reads
    coordinates may serve. `report` is told, in words, before a search begins.
    """
    if cached := cache.lookup(spec, coordinates):
        return cached.code
    if report:
        report(f"No mask is cached for {spec.name}; searching for one, without an LLM")
    with Sandbox() as sandbox:
        result = search_mask(spec, Judge(spec, sandbox))
    if not result.verdict.accepted:
        raise NoMaskError(
            f"{spec.source}: search cannot express these rules. Its nearest mask is\n\n"
            f"{result.code}\n{result.verdict.counterexample}\n\n"
            f"Let an LLM write the mask: `masksynth run {spec.source} --llm openai:gpt-4o-mini` "
            "caches it for this command."
        )
    cache.store(spec, result.code, result.verdict, "search")
    return result.code
