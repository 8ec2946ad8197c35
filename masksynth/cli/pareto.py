"""`masksynth pareto`."""

from __future__ import annotations

import math
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from masksynth._util.text import counted
from masksynth.cli import output
from masksynth.cli.options import (
    AugmentOption,
    Device,
    DeviceOption,
    IterationsOption,
    JsonOption,
    ModelOption,
    OptionalTimeLimitOption,
    PlotOption,
    RoundOption,
    SeedOption,
    SpecOption,
    ThreadsOption,
)
from masksynth.cli.output import Status
from masksynth.errors import InputError
from masksynth.solving.pareto import DEFAULT_WEIGHTS, MOST_WEIGHTS

if TYPE_CHECKING:
    from masksynth.solving.pareto.front import Front

_MOST_MEMBERS_SHOWN = 15
_MOST_VIOLATIONS_SHOWN = 5


def command(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="Instance files. Two TSP files in a row make one Bi-TSP."
        ),
    ],
    spec: SpecOption = None,
    weights: Annotated[
        int, typer.Option(min=1, max=MOST_WEIGHTS, metavar="N", help="Trade-offs to decode.")
    ] = DEFAULT_WEIGHTS,
    augment: AugmentOption = False,
    time_limit: OptionalTimeLimitOption = None,
    iterations: IterationsOption = None,
    threads: ThreadsOption = None,
    reference: Annotated[
        tuple[float, float] | None,
        typer.Option(
            metavar="A B", help="For the hypervolume. [default: 1.1 times the worst values]"
        ),
    ] = None,
    plot: PlotOption = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where --plot draws.")] = Path(),
    model: ModelOption = None,
    rounding: RoundOption = None,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    json: JsonOption = False,
) -> None:
    """Find solutions that trade one objective against another.

    The objectives are a Bi-TSP's two costs, or else the total length and the longest route.

    Examples:
      masksynth pareto X-n101-k25.vrp --plot
      masksynth pareto kroA100.tsp kroB100.tsp --reference 180000 180000
      masksynth pareto monday.json --spec pallets.yaml --json
    """
    if reference and not all(0 < value < math.inf for value in reference):
        raise InputError("--reference takes two finite numbers above 0")
    status = Status.SUCCESS
    with ExitStack() as stack:
        wanted = [f"{Path(path).stem}-front" for path in files]
        stems = stack.enter_context(output.file_stems(out, wanted, [".png"] * plot))
        unused_stems = zip(files, stems, strict=True)
        from masksynth.solving.efforts import effort_of
        from masksynth.solving.pareto.inputs import open_each
        from masksynth.solving.pareto.solver import FrontSolver
        from masksynth.specs import load_spec

        loaded = None if spec is None else load_spec(spec)
        solver = FrontSolver(
            effort_of(time_limit, iterations, threads, seed),
            loaded,
            weights=weights,
            augment=augment,
            model=model,
            device=device,
            report=output.note,
        )
        stack.enter_context(solver)
        for source, opened in open_each(files, loaded, rounding):
            try:
                if isinstance(opened, InputError):
                    raise opened
                with output.progress(f"Finding the front of {opened.source}"):
                    front = solver.solve(opened)
            except InputError as error:
                output.error(str(error))
                if json and len(files) > 1:  # so that the lines of a batch still match its files
                    output.json_line({"file": source, "front": [], "error": str(error)})
                status = Status.BAD_INPUT
                continue
            _show(front, reference, json)
            if not front.members:
                status = max(status, Status.NEGATIVE)
            elif plot:
                stem = next(stem for file, stem in unused_stems if file == source)
                _draw(front, out / f"{stem}.png")
            if front.interrupted:
                raise typer.Exit(Status.INTERRUPTED)
    raise typer.Exit(status)


def _show(front: Front, reference: tuple[float, float] | None, json: bool) -> None:
    source, members = front.file.source, front.members
    for note in front.notes:
        output.note(f"note: {source}: {note}")
    if json:
        output.json_line(front.to_data(reference))
    elif not members:
        output.say(f"{source}: no feasible solution found", style="bold red")
        for violation in front.violations[:_MOST_VIOLATIONS_SHOWN]:
            output.say(f"  {violation}")
    else:
        first, second = reference = reference or front.default_reference()
        volume = front.hypervolume(reference)
        output.say(
            f"{source}: a front of {counted(len(members), 'solution')}, hypervolume "
            f"{volume:.4f} at the reference point ({first:.6g}, {second:.6g})",
            style="bold green",
        )
        _list_members(front)


def _list_members(front: Front) -> None:
    """A long front is thinned to even steps, its ends and knee included."""
    members, knee = front.members, front.knee
    step = math.ceil(len(members) / _MOST_MEMBERS_SHOWN)
    shown = sorted({*range(0, len(members), step), members.index(knee), len(members) - 1})
    rows = [
        [
            f"{index + 1}{' (knee)' * (members[index] is knee)}",
            *(f"{value:.7g}" for value in members[index].objectives),
            len(members[index].routes),
        ]
        for index in shown
    ]
    output.table(["solution", *front.objective_names, "routes"], rows)
    output.note("--json gives every solution with its routes")


def _draw(front: Front, path: Path) -> None:
    from masksynth.solving.pareto.plots import plot_front

    plot_front(front, f"{front.file.source}: {counted(len(front.members), 'solution')}", path)
    output.note(f"Drew {path}")
