"""The tables of what was spent and what came of it, for runs of any kind."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from masksynth._util.tables import NO_FIGURE, Table
from masksynth.evolution.report import cost_sources_in_words
from masksynth.evolution.summary import total
from masksynth.experiments.cells import Row, amount, model_rows
from masksynth.experiments.results import ComparisonResult
from masksynth.llm.prices import dollars


def spend_tables(comparison: ComparisonResult[Any]) -> list[Table]:
    """Each has a row for each model, over all specs."""
    makers = _how_asked, _lost, _spend, _tokens_by_kind, _prices, _outcomes
    models = model_rows(comparison)
    return [make(models) for make in makers]


def _how_asked(models: Sequence[Row[Any]]) -> Table:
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


def _lost(models: Sequence[Row[Any]]) -> Table:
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


def _spend(models: Sequence[Row[Any]]) -> Table:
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


def _tokens_by_kind(models: Sequence[Row[Any]]) -> Table:
    kinds = "input", "cached", "output", "reasoning"
    rows = [
        [model.name, *(amount(getattr(model.totals, f"mean_{kind}_tokens")) for kind in kinds)]
        for model in models
    ]
    note = "Means per run. Cached tokens are part of the input, and reasoning of the output."
    return Table("Tokens by kind", ["model", *kinds], rows, note)


def _prices(models: Sequence[Row[Any]]) -> Table:
    rows = [
        [model.name, cost_sources_in_words(sources)]
        for model in models
        if (sources := [source for run in model.runs for source in run.cost_sources])
    ]
    return Table("Prices", ["model", "dollars follow"], rows, text_columns=2)


def _outcomes(models: Sequence[Row[Any]]) -> Table:
    counts = {
        model.name: sum((Counter(run.outcomes) for run in model.runs), Counter[str]())
        for model in models
    }
    outcomes = [outcome for outcome, _ in sum(counts.values(), Counter[str]()).most_common()]
    rows = [
        [name, *(str(count[outcome]) for outcome in outcomes)] for name, count in counts.items()
    ]
    note = "The candidates' verdicts, and what became of replies that gave no new candidate."
    return Table("Outcomes", ["model", *outcomes], rows if outcomes else [], note)
