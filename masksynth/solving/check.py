"""Checking a given solution. No mask and no model take part."""

import math
from pathlib import Path

from masksynth.checkers import visits
from masksynth.formats.rounding import Rounding
from masksynth.formats.solutions import SolutionFile, read_solution, routes_from_data
from masksynth.solving.inputs import InstanceSource, open_instance, spec_of
from masksynth.solving.result import Result
from masksynth.specs import Spec, load_spec
from masksynth.specs.checking import objective
from urs_core.instances.plain import Routes


def check(
    instance: InstanceSource,
    solution: str | Path | Routes,
    spec: str | Path | Spec | None = None,
    *,
    rounding: Rounding | str | None = None,
) -> Result:
    """The violations and the objective of `solution`, a file or a list of routes.

    `instance` is a file or the object that a JSON file holds. `spec` overrides its variant.
    """
    spec = None if spec is None else load_spec(spec)
    file = open_instance(instance, spec, rounding)
    if isinstance(solution, str | Path):
        given = read_solution(solution, file.instance)
    else:
        given = SolutionFile(routes_from_data(solution, "solution"))
    violations = tuple(spec_of(file, spec).check(file.instance, given.routes))
    if visits.malformed(file.instance, given.routes):
        return Result(file, given.routes, None, violations, notes=file.notes)
    value, notes = objective(file.problem, file.instance, given.routes), file.notes
    stated = given.stated_cost
    if stated is not None and not same_cost(value, stated):
        note = (
            f"the solution states the cost {stated:.10g}, but its routes give {value:.10g}; "
            "if its author rounded distances in another way, choose that with --round"
        )
        notes = (*notes, note)
    return Result(file, given.routes, value, violations, notes=notes)


def same_cost(computed: float, stated: float) -> bool:
    """Whether two costs agree to the two decimals that are published, and within 1%."""
    return math.isclose(computed, stated, abs_tol=min(0.005, 0.01 * abs(computed)))
