"""The proposer that asks no model. `masksynth.search` does the work."""

from masksynth.synthesis.proposers.base import Engine
from masksynth.synthesis.search import search_mask


def propose(engine: Engine) -> None:
    """Submit the accepted mask, or the nearest miss so that its counterexample is shown."""
    result = search_mask(engine.spec, engine.judge)
    engine.submit(result.code, found_by="search", operator="search", verdict=result.verdict)
