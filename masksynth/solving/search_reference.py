"""Reference solutions from the compiled search, for benchmarks and for scoring guides."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from masksynth.formats.instances import InstanceFile
from masksynth.solving.improver import Improver
from masksynth.solving.reference_store import cached_routes, entry_path, keep_routes
from masksynth.specs import Spec
from urs_core.decoding.shortlist import Solution
from urs_core.improve import SEARCH_VERSION
from urs_core.improve.effort import Effort
from urs_core.instances.plain import Routes

_SEED = 2**31  # beyond `--seed`, so that a reference never repeats the run that it is to judge


def search_reference(
    file: InstanceFile,
    spec: Spec,
    effort: Effort,
    folder: Path,
    measured: Routes | None = None,
    report: Callable[[str], None] = lambda text: None,
) -> Solution | None:
    """The best checked solution after `effort`, or None if the search finds nothing feasible.

    It starts by insertion, so that it owes nothing to the mask or the weights, and from the
    `measured` routes only where insertion fails. The result is kept in `folder`.
    """
    improver = Improver(file, spec, report)
    key = spec.priced_fingerprint, file.instance, float(effort.seconds), effort.threads
    path = entry_path(folder, "search", SEARCH_VERSION, *key, float(effort.iterations))
    if (routes := cached_routes(path)) and not spec.check(file.instance, routes):
        return improver.assess(routes)
    effort = replace(effort, seed=_SEED)
    start = improver.complete(None, effort)
    if measured and not (start and start.feasible):
        start = improver.assess(measured)
    outcome = improver.improve(start, effort)
    if outcome.interrupted:
        raise KeyboardInterrupt
    best = outcome.best and improver.assess(outcome.best.routes)
    if not (best and best.feasible):
        return None
    with suppress(OSError):  # then it is only searched for again
        keep_routes(path, best.routes)
    return best
