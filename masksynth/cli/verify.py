"""`masksynth verify`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from masksynth._util.text import percent
from masksynth.cli import output
from masksynth.cli.options import Device, DeviceOption, JsonOption, SeedOption, SpecArgument

if TYPE_CHECKING:
    from masksynth.masks.judge import Verdict


def command(
    spec: SpecArgument,
    mask: Annotated[
        Path, typer.Argument(metavar="MASK.py", help="A file that defines mask_illegal_nodes.")
    ],
    keep: Annotated[
        bool, typer.Option("--keep", help="Cache the mask if it is accepted, for other commands.")
    ] = False,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Judge a mask: accept it, or show a small counterexample.

    Examples:

        masksynth verify cvrptw mask.py
        masksynth verify my_spec.yaml mask.py --keep
        masksynth verify my_spec.yaml mask.py --seed 7 --json
    """
    from masksynth.sandbox import preload

    preload()
    from masksynth.formats.text import read_text
    from masksynth.masks.verifying import verify
    from masksynth.specs import load_spec

    loaded, code = load_spec(spec), read_text(mask)
    output.note_missing_protections()
    with output.progress(f"Judging {mask.name} against {loaded.name}"):
        verdict = verify(loaded, code, seed=seed, device=device, keep=keep)
    kept = keep and verdict.accepted
    if as_json:
        about = {"spec": loaded.name, "file": str(mask), "kept": kept}
        output.json_line(about | verdict.model_dump())
    else:
        _show(verdict)
        if kept:
            output.say(f"It is cached as the mask of {loaded.name}.")
    if not verdict.accepted:
        raise typer.Exit(output.Status.NEGATIVE)


def _show(verdict: Verdict) -> None:
    from masksynth.masks.results import grade_in_words

    if verdict.accepted:
        output.say("accepted" + " (best effort)" * verdict.best_effort, style="bold green")
    else:
        output.say(f"{verdict.verdict} (in the {verdict.stage} stage)", style="bold red")
    rates = {"validity rate": verdict.validity_rate, "completeness": verdict.completeness}
    shown = [f"{name} {percent(rate)}" for name, rate in rates.items() if rate is not None]
    if verdict.random_dead_end_rate is not None:
        output.say(grade_in_words(verdict))
    elif shown:
        output.say(", ".join(shown))
    for line in verdict.evidence:
        output.say(f"  {line}")
    output.say(verdict.counterexample or "This is evidence from testing, not a proof.")
