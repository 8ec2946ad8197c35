"""A comparison's tables."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.experiments import published, statistics
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.statistics import Interval, is_success, totals
from masksynth.llm.prices import dollars
from masksynth.synthesis.records.summary import Summary
from masksynth.synthesis.report.phrases import cost_sources_in_words

_USUAL_K = (1, 2, 5, 10, 20, 50, 100)
_ESTIMATE = " (est.)"
_ESTIMATE_NOTE = "(est.) marks estimates from the length of the text, where no tokens were counted."


class _Row:
    """The runs behind one row, with their totals."""

    def __init__(self, name: str, runs: Sequence[Summary]) -> None:
        self.name, self.runs = name, runs
        self.totals = totals(runs)
        self.mark = _ESTIMATE if statistics.has_estimates(runs) else ""
        self.estimated_runs = [statistics.with_estimates(run) for run in runs]
        self._estimated = totals(self.estimated_runs) if self.mark else self.totals

    def tokens(self, figure: str) -> str:
        """One of the totals of tokens, or where that is unknown its estimate, marked as one."""
        counted, estimated = getattr(self.totals, figure), getattr(self._estimated, figure)
        if counted is None and estimated is not None:
            return _number(estimated) + _ESTIMATE
        return _number(counted)

    def until_valid(self, average: str) -> list[str]:
        """The "mean" or "median" queries and tokens up to the first 100%-valid mask."""
        if not self.totals.first_valid_runs:
            return [NO_FIGURE, NO_FIGURE]
        queries = getattr(self.totals, f"first_valid_{average}_queries")
        return [_number(queries, 1), self.tokens(f"first_valid_{average}_tokens")]


def overview_tables(comparison: ComparisonResult) -> list[Table]:
    """The tables over all specs, with a row for each model. The first two are about success."""
    plan = comparison.plan
    models = [_Row(name, comparison.runs_of(label)) for label, name in plan.names.items()]
    tables = [
        _success(models),
        _success_at_k(models, [contender.settings.max_queries for contender in plan.contenders]),
        _spend(models),
        _tokens_by_kind(models),
        _spend_per_success(models),
        _prices(models),
        _papers_rule(models, [spec.name for spec in plan.specs]),
        _outcomes(models),
        _differences(models),
    ]
    return [_with_estimates_explained(table) for table in tables if table.rows]


def tables_by_spec(comparison: ComparisonResult) -> list[Table]:
    """A table for each model with a row for each spec, beside the paper's figures if it has any."""
    specs = [spec.name for spec in comparison.plan.specs]
    header = ["spec", "success", "by repair", "hit budget", "queries", "median", "tokens", "median"]
    header += ["seconds", "first valid", "queries / tokens"]
    note = "Means and medians over all seeds; then means up to the first 100%-valid mask."
    is_published = any(spec.lower() in published.PAPER_FIGURES for spec in specs)
    if is_published:
        header += [f"paper: {m} ({published.PAPER_PROMPT_MARK})" for m in published.PAPER_MODELS]
        note += f" {published.PAPER_PROMPT_CAVEAT}"
    tables = []
    for label, name in comparison.plan.names.items():
        rows = [
            _spec_cells(_Row(spec, comparison.runs_of(label, spec)))
            + (_papers_cells(spec) if is_published else [])
            for spec in specs
        ]
        tables.append(_with_estimates_explained(Table(f"By spec: {name}", header, rows, note)))
    return tables


def _spec_cells(row: _Row) -> list[str]:
    t = row.totals
    return [
        row.name,
        f"{t.successes}/{t.runs}",
        *map(str, [t.found_by_repair, t.hit_budget]),
        *(_number(queries, 1) for queries in (t.mean_queries, t.median_queries)),
        *map(row.tokens, ["mean_tokens", "median_tokens"]),
        _number(t.mean_seconds, 1),
        f"{t.first_valid_runs}/{t.runs}",
        " / ".join(row.until_valid("mean")) if t.first_valid_runs else NO_FIGURE,
    ]


def _papers_cells(spec: str) -> list[str]:
    if figures := published.PAPER_FIGURES.get(spec.lower()):
        return [f"{queries} / {tokens:,}" for queries, tokens in figures]
    return [NO_FIGURE] * len(published.PAPER_MODELS)


def _success(models: Sequence[_Row]) -> Table:
    header = ["model", "success", "rate", "95% interval", "by llm", "by repair", "by search"]
    rows = [
        [
            name,
            f"{t.successes}/{t.runs}",
            f"{t.success_rate:.0%}",
            " to ".join(_ends((t.success_low, t.success_high), "{:.{}%}", 0)),
            *map(str, [t.found_by_llm, t.found_by_repair, t.found_by_search]),
            *map(str, [t.hit_budget, t.gave_up, t.unfinished]),
        ]
        for name, t in ((model.name, model.totals) for model in models)
    ]
    note = "A success is an accepted mask that the model itself wrote. The interval is Wilson's."
    return Table("Success", [*header, "hit budget", "gave up", "unfinished"], rows, note)


def _success_at_k(models: Sequence[_Row], budgets: Sequence[int]) -> Table:
    def cell(model: _Row, k: int) -> str:
        successes, runs = statistics.successes_within(model.runs, k), len(model.runs)
        low, high = _ends(statistics.wilson(successes, runs), "{:.{}%}", 0)
        return f"{successes / runs:.0%} [{low}, {high}]"

    ks = sorted({k for k in _USUAL_K if k < max(budgets)} | set(budgets))
    rows = [
        [model.name, *(cell(model, k) if k <= budget else NO_FIGURE for k in ks)]
        for model, budget in zip(models, budgets, strict=True)
    ]
    note = (
        "The share of all runs that succeeded within k queries, with its 95% Wilson interval. "
        "There is no figure beyond a model's budget of queries."
    )
    return Table("Success within k queries", ["model", *(f"success@{k}" for k in ks)], rows, note)


def _spend(models: Sequence[_Row]) -> Table:
    header = ["model"]
    for measure in ("queries", "tokens", "dollars", "seconds"):
        header += [f"mean {measure}", "median"]
    rows = [
        [
            model.name,
            *(_number(queries, 1) for queries in (t.mean_queries, t.median_queries)),
            *map(model.tokens, ["mean_tokens", "median_tokens"]),
            *map(dollars, [t.mean_cost_usd, t.median_cost_usd]),
            *(_number(seconds, 1) for seconds in (t.mean_seconds, t.median_seconds)),
        ]
        for model, t in ((model, model.totals) for model in models)
    ]
    return Table("Spend per run", header, rows, "Over all runs, failed ones too.")


def _tokens_by_kind(models: Sequence[_Row]) -> Table:
    kinds = "input", "cached", "output", "reasoning"
    rows = [
        [model.name, *(_number(getattr(model.totals, f"mean_{kind}_tokens")) for kind in kinds)]
        for model in models
    ]
    note = "Means per run. Cached tokens are part of the input, and reasoning of the output."
    return Table("Tokens by kind", ["model", *kinds], rows, note)


def _spend_per_success(models: Sequence[_Row]) -> Table:
    rows = []
    for model in models:
        t = model.totals
        each = [
            _number(t.queries_per_success, 1),
            model.tokens("tokens_per_success"),
            dollars(t.cost_usd_per_success),
        ]
        shown = each if t.successes else [NO_FIGURE] * len(each)
        rows.append([model.name, *shown, dollars(t.total_cost_usd)])
    note = "All that was spent, on failed runs too, over the number of successes."
    header = ["model", "queries", "tokens", "dollars", "dollars in all"]
    return Table("Spend per success", header, rows, note)


def _prices(models: Sequence[_Row]) -> Table:
    rows = [
        [model.name, cost_sources_in_words(sources)]
        for model in models
        if (sources := [source for run in model.runs for source in run.cost_sources])
    ]
    return Table("Prices", ["model", "dollars follow"], rows, text_columns=2)


def _papers_rule(models: Sequence[_Row], specs: Sequence[str]) -> Table:
    rows = [
        [
            model.name,
            f"{model.totals.first_valid_runs}/{model.totals.runs}",
            *model.until_valid("mean"),
            *model.until_valid("median"),
            "our prompt",
        ]
        for model in models
    ]
    for name, (queries, tokens) in zip(published.PAPER_MODELS, published.PAPER_MEANS, strict=True):
        figures = ["11/11", str(queries), f"{tokens:,}", NO_FIGURE, NO_FIGURE]
        rows.append([f"paper: {name}", *figures, published.PAPER_PROMPT_MARK])
    note = (
        "Over the runs that got there. Such a mask may still be too strict to be accepted. "
        + published.PAPER_PROMPT_CAVEAT
    )
    if {spec.lower() for spec in specs} != published.PAPER_FIGURES.keys():
        note += " The paper's are also for its 11 training problems, not for this set of specs."
    header = ["model", "runs", "mean queries", "mean tokens", "median queries", "median tokens"]
    title = "Up to the first 100%-valid mask (the paper's rule)"
    return Table(title, [*header, "asked with"], rows, note)


def _outcomes(models: Sequence[_Row]) -> Table:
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


def _differences(models: Sequence[_Row]) -> Table:
    rows = []
    for one, other in itertools.combinations(models, 2):
        pairs = [
            pair
            for pair in zip(one.estimated_runs, other.estimated_runs, strict=True)
            if not any(map(statistics.is_unfinished, pair))
        ]
        cells = [NO_FIGURE] * 4
        if pairs:
            cells = [
                _success_difference(pairs),
                _mean_difference(pairs, "queries", 1),
                _mean_difference(pairs, "tokens", 0) + (one.mark or other.mark),
                _mean_difference(pairs, "cost_usd", 4),
            ]
        rows.append([one.name, other.name, str(len(pairs)), *cells])
    note = (
        "Means over finished runs paired by spec and seed, with 95% intervals: conservative exact "
        f"ones for success, and Student's for the rest, which need {statistics.FEWEST_PAIRS} pairs "
        "that do not all differ by the same amount."
    )
    header = ["model", "minus", "pairs", "success (points)", "queries", "tokens", "dollars"]
    return Table("Differences", header, rows, note, text_columns=2)


def _success_difference(pairs: Sequence[tuple[Summary, Summary]]) -> str:
    outcomes = Counter(is_success(one) - is_success(other) for one, other in pairs)
    wins, losses = outcomes[1], outcomes[-1]
    low, high = statistics.success_difference_interval(wins, losses, len(pairs))
    return _with_interval(100 * (wins - losses) / len(pairs), (100 * low, 100 * high), 0)


def _mean_difference(pairs: Sequence[tuple[Summary, Summary]], measure: str, decimals: int) -> str:
    first, second = ([getattr(run, measure) for run in runs] for runs in zip(*pairs, strict=True))
    if None in first + second:
        return "unknown"
    mean = fmean(first) - fmean(second)
    if interval := statistics.mean_difference_interval(first, second):
        return _with_interval(mean, interval, decimals)
    why = "too few" if len(pairs) < statistics.FEWEST_PAIRS else "no spread"
    return f"{mean:+z,.{decimals}f} ({why})"


def _with_interval(mean: float, interval: Interval, decimals: int) -> str:
    low, high = _ends(interval, "{:+z,.{}f}", decimals)
    return f"{mean:+z,.{len(low.partition('.')[2])}f} [{low}, {high}]"


def _ends(interval: Interval, form: str, decimals: int) -> Iterable[str]:
    """An interval's ends in `form`, with more decimals if rounding would make them equal."""
    low, high = (form.format(end, decimals) for end in interval)
    return (low, high) if low != high else _ends(interval, form, decimals + 1)


def _with_estimates_explained(table: Table) -> Table:
    if any(cell.endswith(_ESTIMATE) for row in table.rows for cell in row[table.text_columns :]):
        return replace(table, note=f"{table.note} {_ESTIMATE_NOTE}")
    return table


def _number(value: float | None, decimals: int = 0) -> str:
    return "unknown" if value is None else f"{value:,.{decimals}f}"
