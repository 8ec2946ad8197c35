"""What the commands that ask a model print about a run."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from masksynth.cli import output

if TYPE_CHECKING:
    from masksynth.evolution.log import Event, Start
    from masksynth.evolution.summary import Summary
    from masksynth.evolution.task import Task

NO_LLM = (
    "No LLM was used: {}. To use one, add --llm openai:gpt-4o-mini, --llm anthropic:NAME or "
    "--llm openai:NAME@BASE_URL, or set MASKSYNTH_LLM."
)


def reporter(
    update: Callable[[str], None], in_words: Callable[[Any], str]
) -> Callable[["Event"], None]:
    def report(event: "Event") -> None:
        from masksynth.llm.prices import dollars

        if event.event == "start":
            if event.label != "search":
                output.note_missing_protections()
            output.note(
                f"Synthesising a {event.task} for {event.spec} with {_plan_in_words(event)}"
            )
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
            detail = "" if "\n" in event.detail else event.detail  # code is for the report
            output.note(f"  {event.outcome}: {detail}".removesuffix(": "), style="dim")
        elif event.event == "candidate":
            line = f"  candidate {event.number}, by {event.found_by}: {in_words(event.verdict)}"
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


def show_spend(summary: "Summary", folder: Path) -> None:
    from masksynth.evolution.report import cost_sources_in_words, spend_in_words

    author = f"Found by {summary.found_by}. " if summary.found_by else ""
    replay = " (the stored run's; nothing was spent now)" if summary.replayed else ""
    output.say(f"\n{author}Cost: {spend_in_words(summary)}{replay}", style="bold")
    if summary.cost_sources:
        output.say(f"Dollars follow {cost_sources_in_words(summary.cost_sources)}.")
    output.say(f"Report: {folder / 'report.html'}")


def show_worst_case(task: "Task", settings: dict[str, Any], as_json: bool) -> None:
    from masksynth.evolution.prompts import with_templates_read
    from masksynth.evolution.settings import resolve_settings
    from masksynth.experiments.worst_case import worst_run
    from masksynth.llm.prices import dollars

    given = with_templates_read(settings, task.templates)
    case = worst_run(task, resolve_settings(given, defaults=task.defaults))
    if as_json:
        output.json_line(vars(case))
    else:
        spend = f"{case.queries:,} queries, {case.tokens:,} tokens, cost {dollars(case.cost_usd)}"
        output.say(f"The worst case: {spend}. Nothing was sent.")
