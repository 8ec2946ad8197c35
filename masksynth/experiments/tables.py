"""A comparison's tables."""

import itertools
import json
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.evolution.report import cost_sources_in_words
from masksynth.evolution.summary import total
from masksynth.experiments import cells, published, statistics
from masksynth.experiments.cells import Row, amount, ends
from masksynth.experiments.plan import ComparisonPlan
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.statistics import Interval, is_success
from masksynth.llm.prices import dollars
from masksynth.masks.results import MaskSummary


def overview_tables(comparison: ComparisonResult) -> list[Table]:
    """The tables over all specs, with a row for each model. The first two are about success."""
    plan = comparison.plan
    models = [Row(name, comparison.runs_of(label)) for label, name in plan.names.items()]
    tables = [
        _success(models),
        _success_at_k(models, [contender.settings.max_queries for contender in plan.contenders]),
        _how_asked(models),
        _lost(models),
        _spend(models),
        _tokens_by_kind(models),
        _spend_per_success(models),
        _prices(models),
        _dead_ends(models),
        *_papers_rule(models, plan),
        _outcomes(models),
        _differences(models),
    ]
    return [cells.with_estimates_explained(table) for table in tables if table.rows]


def tables_by_spec(comparison: ComparisonResult) -> list[Table]:
    """A table for each model with a row for each spec, beside the paper's figures if it has any."""
    specs = [spec.name for spec in comparison.plan.specs]
    is_published = any(spec.lower() in published.PAPER_FIGURES for spec in specs)
    is_graded = any(run.best_effort for run in comparison.runs)
    names, tables = comparison.plan.names, []
    for contender in comparison.plan.contenders:
        rows = [
            Row(spec, comparison.runs_of(contender.label, spec), of_one_spec=True) for spec in specs
        ]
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
        tables.append(cells.with_estimates_explained(table))
    return tables


def _spec_cells(row: Row) -> list[str]:
    t = row.totals
    return [
        row.name,
        f"{t.successes}/{t.runs}",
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


def _success(models: Sequence[Row]) -> Table:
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
    note = "A success is an accepted mask that the model itself wrote. "
    note += cells.interval_method(models[0].runs)
    return Table("Success", [*header, "hit budget", "gave up", "unfinished"], rows, note)


def _success_at_k(models: Sequence[Row], budgets: Sequence[int]) -> Table:
    ks = cells.shown_ks(budgets)
    rows = [
        [model.name, *model.success_at(ks, budget)]
        for model, budget in zip(models, budgets, strict=True)
    ]
    note = (
        "The share of all runs that succeeded within k queries. "
        f"{cells.interval_method(models[0].runs)} "
        "There is no figure beyond a model's budget of queries."
    )
    return Table("Success within k queries", ["model", *(f"success@{k}" for k in ks)], rows, note)


def _how_asked(models: Sequence[Row]) -> Table:
    """Shown only if some model is asked in a way of its own."""
    firsts = [(model.name, model.runs[0]) for model in models]
    rows = [
        [name, run.effort or NO_FIGURE, json.dumps(run.extra_body) if run.extra_body else NO_FIGURE]
        for name, run in firsts
        if any(other.effort or other.extra_body for _, other in firsts)
    ]
    note = "A model that is given no effort thinks as its server chooses, which may be not at all."
    return Table(
        "How each was asked", ["model", "effort", "extra body"], rows, note, text_columns=3
    )


def _lost(models: Sequence[Row]) -> Table:
    """Shown only if some request came to less than a whole reply."""
    counts = "queries", "cut_off", "refused", "charged_attempts", "attempt_tokens"
    runs = [run for model in models for run in model.runs]
    rows = [
        [
            model.name,
            *(amount(sum(getattr(run, count) for run in model.runs)) for count in counts),
            dollars(total(run.attempt_cost_usd for run in model.runs)),
        ]
        for model in models
        if any(run.cut_off or run.refused or run.charged_attempts for run in runs)
    ]
    header = ["model", "queries", "cut off", "refused", "broken attempts", "their tokens"]
    note = (
        "Totals over all runs. An attempt that timed out or broke off is charged its reported "
        "tokens or its worst case. Other tables include its dollars, and not its tokens."
    )
    return Table("Cut off, refused or broken", [*header, "their dollars"], rows, note)


def _spend(models: Sequence[Row]) -> Table:
    header = ["model"]
    for measure in ("queries", "tokens", "dollars", "seconds"):
        header += [f"mean {measure}", "median"]
    rows = [
        [
            model.name,
            *(amount(queries, 1) for queries in (t.mean_queries, t.median_queries)),
            *map(model.tokens, ["mean_tokens", "median_tokens"]),
            *map(dollars, [t.mean_cost_usd, t.median_cost_usd]),
            *(amount(seconds, 1) for seconds in (t.mean_seconds, t.median_seconds)),
        ]
        for model, t in ((model, model.totals) for model in models)
    ]
    return Table("Spend per run", header, rows, "Over all runs, failed ones too.")


def _tokens_by_kind(models: Sequence[Row]) -> Table:
    kinds = "input", "cached", "output", "reasoning"
    rows = [
        [model.name, *(amount(getattr(model.totals, f"mean_{kind}_tokens")) for kind in kinds)]
        for model in models
    ]
    note = "Means per run. Cached tokens are part of the input, and reasoning of the output."
    return Table("Tokens by kind", ["model", *kinds], rows, note)


def _dead_ends(models: Sequence[Row]) -> Table:
    rows = [[model.name, *model.graded()] for model in models if model.totals.graded_runs]
    return Table("Dead ends", ["model", *cells.GRADED_HEADER], rows, cells.GRADED_NOTE)


def _spend_per_success(models: Sequence[Row]) -> Table:
    rows = [[m.name, *m.per_success(), dollars(m.totals.total_cost_usd)] for m in models]
    note = "All that was spent, on failed runs too, over the number of successes."
    header = ["model", "queries", "tokens", "dollars", "dollars in all"]
    return Table("Spend per success", header, rows, note)


def _prices(models: Sequence[Row]) -> Table:
    rows = [
        [model.name, cost_sources_in_words(sources)]
        for model in models
        if (sources := [source for run in model.runs for source in run.cost_sources])
    ]
    return Table("Prices", ["model", "dollars follow"], rows, text_columns=2)


def _papers_rule(models: Sequence[Row], plan: ComparisonPlan) -> list[Table]:
    """Runs of the paper's own task get a table apart from those that cannot be compared with it."""
    specs = {spec.name.lower() for spec in plan.specs}
    if all(run.family for run in models[0].runs):
        return []
    groups: dict[bool, list[Row]] = {}
    for model, contender in zip(models, plan.contenders, strict=True):
        groups.setdefault(published.poses_papers_task(contender.settings), []).append(model)
    return [_beside_paper(group, specs, is_same) for is_same, group in groups.items()]


def _beside_paper(models: Sequence[Row], specs: set[str], is_same_task: bool) -> Table:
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


def _outcomes(models: Sequence[Row]) -> Table:
    counts = {
        model.name: sum((Counter(run.outcomes) for run in model.runs), Counter[str]())
        for model in models
    }
    outcomes = [outcome for outcome, _ in sum(counts.values(), Counter[str]()).most_common()]
    rows = [
        [name, *(str(count[outcome]) for outcome in outcomes)] for name, count in counts.items()
    ]
    note = "The judge's verdicts, and what became of replies that gave no new candidate."
    return Table("Outcomes", ["model", *outcomes], rows if outcomes else [], note)


def _differences(models: Sequence[Row]) -> Table:
    rows = []
    for one, other in itertools.combinations(models, 2):
        pairs = [
            pair
            for pair in zip(one.estimated_runs, other.estimated_runs, strict=True)
            if not any(map(statistics.is_unfinished, pair))
        ]
        figures = [NO_FIGURE] * 4
        if pairs:
            figures = [
                _success_difference(pairs),
                _mean_difference(pairs, "queries", 1),
                _mean_difference(pairs, "tokens", 0) + (one.mark or other.mark),
                _mean_difference(pairs, "cost_usd", 4),
            ]
        rows.append([one.name, other.name, str(len(pairs)), *figures])
    how, units = ": conservative exact ones for success, and Student's for the rest, which", "pairs"
    if statistics.has_families(models[0].runs):
        how, units = " that resample whole families. Those of spend", "families"
    note = (
        f"Means over finished runs paired by spec and seed, with 95% intervals{how} need "
        f"{statistics.FEWEST_PAIRS} {units} that do not all differ by the same amount."
    )
    header = ["model", "minus", "pairs", "success (points)", "queries", "tokens", "dollars"]
    return Table("Differences", header, rows, note, text_columns=2)


def _success_difference(pairs: Sequence[tuple[MaskSummary, MaskSummary]]) -> str:
    runs = [one for one, _ in pairs]
    outcomes = [is_success(one) - is_success(other) for one, other in pairs]
    wins, losses = outcomes.count(1), outcomes.count(-1)
    if statistics.has_families(runs):
        low, high = statistics.family_interval(runs, outcomes, extremes=(-1, 1))
    else:
        low, high = statistics.success_difference_interval(wins, losses, len(pairs))
    return _with_interval(100 * (wins - losses) / len(pairs), (100 * low, 100 * high), 0)


def _mean_difference(
    pairs: Sequence[tuple[MaskSummary, MaskSummary]], measure: str, decimals: int
) -> str:
    first, second = ([getattr(run, measure) for run in runs] for runs in zip(*pairs, strict=True))
    if None in first + second:
        return "unknown"
    mean, runs = fmean(first) - fmean(second), [one for one, _ in pairs]
    if statistics.has_families(runs):
        differences = [one - other for one, other in zip(first, second, strict=True)]
        interval = statistics.family_difference_interval(runs, differences)
    else:
        interval = statistics.mean_difference_interval(first, second)
    if interval:
        return _with_interval(mean, interval, decimals)
    why = "too few" if statistics.independent_units(runs) < statistics.FEWEST_PAIRS else "no spread"
    return f"{mean:+z,.{decimals}f} ({why})"


def _with_interval(mean: float, interval: Interval, decimals: int) -> str:
    low, high = ends(interval, "{:+z,.{}f}", decimals)
    return f"{mean:+z,.{len(low.partition('.')[2])}f} [{low}, {high}]"
