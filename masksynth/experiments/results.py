"""A comparison's runs, as they stand in its folder."""

from dataclasses import dataclass
from pathlib import Path

from masksynth.experiments.plan import ComparisonPlan, Slot
from masksynth.llm.names import SEARCH, parse_model
from masksynth.synthesis.records.events import RunRecord, read_run
from masksynth.synthesis.records.summary import Summary, summarise


@dataclass(frozen=True)
class ComparisonResult:
    """What `compare_models` returns. `runs` has a summary for each slot of the plan."""

    plan: ComparisonPlan
    folder: Path
    runs: list[Summary]

    def runs_of(self, llm: str, spec: str | None = None) -> list[Summary]:
        return [run for run in self.runs if run.llm == llm and spec in (None, run.spec)]


def read_comparison(plan: ComparisonPlan, folder: Path) -> ComparisonResult:
    runs = [summary_of(slot, read_run(folder / slot.path)) for slot in plan.slots()]
    return ComparisonResult(plan, folder, runs)


def summary_of(slot: Slot, record: RunRecord | None) -> Summary:
    label, settings = slot.contender.label, slot.contender.settings
    if record:
        return summarise(record).model_copy(update={"llm": label})
    strategy = SEARCH if parse_model(settings.llm).provider == SEARCH else settings.strategy
    return Summary(
        llm=label, spec=slot.spec.name, seed=slot.seed, strategy=strategy, stop="not_started"
    )
