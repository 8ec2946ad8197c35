"""Options that several commands share. The default goes in the command's signature."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from masksynth.errors import InputError
from masksynth.formats.rounding import Rounding
from masksynth.solving import DEFAULT_TIME_LIMIT, MOST_THREADS, StartChoice


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


def finite(value: float | None) -> float | None:
    """An option callback: a range check alone lets `nan` through."""
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("give a finite number.")
    return value


def headers_by_name(given: list[str] | None) -> dict[str, str]:
    """The values of `--column`, as the keyword `columns` takes them."""
    headers: dict[str, str] = {}
    for text in given or []:
        name, _, header = (part.strip() for part in text.partition("="))
        if not (name and header):
            raise InputError(f'--column {text}: write NAME=HEADER, as in demand="Weight kg"')
        if headers.setdefault(name, header) != header:
            raise InputError(f"--column: {name} is given twice; keep one")
    return headers


SpecArgument = Annotated[
    str, typer.Argument(metavar="SPEC", help="A YAML spec, or a variant name such as cvrptw.")
]
SpecOption = Annotated[
    str | None,
    typer.Option("--spec", metavar="SPEC", help="A YAML spec or a variant name, over the file's."),
]
DeviceOption = Annotated[
    Device, typer.Option("--device", case_sensitive=False, help="Where tensors are computed.")
]
JsonOption = Annotated[
    bool, typer.Option("--json", help="Print one JSON object per line, and nothing else.")
]
SeedOption = Annotated[
    int, typer.Option("--seed", min=0, max=2**31 - 1, metavar="N", help="Seeds every random draw.")
]
TimeLimitOption = Annotated[
    float,
    typer.Option(
        "--time-limit",
        min=0,
        callback=finite,
        metavar="SECONDS",
        help="Improvement time per instance; 0 is construction alone.",
    ),
]
OptionalTimeLimitOption = Annotated[
    float | None,
    typer.Option(
        "--time-limit",
        min=0,
        callback=finite,
        metavar="SECONDS",
        help="Improvement time per instance, by the clock; 0 is construction alone. "
        f"[default: {DEFAULT_TIME_LIMIT:g}, or none with --iterations]",
    ),
]
IterationsOption = Annotated[
    int | None,
    typer.Option(
        "--iterations",
        min=0,
        max=10**15,
        metavar="N",
        help="Stop after this many steps on each thread. With equal --threads, a seed repeats.",
    ),
]
ThreadsOption = Annotated[
    int | None,
    typer.Option(
        "--threads",
        min=1,
        max=MOST_THREADS,
        metavar="N",
        help="How many cores to use. [default: all that are available]",
    ),
]
StartOption = Annotated[
    StartChoice | None,
    typer.Option(
        "--start",
        case_sensitive=False,
        help="What makes the first routes. [default: insertion; urs with --time-limit 0, --mask "
        "or --weights]",
    ),
]
PlotOption = Annotated[bool, typer.Option("--plot", help="Draw the result as a PNG file.")]
RoundOption = Annotated[
    Rounding | None,
    typer.Option(
        "--round",
        case_sensitive=False,
        help="How Euclidean distances are rounded. [default: by the format's convention]",
    ),
]
WeightsOption = Annotated[
    str | None,
    typer.Option(
        "--weights", metavar="FILE", help="Weights from `masksynth train`. [default: urs]"
    ),
]
AugmentOption = Annotated[
    bool,
    typer.Option("--augment", help="Decode 64 mirror images of a Bi-TSP, or 8 of a fleet problem."),
]
ModelOption = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="PMSA weights from `masksynth train`."),
]
VehiclesOption = Annotated[
    Path | None,
    typer.Option("--vehicles", metavar="FLEET", help="The fleet for a sheet of orders."),
]
NowOption = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="The day has begun: keep what the plan has done by then."),
]
OutOfServiceOption = Annotated[
    list[str] | None,
    typer.Option(metavar="VEHICLE", help='It does nothing after --now, as "van#1". Repeatable.'),
]
SpeedOption = Annotated[
    float | None,
    typer.Option("--speed", metavar="KMH", help="Gives a sheet's travel times from its distances."),
]
DistanceMatrixOption = Annotated[
    Path | None,
    typer.Option("--distance-matrix", metavar="FILE", help="Kilometres between a sheet's ids."),
]
ColumnOption = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="NAME=HEADER", help="Read a sheet's header as our column. Repeatable."
    ),
]
CarryOption = Annotated[
    list[str] | None,
    typer.Option(
        "--carry", metavar="HEADER", help="Only carry this column to the stop sheet. Repeatable."
    ),
]
DurationMatrixOption = Annotated[
    Path | None,
    typer.Option("--duration-matrix", metavar="FILE", help="Minutes between a sheet's ids."),
]


GuideOption = Annotated[
    str | None,
    typer.Option(
        "--guide",
        metavar="GUIDE.py|none",
        help="Steer URS with this guide.  [default: the cached or shipped one]",
    ),
]
WorkOption = Annotated[
    int,
    typer.Option(min=1, max=100_000, metavar="N", help="Units that a step of --guide may take."),
]
