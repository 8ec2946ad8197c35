"""Carrying out a plan. The coordinator owns every log and every budget, wherever runs happen."""

import functools
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from masksynth.errors import InputError
from masksynth.evolution.ledger import FolderLedger, Ledger
from masksynth.evolution.log import EVENTS_FILE, Reply, RunRecord, read_run
from masksynth.evolution.runs import Job
from masksynth.evolution.settings import check_resumable
from masksynth.evolution.summary import Summary
from masksynth.experiments.plan import ComparisonPlan, Slot
from masksynth.experiments.results import summary_of
from masksynth.experiments.task_kinds import task_of_kind
from masksynth.llm.budget import Budget, Forecast
from masksynth.llm.names import REPLAY, parse_model
from masksynth.llm.providers.function import AskFunction
from masksynth.llm.settings import SpendLimits
from masksynth.masks.task import SharedLabels
from masksynth.specs import Spec

Execute = Callable[[Job, Ledger, threading.Event], None]
_STORES_KEPT = 16  # runs of one spec and seed follow each other, so few are needed at once


@dataclass(frozen=True)
class _Pending:
    slot: Slot
    ledger: FolderLedger


class Coordinator:
    """Runs the slots of a plan that are not over yet, under the comparison's budget."""

    def __init__(
        self,
        plan: ComparisonPlan,
        specs: Mapping[str, Spec],
        functions: Mapping[str, AskFunction],
        folder: Path,
        device: str,
    ) -> None:
        self._task, self._device = task_of_kind(plan.task), device
        self._functions = functions
        self._specs = specs
        self.labels = functools.lru_cache(_STORES_KEPT)(lambda spec_name, seed: SharedLabels())
        self._cancel = threading.Event()
        self._halted: set[str] = set()  # models whose provider failed, or that ran out of money
        self._finished: list[Summary] = []
        self._pending: list[_Pending] = []
        total = Budget(plan.total, shared=True)
        forecasts = {each.label: Forecast(each.settings.price) for each in plan.contenders}
        for slot in plan.slots():
            settings = slot.settings
            ledger = FolderLedger(  # also for a finished run: it charges what was spent
                folder / slot.path,
                settings,
                shared=total if parse_model(settings.llm).spends else None,
                forecast=forecasts[slot.contender.label],
            )
            record = read_run(ledger.folder)
            if record and record.replies:
                check_resumable(slot.contender.label, record.start.settings, settings)
            if record and _is_over(record, settings):
                self._finished.append(self._written(slot, ledger.folder))
            else:
                self._pending.append(_Pending(slot, ledger))

    @property
    def pending(self) -> list[Slot]:
        return [each.slot for each in self._pending]

    def job(self, slot: Slot) -> Job:
        label, settings = slot.contender.label, slot.settings
        spec, labels = self._specs[slot.spec.name], self.labels(slot.spec.name, slot.seed)
        return Job(
            label,
            self._task(spec, self._device, labels),
            slot.seed,
            settings,
            replay=_replayed(slot),
            function=self._functions.get(slot.contender.model),
            is_compared=True,
        )

    def run(self, execute: Execute, jobs: int, on_run: Callable[[Summary], None]) -> None:
        """Carry out the pending runs in threads, which suffice: candidates run in processes."""
        for summary in self._finished:
            on_run(summary)
        with ThreadPoolExecutor(jobs) as pool:
            try:
                futures = [pool.submit(self._run_one, each, execute) for each in self._pending]
                for future in as_completed(futures):
                    on_run(future.result())
            finally:
                self._cancel.set()
                pool.shutdown(cancel_futures=True)

    def _run_one(self, pending: _Pending, execute: Execute) -> Summary:
        slot, ledger = pending.slot, pending.ledger
        label = slot.contender.label
        try:
            if label not in self._halted:
                execute(self.job(slot), ledger, self._cancel)
        finally:
            summary = self._written(slot, ledger.folder)
        if summary.stop in ("provider_failed", "total_budget"):
            self._halted.add(label)
        return summary

    def _written(self, slot: Slot, folder: Path) -> Summary:
        results = self._task.results
        return summary_of(slot, results.write(folder), results.summary_type)


def _is_over(record: RunRecord, limits: SpendLimits) -> bool:
    """Whether a run has ended for good. One that spent its budget goes on if that has changed."""
    stop = record.end.stop if record.end else None
    if stop in SpendLimits.model_fields:
        return getattr(record.start.settings, stop) == getattr(limits, stop)
    return stop in ("accepted", "exhausted")


def _replayed(slot: Slot) -> tuple[Reply, ...]:
    model = parse_model(slot.contender.settings.llm)
    if model.provider != REPLAY:
        return ()
    source = Path(model.name)
    if not source.is_dir():
        raise InputError(f"{source}: no such folder to replay; check the path")
    if not (source / EVENTS_FILE).is_file():  # a model's folder in a stored comparison
        source = source / slot.spec.folder / slot.path.name
    record = read_run(source)
    return tuple(record.replies) if record else ()
