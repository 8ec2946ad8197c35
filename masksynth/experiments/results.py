"""A comparison's runs, as they stand in its folder."""

from dataclasses import dataclass
from pathlib import Path

from masksynth.experiments.plan import ComparisonPlan, Slot
from masksynth.synthesis.records.events import RunRecord, read_run
from masksynth.synthesis.records.summary import Summary, how_asked, summarise


@dataclass(frozen=True)
class ComparisonResult:
    """What `compare_models` returns. `runs` has a summary for each slot of the plan."""

    plan: ComparisonPlan
    folder: Path
    runs: list[Summary]

    @property
    def levels(self) -> list[int]:
        """The levels of the suite that have runs."""
        return sorted({run.level for run in self.runs if run.level is not None})

    def runs_of(self, llm: str, spec: str | None = None, level: int | None = None) -> list[Summary]:
        own = (run for run in self.runs if run.llm == llm)
        return [run for run in own if spec in (None, run.spec) and level in (None, run.level)]

    def by_family(self, llm: str) -> dict[tuple[int, str], list[Summary]]:
        """A model's runs of the suite, by level and family, in that order."""
        families: dict[tuple[int, str], list[Summary]] = {}
        for run in self.runs_of(llm):
            if run.level is not None and run.family:
                families.setdefault((run.level, run.family), []).append(run)
        return dict(sorted(families.items()))


def read_comparison(plan: ComparisonPlan, folder: Path) -> ComparisonResult:
    runs = [summary_of(slot, read_run(folder / slot.path)) for slot in plan.slots()]
    return ComparisonResult(plan, folder, runs)


def summary_of(slot: Slot, record: RunRecord | None) -> Summary:
    label, settings = slot.contender.label, slot.contender.settings
    spec = slot.spec.spec
    unstarted = Summary(
        llm=label,
        spec=slot.spec.name,
        seed=slot.seed,
        **how_asked(settings),
        stop="not_started",
    )
    known = {"llm": label, "best_effort": spec.best_effort}
    known |= spec.suite.as_result_keys() if spec.suite else {}
    return (summarise(record) if record else unstarted).model_copy(update=known)
