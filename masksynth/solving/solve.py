"""The public `solve`: one instance in, checked routes out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from masksynth.errors import InputError
from masksynth.formats.rounding import Rounding
from masksynth.formats.spreadsheets.companions import Companions
from masksynth.solving import DEFAULT_WORK, StartChoice
from masksynth.solving.efforts import effort_of
from masksynth.solving.inputs import InstanceSource
from masksynth.solving.replanning import EarlierPlan, Replanning
from masksynth.solving.result import Result
from masksynth.solving.solver import Solver
from masksynth.specs import Spec


def solve(
    instance: InstanceSource,
    spec: str | Path | Spec | None = None,
    *,
    time_limit: float | None = None,
    iterations: int | None = None,
    threads: int | None = None,
    start: StartChoice | str | None = None,
    drop: bool = False,
    start_from: EarlierPlan | None = None,
    move_cost: float = 0.0,
    now: float | str | None = None,
    out_of_service: Sequence[str] | None = None,
    mask: str | Path | None = None,
    guide: str | Path | None = None,
    work: int = DEFAULT_WORK,
    weights: str | Path | None = None,
    rounding: Rounding | str | None = None,
    vehicles: str | Path | None = None,
    speed: float | None = None,
    distance_matrix: str | Path | None = None,
    duration_matrix: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    carry: Sequence[str] | None = None,
    device: str = "auto",
    seed: int = 0,
) -> Result:
    """Find routes for one instance, and check them.

    Args:
        instance: An instance file, a workbook or CSV file, or the object that a JSON file holds.
        spec: A YAML spec or a variant name, in place of the instance's own variant.
        time_limit: Seconds of improvement after construction; 0 is construction alone. The default
            is 3, or no limit if `iterations` is given.
        iterations: Stop after this many steps on each thread. Without a time limit, a seed then
            gives the same routes each time, for equal `threads`.
        threads: How many cores to use. By default, all that are available.
        start: "urs" or "insertion": what makes the first routes. By default it is URS if the time
            limit is 0, or if `mask`, `guide` or `weights` is given. A search that finds nothing
            turns to a cached mask.
        drop: Serve as many required customers as possible, and list the rest in `unserved`.
        start_from: An earlier plan to begin with: a file that `check` reads, a stop sheet, or
            routes. It may miss customers or break rules. Its routes keep their order and vehicles.
        move_cost: What the search pays for each customer who ends on another route than in
            `start_from`. It is no part of the objective.
        now: The time of replanning, as a number or as "11:00". What `start_from` has done by then
            stays, and so do the goods aboard. Without it, the day has not begun.
        out_of_service: Vehicles that do nothing after `now`, as `["van#1"]`.
        mask: A Python file with the mask to route with. It runs in the sandbox and is not
            judged. By default the mask comes from the cache, or is found by search.
        guide: A Python file with a guide for URS, which runs in the sandbox, or "none". By default
            it is the cached or shipped one. If it fails, URS goes on without it, with a note.
        work: The units of work that a step of that file's guide may take.
        weights: A weights file from `train`, or "urs" for the shipped one.
        rounding: How Euclidean distances are rounded: "none", "nearest", "up", "down",
            "tenths" or "thousandths". By default, as the file's format has it.
        vehicles: The fleet's sheet. This and the next five go with a sheet of orders.
        speed: In km/h, for travel times from the distances.
        distance_matrix: A sheet of kilometres, with ids in its first row and column.
        duration_matrix: The same, of minutes.
        columns: For a column of ours, the header that it has in either sheet, as in
            `{"demand": "Weight kg"}`.
        carry: Headers of columns that are only carried to the stop sheet.
        device: "cpu", "cuda", or "auto" for a GPU where there is one.
        seed: Seeds every random draw.

    Returns:
        Routes that the checkers pass, or else the violations of the nearest attempt. After
        Ctrl-C during improvement it holds the best routes so far, and is marked `interrupted`.

    Raises:
        InputError: Bad input, which includes a customer whom certainly no trip can serve.
    """
    effort = effort_of(time_limit, iterations, threads, seed)
    with Solver(
        effort,
        spec,
        start=start,
        drop=drop,
        replanning=Replanning(start_from, move_cost, now, out_of_service or ()),
        mask=mask,
        guide=guide,
        work=work,
        weights=weights,
        rounding=rounding,
        companions=Companions(vehicles, speed, distance_matrix, duration_matrix, columns, carry),
        device=device,
    ) as solver:
        (outcome,) = solver.solve_each([instance])
    if isinstance(outcome, InputError):
        raise outcome
    return outcome
