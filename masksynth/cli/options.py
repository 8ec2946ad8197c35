"""Options that several commands share. The default goes in the command's signature."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from masksynth.formats.rounding import Rounding


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


def finite(value: float | None) -> float | None:
    """An option callback: a range check alone lets `nan` through."""
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("give a finite number.")
    return value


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
    str, typer.Option("--weights", metavar="FILE", help="Weights from `masksynth train`.")
]
AugmentOption = Annotated[
    bool,
    typer.Option("--augment", help="Decode 64 mirror images of a Bi-TSP, or 8 of a fleet problem."),
]
ModelOption = Annotated[
    Path | None,
    typer.Option("--model", metavar="FILE", help="PMSA weights from `masksynth train`."),
]
