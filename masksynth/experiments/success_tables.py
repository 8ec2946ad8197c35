"""The tables that only runs which succeed or fail have."""

import itertools
from collections.abc import Sequence

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.experiments import cells, published, statistics
from masksynth.experiments.cells import SuccessRow, amount, ends, suite_in_words
from masksynth.experiments.measures import SUCCESS
from masksynth.experiments.plan import ComparisonPlan
from masksynth.experiments.results import ComparisonResult
from masksynth.llm.prices import dollars
from masksynth.masks.results import MaskSummary

_PER_SUCCESS = ("queries per success", "tokens per success", "dollars per success")


def tables_by_model(comparison: ComparisonResult[MaskSummary]) -> list[Table]:
    """The tables over all specs."""
    plan = comparison.plan
    models = [SuccessRow(name, comparison.runs_of(label)) for label, name in plan.names.items()]
    own = [_success(models), _spend_per_success(models), _dead_ends(models)]
    return own + _papers_rule(models, plan)


def tables_by_level(comparison: ComparisonResult[MaskSummary]) -> list[Table]:
    """Success, and then spend, with a row for each level and model."""
    if not (suite := suite_in_words(comparison.runs)):
        return []
    ks = cells.shown_ks([each.settings.max_queries for each in comparison.plan.contenders])
    success, spend = [], []
    for level, contender in itertools.product(comparison.levels, comparison.plan.contenders):
        name = comparison.plan.names[contender.label]
        row = SuccessRow(name, comparison.runs_of(contender.label, level=level))
        sizes = len({run.spec for run in row.runs}), statistics.independent_units(row.runs)
        at_k = row.scores_at(SUCCESS, ks, contender.settings.max_queries)
        lead, won = [str(level), row.name], row.won
        success.append([*lead, *map(str, sizes), won, *at_k, str(row.totals.unfinished)])
        spend.append([*lead, won, *row.per_success(), *row.graded()])
    at = [f"success@{k}" for k in ks]
    return [
        Table(
            f"Success by level ({suite})",
            ["level", "model", "tasks", "families", "success", *at, "unfinished"],
            success,
            f"Shares of all runs, unfinished ones too. {SUCCESS.interval_method(comparison.runs)}",
            text_columns=2,
        ),
        Table(
            f"Spend and dead ends by level ({suite})",
            ["level", "model", "success", *_PER_SUCCESS, *cells.GRADED_HEADER],
            spend,
            f"{cells.PER_SUCCESS_NOTE} {cells.GRADED_NOTE}",
            text_columns=2,
        ),
    ]


def tables_by_family(comparison: ComparisonResult[MaskSummary]) -> list[Table]:
    """A table for each model, with a row for each family."""
    if not (suite := suite_in_words(comparison.runs)):
        return []
    note = f"One family is too few for an interval. {cells.PER_SUCCESS_NOTE} {cells.GRADED_NOTE}"
    tables = []
    for contender in comparison.plan.contenders:
        budget = contender.settings.max_queries
        ks, rows = cells.shown_ks([budget]), []
        for (level, family), runs in comparison.by_family(contender.label).items():
            row = SuccessRow(family, runs)
            at_k = row.scores_at(SUCCESS, ks, budget, intervals=False)
            rows.append([str(level), family, row.won, *at_k, *row.per_success(), *row.graded()])
        header = ["level", "family", "success", *(f"success@{k}" for k in ks), *_PER_SUCCESS]
        title = f"By family: {comparison.plan.names[contender.label]} ({suite})"
        tables.append(Table(title, [*header, *cells.GRADED_HEADER], rows, note, text_columns=2))
    return tables


def tables_by_spec(comparison: ComparisonResult[MaskSummary]) -> list[Table]:
    """A table for each model with a row for each spec, beside the paper's figures if it has any."""
    specs = [spec.name for spec in comparison.plan.specs]
    is_published = any(spec.lower() in published.PAPER_FIGURES for spec in specs)
    is_graded = any(run.best_effort for run in comparison.runs)
    names, tables = comparison.plan.names, []
    for contender in comparison.plan.contenders:
        rows = [SuccessRow(spec, comparison.runs_of(contender.label, spec)) for spec in specs]
        header = ["spec", "success", "by repair", "hit budget", "queries", "median", "tokens"]
        header += ["median", "seconds", "first valid", "queries / tokens"]
        lines = [_spec_cells(row) for row in rows]
        notes = ["Means and medians over all seeds; then means up to the first 100%-valid mask."]
        if is_graded:
            header += cells.GRADED_HEADER
            lines = [line + row.graded() for line, row in zip(lines, rows, strict=True)]
            notes.append(cells.GRADED_NOTE)
        if is_published:
            is_same = published.poses_papers_task(contender.settings)
            mark = published.SAME_TASK_MARK if is_same else published.PAPER_PROMPT_MARK
            header += [f"paper: {model} ({mark})" for model in published.PAPER_MODELS]
            lines = [line + _papers_cells(spec) for line, spec in zip(lines, specs, strict=True)]
            notes.append(published.SAME_TASK_NOTE if is_same else published.PAPER_PROMPT_CAVEAT)
        table = Table(f"By spec: {names[contender.label]}", header, lines, " ".join(notes))
        tables.append(table)
    return tables


def _spec_cells(row: SuccessRow) -> list[str]:
    t = row.totals
    return [
        row.name,
        row.won,
        *map(str, [t.found_by_repair, t.hit_budget]),
        *(amount(queries, 1) for queries in (t.mean_queries, t.median_queries)),
        *map(row.tokens, ["mean_tokens", "median_tokens"]),
        amount(t.mean_seconds, 1),
        f"{t.first_valid_runs}/{t.runs}",
        " / ".join(row.until_valid("mean")) if t.first_valid_runs else NO_FIGURE,
    ]


def _papers_cells(spec: str) -> list[str]:
    if figures := published.PAPER_FIGURES.get(spec.lower()):
        return [f"{queries} / {tokens:,}" for queries, tokens in figures]
    return [NO_FIGURE] * len(published.PAPER_MODELS)


def _success(models: Sequence[SuccessRow]) -> Table:
    header = ["model", "success", "rate", "95% interval", "by llm", "by repair", "by search"]
    rows = [
        [
            name,
            f"{t.successes}/{t.runs}",
            f"{t.success_rate:.0%}",
            " to ".join(ends((t.success_low, t.success_high), "{:.{}%}", 0)),
            *map(str, [t.found_by_llm, t.found_by_repair, t.found_by_search]),
            *map(str, [t.hit_budget, t.gave_up, t.unfinished]),
        ]
        for name, t in ((model.name, model.totals) for model in models)
    ]
    note = f"{SUCCESS.note} {SUCCESS.interval_method(models[0].runs)}"
    return Table("Success", [*header, "hit budget", "gave up", "unfinished"], rows, note)


def _dead_ends(models: Sequence[SuccessRow]) -> Table:
    rows = [[model.name, *model.graded()] for model in models if model.totals.graded_runs]
    return Table("Dead ends", ["model", *cells.GRADED_HEADER], rows, cells.GRADED_NOTE)


def _spend_per_success(models: Sequence[SuccessRow]) -> Table:
    rows = [[m.name, *m.per_success(), dollars(m.totals.total_cost_usd)] for m in models]
    note = "All that was spent, on failed runs too, over the number of successes."
    header = ["model", "queries", "tokens", "dollars", "dollars in all"]
    return Table("Spend per success", header, rows, note)


def _papers_rule(models: Sequence[SuccessRow], plan: ComparisonPlan) -> list[Table]:
    """Runs of the paper's own task get a table apart from those that cannot be compared with it."""
    specs = {spec.name.lower() for spec in plan.specs}
    if all(run.family for run in models[0].runs):
        return []
    groups: dict[bool, list[SuccessRow]] = {}
    for model, contender in zip(models, plan.contenders, strict=True):
        groups.setdefault(published.poses_papers_task(contender.settings), []).append(model)
    return [_beside_paper(group, specs, is_same) for is_same, group in groups.items()]


def _beside_paper(models: Sequence[SuccessRow], specs: set[str], is_same_task: bool) -> Table:
    rows = [
        [
            model.name,
            f"{model.totals.first_valid_runs}/{model.totals.runs}",
            *model.until_valid("mean"),
            *model.until_valid("median"),
            "plain prompt" if is_same_task else "our prompt",
        ]
        for model in models
    ]
    mark = published.SAME_TASK_MARK if is_same_task else published.PAPER_PROMPT_MARK
    for name, (queries, tokens) in zip(published.PAPER_MODELS, published.PAPER_MEANS, strict=True):
        figures = ["11/11", str(queries), f"{tokens:,}", NO_FIGURE, NO_FIGURE]
        rows.append([f"paper: {name}", *figures, mark])
    note = "Over the runs that got there. Such a mask may still be too strict to be accepted. "
    note += published.SAME_TASK_NOTE if is_same_task else published.PAPER_PROMPT_CAVEAT
    if specs != published.PAPER_FIGURES.keys():
        note += " The paper's means are for its 11 training problems, not for this set of specs."
    header = ["model", "runs", "mean queries", "mean tokens", "median queries", "median tokens"]
    kind = "rule, on the paper's task" if is_same_task else "rule"
    title = f"Up to the first 100%-valid mask (the paper's {kind})"
    return Table(title, [*header, "asked with"], rows, note)
