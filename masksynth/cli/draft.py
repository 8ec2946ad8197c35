"""`masksynth draft`."""

import math
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from masksynth.cli import output
from masksynth.cli.options import (
    CarryOption,
    ColumnOption,
    DistanceMatrixOption,
    DurationMatrixOption,
    JsonOption,
    SpeedOption,
    VehiclesOption,
    headers_by_name,
)
from masksynth.cli.output import Status
from masksynth.cli.run_options import OutOption, ResumeOption, with_some_settings
from masksynth.cli.startup import heavy_imports

if TYPE_CHECKING:
    from masksynth.drafts.answers import Question
    from masksynth.drafts.runs import DraftResult
    from masksynth.evolution.log import Event

_SETTINGS = (
    *("templates", "max_tokens", "max_cost", "price", "temperature", "effort", "extra_body"),
    *("reply_tokens", "reply_parameter", "timeout", "retries", "concurrency", "key_variable"),
)
_UNKNOWN = {"?", "i don't know", "i dont know", "don't know", "dont know", "idk", "skip"}
_ADD = {"a", "add"}
_INTRODUCTION = (
    "The plans below are made up, and keep all the built-in rules. Judge each by your rule alone."
)


@with_some_settings(_SETTINGS)
def command(
    description: Annotated[str, typer.Argument(metavar="SENTENCES", help="The rule, in words.")],
    llm: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL",
            help="openai:NAME[@BASE_URL], anthropic:NAME or replay:DIR.  [default: $MASKSYNTH_LLM]",
        ),
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="VARIANT", help="The problem that the rule adds to.")
    ] = None,
    like: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="An instance or a sheet. No row goes to the model."),
    ] = None,
    vehicles: VehiclesOption = None,
    out: OutOption = None,
    answers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A questions.yaml that you have filled in.")
    ] = None,
    resume: ResumeOption = False,
    seed: Annotated[
        int | None,
        typer.Option(min=0, max=2**31 - 1, metavar="N", help="Seeds the plans.  [default: 0]"),
    ] = None,
    speed: SpeedOption = None,
    distance_matrix: DistanceMatrixOption = None,
    duration_matrix: DurationMatrixOption = None,
    column: ColumnOption = None,
    carry: CarryOption = None,
    as_json: JsonOption = False,
    max_queries: Annotated[
        int | None, typer.Option(metavar="N", help="The budget of queries.  [default: 12]")
    ] = None,
    **settings: Any,
) -> None:
    """Turn a rule in words into a spec, with a checker that you have confirmed.

    A model writes several checkers, and you are asked about small plans on which they differ.

    Examples:
      masksynth draft "At most 8 stops on a route." --base cvrp --llm anthropic:NAME --out short
      masksynth draft "A pallet needs a tail lift." --like orders.csv --vehicles fleet.csv
    """
    from masksynth.sandbox import preload

    preload()
    with heavy_imports():
        from masksynth.drafts.runs import draft

    settings |= {k: v for k, v in {"llm": llm, "max_queries": max_queries}.items() if v is not None}
    terminal = _Terminal() if sys.stdin and sys.stdin.isatty() else None
    result = draft(
        description,
        base=base,
        like=like,
        vehicles=vehicles,
        answer=terminal.answer if terminal else None,
        charge=terminal.charge if terminal else None,
        answers=answers,
        out=out,
        resume=resume,
        seed=seed,
        speed=speed,
        distance_matrix=distance_matrix,
        duration_matrix=duration_matrix,
        columns=headers_by_name(column),
        carry=carry,
        on_event=_report,
        **settings,
    )
    for note in result.notes:
        output.note(f"note: {note}", style="yellow")
    if as_json:
        output.json_line(_record(result))
    else:
        _show(result, like)
    raise typer.Exit(Status.SUCCESS if result.settled else Status.NEGATIVE)


class _Terminal:
    """Questions go to stderr, so that they are seen wherever the result goes."""

    def __init__(self) -> None:
        self._asked = 0

    def answer(self, question: "Question") -> bool | str | None:
        from masksynth.drafts.dialogue import YES_OR_NO

        self._put(question)
        while True:
            word = _typed("[y]es, [n]o, [?] I don't know, or [a]dd a sentence: ").lower()
            if word in YES_OR_NO or word in _UNKNOWN:
                return YES_OR_NO.get(word)
            if word in _ADD and (sentence := _typed("The sentence: ")):
                return sentence

    def charge(self, question: "Question") -> float | str | None:
        self._put(question)
        while True:
            word = _typed("A number, [?] I don't know, or [a]dd a sentence: ").lower()
            if word in _UNKNOWN:
                return None
            if word in _ADD and (sentence := _typed("The sentence: ")):
                return sentence
            try:
                if math.isfinite(amount := float(word.strip("£$€ "))):
                    return amount
            except ValueError:
                continue

    def _put(self, question: "Question") -> None:
        if not self._asked:
            output.note(f"\n{_INTRODUCTION}")
        self._asked += 1
        asked, _, plan = question.text.partition("\n")
        output.note(f"\nQuestion {self._asked}. {asked}", style="bold")
        output.note(plan)


def _typed(prompt: str) -> str:
    print(prompt, end="", file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):  # Ctrl-D
        raise KeyboardInterrupt
    return line.strip()


def _report(event: "Event") -> None:
    if event.event == "start":
        output.note_missing_protections()
        output.note(f"Drafting with {event.label} (at most {event.settings.max_queries} queries)")
    elif event.event == "attempt" and event.then == "retried":
        output.note(f"query {event.query}: {event.error}; trying again", style="yellow")
    elif event.event == "remark" and event.outcome != "duplicate":
        output.note(f"  {event.outcome.replace('_', ' ')}: {event.detail}", style="dim")
    elif event.event == "candidate" and not event.verdict.accepted:
        fault = event.verdict.counterexample
        words = f"{event.verdict.verdict}: {fault}" if fault else event.idea or "it runs"
        output.note(f"candidate {event.number}, from query {event.query}: {words}", style="dim")
    elif event.event == "end" and event.stop == "interrupted":
        output.note("\nStopped. Every reply and answer is kept; add --resume to go on.")


def _record(result: "DraftResult") -> dict[str, Any]:
    questions = [
        {"text": each.text, "allowed": each.allowed, "cost": each.cost} for each in result.questions
    ]
    return result.summary.model_dump() | {
        "settled": result.settled,
        "spec": result.spec and str(result.spec),
        "folder": str(result.folder),
        "reason": result.reason,
        "questions": questions,
    }


def _show(result: "DraftResult", like: Path | None) -> None:
    from masksynth._util.text import counted
    from masksynth.evolution.report import spend_in_words

    summary = result.summary
    if result.spec is None or result.code is None:
        output.say(f"\nNot settled: {result.reason}.", style="bold red")
        if summary.stop.startswith("max_"):
            option = summary.stop.replace("_", "-")
            output.say(f"To go on, add a larger --{option} and: --resume --out {result.folder}")
    else:
        given = sum((each.allowed, each.cost) != (None, None) for each in result.questions)
        how = f"by {counted(given, 'answer')}" if given else "since the drafts agree, unconfirmed"
        output.say(f"\nSettled {how}.\n", style="bold green")
        output.code(result.code)
        words = ["solve", str(like), *result.options, "--spec"] if like else ["run"]
        output.say(f"\nSpec: {result.spec}")
        output.say(f"Next: masksynth {shlex.join([*words, str(result.spec)])}")
    replay = " (the stored run's; nothing was spent now)" if summary.replayed else ""
    output.say(f"Cost: {spend_in_words(summary)}{replay}")
