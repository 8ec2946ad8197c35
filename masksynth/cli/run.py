"""`masksynth run`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from masksynth.cli import output
from masksynth.cli.options import Device, DeviceOption, JsonOption, SpecArgument, TimeLimitOption
from masksynth.cli.output import Status
from masksynth.cli.run_options import OutOption, ResumeOption, with_settings
from masksynth.cli.startup import heavy_imports
from masksynth.errors import InputError

if TYPE_CHECKING:
    from masksynth.evolution.log import Event, Start
    from masksynth.masks.runs import RunResult

_NO_LLM = (
    "No LLM was used: {}. To use one, add --llm openai:gpt-4o-mini, --llm anthropic:NAME or "
    "--llm openai:NAME@BASE_URL, or set MASKSYNTH_LLM."
)


@with_settings
def command(
    spec: SpecArgument,
    llm: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="openai:NAME[@BASE_URL], anthropic:NAME, replay:RUN_DIR or search.  "
            "[default: $MASKSYNTH_LLM, else search]",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**31 - 1, metavar="N", help="Seeds every draw.  [default: 0]"),
    ] = None,
    out: OutOption = None,
    resume: ResumeOption = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the worst-case spend, and send nothing.")
    ] = False,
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
        _show_worst_case(spec, settings, as_json)
        return
    with output.progress("Labelling tiny instances") as update:
        with heavy_imports():
            from masksynth.masks.runs import run

        report = _reporter(update)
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
        _show_spend(result)
    else:
        _show_failure(result)
        _show_spend(result)
    if summary.strategy == "search":
        how = "search found this mask" if summary.accepted else "search cannot express these rules"
        (output.note if as_json else output.say)(_NO_LLM.format(how))
    raise typer.Exit(Status.SUCCESS if summary.accepted else Status.NEGATIVE)


def _reporter(update: Callable[[str], None]) -> Callable[["Event"], None]:
    def report(event: "Event") -> None:
        from masksynth.llm.prices import dollars
        from masksynth.masks.results import scores_in_words

        if event.event == "start":
            if event.label != "search":
                output.note_missing_protections()
            output.note(f"Synthesising a mask for {event.spec} with {_plan_in_words(event)}")
            update("Searching" if event.label == "search" else "Waiting for the model")
        elif event.event == "reply":
            usage = event.usage
            tokens = f"{usage.input_tokens:,} + {usage.output_tokens:,}" if usage else "unknown"
            cost = "" if event.cost_usd is None else f", {dollars(event.cost_usd)}"
            output.note(f"query {event.query} ({event.operator}): {tokens} tokens{cost}")
            if event.refused:
                output.note(f"  {event.refused}", style="yellow")
            update(f"Judging reply {event.query}, then asking again")
        elif event.event == "attempt" and event.then == "retried":
            then = "trying again"
            if event.charged:
                then = f"charged {event.charged.total:,} tokens, and {then} if the budget allows"
            output.note(f"query {event.query}: {event.error}; {then}", style="yellow")
        elif event.event == "remark":
            output.note(f"  {event.outcome}: {event.detail}".removesuffix(": "), style="dim")
        elif event.event == "candidate":
            line = (
                f"  candidate {event.number}, by {event.found_by}: {scores_in_words(event.verdict)}"
            )
            output.note(line, style="green" if event.verdict.accepted else None)
        elif event.event == "end" and event.stop == "interrupted":
            output.note("Stopped. Every reply is recorded; add --resume to go on.")

    return report


def _plan_in_words(start: "Start") -> str:
    if start.label == "search":
        return "search"
    settings = start.settings
    effort = f"{settings.effort} effort, " if settings.effort else ""
    return f"{start.label} ({settings.strategy}, {effort}at most {settings.max_queries} queries)"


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


def _show_spend(result: "RunResult") -> None:
    from masksynth.evolution.report import cost_sources_in_words, spend_in_words

    summary = result.summary
    author = f"Found by {summary.found_by}. " if summary.found_by else ""
    replay = " (the stored run's; nothing was spent now)" if summary.replayed else ""
    output.say(f"\n{author}Cost: {spend_in_words(summary)}{replay}", style="bold")
    if summary.cost_sources:
        output.say(f"Dollars follow {cost_sources_in_words(summary.cost_sources)}.")
    output.say(f"Report: {result.folder / 'report.html'}")
    if summary.accepted:
        output.say(f"Mask:   {result.folder / 'mask.py'}, and in the cache for `masksynth solve`")


def _show_worst_case(spec: str, settings: dict[str, Any], as_json: bool) -> None:
    from masksynth.evolution.prompts import with_templates_read
    from masksynth.evolution.settings import resolve_settings
    from masksynth.experiments.worst_case import worst_run
    from masksynth.llm.prices import dollars
    from masksynth.masks.task import MaskTask
    from masksynth.specs import load_spec

    task = MaskTask(load_spec(spec))
    case = worst_run(task, resolve_settings(with_templates_read(settings, task.templates)))
    if as_json:
        output.json_line(vars(case))
    else:
        spend = f"{case.queries:,} queries, {case.tokens:,} tokens, cost {dollars(case.cost_usd)}"
        output.say(f"The worst case: {spend}. Nothing was sent.")
