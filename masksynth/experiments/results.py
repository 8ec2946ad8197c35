"""A comparison's runs, as they stand in its folder."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Generic, Self

from masksynth.evolution.log import RunRecord
from masksynth.evolution.summary import Summary, how_asked
from masksynth.experiments.measures import MEASURES, Measure, measure_of
from masksynth.experiments.plan import ComparisonPlan, Slot
from masksynth.experiments.statistics import SummaryT
from masksynth.experiments.task_kinds import task_of_kind

Spent = Mapping[str, Sequence[float]]  # in each unit, what was spent up to each query, from none on


@dataclass(frozen=True)
class ComparisonResult(Generic[SummaryT]):
    """What `compare_models` returns. `runs` has a summary for each slot of the plan."""

    plan: ComparisonPlan
    folder: Path
    runs: list[SummaryT]
    spent: Mapping[tuple[str, str, int], Spent] = field(default_factory=dict, repr=False)

    @property
    def levels(self) -> list[int]:
        """The levels of the suite that have runs."""
        return sorted({run.level for run in self.runs if run.level is not None})

    @property
    def parts(self) -> dict[Measure, Self]:
        """The comparison, split by what scores its runs. Only the open level makes a second."""
        scored_by = {run.spec: measure_of(self.plan.task, run.level) for run in self.runs}
        parts = {}
        for measure in MEASURES:
            if specs := [spec for spec in self.plan.specs if scored_by[spec.name] is measure]:
                runs = [run for run in self.runs if scored_by[run.spec] is measure]
                plan = self.plan.model_copy(update={"specs": specs})
                parts[measure] = replace(self, plan=plan, runs=runs)
        return parts

    def runs_of(
        self, llm: str, spec: str | None = None, level: int | None = None
    ) -> list[SummaryT]:
        own = (run for run in self.runs if run.llm == llm)
        return [run for run in own if spec in (None, run.spec) and level in (None, run.level)]

    def by_family(self, llm: str) -> dict[tuple[int, str], list[SummaryT]]:
        """A model's runs of the suite, by level and family, in that order."""
        families: dict[tuple[int, str], list[SummaryT]] = {}
        for run in self.runs_of(llm):
            if run.level is not None and run.family:
                families.setdefault((run.level, run.family), []).append(run)
        return dict(sorted(families.items()))

    def spent_by(self, run: Summary, unit: str) -> Sequence[float]:
        """The queries, tokens or dollars of a run up to each of its queries, from none on."""
        return self.spent[run.llm, run.spec, run.seed][unit]


def read_comparison(plan: ComparisonPlan, folder: Path) -> ComparisonResult[Any]:
    results = task_of_kind(plan.task).results
    runs, spent = [], {}
    for slot in plan.slots():
        record = results.read(folder / slot.path)
        runs.append(run := summary_of(slot, record, results.summary_type))
        spent[run.llm, run.spec, run.seed] = _spent(record)
    return ComparisonResult(plan, folder, runs, spent)


def summary_of(slot: Slot, record: RunRecord | None, summary_type: type[SummaryT]) -> SummaryT:
    label, spec = slot.contender.label, slot.spec.spec
    unstarted = summary_type(
        llm=label,
        spec=slot.spec.name,
        seed=slot.seed,
        **how_asked(slot.settings),
        stop="not_started",
    )
    known = {"llm": label, "best_effort": spec.best_effort}
    known |= spec.suite.as_result_keys() if spec.suite else {}
    known = {name: value for name, value in known.items() if name in summary_type.model_fields}
    return (summary_type.of(record) if record else unstarted).model_copy(update=known)


def _spent(record: RunRecord | None) -> Spent:
    """Tokens are estimates where none were counted. An unknown cost shows in the summary."""
    replies, attempts = (record.replies, record.attempts) if record else ([], [])
    each: dict[str, list[float]] = {
        "queries": [1] * len(replies),
        "tokens": [reply.estimated_usage.total for reply in replies],
        "dollars": [
            (reply.cost_usd or 0.0)
            + sum(a.cost_usd or 0.0 for a in attempts if a.query == reply.query)
            for reply in replies
        ],
    }
    return {unit: [*itertools.accumulate(amounts, initial=0)] for unit, amounts in each.items()}
