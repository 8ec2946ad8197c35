"""The tables of a score, for any measure. Each takes the part of a comparison that it scores."""

import itertools
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.evolution.summary import Summary
from masksynth.experiments import statistics
from masksynth.experiments.cells import Row, capitalised, ends, model_rows, shown_ks, suite_in_words
from masksynth.experiments.measures import SUCCESS, Measure
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.statistics import Interval
from masksynth.llm.names import SEARCH

Part = ComparisonResult[Any]
Pairs = Sequence[tuple[Summary, Summary]]
_SPEND = "queries", "tokens", "dollars"


def ranking(measure: Measure, part: Part) -> Table:
    """The best model first, and of equal ones the cheaper."""
    sign = 1 if measure.lower_is_better else -1

    def standing(row: Row[Any]) -> tuple[float, bool, float, float]:
        cost, tokens = row.totals.mean_cost_usd, row.estimated.mean_tokens
        return round(sign * measure.mean(row.runs), 9), cost is None, cost or 0.0, tokens or 0.0

    models = sorted(model_rows(part), key=standing)
    scores = [standing(model)[0] for model in models]
    rows = [
        [
            str(1 + scores.index(score)),
            model.name,
            model.score(measure),
            *model.mean_spend(),
            f"{sum(not measure.is_unfinished(run) for run in model.runs)}/{len(model.runs)}",
        ]
        for model, score in zip(models, scores, strict=True)
    ]
    note = (
        f"{measure.note} All figures are means over all runs, failed and unfinished ones too. "
        + measure.interval_method(part.runs)
    )
    header = ["rank", "model", measure.name, *(f"{unit} a run" for unit in _SPEND), "finished"]
    return Table(f"Which model, at what cost: {measure.name}", header, rows, note, text_columns=2)


def by_strategy(measure: Measure, part: Part) -> Table:
    """Model × strategy. It has no rows unless models are asked under several strategies."""
    names = part.plan.names
    cells: dict[str, dict[str, str]] = {}
    for contender, row in zip(part.plan.contenders, model_rows(part), strict=True):
        model = names[contender.label].removesuffix(contender.suffix)
        cells.setdefault(model, {})[row.runs[0].strategy] = row.score(measure)
    named = dict.fromkeys(strategy for own in cells.values() for strategy in own)
    strategies = sorted(named, key=lambda strategy: strategy == SEARCH)
    rows = [[model, *(own.get(s, NO_FIGURE) for s in strategies)] for model, own in cells.items()]
    return Table(
        f"{capitalised(measure.name)} by model and strategy",
        ["model", *strategies],
        rows if len(named.keys() - {SEARCH}) > 1 else [],
        measure.interval_method(part.runs),
    )


def within_queries(measure: Measure, part: Part) -> Table:
    budgets = [contender.settings.max_queries for contender in part.plan.contenders]
    ks = shown_ks(budgets)
    rows = [
        [model.name, *model.scores_at(measure, ks, budget)]
        for model, budget in zip(model_rows(part), budgets, strict=True)
    ]
    note = (
        "The mean over all runs, had each been stopped after k queries. "
        f"{measure.interval_method(part.runs)} "
        "There is no figure beyond a model's budget of queries."
    )
    header = ["model", *(f"{measure.name}@{k}" for k in ks)]
    return Table(f"{capitalised(measure.name)} within k queries", header, rows, note)


def in_detail(measure: Measure, part: Part) -> Table:
    """A row for each model, and for each level of the suite if there are several."""
    groups = [("all", None), *((str(n), n) for n in part.levels if len(part.levels) > 1)]
    rows = [
        [level, row.name, row.score(measure), *row.details(measure)]
        for level, number in groups
        for row in model_rows(part, number)
    ]
    header = ["level", "model", measure.name, *(detail.title for detail in measure.details)]
    skipped = int(len(groups) == 1)  # a column of "all" says nothing
    return Table(
        f"{capitalised(measure.name)} in detail",
        header[skipped:],
        [row[skipped:] for row in rows],
        f"{measure.details_note} {measure.interval_method(part.runs)}",
        text_columns=2 - skipped,
    )


def by_family(measure: Measure, part: Part) -> Table:
    """A column for each model. A spec from outside the suite is a family of its own."""
    families = sorted({(run.level or 0, run.family or run.spec) for run in part.runs})
    models, rows = model_rows(part), []
    for level, family in families:
        own = ([run for run in m.runs if (run.family or run.spec) == family] for m in models)
        scores = [Row(family, runs).score(measure, interval=False) for runs in own]
        rows.append([str(level or NO_FIGURE), family, *scores])
    header, title = [model.name for model in models], capitalised(measure.name)
    if suite := suite_in_words(part.runs):
        return Table(f"{title} by family ({suite})", ["level", "family", *header], rows, "", 2)
    return Table(f"{title} by spec", ["spec", *header], [row[1:] for row in rows])


def differences(measure: Measure, part: Part) -> Table:
    rows = []
    for one, other in itertools.combinations(model_rows(part), 2):
        pairs = [
            pair
            for pair in zip(one.estimated_runs, other.estimated_runs, strict=True)
            if not any(map(measure.is_unfinished, pair))
        ]
        figures = [NO_FIGURE] * 4
        if pairs:
            figures = [
                _score_difference(measure, pairs),
                _spend_difference(pairs, "queries", 1),
                _spend_difference(pairs, "tokens", 0) + (one.mark or other.mark),
                _spend_difference(pairs, "cost_usd", 4),
            ]
        rows.append([one.name, other.name, str(len(pairs)), *figures])
    has_families = statistics.has_families(part.runs)
    how = "They resample whole families." if has_families else "They are Student's."
    if measure is SUCCESS and not has_families:
        how = "Those of success are exact and conservative, and the rest Student's."
    note = (
        f"Means over finished runs paired by spec and seed, with 95% intervals. {how} "
        f"{'Those of spend' if measure is SUCCESS else 'They'} need {statistics.FEWEST_PAIRS} "
        f"{'families' if has_families else 'pairs'} that do not all differ by the same amount."
    )
    header = ["model", "minus", "pairs", f"{measure.name} (points)", *_SPEND]
    title = "Differences" if measure is SUCCESS else f"Differences in {measure.name}"
    return Table(title, header, rows, note, text_columns=2)


def _score_difference(measure: Measure, pairs: Pairs) -> str:
    runs = [one for one, _ in pairs]
    first, second = (
        [100 * measure.mean([run]) for run in side] for side in zip(*pairs, strict=True)
    )
    if measure is not SUCCESS:
        return _mean_difference(runs, first, second, 1)
    outcomes = [(one - other) / 100 for one, other in zip(first, second, strict=True)]
    wins, losses = outcomes.count(1), outcomes.count(-1)
    if statistics.has_families(runs):
        low, high = statistics.family_interval(runs, outcomes, extremes=(-1, 1))
    else:
        low, high = statistics.success_difference_interval(wins, losses, len(pairs))
    return _with_interval(100 * (wins - losses) / len(pairs), (100 * low, 100 * high), 0)


def _spend_difference(pairs: Pairs, name: str, decimals: int) -> str:
    first, second = ([getattr(run, name) for run in runs] for runs in zip(*pairs, strict=True))
    if None in first + second:
        return "unknown"
    return _mean_difference([one for one, _ in pairs], first, second, decimals)


def _mean_difference(
    runs: Sequence[Summary], first: Sequence[float], second: Sequence[float], decimals: int
) -> str:
    mean = fmean(first) - fmean(second)
    if statistics.has_families(runs):
        each = [one - other for one, other in zip(first, second, strict=True)]
        interval = statistics.family_difference_interval(runs, each)
    else:
        interval = statistics.mean_difference_interval(first, second)
    if interval:
        return _with_interval(mean, interval, decimals)
    why = "too few" if statistics.independent_units(runs) < statistics.FEWEST_PAIRS else "no spread"
    return f"{mean:+z,.{decimals}f} ({why})"


def _with_interval(mean: float, interval: Interval, decimals: int) -> str:
    low, high = ends(interval, "{:+z,.{}f}", decimals)
    return f"{mean:+z,.{len(low.partition('.')[2])}f} [{low}, {high}]"
