"""`masksynth compare`."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from masksynth._util.text import counted
from masksynth.cli import output
from masksynth.cli.options import Device, JsonOption
from masksynth.cli.output import Status
from masksynth.cli.run_options import OutOption, ResumeOption, with_settings
from masksynth.errors import ProviderError
from masksynth.evolution.registry import STRATEGIES

if TYPE_CHECKING:
    from masksynth.evolution.summary import Summary
    from masksynth.experiments.plan import ComparisonPlan
    from masksynth.experiments.results import ComparisonResult


def _option(metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False, **more)


@with_settings
def command(
    experiment: Annotated[
        Path | None, typer.Argument(metavar="[EXPERIMENT]", help="YAML with settings per model.")
    ] = None,
    llm: Annotated[list[str] | None, _option("MODEL", "A model; give one or more.")] = None,
    spec: Annotated[
        list[str] | None, _option("NAME|FILE", "One or more.  [default: the 11 training problems]")
    ] = None,
    task: Annotated[
        str | None, _option("mask|guide", "What the models write.  [default: mask]")
    ] = None,
    strategy: Annotated[
        list[str] | None,
        _option("|".join(STRATEGIES), "One or more, or a plug-in.  [default: the task's]"),
    ] = None,
    suite: Annotated[bool, typer.Option("--suite", help="Run the benchmark suite.")] = False,
    suite_seed: Annotated[int | None, _option("N", "Draws its tasks.  [default: 0]")] = None,
    level: Annotated[
        list[int] | None, _option("N", "One or more, of 1 to 5.  [default: 1 to 4; guides 1 to 3]")
    ] = None,
    tasks: Annotated[int | None, _option("N", "Tasks of each level.  [default: all]")] = None,
    seeds: Annotated[int | None, _option("N", "Runs per model and spec.  [default: 5]")] = None,
    out: OutOption = None,
    resume: ResumeOption = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the worst-case spend, and send nothing.")
    ] = False,
    max_total_cost: Annotated[float | None, _option("USD", "Dollars for all runs.")] = None,
    max_total_tokens: Annotated[int | None, _option("N", "Tokens for all runs.")] = None,
    max_total_queries: Annotated[int | None, _option("N", "Queries for all runs.")] = None,
    jobs: Annotated[int | None, _option("N", "Runs at once.  [default: 4]", min=1)] = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on this Dask cluster.")] = None,
    device: Annotated[
        Device | None,
        _option(
            "auto|cpu|cuda", "Where tensors are computed.  [default: auto]", case_sensitive=False
        ),
    ] = None,
    as_json: JsonOption = False,
    **settings: Any,
) -> None:
    """Compare models by their masks or guides, against queries, tokens and cost.

    Every model is judged on the same instances, without repair unless --repair is given.

    Examples:
      masksynth compare --llm openai:gpt-3.5-turbo --llm openai:gpt-4o-mini --dry-run
      masksynth compare --llm openai:gpt-4o-mini --llm search --spec cvrp --out runs/first
      masksynth compare --suite --llm openai:gpt-4o-mini --llm random --seeds 1 --max-queries 4
      masksynth compare --task guide --suite --tasks 2 --llm openai:gpt-4o-mini --llm search
      masksynth compare --out runs/first --resume --seeds 10 --max-total-cost 2
      masksynth compare experiment.yaml --scheduler tcp://10.0.0.5:8786
    """
    from masksynth.sandbox import preload

    preload()
    from masksynth.experiments.api import compare_models, plan_comparison

    given = {
        "strategy": (strategy[0] if len(strategy) == 1 else strategy) if strategy else None,
        "task": task,
        "out": out,
        "resume": resume or None,
        "jobs": jobs,
        "scheduler": scheduler,
        "device": device and device.value,
        "suite": suite or None,
        "suite_seed": suite_seed,
        "level": level or None,
        "tasks": tasks,
        "seeds": seeds,
        "max_total_cost": max_total_cost,
        "max_total_tokens": max_total_tokens,
        "max_total_queries": max_total_queries,
    }
    settings |= {name: value for name, value in given.items() if value is not None}
    if dry_run:
        plan = plan_comparison(llm or (), spec or (), experiment, settings)
        _show_worst_case(plan, as_json)
        return
    logging.getLogger("distributed.client").disabled = True  # it logs tracebacks for a lost link
    with output.progress("Preparing") as update:
        progress = _Progress(update, as_json, judges_here=not scheduler)
        try:
            comparison = compare_models(
                llm or (),
                spec or (),
                experiment=experiment,
                on_plan=progress.begin,
                on_run=progress.add,
                **settings,
            )
        except KeyboardInterrupt:
            if progress.folder:
                output.note(f"Interrupted. To go on, add: --resume --out {progress.folder}")
            raise
    if not as_json:
        _show_tables(comparison)
    _conclude(comparison)


class _Progress:
    """Says on stderr how far the comparison has come."""

    def __init__(self, update: Callable[[str], None], as_json: bool, judges_here: bool) -> None:
        self._judges_here = judges_here  # a cluster's workers warn of their own sandboxes
        self._names: dict[str, str] = {}
        self._task = ""
        self.folder: Path | None = None
        self._update = update
        self._as_json = as_json
        self._planned = self._done = 0

    def begin(self, plan: "ComparisonPlan", folder: Path) -> None:
        self.folder, self._planned = folder, len(list(plan.slots()))
        self._names, self._task = plan.names, plan.task
        if self._judges_here and any(each.settings.llm != "search" for each in plan.contenders):
            output.note_missing_protections()
        sizes = [(len(plan.contenders), "model"), (len(plan.specs), "spec"), (plan.seeds, "seed")]
        output.note(f"{' × '.join(counted(*size) for size in sizes)}, in {folder}")
        if plan.suite:
            output.note(f"Suite version {plan.suite.version}, seed {plan.suite.seed}")
        self._update(f"0 of {self._planned} runs")

    def add(self, run: "Summary") -> None:
        from masksynth.evolution.report import spend_in_words
        from masksynth.experiments.measures import SUCCESS, measure_of

        self._done += 1
        self._update(f"{self._done} of {self._planned} runs")
        measure = measure_of(self._task, run.level)
        ending = measure.in_words(run)
        if not run.accepted:
            ending = run.stop if measure is SUCCESS else f"{run.stop}, {ending}"
        output.note(
            f"[{self._done}/{self._planned}] {self._names[run.llm]}, {run.spec}, seed {run.seed}: "
            f"{ending}; {spend_in_words(run)}"
        )
        if self._as_json:
            output.json_line(run.model_dump())


def _show_tables(comparison: "ComparisonResult[Any]") -> None:
    from masksynth.experiments.tables import tables_of

    # The suite has too many tasks for a terminal, so its families stand in for them.
    is_listed = len(comparison.plan.specs) > 1 and not all(run.family for run in comparison.runs)
    tables = tables_of(comparison)
    # What matters most comes last, where it stays in sight.
    for table in tables.by_spec * is_listed + tables.others + tables.scores + tables.rankings:
        output.titled(table)
    output.say(f"\nreport.html, tables.tex, figures/ and the CSV files are in {comparison.folder}")


def _conclude(comparison: "ComparisonResult[Any]") -> None:
    """End with a failing status if the comparison was cut short. Finding no mask is a result."""
    go_on = f"To go on, add: --resume --out {comparison.folder}"
    failed = ("provider_failed", "refused")
    errors = {run.llm: run.error for run in comparison.runs if run.stop in failed}
    if errors:
        raise ProviderError("\n".join([*(f"{llm}: {why}" for llm, why in errors.items()), go_on]))
    if any(run.stop == "total_budget" for run in comparison.runs):
        output.note(f"The comparison's budget is spent. {go_on}, and a larger one.")
        raise typer.Exit(Status.NEGATIVE)
    if any(run.stop in ("interrupted", "not_started") for run in comparison.runs):
        output.note(f"Some workers lost touch with this process. {go_on}")
        raise typer.Exit(Status.NEGATIVE)


def _show_worst_case(plan: "ComparisonPlan", as_json: bool) -> None:
    from masksynth.experiments.worst_case import worst_cases
    from masksynth.llm.prices import dollars

    cases = worst_cases(plan)
    if as_json:
        chosen = plan.suite
        suite = {"suite_version": chosen.version, "suite_seed": chosen.seed} if chosen else {}
        for label, case in cases:
            output.json_line({"llm": label, **vars(case), **suite})
        return
    output.say("The worst case: every run uses its whole budget. Nothing was sent.")
    names = plan.names
    rows = [
        [
            names[label] if label else "all",
            c.runs,
            f"{c.queries:,}",
            f"{c.tokens:,}",
            dollars(c.cost_usd),
        ]
        for label, c in cases
    ]
    output.table(["model", "runs", "queries", "tokens", "dollars"], rows)
