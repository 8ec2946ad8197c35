"""Which files pose a problem of two objectives, alone or as a pair."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from masksynth.errors import InputError
from masksynth.formats.instances import InstanceFile
from masksynth.formats.rounding import Rounding
from masksynth.solving.inputs import InstanceSource, open_instance
from masksynth.solving.servable import refuse_unservable
from masksynth.solving.unsupported import refuse_unsupported
from masksynth.specs import Spec

Opened = InstanceFile | InputError


def open_each(
    sources: Sequence[InstanceSource], spec: Spec | None, rounding: Rounding | str | None
) -> Iterator[tuple[InstanceSource, Opened]]:
    """Each problem with its first source, in order. Two TSP files in a row make one Bi-TSP."""
    waiting: tuple[InstanceSource, InstanceFile] | None = None
    for source in sources:
        opened = _try_open(source, spec, rounding)
        if isinstance(opened, InstanceFile) and _is_plain_tour(opened):
            if waiting:
                yield waiting[0], _paired(waiting[1], opened)
            waiting = None if waiting else (source, opened)
            continue
        if waiting:
            yield waiting[0], _one_objective(waiting[1])
            waiting = None
        if isinstance(opened, InstanceFile) and _has_one_objective(opened):
            opened = _one_objective(opened)
        yield source, opened
    if waiting:
        yield waiting[0], _one_objective(waiting[1])


def _try_open(source: InstanceSource, spec: Spec | None, rounding: Rounding | str | None) -> Opened:
    try:
        file = open_instance(source, spec, rounding)
        refuse_unsupported(file, spec, "pareto")
        refuse_unservable(file)
    except InputError as error:
        if spec and spec.problem.two_costs and not spec.problem.attributes:
            # The second cost that the spec asks for may be in the next file.
            half = _try_open(source, None, rounding)
            if isinstance(half, InstanceFile) and _is_plain_tour(half):
                return half
        return error
    return file


def _has_one_objective(file: InstanceFile) -> bool:
    return file.problem.one_route and not file.problem.two_costs


def _is_plain_tour(file: InstanceFile) -> bool:
    return not file.problem.depots and _has_one_objective(file)


def _one_objective(file: InstanceFile) -> InputError:
    if _is_plain_tour(file):
        mend = "give a second TSP file of the same size after it, or a bitsp with coordinates_2"
    else:
        mend = "give a problem with a fleet, or a Bi-TSP"
    return InputError(
        f"{file.source}: has only one objective, since its one route is also its longest; {mend}"
    )


def _paired(first: InstanceFile, second: InstanceFile) -> Opened:
    sizes = [first.nodes, second.nodes]
    if sizes[0] != sizes[1]:
        return InputError(
            f"{first.source} and {second.source} are of different sizes, {sizes[0]} and "
            f"{sizes[1]} nodes; the two files of a Bi-TSP must have the same size"
        )
    keys = {"distance_matrix", "coordinates"} & second.instance.keys()
    return replace(
        first,
        source=f"{first.source} + {second.source}",
        problem=first.problem.with_constraints("second_cost", *second.problem.names),
        instance=first.instance | {f"{key}_2": second.instance[key] for key in keys},
        notes=first.notes + second.notes,
    )
