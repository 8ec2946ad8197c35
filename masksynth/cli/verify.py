"""`masksynth verify`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from masksynth._util.text import percent
from masksynth.cli import output
from masksynth.cli.options import (
    Device,
    DeviceOption,
    JsonOption,
    SeedOption,
    SpecArgument,
    WorkOption,
)
from masksynth.solving import DEFAULT_WORK

if TYPE_CHECKING:
    from masksynth.guides.verifying import VerdictWithGuide
    from masksynth.masks.judge import Verdict


def command(
    spec: SpecArgument,
    mask: Annotated[
        Path, typer.Argument(metavar="MASK.py", help="A file that defines mask_illegal_nodes.")
    ],
    guide: Annotated[
        Path | None, typer.Option(metavar="GUIDE.py", help="Also score this guide under the mask.")
    ] = None,
    work: WorkOption = DEFAULT_WORK,
    keep: Annotated[
        bool, typer.Option("--keep", help="Cache an accepted mask, and a guide that helps.")
    ] = False,
    seed: SeedOption = 0,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Judge a mask: accept it, or show a small counterexample.

    Examples:

        masksynth verify cvrptw mask.py
        masksynth verify my_spec.yaml mask.py --keep
        masksynth verify my_spec.yaml mask.py --guide guide.py
        masksynth verify my_spec.yaml mask.py --seed 7 --json
    """
    from masksynth.sandbox import preload

    preload()
    from masksynth.formats.text import read_text
    from masksynth.guides.verifying import VerdictWithGuide, verify
    from masksynth.specs import load_spec

    loaded, code = load_spec(spec), read_text(mask)
    guide_code = None if guide is None else read_text(guide)
    output.note_missing_protections()
    with output.progress(f"Judging {mask.name} against {loaded.name}"):
        verdict = verify(
            loaded, code, guide=guide_code, work=work, seed=seed, device=device, keep=keep
        )
    scored = verdict.guide if isinstance(verdict, VerdictWithGuide) else None
    kept = keep and verdict.accepted
    if as_json:
        about = {"spec": loaded.name, "file": str(mask), "kept": kept}
        output.json_line(about | verdict.model_dump())
    else:
        _show(verdict)
        if kept:
            output.say(f"It is cached as the mask of {loaded.name}.")
        if isinstance(verdict, VerdictWithGuide):
            _show_guide(verdict)
    if not verdict.accepted or (scored and not scored.sound):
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


def _show_guide(verdict: VerdictWithGuide) -> None:
    from masksynth.guides.verdict import figures_in_words

    if (guide := verdict.guide) is None:
        output.say("\nThe guide is not scored, since that needs an accepted mask.")
        return
    output.say(f"\nguide: {guide.verdict}", style="bold green" if guide.sound else "bold red")
    output.say(figures_in_words(guide) if guide.sound else guide.counterexample or "")
    if verdict.guide_kept:
        output.say("It is cached for `masksynth solve`.")
