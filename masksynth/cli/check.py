"""`masksynth check`."""

from pathlib import Path
from typing import Annotated

import typer

from masksynth.cli import output
from masksynth.cli.options import (
    CarryOption,
    ColumnOption,
    DistanceMatrixOption,
    DurationMatrixOption,
    JsonOption,
    NowOption,
    OutOfServiceOption,
    RoundOption,
    SpecOption,
    SpeedOption,
    VehiclesOption,
    headers_by_name,
)
from masksynth.cli.output import Status
from masksynth.cli.solve import show
from masksynth.solving.sheets import PLAN_SUFFIXES


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The instance.")],
    solution: Annotated[
        str, typer.Argument(metavar="SOLUTION", help="A .sol, .tour or .stops.csv file, or JSON.")
    ],
    spec: SpecOption = None,
    vehicles: VehiclesOption = None,
    speed: SpeedOption = None,
    distance_matrix: DistanceMatrixOption = None,
    duration_matrix: DurationMatrixOption = None,
    column: ColumnOption = None,
    carry: CarryOption = None,
    rounding: RoundOption = None,
    drop: Annotated[
        bool, typer.Option("--drop", help="Let required customers be left out, and list them.")
    ] = False,
    start_from: Annotated[
        Path | None,
        typer.Option(
            metavar="SOLUTION", help="With --now, the plan that was followed, if another."
        ),
    ] = None,
    now: NowOption = None,
    out_of_service: OutOfServiceOption = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the plan's sheets and page here, as it stands."),
    ] = None,
    json: JsonOption = False,
) -> None:
    """Check a solution, name its violations, and compute its cost.

    Examples:
      masksynth check X-n101-k25.vrp X-n101-k25.sol
      masksynth check monday.json routes.json --spec pallets.yaml
      masksynth check orders.csv plan/orders.stops.csv --vehicles fleet.csv --speed 30
      masksynth check orders.csv edited.csv --vehicles fleet.csv --speed 30 --out plan
    """
    from masksynth.solving.check import check
    from masksynth.specs import load_spec

    rules = None if spec is None else load_spec(spec)
    result = check(
        file,
        solution,
        rules,
        rounding=rounding,
        drop=drop,
        start_from=start_from,
        now=now,
        out_of_service=out_of_service,
        vehicles=vehicles,
        speed=speed,
        distance_matrix=distance_matrix,
        duration_matrix=duration_matrix,
        columns=headers_by_name(column),
        carry=carry,
    )
    suffixes = () if out is None else PLAN_SUFFIXES
    with output.file_stems(out or Path(), [Path(file).stem], suffixes) as (stem,):
        show(result, json, with_routes=False, failure="infeasible")
        if out is not None:
            from masksynth.solving.sheets.writing import PlanFiles

            files = PlanFiles(out, stem, Path(solution), output.note)
            if sheets := files.write_checked(result, rules):
                output.note(f"Wrote {', '.join(map(str, sheets))}")
    if not result.feasible:
        raise typer.Exit(Status.NEGATIVE)
