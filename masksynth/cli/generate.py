"""`masksynth generate`."""

from pathlib import Path
from typing import Annotated

import typer

from masksynth._util.text import counted
from masksynth.cli import output
from masksynth.cli.options import JsonOption, SeedOption, SpecArgument


def command(
    spec: SpecArgument,
    out: Annotated[Path, typer.Option("--out", metavar="DIR", help="A new or empty folder.")],
    count: Annotated[int, typer.Option("--count", metavar="N", help="How many instances.")] = 100,
    customers: Annotated[
        int, typer.Option("--customers", metavar="N", help="How many customers each has.")
    ] = 50,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Draw a test set: one JSON file an instance, which `solve` and `check` read.

    Examples:

        masksynth generate cvrptw --count 100 --customers 50 --out cvrptw50
        masksynth generate my_spec.yaml --seed 7 --out test-set
    """
    from masksynth.solving.generating import each_instance
    from masksynth.specs import load_spec

    loaded = load_spec(spec)
    with output.progress(f"Drawing instances of {loaded.name}"):
        written = sum(1 for _ in each_instance(loaded, count, customers, seed, out))
    if as_json:
        output.json_line({"spec": loaded.name, "folder": str(out), "count": written, "seed": seed})
    else:
        output.say(f"Wrote {counted(written, 'instance')} of {loaded.name} to {out}")
