"""Checking a given solution. No mask and no model take part."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from masksynth.checkers import roads
from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.formats.rounding import Rounding
from masksynth.formats.solutions import SolutionFile, read_solution, routes_from_data
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.solving.inputs import InstanceSource, open_instance, spec_of
from masksynth.solving.past import with_recorded_times
from masksynth.solving.replanning import EarlierPlan, Replanning, moved_departures
from masksynth.solving.result import Result
from masksynth.solving.unserved import unserved
from masksynth.specs import Spec, load_spec
from masksynth.specs.checking import builtin_view
from urs_core.instances.plain import RecordedRoute, Routes


def check(
    instance: InstanceSource,
    solution: str | Path | Routes,
    spec: str | Path | Spec | None = None,
    *,
    rounding: Rounding | str | None = None,
    drop: bool = False,
    start_from: EarlierPlan | None = None,
    now: float | str | None = None,
    out_of_service: Sequence[str] | None = None,
    vehicles: str | Path | None = None,
    speed: float | None = None,
    distance_matrix: str | Path | None = None,
    duration_matrix: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    carry: Sequence[str] | None = None,
    out: str | Path | None = None,
) -> Result:
    """Check a solution against every rule of its problem, and compute its objective.

    Args:
        instance: An instance file, a workbook or CSV file, or the object that a JSON file holds.
        solution: A `.sol`, `.tour` or JSON file, a stop sheet, or a list of routes that begin at
            their depots. Routes that name no vehicle get the cheapest that can drive them.
        spec: A YAML spec or a variant name, in place of the instance's own variant.
        rounding: How Euclidean distances are rounded: "none", "nearest", "up", "down",
            "tenths" or "thousandths". By default, as the file's format has it.
        drop: Let required customers be left out. They are listed in `unserved`.
        start_from: With `now`, the plan that the vehicles have followed, if not `solution` itself.
        now: The time of replanning, as for `solve`. The solution must keep what has happened.
        out_of_service: Vehicles that do nothing after `now`, as `["van#1"]`.
        vehicles: The fleet's sheet. This and the next five go with a sheet of orders.
        speed: In km/h, for travel times from the distances.
        distance_matrix: A sheet of kilometres, with ids in its first row and column.
        duration_matrix: The same, of minutes.
        columns: The sheets' own header for each of our column names, as {"demand": "Weight kg"}.
        carry: Headers of columns that are not read, whatever they look like.
        out: A folder for the plan's sheets and page. `notes` name each file that is renamed there.

    Returns:
        The verdict, with a sentence for each violation. The objective is None if the routes are
        too malformed to have one, or take a leg that has no road.

    Raises:
        InputError: The instance, the solution or the spec cannot be read, or `out` written.
    """
    spec = None if spec is None else load_spec(spec)
    companions = Companions(vehicles, speed, distance_matrix, duration_matrix, columns, carry)
    file = open_instance(instance, spec, rounding, companions)
    if isinstance(solution, str | Path):
        given = read_solution(solution, file.instance)
    else:
        given = SolutionFile(routes_from_data(solution, "solution"))
    full_spec = spec_of(file, spec)
    if start_from is not None and now is None:
        raise InputError("--start-from needs --now here: no plan binds before the day begins")
    followed = given.routes if start_from is None else start_from
    replanning, earlier = Replanning(followed, 0, now, out_of_service or ()), None
    has_times = now is not None or any(isinstance(r, RecordedRoute) for r in given.routes)
    if has_times and not full_spec.referee(file.instance).malformed(given.routes):
        earlier = replanning.read(file, full_spec)
        file = earlier.file
    result = _verdict(file, full_spec, given.routes, drop)
    notes = [*file.notes, *(moved_departures(earlier, result.routes) if earlier else ())]
    value, stated = result.objective, given.stated_cost
    if value is not None and stated is not None and not is_stated_as(file, value, stated):
        notes.append(
            f"the solution states the cost {stated:.10g}, but its routes give {value:.10g}; "
            "if its author rounded distances in another way, choose that with --round"
        )
    for number, routes in enumerate(given.other_tours, start=2):
        other = _verdict(file, full_spec, routes, drop)
        notes.append(
            f"the result is for the first of several whole tours; tour {number} is "
            f"{'feasible' if other.feasible else 'infeasible'}, {other.summary()}"
        )
    result = replace(result, notes=tuple(notes))
    if out is not None:
        from masksynth.solving.sheets.writing import write_checked_plan  # slow to import

        source = Path(solution) if isinstance(solution, str | Path) else None
        notes += write_checked_plan(result, spec, Path(out), source)
    return replace(result, notes=tuple(notes))


def _verdict(file: InstanceFile, spec: Spec, routes: Routes, drop: bool) -> Result:
    referee = spec.referee(file.instance, drop)
    routes = referee.assigned(routes)
    violations = tuple(referee.check(routes))
    if referee.malformed(routes):
        return Result(file, routes, None, violations)
    if undrivable := roads.check(builtin_view(file.problem, file.instance), routes):
        return Result(file, routes, None, tuple(undrivable))  # it has no length and no times
    left_out = unserved(file, spec, routes)
    objective, routes = referee.objective(routes), with_recorded_times(file, routes)
    return Result(file, routes, objective, violations, unserved=left_out)


def is_stated_as(file: InstanceFile, computed: float, stated: float) -> bool:
    """Whether a solution states the cost, as it is or in the unit of the file's published ones."""
    return same_cost(computed, stated) or same_cost(computed * file.published_scale, stated)


def same_cost(computed: float, stated: float) -> bool:
    """Whether two costs agree to the two decimals that are published, and within 1%."""
    return math.isclose(computed, stated, abs_tol=min(0.005, 0.01 * abs(computed)))
