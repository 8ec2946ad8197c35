"""Reference solutions from the compiled search, for rules that PyVRP cannot model."""

from dataclasses import replace
from pathlib import Path

from masksynth.bench.measurements import spec_digest
from masksynth.bench.reference_store import cached_routes, entry_path, keep_routes
from masksynth.formats.instances import InstanceFile
from masksynth.solving.improver import Improver
from masksynth.specs import Spec
from urs_core.improve import SEARCH_VERSION
from urs_core.improve.effort import Effort
from urs_core.instances.plain import Routes

_SEED = 2**31  # beyond `--seed`, so that a reference never repeats the run that it is to judge


def search_reference(
    file: InstanceFile, spec: Spec, effort: Effort, folder: Path, measured: Routes
) -> float | None:
    """The best checked objective after `effort`, or None if the search finds nothing feasible.

    It starts by insertion, so that it owes nothing to the mask or the weights, and from the
    `measured` routes only where insertion fails. The result is kept in `folder`.
    """
    improver = Improver(file, spec, report=lambda text: None)
    key = spec_digest(spec), file.instance, float(effort.seconds), effort.threads
    path = entry_path(folder, "search", SEARCH_VERSION, *key)
    if (routes := cached_routes(path)) and not spec.check(file.instance, routes):
        return improver.assess(routes).objective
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
    keep_routes(path, best.routes)
    return best.objective
