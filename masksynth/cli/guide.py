"""`masksynth guide`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from masksynth.cli import output, run_output
from masksynth.cli.options import Device, DeviceOption, JsonOption, SpecArgument
from masksynth.cli.output import Status
from masksynth.cli.run_options import (
    DryRunOption,
    LlmOption,
    OutOption,
    ResumeOption,
    RunSeedOption,
    with_guide_settings,
)
from masksynth.cli.startup import heavy_imports

if TYPE_CHECKING:
    from masksynth.guides.runs import GuideResult


@with_guide_settings
def command(
    spec: SpecArgument,
    llm: LlmOption = None,
    mask: Annotated[
        Path | None,
        typer.Option(
            metavar="MASK.py", help="[default: the cache's, else search's, else the model's]"
        ),
    ] = None,
    seed: RunSeedOption = None,
    out: OutOption = None,
    resume: ResumeOption = False,
    dry_run: DryRunOption = False,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
    **settings: Any,
) -> None:
    """Evolve a guide, which steers URS to shorter routes under a rule that it never learnt.

    It runs until the budget ends, and caches the best guide for `solve`. With no model it tunes a
    weighted sum of the arguments.

    Examples:
      masksynth guide my_spec.yaml --llm anthropic:NAME
      masksynth guide pdcvrp --llm openai:gpt-4o-mini --work 100 --max-cost 0.50
      masksynth guide my_spec.yaml --resume --out runs/first --max-queries 24
    """
    from masksynth.sandbox import preload

    preload()
    if llm is not None:
        settings["llm"] = llm
    with heavy_imports():
        from masksynth.guides.runs import guide
        from masksynth.guides.task import GuideTask
        from masksynth.guides.verdict import in_words
        from masksynth.specs import load_spec

    if dry_run:
        run_output.show_worst_case(GuideTask(load_spec(spec)), settings, as_json)
        return
    with output.progress("Finding a mask, and routes to compare with") as update:
        report = run_output.reporter(update, in_words)
        settings |= {"seed": seed, "out": out, "resume": resume, "device": device}
        result = guide(spec, mask=mask, on_event=report, **settings)
    summary = result.summary
    if as_json:
        output.note(f"The run is in {result.folder}")
        output.json_line(summary.model_dump() | {"cached": result.cached})
    else:
        _show(result)
    if summary.strategy == "search":
        (output.note if as_json else output.say)(run_output.NO_LLM.format("this is the control"))
    raise typer.Exit(Status.SUCCESS if summary.accepted else Status.NEGATIVE)


def _show(result: "GuideResult") -> None:
    from masksynth.evolution.report import STOP_IN_WORDS
    from masksynth.guides.verdict import figures_in_words

    summary = result.summary
    if summary.accepted and result.code and result.verdict:
        output.say("\nGuide", style="bold")
        output.code(result.code)
        output.say(f"\n{figures_in_words(result.verdict)}", style="bold green")
    else:
        lack = "No guide beat none" if summary.has_mask else "No mask was found, and so no guide"
        output.say(f"\n{lack}: {STOP_IN_WORDS[summary.stop]}.", style="bold red")
        if result.verdict:
            output.say(f"The best attempt: {result.verdict.counterexample}")
    run_output.show_spend(summary, result.folder)
    if summary.accepted:
        kept = "and in the cache for `masksynth solve`"
        unkept = "not cached, since `masksynth solve` has a better one or the cache is not writable"
        output.say(f"Guide:  {result.folder / 'guide.py'}, {kept if result.cached else unkept}")
