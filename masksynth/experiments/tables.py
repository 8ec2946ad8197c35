"""A comparison's tables."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.experiments.published import PAPER_FIGURES, PAPER_MEANS, PAPER_MODELS
from masksynth.experiments.results import Comparison
from masksynth.experiments.statistics import Totals, is_success, paired_bootstrap, totals
from masksynth.llm.prices import dollars
from masksynth.synthesis.records.summary import Summary


def overview_tables(comparison: Comparison) -> list[Table]:
    by_model = {c.label: comparison.runs_of(c.label) for c in comparison.plan.contenders}
    figures = {label: totals(runs) for label, runs in by_model.items()}
    tables = [
        _success(figures),
        _spend(figures),
        _spend_per_success(figures),
        _papers_rule(figures, [spec.name for spec in comparison.plan.specs]),
        _failures(by_model),
        _differences(by_model),
    ]
    return [table for table in tables if table.rows]


def tables_by_spec(comparison: Comparison) -> list[Table]:
    """One for each model: the paper's Tables 9 and 10, with the paper's figures beside ours."""
    names = [spec.name for spec in comparison.plan.specs]
    published = PAPER_MODELS if any(name.lower() in PAPER_FIGURES for name in names) else ()
    header = ["spec", "success", "by repair", "hit budget", "queries", "tokens", "seconds"]
    header += ["first valid", "queries / tokens", *(f"paper: {model}" for model in published)]
    tables = []
    for contender in comparison.plan.contenders:
        rows = []
        for name in names:
            t = totals(comparison.runs_of(contender.label, name))
            papers = PAPER_FIGURES.get(name.lower())
            rows.append(
                [
                    name,
                    f"{t.successes}/{t.runs}",
                    str(t.found_by_repair),
                    str(t.hit_budget),
                    _number(t.mean_queries, 1),
                    _number(t.mean_tokens),
                    _number(t.mean_seconds, 1),
                    f"{t.first_valid_runs}/{t.runs}",
                    " / ".join(_first_valid(t)) if t.first_valid_runs else NO_FIGURE,
                    *(
                        [f"{q} / {n:,}" for q, n in papers]
                        if papers
                        else [NO_FIGURE] * len(published)
                    ),
                ]
            )
        note = "Means over all seeds; then, by the paper's rule, over those with a 100%-valid mask."
        tables.append(Table(f"By spec: {contender.label}", header, rows, note))
    return tables


def _success(figures: dict[str, Totals]) -> Table:
    header = ["model", "success", "rate", "95% interval", "by llm", "by repair", "by search"]
    rows = [
        [
            label,
            f"{t.successes}/{t.runs}",
            f"{t.success_rate:.0%}",
            f"{t.success_low:.0%} to {t.success_high:.0%}",
            *map(str, [t.found_by_llm, t.found_by_repair, t.found_by_search]),
            *map(str, [t.hit_budget, t.gave_up, t.unfinished]),
        ]
        for label, t in figures.items()
    ]
    note = "A success is an accepted mask that the model itself wrote. The interval is Wilson's."
    return Table("Success", [*header, "hit budget", "gave up", "unfinished"], rows, note)


def _spend(figures: dict[str, Totals]) -> Table:
    header = ["model", "queries", "input", "cached", "output", "reasoning", "dollars", "seconds"]
    rows = [
        [
            label,
            _number(t.mean_queries, 1),
            *map(_number, [t.mean_input_tokens, t.mean_cached_tokens]),
            *map(_number, [t.mean_output_tokens, t.mean_reasoning_tokens]),
            dollars(t.mean_cost_usd),
            _number(t.mean_seconds, 1),
        ]
        for label, t in figures.items()
    ]
    note = "Means over all runs. Cached tokens are part of the input, reasoning of the output."
    return Table("Spend per run", header, rows, note)


def _spend_per_success(figures: dict[str, Totals]) -> Table:
    rows = []
    for label, t in figures.items():
        each = [
            _number(t.queries_per_success, 1),
            _number(t.tokens_per_success),
            dollars(t.cost_usd_per_success),
        ]
        rows.append([label, *(each if t.successes else [NO_FIGURE] * 3), dollars(t.total_cost_usd)])
    note = "All that was spent, on failed runs too, over the number of successes."
    header = ["model", "queries", "tokens", "dollars", "dollars in all"]
    return Table("Spend per success", header, rows, note)


def _papers_rule(figures: dict[str, Totals], specs: Sequence[str]) -> Table:
    rows = [
        [label, f"{t.first_valid_runs}/{t.runs}", *_first_valid(t)] for label, t in figures.items()
    ]
    for model, (queries, tokens) in zip(PAPER_MODELS, PAPER_MEANS, strict=True):
        rows.append([f"paper: {model}", "11/11", str(queries), f"{tokens:,}"])
    note = "Means over the runs that got there. Such a mask may still be too strict to be accepted."
    if {spec.lower() for spec in specs} != PAPER_FIGURES.keys():
        note += " The paper's are for its 11 training problems, not for this set of specs."
    title = "Up to the first 100%-valid mask (the paper's rule)"
    return Table(title, ["model", "runs", "queries", "tokens"], rows, note)


def _first_valid(t: Totals) -> list[str]:
    if not t.first_valid_runs:
        return [NO_FIGURE, NO_FIGURE]
    return [_number(t.first_valid_mean_queries, 1), _number(t.first_valid_mean_tokens)]


def _failures(by_model: dict[str, list[Summary]]) -> Table:
    counts = {
        label: sum((Counter(run.outcomes) for run in runs), Counter[str]())
        for label, runs in by_model.items()
    }
    outcomes = [outcome for outcome, _ in sum(counts.values(), Counter[str]()).most_common()]
    rows = [[label, *(str(count[name]) for name in outcomes)] for label, count in counts.items()]
    note = "The judge's verdicts, and what became of replies that gave no new candidate."
    return Table("Outcomes", ["model", *outcomes], rows if outcomes else [], note)


def _differences(by_model: dict[str, list[Summary]]) -> Table:
    measures: list[tuple[Callable[[Summary], float | None], str]] = [
        (lambda run: 100.0 * is_success(run), "+.0f"),
        (lambda run: run.queries, "+.1f"),
        (lambda run: run.tokens, "+,.0f"),
        (lambda run: run.cost_usd, "+.4f"),
    ]
    rows = [
        [one, other, *(_difference(by_model[one], by_model[other], *each) for each in measures)]
        for one, other in itertools.combinations(by_model, 2)
    ]
    note = "Means per run, with 95% bootstrap intervals over runs paired by spec and seed."
    header = ["model", "minus", "success (points)", "queries", "tokens", "dollars"]
    return Table("Differences", header, rows, note, text_columns=2)


def _difference(
    one: Sequence[Summary],
    other: Sequence[Summary],
    measure: Callable[[Summary], float | None],
    form: str,
) -> str:
    first, second = ([v for v in map(measure, runs) if v is not None] for runs in (one, other))
    if not len(first) == len(second) == len(one):
        return "unknown"
    mean, low, high = paired_bootstrap(first, second)
    # One pair resamples only itself, and its interval would claim certainty.
    return f"{mean:{form}} [{low:{form}}, {high:{form}}]" if len(one) > 1 else f"{mean:{form}}"


def _number(value: float | None, decimals: int = 0) -> str:
    return "unknown" if value is None else f"{value:,.{decimals}f}"
