"""`masksynth solve`."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from masksynth.cli import output
from masksynth.cli.options import (
    CarryOption,
    ColumnOption,
    Device,
    DeviceOption,
    DistanceMatrixOption,
    DurationMatrixOption,
    GuideOption,
    IterationsOption,
    JsonOption,
    NowOption,
    OptionalTimeLimitOption,
    OutOfServiceOption,
    PlotOption,
    RoundOption,
    SeedOption,
    SpecOption,
    SpeedOption,
    StartOption,
    ThreadsOption,
    VehiclesOption,
    WeightsOption,
    WorkOption,
    finite,
    headers_by_name,
)
from masksynth.cli.output import Status
from masksynth.cli.startup import heavy_imports
from masksynth.errors import InputError
from masksynth.solving import DEFAULT_WORK, NO_GUIDE, StartChoice
from masksynth.solving.sheets import PLAN_SUFFIXES

if TYPE_CHECKING:
    from masksynth.formats.rounding import Rounding
    from masksynth.formats.spreadsheets.companions import Companions
    from masksynth.solving.result import Result

_MOST_VIOLATIONS_SHOWN = 20


def command(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="Sheets or workbooks of orders, JSON or benchmark files."
        ),
    ],
    spec: SpecOption = None,
    vehicles: VehiclesOption = None,
    speed: SpeedOption = None,
    distance_matrix: DistanceMatrixOption = None,
    duration_matrix: DurationMatrixOption = None,
    column: ColumnOption = None,
    carry: CarryOption = None,
    mask: Annotated[
        Path | None,
        typer.Option(metavar="MASK.py", help="Route with this mask, which runs in the sandbox."),
    ] = None,
    guide: GuideOption = None,
    work: WorkOption = DEFAULT_WORK,
    time_limit: OptionalTimeLimitOption = None,
    iterations: IterationsOption = None,
    threads: ThreadsOption = None,
    start: StartOption = None,
    drop: Annotated[
        bool, typer.Option("--drop", help="Serve as many customers as possible, and list the rest.")
    ] = False,
    start_from: Annotated[
        Path | None,
        typer.Option(metavar="SOLUTION", help="Begin with this plan: a solution or a stop sheet."),
    ] = None,
    move_cost: Annotated[
        float,
        typer.Option(
            min=0,
            callback=finite,
            metavar="C",
            help="With --start-from, the price of moving a customer to another route.",
        ),
    ] = 0,
    now: NowOption = None,
    out_of_service: OutOfServiceOption = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="Keep each .sol file here, as it improves, and sheets for orders.",
        ),
    ] = None,
    plot: PlotOption = False,
    rounding: RoundOption = None,
    weights: WeightsOption = None,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    json: JsonOption = False,
) -> None:
    """Find routes for instance files, and check them.

    A compiled search improves the first routes, under the built-in rules and your own checker. No
    LLM takes part. Ctrl-C gives the best routes so far.

    Examples:
      masksynth solve X-n101-k25.vrp --plot
      masksynth solve solomon/*.txt --time-limit 10 --out solutions
      masksynth solve orders.csv --vehicles fleet.csv --speed 30 --out plan
      masksynth solve monday.json --spec pallets.yaml --json
      masksynth solve monday.json --iterations 200000 --threads 2 --seed 7
      masksynth solve monday.json --start-from plan/monday.sol --move-cost 50 --drop
      masksynth solve day.xlsx --speed 30 --start-from plan/day.stops.csv --now 11:00
    """
    suffixes = [*PLAN_SUFFIXES] * (out is not None) + [".png"] * plot
    status = Status.SUCCESS
    with output.file_stems(out or Path(), [Path(file).stem for file in files], suffixes) as stems:
        with heavy_imports():
            in_sandbox = mask or guide not in (None, NO_GUIDE)
            if in_sandbox and start != StartChoice.INSERTION and start_from is None:
                from masksynth.sandbox import preload

                preload()
            from masksynth.formats.spreadsheets.companions import Companions
            from masksynth.solving.autosave import Autosave
            from masksynth.solving.efforts import effort_of
            from masksynth.solving.replanning import Replanning
            from masksynth.solving.solver import Solver

            if out:
                from masksynth.solving.sheets.writing import PlanFiles

        companions = Companions(
            vehicles, speed, distance_matrix, duration_matrix, headers_by_name(column), carry
        )
        autosave, status_line = Autosave(), output.StatusLine()
        with Solver(
            effort_of(time_limit, iterations, threads, seed),
            spec,
            start=start,
            drop=drop,
            replanning=Replanning(start_from, move_cost, now, out_of_service or ()),
            mask=mask,
            guide=guide,
            work=work,
            weights=weights,
            rounding=rounding,
            companions=companions,
            device=device,
            report=output.note,
            on_better=autosave.offer,
            on_progress=status_line.add,
        ) as solver:
            outcomes = solver.solve_each(files)
            for number, (file, stem) in enumerate(zip(files, stems, strict=True), 1):
                written = PlanFiles(out, stem, start_from, output.note) if out else None
                saving = autosave.writing_to(written.solution) if written else nullcontext()
                with status_line.showing(f"Solving {file} ({number} of {len(files)})"), saving:
                    outcome = next(outcomes)
                if isinstance(outcome, InputError):
                    _show_failure(file, outcome, json_line=json and len(files) > 1)
                    if written and written.exist and _lacks_plan(file, spec, rounding, companions):
                        written.set_aside(*[".png"] * plot)
                    status = Status.BAD_INPUT
                    continue
                show(outcome, json, len(files) == 1, failure="no feasible solution found")
                if outcome.feasible:
                    rules = solver.spec_for(outcome.file)
                    if written and (sheets := written.write(outcome, rules)):
                        output.note(f"Wrote {', '.join(map(str, sheets))}")
                    if plot:
                        _draw(outcome, (out or Path()) / f"{stem}.png")
                else:
                    if written and not outcome.interrupted:
                        written.set_aside(*[".png"] * plot)
                    status = max(status, Status.NEGATIVE)
                if outcome.interrupted:
                    raise typer.Exit(Status.INTERRUPTED)
    raise typer.Exit(status)


def show(result: Result, json: bool, with_routes: bool, failure: str) -> None:
    """Print a result and its notes. `failure` is the verdict's wording if it is infeasible."""
    from masksynth.solving.sheets.days import lines_in_words

    source = result.file.source
    for note in result.notes:
        output.note(f"note: {source}: {note}")
    if json:
        output.json_line(result.to_data())
    elif result.feasible:
        output.say(f"{source}: feasible, {result.summary()}", style="bold green")
        for line in lines_in_words(result, with_routes):
            output.say(f"  {line}")
    else:
        summary = "" if result.objective is None else f", {result.summary()}"
        output.say(f"{source}: {failure}{summary}", style="bold red")
        lines = list(result.violations)
        if len(hidden := lines[_MOST_VIOLATIONS_SHOWN:-1]) > 1:  # the last may say what to do
            lines[_MOST_VIOLATIONS_SHOWN:-1] = [f"and {len(hidden)} more, which --json lists"]
        for line in lines:
            output.say(f"  {line}")


def _show_failure(file: str, error: InputError, json_line: bool) -> None:
    output.error(str(error))
    if json_line:  # so that the lines of a batch still match its files
        unsolved: dict[str, object] = {
            "feasible": False,
            "objective": None,
            "routes": [],
            "violations": [],
        }
        output.json_line({"file": file, **unsolved, "error": str(error)})


def _lacks_plan(
    file: str, spec: str | None, rounding: Rounding | None, companions: Companions
) -> bool:
    """Whether the file was refused for a customer whom no trip can serve, and not for a typo."""
    from masksynth.solving.inputs import open_instance
    from masksynth.solving.servable import unservable_customers
    from masksynth.specs import load_spec

    try:
        opened = open_instance(file, load_spec(spec) if spec else None, rounding, companions)
    except InputError:
        return False
    return bool(unservable_customers(opened))


def _draw(result: Result, path: Path) -> None:
    from masksynth.solving.plots import plot_routes

    plot_routes(result.file, result.routes, f"{path.stem}: {result.summary()}", path)
    output.note(f"Drew {path}")
