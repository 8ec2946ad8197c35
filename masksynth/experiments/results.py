"""A comparison's runs, as they stand in its folder."""

from dataclasses import dataclass
from pathlib import Path

from masksynth.evolution.log import RunRecord
from masksynth.evolution.summary import how_asked
from masksynth.experiments.plan import ComparisonPlan, Slot
from masksynth.experiments.task_kinds import task_of_kind
from masksynth.masks.results import MaskSummary


@dataclass(frozen=True)
class ComparisonResult:
    """What `compare_models` returns. `runs` has a summary for each slot of the plan."""

    plan: ComparisonPlan
    folder: Path
    runs: list[MaskSummary]

    @property
    def levels(self) -> list[int]:
        """The levels of the suite that have runs."""
        return sorted({run.level for run in self.runs if run.level is not None})

    def runs_of(
        self, llm: str, spec: str | None = None, level: int | None = None
    ) -> list[MaskSummary]:
        own = (run for run in self.runs if run.llm == llm)
        return [run for run in own if spec in (None, run.spec) and level in (None, run.level)]

    def by_family(self, llm: str) -> dict[tuple[int, str], list[MaskSummary]]:
        """A model's runs of the suite, by level and family, in that order."""
        families: dict[tuple[int, str], list[MaskSummary]] = {}
        for run in self.runs_of(llm):
            if run.level is not None and run.family:
                families.setdefault((run.level, run.family), []).append(run)
        return dict(sorted(families.items()))


def read_comparison(plan: ComparisonPlan, folder: Path) -> ComparisonResult:
    results = task_of_kind(plan.task).results
    runs = [
        summary_of(slot, results.read(folder / slot.path), results.summary_type)
        for slot in plan.slots()
    ]
    return ComparisonResult(plan, folder, runs)


def summary_of(
    slot: Slot, record: RunRecord | None, summary_type: type[MaskSummary]
) -> MaskSummary:
    label, settings = slot.contender.label, slot.contender.settings
    spec = slot.spec.spec
    unstarted = summary_type(
        llm=label,
        spec=slot.spec.name,
        seed=slot.seed,
        **how_asked(settings),
        stop="not_started",
    )
    known = {"llm": label, "best_effort": spec.best_effort}
    known |= spec.suite.as_result_keys() if spec.suite else {}
    return (summary_type.of(record) if record else unstarted).model_copy(update=known)
