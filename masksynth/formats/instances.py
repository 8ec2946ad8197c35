"""Reading an instance from a file of any format, and deciding which problem it poses."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from masksynth._util.text import counted
from masksynth.checkers.common import NO_ROAD, named
from masksynth.errors import InputError
from masksynth.formats import cordeau, dial_a_ride, distances, li_lim, solomon, tsplib, tsptw_matrix
from masksynth.formats.json_instance import normalised_keys, validate
from masksynth.formats.lines import Parsed, SheetExtras
from masksynth.formats.rounding import Rounding
from masksynth.formats.spreadsheets import orders
from masksynth.formats.spreadsheets.companions import NO_COMPANIONS, Companions
from masksynth.formats.spreadsheets.table import SHEET_SUFFIXES, Sheet, read_sheet
from masksynth.formats.text import parse_json, quoted
from urs_core.constraints.asymmetric import is_symmetric
from urs_core.instances.matrices import array_of
from urs_core.instances.plain import Instance
from urs_core.problem.problem import Problem
from urs_core.problem.variants import variant

# Each has `recognises(head)` and `parse(text, source)`. The content decides, not the suffix.
_BENCHMARK_FORMATS = (tsplib, solomon, cordeau, li_lim, dial_a_ride, tsptw_matrix)
_HEAD = 10_000
# Keys that any variant may have, and the constraint that each brings.
_OPTIONAL_CONSTRAINTS = {"duration_matrix": "durations", "duration_limit": "duration_limit"}
_DEGREES_NOTE = (
    "the coordinates look like degrees of latitude and longitude, but are read as points on a "
    "plane, so distances and travel times are in degrees; for real ones, give a distance_matrix "
    "(and a duration_matrix) in a JSON instance, or the columns lat and lon in a sheet"
)
_OR_MOVE_THEM = "If they are points on a plane, subtract the depot's from each"


@dataclass(frozen=True)
class InstanceFile:
    """A validated instance, with its problem and what else reading it has shown."""

    source: str  # the path as it was given
    problem: Problem
    instance: Instance
    euclidean: bool  # whether the distances are exactly those between the coordinates
    positions: list[list[float]] | None  # where to draw the nodes
    notes: tuple[str, ...] = ()  # choices made in reading, which the user should hear of
    shipped_spec: str | None = None  # the spec that the format itself calls for
    published_scale: float = 1  # a published solution states its cost times this
    sheet: SheetExtras | None = None

    @property
    def nodes(self) -> int:
        return len(self.instance["distance_matrix"])

    @property
    def customers(self) -> int:
        return self.nodes - self.instance["depots"]


def read_instance(
    path: str | Path,
    problem: Problem | None = None,
    rounding: Rounding | None = None,
    companions: Companions = NO_COMPANIONS,
    problem_of_spec: Callable[[str], Problem] | None = None,
) -> InstanceFile:
    """Read a JSON instance, a benchmark file, or a sheet of orders with its `companions`.

    `problem` overrides the file's variant, and `rounding` its format's convention for Euclidean
    distances. The result's problem also has what the data call for: asymmetric distances, travel
    times of their own, a duration limit. `problem_of_spec` looks up a shipped spec by name, for the
    formats that need one.
    """
    source = str(path)
    parsed = _parse(read_sheet(path), source, companions, problem)
    if parsed.sheet is None:
        companions.refuse_for(source)
    if parsed.shipped_spec and problem is None and problem_of_spec:
        file = _resolve(parsed, source, problem_of_spec(parsed.shipped_spec), rounding)
        return replace(file, shipped_spec=parsed.shipped_spec)
    return _resolve(parsed, source, problem, rounding)


def instance_from_data(
    data: Any,
    problem: Problem | None = None,
    rounding: Rounding | None = None,
    source: str = "instance",
) -> InstanceFile:
    """As `read_instance`, for the object that a JSON file would hold."""
    return _resolve(Parsed(data), source, problem, rounding)


def _parse(text: Sheet, source: str, companions: Companions, problem: Problem | None) -> Parsed:
    if not isinstance(text, str):  # a workbook
        return orders.parse(text, source, companions, problem)
    head, named_as_sheet = text[:_HEAD], source.lower().endswith(SHEET_SUFFIXES)
    if named_as_sheet and orders.recognises(head, companions):  # its title may look like anything
        return orders.parse(text, source, companions, problem)
    if head.lstrip().startswith(("{", "[")):
        return Parsed(parse_json(text, source))
    for reader in _BENCHMARK_FORMATS:
        if reader.recognises(head):
            return reader.parse(text, source)
    if source.lower().endswith(".json"):
        return Parsed(parse_json(text, source))
    if named_as_sheet or orders.recognises(head, companions):
        return orders.parse(text, source, companions, problem)
    first_line = head.strip().partition("\n")[0]
    raise InputError(
        f"{source}: not a JSON, TSPLIB, VRPLIB, Solomon or Cordeau instance, a sheet of orders "
        "or another format that is read; "
        f"it begins with {quoted(first_line)}"
    )


def _resolve(
    parsed: Parsed, source: str, override: Problem | None, rounding: Rounding | None
) -> InstanceFile:
    data = normalised_keys(parsed.data, source, parsed.problem or override)
    notes = [parsed.rounding_note] if parsed.rounding_note and rounding is None else []
    if parsed.problem:
        problem = parsed.problem
    elif override is None:
        problem = _stated_problem(data, source)
    else:
        problem = override
        if dropped := _drop_overridden_keys(data, override):
            notes.append(f"the spec does not use the file's {', '.join(dropped)}")
    optional = (name for key, name in _OPTIONAL_CONSTRAINTS.items() if key in data)
    problem = problem.with_constraints(*optional)
    rounding = rounding or parsed.rounding
    if parsed.round_matrix:
        data["distance_matrix"] = distances.rounded(data["distance_matrix"], rounding)
    instance = validate(data, problem, source, rounding, finding_roads=True)
    if "distance_matrix" not in data and distances.look_like_degrees(instance["coordinates"]):
        timed = problem.time_is_distance and "service_time" in instance
        if (timed or problem.limits_distance) and not (parsed.problem or parsed.sheet):
            raise InputError(f"{source}: {_DEGREES_NOTE}. {_OR_MOVE_THEM}")
        notes.append(_DEGREES_NOTE)
    if missing_roads := instance.get("missing_roads") is True:
        notes.append(_missing_roads_note(instance, problem))
    own_distances = "distance_matrix" in data or missing_roads
    if own_distances and not is_symmetric(array_of(instance["distance_matrix"])):
        problem = problem.with_constraints("asymmetric")
    if parsed.sheet and parsed.sheet.clock_times:
        instance["clock_times"] = True
    uses_times = "service_time" in instance or problem.custom or parsed.sheet
    if not problem.time_is_distance and not uses_times:
        notes.append("duration_matrix changes nothing, since no rule of this problem is on time")
    euclidean = not own_distances and rounding is Rounding.NONE
    positions = parsed.positions or instance.get("coordinates")
    return InstanceFile(
        source,
        problem,
        instance,
        euclidean,
        positions,
        (*parsed.notes, *notes),
        published_scale=parsed.published_scale,
        sheet=parsed.sheet,
    )


def _missing_roads_note(instance: Instance, problem: Problem) -> str:
    missing, names = array_of(instance["distance_matrix"]) >= NO_ROAD, problem.planning(instance)
    here, there = divmod(int(missing.argmax()), len(missing))
    legs = counted(int(missing.sum()), "leg")
    return (
        f"there is no road for {legs} whose entry is empty or stands for "
        f"infinity, such as from {named(here, names)} to {named(there, names)}"
    )


def _stated_problem(data: dict[str, Any], source: str) -> Problem:
    name = data.get("variant")
    if not isinstance(name, str):
        fault = "is missing" if name is None else f"must be a name, not {quoted(name)}"
        raise InputError(f'{source}: variant {fault}; write "variant": "cvrp", or pass --spec')
    try:
        return variant(name)
    except ValueError as error:
        raise InputError(f"{source}: {error} (a spec of your own goes in --spec)") from None


def _drop_overridden_keys(data: dict[str, Any], override: Problem) -> list[str]:
    """Remove the keys of the file's own variant that the overriding problem has no use for."""
    try:
        stated = variant(str(data.get("variant")))
    except ValueError:  # it may name the user's spec
        return []
    needed = {*override.fields, "coordinates"}
    if "duration_limit" in data:
        needed.add("service_time")
    dropped = [key for key in stated.fields if key in data and key not in needed]
    for key in dropped:
        del data[key]
    if data.get("depots") == min(stated.depots, 1):
        del data["depots"]  # the default, so the overriding problem's default takes its place
    return dropped
