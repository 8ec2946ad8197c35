"""A solution by the compiled route search, which knows no mask."""

import logging

from masksynth.specs import Spec
from urs_core.improve.effort import Effort
from urs_core.improve.kernel.entry import load_kernel
from urs_core.improve.modelling import model_of
from urs_core.improve.plans import routes_of
from urs_core.improve.probing import probe_rules
from urs_core.improve.rules import PythonFunction, Rules
from urs_core.improve.search import Search
from urs_core.instances.batch import Instances
from urs_core.instances.plain import Routes, trips_of

_log = logging.getLogger(__name__)
_ITERATIONS = (0, 3000)  # insertion alone, and the search where that finds nothing


def searched_routes(spec: Spec, one: Instances, seed: int) -> Routes | None:
    """For a batch of one, in its numbers. The caller has still to check them."""
    load_kernel(lambda: _log.warning("compiling the route search, once; this takes under a minute"))
    instance = one.to_dict(0)
    model, own = model_of(spec.problem, instance), spec.own_check_for(instance)
    checkers = [PythonFunction(lambda routes: len(own(routes)), model)] if own else []
    rules = probe_rules(Rules(checkers), model)
    for iterations in _ITERATIONS:
        search = Search(model, rules, Effort(iterations=iterations, seed=seed))
        search.run([])
        if search.best:
            routes = routes_of(model, search.best.plan)
            return one.kinds.batch_routes(trips_of(routes)) if one.kinds else routes
    return None
