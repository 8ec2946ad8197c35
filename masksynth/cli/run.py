"""`masksynth run`."""

from typing import TYPE_CHECKING, Any

import typer

from masksynth.cli import output, run_output
from masksynth.cli.options import Device, DeviceOption, JsonOption, SpecArgument, TimeLimitOption
from masksynth.cli.output import Status
from masksynth.cli.run_options import (
    DryRunOption,
    LlmOption,
    OutOption,
    ResumeOption,
    RunSeedOption,
    with_mask_settings,
)
from masksynth.cli.startup import heavy_imports
from masksynth.errors import InputError

if TYPE_CHECKING:
    from masksynth.masks.runs import RunResult


@with_mask_settings
def command(
    spec: SpecArgument,
    llm: LlmOption = None,
    seed: RunSeedOption = None,
    out: OutOption = None,
    resume: ResumeOption = False,
    dry_run: DryRunOption = False,
    time_limit: TimeLimitOption = 0,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
    **settings: Any,
) -> None:
    """Synthesise a verified mask, and route one instance with it.

    No request is sent unless you name a model. Near misses are repaired unless --no-repair.

    Examples:
      masksynth run problem_specs/apdcvrp.yaml
      masksynth run cvrptw --llm openai:gpt-4o-mini --max-cost 0.05
      masksynth run cvrp --llm openai:smollm2@http://127.0.0.1:8099/v1 --strategy rules
      masksynth run cvrptw --resume --out runs/first --max-queries 80
    """
    from masksynth.sandbox import preload

    preload()
    if llm is not None:
        settings["llm"] = llm
    if dry_run:
        from masksynth.masks.task import MaskTask
        from masksynth.specs import load_spec

        run_output.show_worst_case(MaskTask(load_spec(spec)), settings, as_json)
        return
    with output.progress("Labelling tiny instances") as update:
        with heavy_imports():
            from masksynth.masks.results import scores_in_words
            from masksynth.masks.runs import run

        report = run_output.reporter(update, scores_in_words)
        result = run(
            spec, seed=seed, out=out, resume=resume, device=device, on_event=report, **settings
        )
    summary = result.summary
    if as_json:
        output.note(f"The run is in {result.folder}")
        output.json_line(summary.model_dump())
    elif summary.accepted:
        _show_mask(result)
        _show_example(result, time_limit, device)
        run_output.show_spend(summary, result.folder)
        output.say(f"Mask:   {result.folder / 'mask.py'}, and in the cache for `masksynth solve`")
    else:
        _show_failure(result)
        run_output.show_spend(summary, result.folder)
    if summary.strategy == "search":
        how = "search found this mask" if summary.accepted else "search cannot express these rules"
        (output.note if as_json else output.say)(run_output.NO_LLM.format(how))
    raise typer.Exit(Status.SUCCESS if summary.accepted else Status.NEGATIVE)


def _show_mask(result: "RunResult") -> None:
    from masksynth.masks.results import scores_in_words

    assert result.code and result.verdict
    output.say("\nMask", style="bold")
    output.code(result.code)
    label = " (best-effort, by the spec's thresholds)" if result.verdict.best_effort else ""
    output.say(f"\nEvidence: {scores_in_words(result.verdict)}{label}", style="bold green")
    for sentence in result.verdict.evidence:
        output.say(f"  {sentence}")
    output.say("  This is testing, not a proof.")


def _show_example(result: "RunResult", time_limit: float, device: str) -> None:
    from masksynth.solving.example import solve_example

    try:
        with output.progress("Solving an instance"):
            path, solved = solve_example(result, time_limit, device)
    except InputError as error:  # the mask stands, whatever becomes of the demonstration
        output.note(f"The example instance was not solved: {error}", style="yellow")
        return
    output.say(f"\nOne instance, routed by URS under this mask: {path}", style="bold")
    for route in solved.routes:
        output.say(f"  {' '.join(map(str, route))}")
    if solved.violations:
        output.say(f"  No feasible solution was found: {solved.violations[0]}")
    else:
        output.say(f"  Objective {solved.objective:.6g}; the checkers find no violation.")


def _show_failure(result: "RunResult") -> None:
    from masksynth.evolution.report import STOP_IN_WORDS
    from masksynth.masks.results import scores_in_words

    output.say(f"\nNot accepted: {STOP_IN_WORDS[result.summary.stop]}.", style="bold red")
    if result.code and result.verdict:
        output.say(f"\nBest attempt: {scores_in_words(result.verdict)}", style="bold")
        output.code(result.code)
        output.say("\nCounterexample", style="bold")
        output.say(result.verdict.counterexample or "")
    elif outcomes := result.summary.outcomes:
        causes = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
        output.say(f"No reply gave a mask to judge ({causes}).")
    if result.summary.stop.startswith("max_"):
        option = result.summary.stop.replace("_", "-")
        output.say(f"\nTo go on, add a larger --{option} and: --resume --out {result.folder}")
