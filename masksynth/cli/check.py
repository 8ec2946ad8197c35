"""`masksynth check`."""

from typing import Annotated

import typer

from masksynth.cli.options import (
    CarryOption,
    ColumnOption,
    DistanceMatrixOption,
    DurationMatrixOption,
    JsonOption,
    RoundOption,
    SpecOption,
    SpeedOption,
    VehiclesOption,
    headers_by_name,
)
from masksynth.cli.output import Status
from masksynth.cli.solve import show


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
    json: JsonOption = False,
) -> None:
    """Check a solution, name its violations, and compute its cost.

    Examples:
      masksynth check X-n101-k25.vrp X-n101-k25.sol
      masksynth check monday.json routes.json --spec pallets.yaml
      masksynth check orders.csv plan/orders.stops.csv --vehicles fleet.csv --speed 30
    """
    from masksynth.solving.check import check

    result = check(
        file,
        solution,
        spec,
        rounding=rounding,
        drop=drop,
        vehicles=vehicles,
        speed=speed,
        distance_matrix=distance_matrix,
        duration_matrix=duration_matrix,
        columns=headers_by_name(column),
        carry=carry,
    )
    show(result, json, with_routes=False, failure="infeasible")
    if not result.feasible:
        raise typer.Exit(Status.NEGATIVE)
