"""A comparison's figures as CSV, for analysis."""

import csv
import io
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from masksynth._util.text import csv_cell
from masksynth.evolution.summary import Summary
from masksynth.experiments.cells import shown_ks
from masksynth.experiments.measures import SUCCESS, Measure
from masksynth.experiments.results import ComparisonResult
from masksynth.experiments.totals import spend, totals

Line = dict[str, object]
Part = ComparisonResult[Any]


def csv_files(comparison: Part) -> dict[str, str]:
    """Each file's text by its name."""
    lines = {"runs.csv": [*map(_run_line, comparison.runs)], "totals.csv": [], "suite.csv": []}
    for measure, part in comparison.parts.items():
        lines["totals.csv"] += _total_lines(measure, part)
        lines["suite.csv"] += _suite_lines(measure, part)
        lines[f"{measure.key}_at_k.csv"] = [*_lines_at_k(measure, part)]
    return {name: _csv(own) for name, own in lines.items() if own}


def _run_line(run: Summary) -> Line:
    values = run.model_dump(exclude={"version", "counterexample"})
    line = {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in values.items()}
    return line | {
        "extra_body": json.dumps(run.extra_body) if run.extra_body else None,
        "served_models": " ".join(run.served_models),
        "cost_sources": " ".join(run.cost_sources),
    }


def _total_lines(measure: Measure, part: Part) -> Iterator[Line]:
    """A line for each model over all specs, where `spec` is empty, and then one for each spec."""
    for spec in [None, *(planned.name for planned in part.plan.specs)]:
        for contender in part.plan.contenders:
            runs = part.runs_of(contender.label, spec)
            figures = _figures(measure, runs, of_one_spec=spec is not None)
            yield {"llm": contender.label, "spec": spec} | figures | _suite_keys(runs)


def _suite_lines(measure: Measure, part: Part) -> Iterator[Line]:
    """For each model, a line for each level, where `family` is empty, and one for each family."""
    ks = shown_ks([contender.settings.max_queries for contender in part.plan.contenders])
    for contender in part.plan.contenders:
        label, budget = contender.label, contender.settings.max_queries
        levels = [((n, None), part.runs_of(label, level=n)) for n in part.levels]
        for (level, family), runs in [*levels, *part.by_family(label).items()]:
            line = {"llm": label, **_suite_keys(runs), "level": level, "family": family}
            for k in ks:
                line[f"{measure.key}_at_{k}"] = measure.mean(runs, k) if k <= budget else None
            no_interval = dict.fromkeys(_interval_keys(measure)) if family else {}
            yield line | _figures(measure, runs) | no_interval


def _lines_at_k(measure: Measure, part: Part) -> Iterator[Line]:
    """Each model's score at every k up to its budget, or to the longest run of any model."""
    longest = max(run.queries for run in part.runs)
    for contender in part.plan.contenders:
        runs = part.runs_of(contender.label)
        for k in range(1, max(1, min(longest, contender.settings.max_queries)) + 1):
            line: Line = {"llm": contender.label, "k": k, "runs": len(runs)}
            if measure is SUCCESS:
                line["successes"] = sum(measure.of(run, k) for run in runs)
            yield line | _score(measure, runs, k) | _suite_keys(runs)


def _figures(measure: Measure, runs: Sequence[Any], of_one_spec: bool = False) -> Line:
    if measure is SUCCESS:
        return {"scored_by": measure.key} | vars(totals(runs, of_one_spec))
    details = {detail.key: detail.mean(runs) for detail in measure.details}
    ended = {"unfinished": sum(map(measure.is_unfinished, runs))}
    return {"scored_by": measure.key} | _score(measure, runs) | details | ended | vars(spend(runs))


def _score(measure: Measure, runs: Sequence[Summary], queries: float = math.inf) -> Line:
    interval = measure.interval_within(runs, queries) or (None, None)
    line: Line = {
        "success_rate" if measure is SUCCESS else measure.key: measure.mean(runs, queries)
    }
    return line | dict(zip(_interval_keys(measure), interval, strict=True))


def _interval_keys(measure: Measure) -> list[str]:
    return [f"{measure.key}_low", f"{measure.key}_high"]


def _suite_keys(runs: Sequence[Summary]) -> Line:
    """The suite's version and seed, each where the runs of the suite agree on it."""
    keys: Line = {}
    for key in ("suite_version", "suite_seed"):
        values = {getattr(run, key) for run in runs if run.family}
        keys[key] = values.pop() if len(values) == 1 else None
    return keys


def _csv(lines: Sequence[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(key for line in lines for key in line))
    writer.writeheader()
    writer.writerows({key: csv_cell(value) for key, value in line.items()} for line in lines)
    return text.getvalue()
