"""Built-in problems with the fixture mask, and small instances of them."""

import math

from masksynth.specs.checking import builtin_check
from tests.support.reference_masks import reference_mask
from urs_core.decoding.task import Task
from urs_core.problem.generate import generate
from urs_core.problem.variants import variant


def task_of(name, rule=None):
    """`rule` is a further checker, of which the mask knows nothing."""
    problem = variant(name)
    builtin = builtin_check(problem)
    check = builtin if rule is None else lambda i, routes: builtin(i, routes) + rule(i, routes)
    return Task(problem, reference_mask(problem), check)


def drawn(name, customers, seed=0):
    return generate(variant(name), 1, customers, seed).to_dict(0)


def at_points(points, **keys):
    matrix = [[math.dist(a, b) for b in points] for a in points]
    return {"depots": 1, "distance_matrix": matrix, **keys}
