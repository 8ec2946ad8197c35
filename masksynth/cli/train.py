"""`masksynth train`."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from masksynth.cli import output
from masksynth.cli.options import Device, DeviceOption, JsonOption, finite
from masksynth.errors import InputError

if TYPE_CHECKING:
    from urs_core.training.fixed_set import Score
    from urs_core.training.trainer import Step

_PRESET_HELP = (
    "urs, pmsa-bitsp or pmsa-bicvrp; add -cpu for a small one, or -paper for the published one. "
    "urs-cpu-taught, -varied and -long go on in turn from trained weights. "
    "[default: urs-fine-tune with --from and --spec; else urs on CUDA, or urs-cpu]"
)


def command(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the checkpoint and the weights go.")
    ] = Path("runs/training"),
    preset: Annotated[str | None, typer.Option(metavar="NAME", help=_PRESET_HELP)] = None,
    specs: Annotated[
        list[str] | None,
        typer.Option("--spec", metavar="SPEC", help="Train on these, in place of the preset's."),
    ] = None,
    mask: Annotated[
        Path | None,
        typer.Option(metavar="MASK.py", help="Judge this mask of --spec, then train under it."),
    ] = None,
    minutes: Annotated[
        float | None, typer.Option(callback=finite, help="Train for this long in all.")
    ] = None,
    steps: Annotated[int | None, typer.Option(help="Train on this many batches in all.")] = None,
    start_from: Annotated[
        str | None,
        typer.Option("--from", metavar="WEIGHTS", help="Fine-tune a file, or urs as shipped."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change the recipe or the network."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**31 - 1, metavar="N", help="Seeds every draw.")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the checkpoint.")] = False,
    device: DeviceOption = Device.AUTO,
    json: JsonOption = False,
) -> None:
    """Train or fine-tune a policy under synthesised masks.

    The cost on a fixed set of instances is logged as it goes. URS gets a spec's attributes
    as inputs. A checkpoint is saved every minute and on Ctrl-C. Use the result with
    `solve --weights` or `bench --weights`.

    Examples:
      masksynth train --minutes 30 --out runs/mine
      masksynth train --resume --minutes 60 --out runs/mine
      masksynth train --from urs --spec my_problem.yaml --mask mask.py --minutes 10
      torchrun --nproc-per-node 4 -m masksynth train --preset urs-paper
    """
    from masksynth.sandbox import preload

    preload()
    from masksynth.solving.training import train
    from urs_core.training import processes

    changes = dict(map(_parse_setting, settings or []))
    with output.progress("judging the mask" if mask else "finding masks") as update:

        def on_step(step: Step) -> None:
            update(f"training: {step.share_done:.0%}, step {step.steps}, {step.problem}")

        weights = train(
            out,
            preset,
            changes,
            specs=specs,
            mask=mask,
            minutes=minutes,
            steps=steps,
            seed=seed,
            start_from=start_from,
            resume=resume,
            device=device,
            on_step=on_step,
            on_score=partial(_log, json=json),
        )
    if not processes.speaks():
        return
    if json:
        output.json_line({"weights": str(weights)})
    else:
        output.say(f"The weights are in {weights}")


def _parse_setting(text: str) -> tuple[str, Any]:
    from masksynth.formats.text import parse_yaml

    name, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text}: write NAME=VALUE, as in --set layers=3")
    return name.strip().lower().replace("-", "_"), parse_yaml(value, f"--set {name}")


def _log(score: Score, json: bool) -> None:
    if json:
        output.json_line(score._asdict())
        return
    costs = ", ".join(
        f"{name} {cost:.3f}" + (f" ({n} unsolved)" if (n := score.unsolved[name]) else "")
        for name, cost in score.costs.items()
    )
    output.note(f"step {score.steps}, {score.seconds:.0f} s, on the fixed set: {costs}")
